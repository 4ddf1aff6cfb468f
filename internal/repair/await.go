package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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

// stoppedGroups is a look that found nothing consuming.
type stoppedGroups struct {
	// began is the deadline's elapsed time when the look began.
	began time.Duration
	// validUntil is the last moment at which a write may be sent on the strength of this look.
	validUntil time.Time
}

// awaitStop looks at the pending groups until nothing consumes as any of them, and returns with their locks held.
func (a *attempt) awaitStop(ctx context.Context) (stoppedGroups, error) {
	first := a.deadline.tick()
	for {
		began := a.deadline.tick()
		obstacle := a.inspect(ctx)
		if err := cmp.Or(context.Cause(ctx), a.deadline.missedWhileSuspended()); err != nil {
			return stoppedGroups{}, err
		}
		stopped := obstacle == nil || errors.Is(obstacle, errStillWatching)
		switch {
		case stopped && a.held && a.deadline.passed():
			return stoppedGroups{}, fmt.Errorf("the wait of %s ran out before the group was seen to stop", format.Duration(a.deadline.limit))
		case obstacle == nil:
			result := stoppedGroups{began, a.validUntil(a.pending[0].view)}
			a.held = false
			return result, nil
		case stopped:
			a.held = false
			a.say(obstacle.Error() + format.Agree(len(a.pending), "", "s"))
		case a.mayWaitFor(obstacle, began-first):
			a.hold()
			a.say("waiting: " + waitingFor(obstacle))
		default:
			return stoppedGroups{}, obstacle
		}
		if err := wait.For(ctx, lookInterval); err != nil {
			return stoppedGroups{}, err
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

// inspect looks at the groups once, and returns what stands in the way of a write. If nothing does, it takes the locks.
func (a *attempt) inspect(ctx context.Context) error {
	names := make([]string, len(a.pending))
	for i, g := range a.pending {
		names[i] = g.previewed.Group
	}
	views, err := a.look(ctx, names)
	if err != nil {
		return err
	}
	for _, g := range a.pending {
		g.view = views[g.previewed.Group]
	}
	others, _ := a.otherChanges() // recheck reports a failure
	if err := a.eachPending(func(g *groupChange) error { return g.observe(others[g.previewed.Group]) }); err != nil {
		return err
	}
	if slices.ContainsFunc(a.pending, func(g *groupChange) bool { return g.view.exists() && !g.activity.Settled(a.options.Interval) }) {
		return errStillWatching
	}
	return a.lockGroups()
}

// observe takes in the latest view, and returns what keeps the group from being written to.
func (g *groupChange) observe(others []journal.Entry) error {
	if g.view.err != nil {
		return g.view.err
	}
	if len(g.view.group.Members) == 0 {
		g.discountOtherChanges(others)
	}
	g.activity.Observe(&g.previewed.Request, g.view.group, g.view.commits, g.view.at)
	if g.previewed.OnlyIfIdle && g.activity.Seen() {
		return errors.New("the group is no longer idle")
	}
	if refusal := g.activity.Refusal(); refusal != nil {
		return refusal
	}
	return nil
}

// lockGroups stops at the first lock that another holds. Groups are in order, so of two changes one gets all that it needs.
func (a *attempt) lockGroups() (err error) {
	for _, g := range a.pending {
		if g.unlock != nil {
			continue
		}
		g.unlock, err = a.journal.TryLock(g.previewed.Group)
		if err != nil {
			errs := plan.GroupErrors{Total: len(a.groups)}
			errs.Add(g.previewed.Group, err)
			return errs.Err()
		}
	}
	return nil
}

// mayWaitFor reports whether an obstacle can pass, and there is time left for that.
func (a *attempt) mayWaitFor(obstacle error, waited time.Duration) bool {
	if errs, several := errors.AsType[*plan.GroupErrors](obstacle); several {
		return !slices.ContainsFunc(errs.Unwrap(), func(err error) bool { return !a.mayWaitFor(err, waited) })
	}
	locked := errors.Is(obstacle, journal.ErrLocked)
	if locked && a.deadline.limit == 0 {
		// Another change is over in a moment, so even one that waits for nothing else takes its turn.
		return waited < a.cluster.Timeout()
	}
	_, consuming := errors.AsType[*plan.Refusal](obstacle)
	return (locked || consuming || admin.Retriable(obstacle)) && !a.deadline.passed()
}

// waitingFor puts an obstacle in one line.
func waitingFor(obstacle error) string {
	errs, several := errors.AsType[*plan.GroupErrors](obstacle)
	switch {
	case !several:
		return obstacle.Error()
	case len(errs.Groups) == 1:
		return errs.Groups[0] + ": " + errs.Unwrap()[0].Error()
	}
	return format.List(errs.Groups, 3) + " are in the way"
}

// hold notes that the change waits, and lets others take their turn meanwhile.
func (a *attempt) hold() {
	a.held = a.deadline.limit > 0
	a.unlockGroups()
}

func (a *attempt) unlockGroups() {
	for _, g := range a.groups {
		if g.unlock != nil {
			g.unlock()
			g.unlock = nil
		}
	}
}
