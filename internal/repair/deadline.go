package repair

import (
	"context"
	"fmt"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/internal/background/wait"
	"lagtop/model/format"
)

const (
	tickInterval = 250 * time.Millisecond
	// minSuspension is a gap between ticks that is too long for a busy host to explain.
	minSuspension = 3 * time.Second
)

// deadline is the end of the time that a change may wait. It counts the time that
// the host sleeps, which Go's monotonic clock does not, and it notices when the
// process has been suspended, by a signal or with its host.
type deadline struct {
	limit time.Duration
	now   func() time.Time

	mu       sync.Mutex
	lastTick time.Time
	elapsed  time.Duration
	// suspended is the sum of all suspensions, and resumed the elapsed time at the end of the latest.
	suspended, resumed time.Duration
}

// startDeadline ticks until ctx ends. The context that it returns also ends if the deadline is missed while suspended.
func startDeadline(ctx context.Context, limit time.Duration, now func() time.Time) (context.Context, *deadline) {
	ctx, giveUp := context.WithCancelCause(ctx)
	d := &deadline{limit: limit, now: now, lastTick: now()}
	go func() {
		defer rescue.Terminal()
		defer giveUp(nil)
		for wait.For(ctx, tickInterval) == nil {
			if err := d.missedWhileSuspended(); err != nil {
				giveUp(err)
			}
		}
	}()
	return ctx, d
}

// tick returns the time since the start.
func (d *deadline) tick() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.now()
	// Round(0) selects the wall clock, which runs during a sleep but may be set back.
	gap := max(now.Sub(d.lastTick), now.Round(0).Sub(d.lastTick.Round(0)))
	d.lastTick = now
	d.elapsed += gap
	if gap >= minSuspension {
		d.suspended += gap
		d.resumed = d.elapsed
	}
	return d.elapsed
}

func (d *deadline) remaining() time.Duration { return d.limit - d.tick() }

func (d *deadline) passed() bool { return d.remaining() <= 0 }

// suspendedSince reports whether a suspension has ended since tick returned elapsed.
func (d *deadline) suspendedSince(elapsed time.Duration) bool {
	d.tick()
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.resumed > elapsed
}

// missedWhileSuspended is an error once a suspension has ended after the deadline. The
// change is then given up, since nobody expects it any more.
func (d *deadline) missedWhileSuspended() error {
	if !d.suspendedSince(d.limit) {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return fmt.Errorf("lagtop was suspended for %s, and it is now too late for this change", format.Duration(d.suspended))
}
