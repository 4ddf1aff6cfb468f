package monitor

import (
	"reflect"
	"time"

	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
)

const (
	// maxCarry is the longest that a group goes without being judged.
	maxCarry = 15 * time.Minute
	// retryAfter is how long a group that cannot be carried over is left to be judged at every refresh.
	retryAfter = 15 * time.Second
)

// setDeadline finds the last refresh at which judging a group would give what carrying does, and takes it that a verdict
// which changes does not change back. It has a pass of its own: among the verdicts, its garbage would leave holes in the heap.
func (f *fold) setDeadline(i int, w *worker) {
	g, kept := f.state.Groups[i].judged, f.groups[i]
	if !kept.carry.isDue(f.now, &g.Verdict) {
		return
	}
	kept.carry.rank = int32(g.Rank())
	staysFor := func(d time.Duration) bool { return w.ahead.staysTheSame(f, g, kept, d) }
	// What changes at every refresh may have stopped doing so by a later one.
	if !kept.jumps.IsEmpty() || !g.IsConfirmed() || !staysFor(f.step) {
		kept.carry.tryAt = model.TimestampOf(f.now.Add(retryAfter))
		return
	}
	same, changed := maxCarry, maxCarry
	if !staysFor(maxCarry) {
		same, changed = bracket{f.step, maxCarry}.narrow(staysFor, w.ahead.lastDeadline, max(time.Second, 2*f.step))
		w.ahead.lastDeadline = same
	}
	kept.carry.until, kept.carry.tryAt = model.TimestampOf(f.now.Add(same)), model.TimestampOf(f.now.Add(changed))
}

// bracket is two times from now, between which a verdict changes.
type bracket struct{ same, changed time.Duration }

// narrow brings them within precision of each other. It searches outwards from likely, or by halves once that is no longer between them.
func (b bracket) narrow(staysFor func(time.Duration) bool, likely, precision time.Duration) (same, changed time.Duration) {
	for stride := precision; b.changed-b.same > precision; stride = min(4*stride, maxCarry) {
		next := likely
		if next <= b.same || next >= b.changed {
			next, stride = (b.same+b.changed)/2, maxCarry
		}
		if staysFor(next) {
			b.same, likely = next, next+stride
		} else {
			b.changed, likely = next, next-stride
		}
	}
	return b.same, b.changed
}

// lookAhead is the memory in which copies of groups are judged as they would be later, if nothing happened.
type lookAhead struct {
	snapshot    model.Snapshot
	kept        groupMemory
	judged      Group
	observation history.Observation
	facts       diagnose.Group
	// lastDeadline is how far off the last group's was. Groups that stopped together, or were first seen together, change together.
	lastDeadline time.Duration
}

// staysTheSame reports whether a group that has just been judged could be carried over for that long.
func (a *lookAhead) staysTheSame(f *fold, g *Group, kept *groupMemory, d time.Duration) bool {
	a.setSnapshot(f.state.Snapshot, d)
	tracker := a.kept.tracker
	tracker.Ahead(&kept.tracker, f.now.Add(d))
	a.kept, a.judged = *kept, Group{Group: g.Group, Activity: g.Activity, History: g.History}
	a.kept.tracker, a.kept.carry.elapsed = tracker, d
	f.judgeIn(&a.snapshot, &a.judged, &a.kept, &a.observation, &a.facts)

	carried := g.after(d)
	sameFacts := kept.tracker.KnowsTheSame(&a.kept.tracker) && carried.Trend.SameFigures(&a.judged.Trend)
	return sameFacts && carried.Equal(&a.judged.Verdict) && reflect.DeepEqual(kept.question, a.kept.question)
}

// setSnapshot has the offsets topic read up to that much later.
func (a *lookAhead) setSnapshot(s *model.Snapshot, d time.Duration) {
	coverage := append(a.snapshot.OffsetLog.Coverage[:0], s.OffsetLog.Coverage...)
	a.snapshot = *s
	a.snapshot.Time, a.snapshot.OffsetLog.Coverage = s.Time.Add(d), coverage
	for i := range coverage {
		if !coverage[i].ReadAt.IsZero() {
			coverage[i].ReadAt = a.snapshot.Time
		}
	}
}
