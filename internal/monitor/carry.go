package monitor

import (
	"reflect"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
)

// Most groups of a large cluster have no members and do not change. Such a group is carried over from one state
// to the next, with only its times running on, until something about it changes or its deadline comes.
//
// No rule has to say when time alone would change its finding. The group is judged ahead instead, as it would be
// at the next refresh and at the deadline, and is carried only if both give what carrying it would.

// deadlines are how far ahead a group is judged: the first of these at which nothing has changed.
var deadlines = [...]time.Duration{15 * time.Minute, 4 * time.Minute, time.Minute, 15 * time.Second}

// A group must first have been unchanged for minUnchangedSnapshots and for [history.MinWatch], within which a wait gets confirmed.
const minUnchangedSnapshots = 3

// carry says whether a group may be carried over.
type carry struct {
	// unchanged counts the snapshots in a row that changed nothing, and tryAt is when to look for a deadline.
	unchanged int
	tryAt     time.Time
	// until is the deadline, or zero.
	until time.Time
	// active means that the group is carried over in this fold, and elapsed is for how long it has been.
	active  bool
	elapsed time.Duration
}

// decide sets active for the snapshot of that time.
func (c *carry) decide(unchanged bool, now time.Time) {
	if c.unchanged++; !unchanged {
		c.unchanged, c.tryAt, c.until = 0, now.Add(history.MinWatch), time.Time{}
	}
	c.active = !now.After(c.until)
}

// isDue reports whether to look for a deadline after judging the snapshot of that time.
func (c *carry) isDue(now time.Time) bool {
	return c.unchanged >= minUnchangedSnapshots && !now.Before(c.tryAt)
}

// after is the group that much later, if nothing has happened.
func (g *Group) after(d time.Duration) *Group {
	later := *g
	later.asOf = g.asOf.Add(d)
	later.Trend, later.Verdict = g.Trend.After(d, later.asOf), g.After(d)
	return &later
}

// skip keeps the memory of a group that has been carried over in step with the snapshots.
func (kept *groupMemory) skip(step time.Duration, now time.Time) {
	kept.tracker.Skip(now)
	kept.activity.Skip(now)
	kept.jumps.Skip(now)
	kept.carry.elapsed += step
}

// stopCarrying readies a group to be judged after all, for a reason that comparing the snapshots did not show. It reports whether it was carried.
func (f *fold) stopCarrying(i int) bool {
	c := &f.groups[i].carry
	wasActive := c.active
	if c.decide(false, f.now); wasActive {
		carried := &f.state.Groups[i]
		*carried = f.toBeJudged(carried.Group, carried.judged.History)
		f.observeActivityOf(i)
	}
	return wasActive
}

// lookAhead has a snapshot as it would be at the next refresh and at each of the deadlines, if nothing happened.
type lookAhead struct {
	next      *model.Snapshot
	deadlines [len(deadlines)]*model.Snapshot
}

func newLookAhead(s *model.Snapshot, step time.Duration) lookAhead {
	ahead := lookAhead{next: snapshotAfter(s, step)}
	for i, d := range deadlines {
		ahead.deadlines[i] = snapshotAfter(s, d)
	}
	return ahead
}

func snapshotAfter(s *model.Snapshot, d time.Duration) *model.Snapshot {
	later := *s
	later.Time, later.OffsetLog.Coverage = s.Time.Add(d), slices.Clone(s.OffsetLog.Coverage)
	for i := range later.OffsetLog.Coverage {
		if coverage := &later.OffsetLog.Coverage[i]; !coverage.ReadAt.IsZero() {
			coverage.ReadAt = later.Time
		}
	}
	return &later
}

// setDeadline follows the judging of a group that is due.
func (f *fold) setDeadline(g *Group, kept *groupMemory, scratch *history.Observation) {
	kept.carry.tryAt = f.now.Add(deadlines[len(deadlines)-1])
	// What changes at every refresh may have stopped doing so by a deadline.
	if !kept.jumps.IsEmpty() || !g.IsConfirmed() || !f.staysTheSame(g, kept, f.ahead.next, scratch) {
		return
	}
	for i, d := range deadlines {
		if f.staysTheSame(g, kept, f.ahead.deadlines[i], scratch) {
			kept.carry.until = f.now.Add(d)
			return
		}
	}
}

// staysTheSame judges a copy of the group in a snapshot that is ahead.
func (f *fold) staysTheSame(g *Group, kept *groupMemory, ahead *model.Snapshot, scratch *history.Observation) bool {
	now := ahead.Time.Round(0)
	d := now.Sub(f.now)
	copied := *kept
	copied.tracker, copied.carry.elapsed = *kept.tracker.Ahead(now), d
	judged, carried := Group{Group: g.Group, Activity: g.Activity, History: g.History}, g.after(d)
	var facts diagnose.Group
	f.judgeIn(ahead, &judged, &copied, scratch, &facts)

	sameFacts := kept.tracker.KnowsTheSame(&copied.tracker) && carried.Trend.SameFigures(&judged.Trend)
	return sameFacts && carried.Equal(&judged.Verdict) && reflect.DeepEqual(kept.question, copied.question)
}
