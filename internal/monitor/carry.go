package monitor

import (
	"time"

	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
)

// Most groups of a large cluster have no members and do not change. Such a group is carried over from one state
// to the next, with only its times running on, until something about it changes or its deadline comes.
//
// No rule has to say when time alone would change its finding. The group is judged ahead instead (ahead.go).

// A group must first have been unchanged for minUnchangedSnapshots and for [history.MinWatch], within which a wait gets confirmed.
const minUnchangedSnapshots = 3

// carry says whether a group may be carried over.
type carry struct {
	// unchanged counts the snapshots in a row that changed nothing, and tryAt is when to look for a deadline.
	unchanged int
	tryAt     model.Timestamp
	// until is the deadline, or zero, and rank is that of the verdict until then.
	until model.Timestamp
	rank  int32
	// active means that the group is carried over in this fold, and elapsed is for how long it has been.
	active  bool
	elapsed time.Duration
}

// decide sets active for the snapshot of that time.
func (c *carry) decide(unchanged bool, now time.Time) {
	if c.unchanged++; !unchanged {
		c.unchanged, c.tryAt, c.until = 0, model.TimestampOf(now.Add(history.MinWatch)), 0
	}
	c.active = !now.After(c.until.Time())
}

// isDue reports whether to look for a deadline after judging the snapshot of that time. There is no need to wait
// for tryAt once the change that the last deadline foresaw has come.
func (c *carry) isDue(now time.Time, v *diagnose.Verdict) bool {
	changeHasCome := c.until.Known() && v.Rank() != int(c.rank)
	return c.unchanged >= minUnchangedSnapshots && (changeHasCome || !now.Before(c.tryAt.Time()))
}

// after is the group that much later, if nothing has happened.
func (g *Group) after(d time.Duration) Group {
	later := *g
	later.asOf = g.asOf.Add(d)
	later.Trend, later.Verdict = g.Trend.After(d, later.asOf), g.After(d)
	return later
}

// skip keeps the memory of a group that has been carried over in step with the snapshots.
func (kept *groupMemory) skip(step time.Duration, now time.Time) {
	kept.tracker.Skip(now)
	kept.jumps.Skip(now)
	kept.carry.elapsed += step
}

// stopCarrying readies a group to be judged after all, for a reason that comparing the snapshots did not show. It reports whether it was carried.
func (f *fold) stopCarrying(i int) bool {
	c := &f.groups[i].carry
	wasActive := c.active
	if c.decide(false, f.now); wasActive {
		f.beginGroup(i)
	}
	return wasActive
}
