package plan

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

const (
	// stuckAfter is how long a partition with a backlog may rest, once consumers are back, before it is called stuck.
	stuckAfter = 30 * time.Second
	// fastestReader is more records a second than an application works off on one partition.
	fastestReader = 200_000
)

// Course is how a group has fared since a change. Later ones are worse.
type Course int

// The courses.
const (
	CaughtUp Course = iota
	Moving
	NotYetMoving
	Doubtful // it is back where it was, too quickly to tell how
	StuckAgain
	Reverted
)

// Aftermath follows the partitions that a change wrote, to tell whether it helped.
type Aftermath struct {
	// since is the time of the change, and then of the latest refresh.
	since     time.Time
	followed  []followed
	consuming bool
}

type followed struct {
	Move
	course Course
	offset int64
	// rested is since when the commit has stood still with a backlog and consumers about.
	rested time.Time
}

// Follow starts from an outcome that was reported at that time.
func Follow(o *Outcome, at time.Time) *Aftermath {
	a := &Aftermath{since: at}
	for _, m := range o.Plan.Moves {
		if fate, _ := o.Fate(&m); m.New.Known && (fate == Written || fate == Overwritten) {
			a.followed = append(a.followed, followed{Move: m, course: NotYetMoving, offset: m.New.Value.Offset})
		}
	}
	return a
}

// Observe adds a refresh that began at that time. One from before the change says nothing.
func (a *Aftermath) Observe(g *model.Group, at time.Time) {
	if g.Status != model.GroupOK || !at.After(a.since) {
		return
	}
	a.consuming = a.consuming || occupied(g)
	for i := range a.followed {
		f := &a.followed[i]
		if row := g.Row(f.TopicPartition); row != nil && !row.Stale && !row.Unsubscribed && row.Committed.Known && f.course != Reverted {
			f.observe(row, a.since, at, a.consuming)
		}
	}
	a.since = at
}

func (f *followed) observe(row *model.Row, before, at time.Time, consuming bool) {
	offset, written, old := row.Committed.Value, f.New.Value.Offset, f.Old.Value.Offset
	moved, firstStep := offset != f.offset, f.offset == written
	f.offset = offset
	switch caughtUp := row.Lag() == model.Some[int64](0); {
	case offset < written:
		f.course = Reverted
	case moved && firstStep && f.ReadAgain() > 0 && offset >= old:
		// A member begins from our commit, unless it seeks; a consumer that never joined keeps its own position.
		if f.course, f.rested = Moving, at; !consuming || float64(f.ReadAgain()) > fastestReader*at.Sub(before).Seconds() {
			f.course = Doubtful
		}
	case f.course == Doubtful:
	case moved:
		f.course, f.rested = Moving, at
	case caughtUp:
		f.course, f.rested = CaughtUp, time.Time{}
	case f.rested.IsZero():
		if f.course = NotYetMoving; consuming {
			f.rested = at
		}
	case at.Sub(f.rested) >= stuckAfter:
		f.course = StuckAgain
	}
}

// Report gives the worst course of any partition, and a sentence on it, which is empty if nothing is followed.
func (a *Aftermath) Report() (Course, string) {
	if len(a.followed) == 0 {
		return CaughtUp, ""
	}
	worst, advanced := &a.followed[0], int64(0)
	for i := range a.followed {
		f := &a.followed[i]
		if f.course > worst.course {
			worst = f
		}
		advanced += max(0, f.offset-f.New.Value.Offset)
	}
	switch {
	case worst.course == Reverted:
		return Reverted, fmt.Sprintf("The change was overwritten: %s went back to %d. A consumer kept its own position.", worst.TopicPartition, worst.offset)
	case worst.course == StuckAgain:
		return StuckAgain, fmt.Sprintf("It looks stuck again: %s has rested at %d for %s while records wait.",
			worst.TopicPartition, worst.offset, format.Duration(a.since.Sub(worst.rested)))
	case worst.course == Doubtful:
		return Doubtful, fmt.Sprintf("The change was probably overwritten: %s got back to its old offset in one step.", worst.TopicPartition)
	case advanced > 0:
		return Moving, fmt.Sprintf("The group is moving: %s read since the change.", format.Count(advanced, "record"))
	case worst.course == CaughtUp:
		return CaughtUp, "The group is caught up there, with nothing left to read."
	case a.consuming:
		return NotYetMoving, "A consumer has joined, and has not committed yet."
	}
	return NotYetMoving, "The change stands. No consumer has started yet."
}
