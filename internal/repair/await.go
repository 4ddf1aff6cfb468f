package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/internal/repair/journal"
	"lagtop/kafka/admin"
	"lagtop/model/format"
	"lagtop/model/plan"
)

// lookInterval is short enough to find a group empty between the restarts of a crash loop.
const lookInterval = 200 * time.Millisecond

// errStillWatching is a group that has not been seen at rest for long enough.
var errStillWatching = errors.New("checking that nothing commits to the group")

// stoppedGroup is a look that found nothing consuming.
type stoppedGroup struct {
	*groupView
	// began is the deadline's elapsed time when the look began.
	began time.Duration
	// validUntil is the last moment at which a write may be sent on the strength of this look.
	validUntil time.Time
}

// awaitStop looks at the group until nothing consumes, and returns with the group's lock held.
func (a *attempt) awaitStop(ctx context.Context) (stoppedGroup, error) {
	first := a.deadline.tick()
	for {
		began := a.deadline.tick()
		view, obstacle := a.inspect(ctx)
		if err := cmp.Or(context.Cause(ctx), a.deadline.missedWhileSuspended()); err != nil {
			return stoppedGroup{}, err
		}
		stopped := obstacle == nil || errors.Is(obstacle, errStillWatching)
		switch {
		case stopped && a.held && a.deadline.passed():
			return stoppedGroup{}, fmt.Errorf("the wait of %s ran out before the group was seen to stop", format.Duration(a.deadline.limit))
		case obstacle == nil:
			result := stoppedGroup{view, began, a.validUntil(view)}
			a.held = false
			return result, nil
		case stopped:
			a.held = false
			a.say(obstacle.Error())
		case a.mayWaitFor(obstacle, began-first):
			a.hold()
			a.say("waiting: " + obstacle.Error())
		default:
			return stoppedGroup{}, obstacle
		}
		if err := wait.For(ctx, lookInterval); err != nil {
			return stoppedGroup{}, err
		}
	}
}

// validUntil limits a write to a recent look and, if that look ended the wait, to the wait's deadline.
func (a *attempt) validUntil(view *groupView) time.Time {
	stale, waitEnds := view.at.Add(a.cluster.Timeout()), a.now().Add(a.deadline.remaining())
	if a.held && waitEnds.Before(stale) {
		return waitEnds
	}
	return stale
}

// inspect looks at the group once, and returns what stands in the way of a write. If nothing does, it takes the lock.
func (a *attempt) inspect(ctx context.Context) (*groupView, error) {
	view, err := a.look(ctx, a.previewed.Group)
	if err != nil {
		return nil, err
	}
	if len(view.group.Members) == 0 {
		a.discountOtherChanges(view.commits)
	}
	a.activity.Observe(&a.previewed.Request, view.group, view.commits, view.at)
	if refusal := a.activity.Refusal(); refusal != nil {
		return nil, refusal
	}
	if view.exists() && !a.activity.Settled(a.options.Interval) {
		return nil, errStillWatching
	}
	if a.unlock == nil {
		a.unlock, err = a.journal.TryLock(a.previewed.Group)
	}
	return view, err
}

// mayWaitFor reports whether an obstacle can pass, and there is time left for that.
func (a *attempt) mayWaitFor(obstacle error, waited time.Duration) bool {
	locked := errors.Is(obstacle, journal.ErrLocked)
	if locked && a.deadline.limit == 0 {
		// Another change is over in a moment, so even one that waits for nothing else takes its turn.
		return waited < a.cluster.Timeout()
	}
	_, consuming := errors.AsType[*plan.Refusal](obstacle)
	return (locked || consuming || admin.Retriable(obstacle)) && !a.deadline.passed()
}

// hold notes that the change waits, and lets others take their turn meanwhile.
func (a *attempt) hold() {
	a.held = a.deadline.limit > 0
	a.unlockGroup()
}

func (a *attempt) unlockGroup() {
	if a.unlock != nil {
		a.unlock()
		a.unlock = nil
	}
}
