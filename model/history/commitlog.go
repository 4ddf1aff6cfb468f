package history

import (
	"slices"
	"time"

	"lagtop/model"
)

// commitLog is what the offsets topic shows of one group.
type commitLog struct {
	commits *model.GroupCommits
	model.Coverage
}

// readToEnd reports whether the group's partition of the offsets topic has been read to its end.
func (l commitLog) readToEnd() bool { return !l.ReadAt.IsZero() }

// trail is the trail that leads to a row's present commit, or nil.
func (l commitLog) trail(r *model.Row) *model.CommitTrail {
	if trail := l.commits.Trail(r.TopicPartition); trail != nil && trail.Offset == r.Committed.Value && l.readToEnd() {
		return trail
	}
	return nil
}

// unmovedFor is the least time for which a row's commit has not moved. exact means that its last move was read.
func (l commitLog) unmovedFor(r *model.Row) (least time.Duration, exact bool) {
	if trail := l.trail(r); trail != nil {
		// The first commit that was read may only have repeated the one before.
		return l.ReadAt.Round(0).Sub(trail.Since), trail.Since.Sub(l.Since) > slices.Max(trail.Gaps[:])
	}
	noCommitRead := !r.Shared && l.commits.Trail(r.TopicPartition) == nil
	if noCommitRead && l.readToEnd() && !l.Since.IsZero() {
		return l.ReadAt.Round(0).Sub(l.Since.Round(0)), false
	}
	return 0, false
}

// isLone reports whether a trail is one commit, with none in the time before it in which a consumer would have made one.
func (l commitLog) isLone(trail *model.CommitTrail) bool {
	return trail != nil && trail.Gaps[0] == 0 && trail.Since.Sub(l.Since) > MaxCommitInterval
}

// recommits reports whether the same offset has been committed again since records began to wait, and lately.
func (l commitLog) recommits(trail *model.CommitTrail, waitingSince time.Time) bool {
	if trail == nil || !trail.At.After(trail.Since) {
		return false
	}
	twiceInWait := trail.At.Add(-trail.Gaps[0]).After(waitingSince)
	lately := l.ReadAt.Round(0).Sub(trail.At).Abs() < max(MinWatch/2, 2*trail.Gaps[0])
	return twiceInWait && lately
}

// noteLoggedBacklogs notes the owners whose last commits before the watch left a backlog.
func (t *Tracker) noteLoggedBacklogs(g *model.Group, log commitLog, o *Observation) {
	for i := range g.Rows {
		r, p := &g.Rows[i], &t.partitions[i]
		if !p.waitPredatesWatch || !o.Rows[i].Fresh || !r.Head.Time.Known {
			continue
		}
		trail := log.trail(r)
		if leftBacklog := trail != nil && trail.Gaps[0] > 0 && trail.Since.Sub(r.Head.Time.Value) > backlogTime; !leftBacklog {
			continue
		}
		owner := &o.owners[p.member]
		if at := min(t.now-1, t.instant(trail.Since)); !owner.busyAt.Known || at > owner.busyAt.Value {
			owner.busyAt, owner.busyOn = model.Some(at), p
		}
	}
}
