package plan

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

const (
	// stuckAfter is how long a partition with a backlog may stand still, once consumers are back, before it is called stuck.
	stuckAfter = 30 * time.Second
	// maxReadRate is more records a second than an application works off on one partition.
	maxReadRate = 200_000
)

// RecoveryState is how a group is doing after a change. Later ones are worse.
type RecoveryState int

// The states.
const (
	CaughtUp RecoveryState = iota
	Moving
	NotYetMoving
	Doubtful // it is back where it was, too quickly to tell how
	StuckAgain
	Reverted
)

// Recovery follows the partitions that a change wrote, to tell whether it helped.
type Recovery struct {
	// since is the time of the change, and then of the latest refresh.
	since     time.Time
	followed  []followed
	consuming bool
}

type followed struct {
	Move
	state  RecoveryState
	offset int64
	// stillSince is since when the commit has stood still with a backlog and consumers about.
	stillSince time.Time
}

// Follow starts from outcomes that were reported at that time. A change of several groups is not followed.
func Follow(outcomes Outcomes, at time.Time) *Recovery {
	r, o := &Recovery{since: at}, outcomes[0]
	if len(outcomes) > 1 {
		return r
	}
	for _, m := range o.Plan.Moves {
		if status, _ := o.Status(&m); m.New.Known && (status == Written || status == Overwritten) {
			r.followed = append(r.followed, followed{Move: m, state: NotYetMoving, offset: m.New.Value.Offset})
		}
	}
	return r
}

// Observe adds a refresh that began at that time. One from before the change says nothing.
func (r *Recovery) Observe(g *model.Group, at time.Time) {
	if g.Status != model.GroupOK || !at.After(r.since) {
		return
	}
	r.consuming = r.consuming || hasMembers(g)
	for i := range r.followed {
		f := &r.followed[i]
		if row := g.Row(f.TopicPartition); hasCurrentCommit(row) && f.state != Reverted {
			f.observe(row, r.since, at, r.consuming)
		}
	}
	r.since = at
}

func hasCurrentCommit(row *model.Row) bool {
	if row == nil || row.Stale || row.Unsubscribed {
		return false
	}
	return row.Committed.Known()
}

func (f *followed) observe(row *model.Row, before, at time.Time, consuming bool) {
	offset, written, old := row.Committed.Value(), f.New.Value.Offset, f.Old.Value.Offset
	moved, firstStep := offset != f.offset, f.offset == written
	backInOneStep := moved && firstStep && offset >= old
	f.offset = offset
	switch caughtUp := row.Lag() == model.Some[int64](0); {
	case offset < written:
		f.state = Reverted
	case f.ReadAgain() > 0 && backInOneStep:
		// A member begins from our commit, unless it seeks; a consumer that never joined keeps its own position.
		f.state, f.stillSince = Moving, at
		if tooFast := float64(f.ReadAgain()) > maxReadRate*at.Sub(before).Seconds(); !consuming || tooFast {
			f.state = Doubtful
		}
	case f.state == Doubtful:
	case moved:
		f.state, f.stillSince = Moving, at
	case caughtUp:
		f.state, f.stillSince = CaughtUp, time.Time{}
	case f.stillSince.IsZero():
		f.state = NotYetMoving
		if consuming {
			f.stillSince = at
		}
	case at.Sub(f.stillSince) >= stuckAfter:
		f.state = StuckAgain
	}
}

// Report gives the worst state of any partition, and a sentence on it, which is empty if nothing is followed.
func (r *Recovery) Report() (RecoveryState, string) {
	if len(r.followed) == 0 {
		return CaughtUp, ""
	}
	worst, advanced := &r.followed[0], int64(0)
	for i := range r.followed {
		f := &r.followed[i]
		if f.state > worst.state {
			worst = f
		}
		advanced += max(0, f.offset-f.New.Value.Offset)
	}
	switch {
	case worst.state == Reverted:
		return Reverted, fmt.Sprintf("The change was overwritten: %s went back to %d. A consumer kept its own position.", worst.TopicPartition, worst.offset)
	case worst.state == StuckAgain:
		return StuckAgain, fmt.Sprintf("It looks stuck again: %s has rested at %d for %s while records wait.",
			worst.TopicPartition, worst.offset, format.Duration(r.since.Sub(worst.stillSince)))
	case worst.state == Doubtful:
		return Doubtful, fmt.Sprintf("The change was probably overwritten: %s got back to its old offset in one step.", worst.TopicPartition)
	case advanced > 0:
		return Moving, fmt.Sprintf("The group is moving: %s read since the change.", format.Count(advanced, "record"))
	case worst.state == CaughtUp:
		return CaughtUp, "The group is caught up there, with nothing left to read."
	case r.consuming:
		return NotYetMoving, "A consumer has joined, and has not committed yet."
	}
	return NotYetMoving, "The change stands. No consumer has started yet."
}
