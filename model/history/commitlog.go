package history

import (
	"slices"
	"time"

	"lagtop/model"
)

// commitLog is what the offsets topic shows of one group.
type commitLog struct {
	commits *model.GroupCommits
	past    *model.GroupPast
	model.Coverage
	newest time.Time
}

func commitLogOf(s *model.Snapshot, g *model.Group) commitLog {
	return commitLog{s.OffsetLog.Group(g.Name), s.PastOf(g.Name), s.OffsetLog.Covers(g.Name), s.OffsetLog.Newest}
}

// readToEnd reports whether the group's partition of the offsets topic has been read to its end.
func (l commitLog) readToEnd() bool { return !l.ReadAt.IsZero() }

// trail is the trail that leads to a row's present commit, or nil.
func (l commitLog) trail(r *model.Row) *model.CommitTrail {
	if trail := l.commits.Trail(r.TopicPartition); trail != nil && trail.Offset == r.Committed.Value() && l.readToEnd() {
		return trail
	}
	return nil
}

// unmovedFor is the least time for which a commit has not moved that polling has found unchanged until now. exact means that its last move was read.
func (l commitLog) unmovedFor(r *model.Row, now time.Time) (least time.Duration, exact bool) {
	until := slices.MaxFunc([]time.Time{now, l.ReadAt.Round(0)}, time.Time.Compare)
	if trail := l.trail(r); trail != nil {
		// The first commit that was read may only have repeated the one before.
		return until.Sub(trail.Since.Time()), trail.Since.Time().Sub(l.Since) > trail.Pace().LongestGap()
	}
	if l.hasMovedOn(r) {
		return 0, true
	}
	noCommitRead := !r.Shared && l.commits.Trail(r.TopicPartition) == nil
	if noCommitRead && l.readToEnd() && !l.Since.IsZero() {
		return until.Sub(l.Since.Round(0)), false
	}
	return 0, false
}

// hasMovedOn reports whether the commit has advanced between polling and reading the offsets topic.
func (l commitLog) hasMovedOn(r *model.Row) bool {
	trail := l.commits.Trail(r.TopicPartition)
	return trail != nil && trail.Offset > r.Committed.Value() && l.ReadAt.Sub(trail.Since.Time()).Abs() < MinWatch
}

// bearsOut reports whether a wait holds by more than our own clock, which may be ahead: the latest
// record of the offsets topic is recent, or several commits' worth of records have piled up.
func (l commitLog) bearsOut(r *model.Row, wait time.Duration, now time.Time) bool {
	if clocksAgree := now.Sub(l.newest) < max(MinWatch, wait/4); clocksAgree {
		return true
	}
	trail := l.trail(r)
	return trail != nil && trail.Pace().Step > 0 && r.Lag().Value > overdueFactor*trail.Pace().Step
}

// usualWait is how long records have waited for the last few moves, if they came as soon
// after each of those as after the latest. It is long for a sink that buffers.
func (l commitLog) usualWait(r *model.Row) (wait time.Duration, known bool) {
	trail := l.commits.Trail(r.TopicPartition)
	if trail == nil || trail.Pace().MoveGaps[1] == 0 {
		return 0, false
	}
	if trail.Pace().Step < minBufferedStep || !r.Head.Time.Known() {
		return 0, true
	}
	// The median leaves out one rebalance, or one incident.
	gaps := trail.Pace().MoveGaps
	slices.Sort(gaps[:])
	quiet := max(0, r.Head.Time.Sub(trail.Since))
	return min(maxBufferTime, max(0, gaps[1]-quiet)), true
}

// noteLoggedMove takes the time of the last move before the watch from the offsets topic.
func (t *Tracker) noteLoggedMove(r *model.Row, p *partition, log commitLog) {
	if p.movedAt != longAgo {
		return
	}
	if trail := log.commits.Trail(r.TopicPartition); trail != nil && trail.Pace().MoveGaps[0] > 0 && log.readToEnd() {
		p.movedAt = min(-1, t.instant(trail.Since.Time()))
	}
}

// isLone reports whether a trail is one commit, with none in the time before it in which a consumer would have made one.
func (l commitLog) isLone(trail *model.CommitTrail) bool {
	return trail != nil && trail.Pace().Gaps[0] == 0 && trail.Since.Time().Sub(l.Since) > AssumedCommitInterval
}

// recommits reports whether the same offset has been committed again since records began to wait, and lately.
func (l commitLog) recommits(trail *model.CommitTrail, waitingSince time.Time) bool {
	if trail == nil || trail.At <= trail.Since {
		return false
	}
	lastGap := trail.Pace().Gaps[0]
	twiceInWait := trail.At.Time().Add(-lastGap).After(waitingSince)
	lately := l.ReadAt.Round(0).Sub(trail.At.Time()).Abs() < max(MinWatch/2, 2*lastGap)
	return twiceInWait && lately
}

// noteLoggedBacklogs notes the owners whose last commits before the watch left a backlog.
func (t *Tracker) noteLoggedBacklogs(g *model.Group, log commitLog, o *Observation) {
	for i := range g.Rows {
		r, p := &g.Rows[i], &t.partitions[i]
		if !p.waitPredatesWatch || !o.Rows[i].Fresh || !r.Head.Time.Known() {
			continue
		}
		trail := log.trail(r)
		if leftBacklog := trail != nil && trail.Pace().Gaps[0] > 0 && trail.Since.Sub(r.Head.Time) > backlogTime; !leftBacklog {
			continue
		}
		o.Rows[i].BehindByLog = trail.Since.Sub(r.Head.Time) > max(MinWatch, trail.Pace().Gaps[0])
		owner := &o.owners[p.member]
		if at := min(t.now-1, t.instant(trail.Since.Time())); !owner.busyAt.Known || at > owner.busyAt.Value {
			owner.busyAt, owner.busyOn = model.Some(at), p
		}
	}
}
