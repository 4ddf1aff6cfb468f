package history

import (
	"slices"
	"sort"
	"time"

	"lagtop/model"
)

// commitHabits learns how long a group takes to commit the records that wait for it.
type commitHabits struct {
	// minGap is the shortest time seen between two commits. A short wait alone proves
	// nothing, since the record may have come just before a rare commit.
	minGap time.Duration
	// lastGap is that of the latest refresh. It counts unless a rebalance turns out to have caused it.
	lastGap time.Duration
	// longest and second are the longest waits that did not overlap.
	longest, second    wait
	waits              int
	longestTransaction time.Duration
	minStep            int64
}

type wait struct {
	length  time.Duration
	endedAt instant
}

func (h *commitHabits) learn(m *moves, now instant, rebalancing bool) {
	if rebalancing {
		h.lastGap = 0
		return
	}
	h.minGap, h.lastGap = minNonZero(h.minGap, h.lastGap), m.gap
	h.minStep = minNonZero(h.minStep, m.minStep)
	h.longestTransaction = max(h.longestTransaction, min(m.hold, AssumedCommitInterval))
	if m.wait > 0 {
		h.addWait(wait{m.wait, now})
	}
}

func (h *commitHabits) addWait(w wait) {
	h.waits++
	if w.endedAt-h.second.endedAt > habitMemory {
		h.second = wait{}
	}
	if w.endedAt-h.longest.endedAt > habitMemory {
		h.longest, h.second = h.second, wait{}
	}
	overlaps := w.endedAt-w.length < h.longest.endedAt
	switch {
	case w.length >= h.longest.length && overlaps:
		h.longest = w
	case w.length >= h.longest.length:
		h.longest, h.second = w, h.longest
	case w.length >= h.second.length && !overlaps:
		h.second = w
	}
}

// interval is how long the group may take to commit. logged is its interval by the offsets topic, or zero.
func (h *commitHabits) interval(logged time.Duration) model.Maybe[time.Duration] {
	gap := minNonZero(h.minGap, logged)
	// Commits that are far apart may only follow records that are. The waits then tell.
	if h.waits >= minWaits && gap > 0 {
		gap = min(gap, 4*h.longest.length)
	}
	gap = min(gap, max(AssumedCommitInterval, h.longest.length))
	return model.Maybe[time.Duration]{Value: max(gap, h.second.length, min(h.longest.length, maxSingleWait)), Known: gap > 0}
}

// loggedInterval is the median of the partitions' intervals by the offsets topic, or zero if none has one.
func loggedInterval(commits *model.GroupCommits, changes []Change) time.Duration {
	if commits == nil {
		return 0
	}
	intervals := make([]time.Duration, 0, 32)
	for i := range commits.Trails {
		if interval := trailInterval(&commits.Trails[i], changes); interval > 0 {
			intervals = append(intervals, interval)
		}
	}
	if len(intervals) == 0 {
		return 0
	}
	slices.Sort(intervals)
	return intervals[len(intervals)/2]
}

// trailInterval is the longest of the recent gaps that no rebalance touched, or zero if there are not two.
func trailInterval(trail *model.CommitTrail, changes []Change) time.Duration {
	interval := trail.Interval()
	if !interval.Known || !changedSince(trail.At.Time().Add(-trail.Pace().Span()), changes) {
		return interval.Value
	}
	var longest time.Duration
	untouched, end := 0, trail.At.Time()
	for _, gap := range trail.Pace().Gaps {
		start := end.Add(-gap)
		next := sort.Search(len(changes), func(i int) bool { return changes[i].Time.After(start) })
		touched := next < len(changes) && changes[next].Time.Sub(end) <= revokeTime
		if gap > 0 && !touched {
			untouched, longest = untouched+1, max(longest, gap)
		}
		end = start
	}
	if untouched < 2 {
		return 0
	}
	return longest
}

func changedSince(since time.Time, changes []Change) bool {
	return len(changes) > 0 && changes[len(changes)-1].Time.After(since)
}

// noteLoggedIntervals gives each owner the interval of the partition that it commits most often.
func (t *Tracker) noteLoggedIntervals(g *model.Group, log commitLog, o *Observation) {
	for i := range g.Rows {
		if trail := log.commits.Trail(g.Rows[i].TopicPartition); trail != nil {
			owner := &o.owners[t.partitions[i].member]
			owner.loggedInterval = minNonZero(owner.loggedInterval, trailInterval(trail, o.Changes))
			owner.paceKnown = owner.paceKnown || owner.loggedInterval > 0 || finishedABatchPromptly(trail, o.Changes)
		}
	}
}

// finishedABatchPromptly reports whether the last commit came soon after the last rebalance. That shows the pace of a new owner.
func finishedABatchPromptly(trail *model.CommitTrail, changes []Change) bool {
	if len(changes) == 0 {
		return false
	}
	took := trail.At.Time().Sub(changes[len(changes)-1].Time)
	return took > 0 && took < MinWatch
}

// intervalOf allows for a member whose batches take longer than the others', and for a partition whose records usually wait.
func (o *Observation) intervalOf(p *partition, usualWait time.Duration) model.Maybe[time.Duration] {
	interval := o.CommitInterval
	own := max(p.lastWait, o.owners[p.member].loggedInterval)
	interval.Value = max(interval.Value, min(own, AssumedCommitInterval), usualWait)
	interval.Known = interval.Known || usualWait > AssumedCommitInterval
	return interval
}
