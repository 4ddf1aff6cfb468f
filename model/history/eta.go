package history

import (
	"math"
	"time"
)

// countdown steadies a group's time to catch up. Each refresh's estimate rests on
// a few commits, so it jumps; this runs down with the clock and is drawn towards them.
type countdown struct {
	// left was right at the instant at, and is zero if there has been no estimate.
	left time.Duration
	at   instant
	// spread is how far the estimates have typically been from it, as the logarithm of their ratio.
	spread float64
}

// steady returns an ETA with the steadied time, and its margin.
func (c *countdown) steady(eta ETA, now instant) ETA {
	if eta.Outlook != CatchingUp {
		return eta
	}
	passed := now - c.at
	expected := c.left - passed
	if c.left == 0 || passed > rateWindow || expected < time.Second {
		*c = countdown{left: eta.Left, at: now}
		return eta
	}
	memory := min(max(min(expected, eta.Left)/etaMemoryShare, time.Second), rateWindow)
	weight := 1 - math.Exp(-passed.Seconds()/memory.Seconds())
	miss := math.Log(eta.Left.Seconds() / expected.Seconds())
	c.left, c.at = max(time.Second, time.Duration(float64(expected)*math.Exp(weight*miss))), now
	c.spread += weight * (math.Abs(miss) - c.spread)
	return ETA{Outlook: CatchingUp, Left: c.left, Margin: float32(math.Expm1(c.spread))}
}
