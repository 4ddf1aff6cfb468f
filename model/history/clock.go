package history

import (
	"math"
	"time"
)

// instant is a time on a tracker's own clock, which starts at its first snapshot.
type instant = time.Duration

// longAgo stands for what has never happened. Any real instant can be subtracted from it, and it from any.
const longAgo instant = math.MinInt64 / 4

// clock follows the times of the snapshots. It never goes back, and it notices breaks in the watch.
type clock struct {
	origin time.Time
	// now is the latest refresh, and step the time since the one before.
	now  instant
	step time.Duration
	// usualStep is the longest of the recent steps, and zero until there has been one.
	usualStep time.Duration
	// watchBegan is when the present unbroken watch began, and zero unless there has been a break.
	watchBegan instant
}

func (c *clock) time(at instant) time.Time    { return c.origin.Add(at) }
func (c *clock) instant(at time.Time) instant { return at.Sub(c.origin) }
func (c *clock) previous() instant            { return c.now - c.step }
func (c *clock) afterBreak() bool             { return c.watchBegan > 0 }

// tick moves to the time of the next snapshot. A wall clock that was set back makes a break too.
func (c *clock) tick(now time.Time) (broken, setBack bool) {
	step := c.instant(now) - c.now
	if c.usualStep > 0 {
		broken = step > max(minBreak, breakFactor*c.usualStep)
		c.usualStep = max(c.usualStep-c.usualStep/10, min(step, breakFactor*c.usualStep))
	} else {
		broken = step > maxFirstStep
		c.usualStep = max(0, step)
	}
	if step < -time.Second {
		step, broken, setBack = minBreak, true, true
		c.origin = now.Add(-c.now - step)
	}
	c.step = max(0, step)
	c.now += c.step
	if broken {
		c.watchBegan = c.now
	}
	return broken, setBack
}
