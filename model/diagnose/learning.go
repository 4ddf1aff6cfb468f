package diagnose

import (
	"fmt"
	"time"

	"lagtop/model/format"
	"lagtop/model/history"
)

// unproven says what has been seen of a group that may yet turn out to be in trouble, or is nil.
func unproven(g *Group) fmt.Stringer {
	if g.isBetweenRuns() {
		return nil
	}
	if unsure := g.rows(g.mayBeStuck); len(unsure) > 0 {
		watched := unsure.longestWait().WaitWatched
		return &unexplainedWait{unsure.backlog(), watched, g.innocentReason(watched)}
	}
	if g.Standalone && g.wasResetLately() {
		return fixedDoubt("Its commits have moved once, after standing still. That may be a reset, or a consumer that is starting.")
	}
	behind := g.rows(func(r row) bool { return r.Behind || r.Gain.Known || r.BehindByLog })
	if len(behind) == 0 || g.has(CatchingUp) || isRecent(g.Trend.Age) {
		return nil
	}
	switch _, out := behind.rates(); {
	case g.Trend.ETA.Outlook == 0:
		return unmeasuredBacklog(behind.backlog())
	case behind.gain() < -clearLossShare*out:
		return &growingBacklog{behind.partitions(), -behind.gain()}
	}
	return nil
}

// mayBeStuck reports whether records wait on a row, with no sign yet that they will be read.
func (g *Group) mayBeStuck(r row) bool {
	restsAtMarker := r.isLikelyMarker() && r.WaitWatched >= history.MinWatch
	switch {
	case r.lag() == 0 || r.TransactionWait.Known || restsAtMarker:
		return false
	case g.hasNoConsumer():
		return true
	case r.CommitOverdue:
		return !r.OwnerBusy()
	case g.CommitInterval.Known:
		return r.Waited > max(history.MinWatch, 2*r.Interval.Value) && !r.OwnerBusy()
	case !r.HasMoved && g.isEmpty():
		return true
	}
	// A commit that has been seen to move, or a record that has only just come, is good enough for a while.
	noSignOfProgress := !r.HasMoved && r.ETA.Outlook == 0
	return (r.Waited > 2*history.MinWatch || noSignOfProgress) && !r.OwnerBusy()
}

// innocentReason is what would explain a wait without any fault.
func (g *Group) innocentReason(watched time.Duration) string {
	switch {
	case g.isEmpty() && g.awaitsRole():
		return "The group has no members, and its past is being read."
	case g.hasNoConsumer():
		return "The group has no members, but may only be restarting."
	case g.State.Rebalancing() || g.membersJustChanged():
		return "Its members have just changed, and may only be starting."
	case g.CommitInterval.Known:
		return "That is longer than usual, but a slow batch or a restart would explain it."
	case watched < time.Second:
		return "One look cannot tell whether the group is consuming."
	}
	return "That may be a stall, or a group that commits rarely."
}

type unexplainedWait struct {
	backlog backlog
	watched time.Duration
	reason  string
}

func (w *unexplainedWait) String() string {
	if w.watched < time.Second {
		return fmt.Sprintf("%s. %s", capital(w.backlog.String()), w.reason)
	}
	return fmt.Sprintf("%s, with no commit in %s of watching. %s", capital(w.backlog.String()), format.Duration(w.watched), w.reason)
}

type unmeasuredBacklog backlog

func (b unmeasuredBacklog) String() string {
	return capital(backlog(b).String()) + " and the group is consuming; a few more commits will tell whether it gains."
}

type growingBacklog struct {
	partitions partitions
	growth     float64
}

func (b *growingBacklog) String() string {
	return fmt.Sprintf("The lag of %s grows by %s, but not yet for longer than a burst might last.", b.partitions, perSecond(b.growth))
}
