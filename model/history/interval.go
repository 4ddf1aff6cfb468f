package history

import (
	"slices"
	"sort"
	"time"

	"lagtop/model"
)

// RarestCommit is the longest time between commits that is expected of a group whose rhythm
// is unknown. It is Kafka's default max.poll.interval.ms.
const RarestCommit = 5 * time.Minute

// rhythm learns how long a group takes to commit the records that wait for it.
type rhythm struct {
	// period is the shortest time seen between two commits. A short wait alone proves
	// nothing, since the record may have come just before a rare commit.
	period time.Duration
	// unconfirmed is a gap of the last observation. It counts unless a rebalance turns out to have caused it.
	unconfirmed time.Duration
	// longest and second are the longest waits that did not overlap.
	longest, second wait
	waits           int
	longestHold     time.Duration
	leastStep       int64
}

type wait struct {
	length time.Duration
	ended  instant
}

const (
	// waitMemory is how long a wait is taken as a sign of the group's habits.
	waitMemory = 24 * time.Hour
	// A single wait counts up to singleWait. A longer one may have been an incident, until it happens again.
	singleWait = 30 * time.Second
	// enoughWaits is how many waits bound the period of a group whose records come far apart.
	enoughWaits = 12
)

func (r *rhythm) learn(m *moves, now instant, changing bool) {
	if changing {
		r.unconfirmed = 0
		return
	}
	r.period, r.unconfirmed = least(r.period, r.unconfirmed), m.gap
	r.leastStep = least(r.leastStep, m.leastStep)
	r.longestHold = max(r.longestHold, min(m.hold, RarestCommit))
	if m.wait == 0 {
		return
	}
	r.waits++
	if now-r.second.ended > waitMemory {
		r.second = wait{}
	}
	if now-r.longest.ended > waitMemory {
		r.longest, r.second = r.second, wait{}
	}
	ended, overlaps := wait{m.wait, now}, now-m.wait < r.longest.ended
	switch {
	case m.wait >= r.longest.length && overlaps:
		r.longest = ended
	case m.wait >= r.longest.length:
		r.longest, r.second = ended, r.longest
	case m.wait >= r.second.length && !overlaps:
		r.second = ended
	}
}

// usual is how long the group may take to commit. logged is its period by the offsets topic, or zero.
func (r *rhythm) usual(logged time.Duration) model.Maybe[time.Duration] {
	period := least(r.period, logged)
	if r.waits >= enoughWaits && period > 0 {
		period = min(period, 4*r.longest.length)
	}
	period = min(period, max(RarestCommit, r.longest.length))
	return model.Maybe[time.Duration]{Value: max(period, r.second.length, min(r.longest.length, singleWait)), Known: period > 0}
}

// revokeSlack is how long before the end of a rebalance its members may have committed because of it.
const revokeSlack = 5 * time.Second

// loggedPeriod is the median over the partitions of the longest recent gap between
// their commit records, among the gaps that no rebalance touched. It is zero if there are too few.
func loggedPeriod(commits *model.GroupCommits, changes []Change) time.Duration {
	if commits == nil {
		return 0
	}
	periods := make([]time.Duration, 0, 32)
	for i := range commits.Trails {
		trail := &commits.Trails[i]
		var longest time.Duration
		clean, end := 0, trail.At
		for _, gap := range trail.Gaps {
			start := end.Add(-gap)
			next := sort.Search(len(changes), func(i int) bool { return changes[i].Time.After(start) })
			if gap > 0 && (next == len(changes) || changes[next].Time.Sub(end) > revokeSlack) {
				clean, longest = clean+1, max(longest, gap)
			}
			end = start
		}
		if clean >= 2 {
			periods = append(periods, longest)
		}
	}
	if len(periods) == 0 {
		return 0
	}
	slices.Sort(periods)
	return periods[len(periods)/2]
}
