package jump

import (
	"cmp"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/history"
)

// Group is what is known of one group as of one snapshot.
type Group struct {
	*model.Group
	Snapshot    *model.Snapshot
	Observation *history.Observation
}

// Tracker follows one group. The zero Tracker is ready.
type Tracker struct {
	// known is by partition, and then oldest first.
	known []Jump
	// These are as of the snapshot before.
	seenAt model.Timestamp
	epoch  model.Maybe[int32]
}

// Observe takes in the next snapshot, and returns the group's jumps by partition and then oldest first. They never change.
func (t *Tracker) Observe(g Group) []Jump {
	if g.Status == model.GroupOK {
		t.addWatched(g)
		t.addLogged(g)
		t.addJournal(g)
		t.known = slices.DeleteFunc(t.known, g.isForgotten)
		t.follow(g)
		t.seenAt, t.epoch = model.TimestampOf(g.Observation.Now), g.Epoch
	}
	var jumps []Jump
	for i := range t.known {
		if !g.mayBeReordered(&t.known[i]) {
			jumps = append(jumps, t.known[i])
		}
	}
	countRecords(jumps)
	return jumps
}

// IsEmpty reports whether no jump is known.
func (t *Tracker) IsEmpty() bool { return len(t.known) == 0 }

// Skip stands in for Observe while the tracker is empty and the group unchanged.
func (t *Tracker) Skip(now time.Time) { t.seenAt = model.TimestampOf(now) }

func (g Group) newJump(source Source, p model.TopicPartition, at time.Time, from, to int64) Jump {
	j := Jump{TopicPartition: p, At: at, From: from, To: to, Until: max(from, to), Source: source}
	if r := g.Row(p); r != nil && r.End.Known() && !r.Stale {
		j.Until = max(j.low(), min(j.Until, r.End.Value()))
	}
	return j
}

// stayedEmpty reports whether the group had no members at this refresh and at the one before.
func (g Group) stayedEmpty() bool {
	return g.MembersKnown() && len(g.Members) == 0 && g.Observation.SinceMembersChanged > 0
}

func (t *Tracker) addWatched(g Group) {
	o := g.Observation
	for i := range g.Rows {
		r, progress := &g.Rows[i], &o.Rows[i]
		if progress.Recreated {
			t.known = slices.DeleteFunc(t.known, func(j Jump) bool { return j.TopicPartition == r.TopicPartition })
		}
		from, known := progress.CommitBefore.Get()
		moved := known && r.Committed.Known() && from != r.Committed.Value()
		if !moved || r.Shared {
			continue
		}
		j := g.newJump(Watched, r.TopicPartition, o.Now, from, r.Committed.Value())
		j.Outside = g.stayedEmpty()
		t.noteNext(&j, o.Now.Sub(t.seenAt.Time()), o.SinceMembersChanged)
		if progress.LostBefore && !j.IsRewind() {
			j.Deleted = max(0, min(j.To, r.Start.Value())-from)
		}
		if j.IsRewind() || j.Deleted > 0 || t.nobodyJoined(g) {
			t.add(j)
		}
	}
}

// nobodyJoined reports whether a group whose consumers are members has had none since the snapshot before.
// A classic group's are left to the offsets topic, if that can be read, since it shows the briefest member.
func (t *Tracker) nobodyJoined(g Group) bool {
	o := g.Observation
	switch log := g.Snapshot.OffsetLog.Group(g.Name); {
	case !g.stayedEmpty() || o.Standalone:
		return false
	case g.Epoch.Known:
		return g.Epoch == t.epoch
	case log != nil && log.EmptySince.Known():
		return false
	}
	return o.Now.Sub(t.seenAt.Time()) < maxRefreshGap
}

// noteNext tells a rewind where the commit went next. A member may have begun to read one refresh before it was seen.
func (t *Tracker) noteNext(move *Jump, step, sinceJoin time.Duration) {
	if known := t.on(move.TopicPartition); len(known) > 0 {
		if last := &known[len(known)-1]; last.IsRewind() && last.To == move.From && !last.Next.Known {
			last.Next, last.NextAfter = model.Some(move.To), min(move.At.Sub(last.At), sinceJoin+step)
		}
	}
}

func (t *Tracker) addLogged(g Group) {
	log := g.Snapshot.OffsetLog.Group(g.Name)
	if log == nil {
		return
	}
	for _, c := range log.Jumps {
		j := g.newJump(Logged, c.TopicPartition, c.At, c.From, c.To)
		j.Outside, j.Next = c.Outside, c.Next
		if c.Next.Known {
			j.NextAfter = c.NextAt.Sub(startOfReading(&c, g.Observation.Changes))
		}
		t.add(j)
	}
}

// startOfReading is the earliest at which a consumer can have begun to read from where a jump left the commit.
func startOfReading(c *model.CommitJump, changes []history.Change) time.Time {
	for _, change := range changes {
		if c.Outside && change.Time.After(c.At) && !change.Time.After(c.NextAt) {
			return change.Time
		}
	}
	return c.At
}

func (t *Tracker) addJournal(g Group) {
	for i := range g.Snapshot.Changes {
		change := &g.Snapshot.Changes[i]
		if change.Group != g.Name {
			continue
		}
		for _, move := range change.Moves {
			j := g.newJump(Journal, move.TopicPartition, change.Time, move.From.Value, move.To.Value)
			j.Change, j.Outside = change, true
			switch isJump := move.From.Known && move.To.Known && j.From != j.To; {
			case change.Kind == model.ChangeCommit && !j.IsRewind():
				t.dropRead(&j)
			case isJump && (!move.Unconfirmed || slices.ContainsFunc(t.on(j.TopicPartition), func(seen Jump) bool { return seen.isSame(&j) })):
				t.add(j)
			}
		}
	}
}

// dropRead drops the skips that were commits by somebody who read the records in lagtop.
func (t *Tracker) dropRead(read *Jump) {
	t.known = slices.DeleteFunc(t.known, func(j Jump) bool {
		return j.TopicPartition == read.TopicPartition && j.isSkipByOthers() && j.overlap(read) > 0
	})
}

// on gives a partition's part of what is known.
func (t *Tracker) on(p model.TopicPartition) []Jump {
	from, until := t.bounds(p)
	return t.known[from:until]
}

func (t *Tracker) bounds(p model.TopicPartition) (from, until int) {
	from, _ = slices.BinarySearchFunc(t.known, p, Jump.Compare)
	for until = from; until < len(t.known) && t.known[until].TopicPartition == p; {
		until++
	}
	return from, until
}

// add keeps a jump, or merges it with what another source has told of it.
func (t *Tracker) add(j Jump) {
	from, until := t.bounds(j.TopicPartition)
	if same := closest(t.known[from:until], &j); same != nil {
		*same = merged(*same, j)
	} else {
		t.known = slices.Insert(t.known, until, j)
		until++
	}
	slices.SortStableFunc(t.known[from:until], func(a, b Jump) int { return a.At.Compare(b.At) })
	t.known = slices.Delete(t.known, from, max(from, until-maxJumps))
}

// closest is the known jump that is the same as j and nearest in time, or nil.
func closest(known []Jump, j *Jump) (same *Jump) {
	for i := range known {
		k := &known[i]
		if k.isSame(j) && (same == nil || k.At.Sub(j.At).Abs() < same.At.Sub(j.At).Abs()) {
			same = k
		}
	}
	return same
}

func merged(old, j Jump) Jump {
	if j.Source < old.Source {
		old, j = j, old
	}
	if j.From == old.From && j.To == old.To {
		j.Until = min(j.Until, old.Until)
	}
	j.Over, j.Deleted = j.Over || old.Over, max(j.Deleted, old.Deleted)
	if !j.Next.Known && old.To == j.To {
		j.Next, j.NextAfter = old.Next, old.NextAfter
	}
	return j
}

// isForgotten reports whether a jump is too old to tell, or turns out to be an ordinary commit of a consumer that never joins.
func (g Group) isForgotten(j Jump) bool {
	since := g.Observation.Now.Add(-history.Span)
	if horizon := g.Snapshot.OffsetLog.Horizon; !horizon.IsZero() && horizon.Before(since) {
		since = horizon
	}
	r := g.Row(j.TopicPartition)
	openRewind := j.IsRewind() && !j.Over
	stillReplaying := openRewind && r != nil && !j.isBackAt(r.Committed.Value())
	ordinary := j.isSkipByOthers() && j.Deleted == 0 && g.Observation.Standalone
	return j.At.Before(since) && !stillReplaying || ordinary
}

// follow marks the jumps that are over.
func (t *Tracker) follow(g Group) {
	for i := range t.known {
		j := &t.known[i]
		for k := i + 1; k < len(t.known) && t.known[k].TopicPartition == j.TopicPartition; k++ {
			j.Over = j.Over || j.isBackAt(t.known[k].From) || j.isBackAt(t.known[k].To)
		}
		r := g.Row(j.TopicPartition)
		hasFreshCommit := r != nil && r.Committed.Known() && !r.Stale
		if !hasFreshCommit || g.wasPolledBefore(j, r) {
			continue
		}
		caughtUp := j.IsRewind() && r.Lag() == model.Some[int64](0)
		j.Over = j.Over || caughtUp || j.isBackAt(r.Committed.Value())
	}
}

// wasPolledBefore reports whether the offsets topic, which is read after the commits, is ahead of them by this jump.
func (g Group) wasPolledBefore(j *Jump, r *model.Row) bool {
	trail := g.Snapshot.OffsetLog.Group(g.Name).Trail(j.TopicPartition)
	return trail != nil && trail.Offset == j.To && r.Committed.Value() == j.From
}

func (j *Jump) isBackAt(offset int64) bool {
	if j.IsRewind() {
		return offset >= j.Until
	}
	return offset <= j.From
}

// mayBeReordered reports whether a step back is so small, and so soon made good, that it may be a consumer's late commit.
func (g Group) mayBeReordered(j *Jump) bool {
	madeByAPerson := j.Change != nil || j.Outside && !g.Observation.Standalone
	if !j.IsRewind() || madeByAPerson {
		return false
	}
	i, found := slices.BinarySearchFunc(g.Rows, j.TopicPartition, func(r model.Row, p model.TopicPartition) int { return r.Compare(p) })
	if !found {
		return false
	}
	small := float64(j.From-j.To) <= maxReordering+g.Observation.Rows[i].In.Value*reorderingTime.Seconds()
	commitIsDue := g.Observation.Now.Sub(j.At) > max(history.MinWatch, 2*g.Observation.Rows[i].Interval.Value)
	toTheStart := j.To <= g.Rows[i].Start.Value() && j.From-j.To > 1
	return small && !toTheStart && (j.Over || !commitIsDue)
}

// countRecords sets each jump's Records.
func countRecords(jumps []Jump) {
	for i := range jumps {
		j := &jumps[i]
		j.Records = j.Until - j.low()
		var takenBack int64
		for k := i - 1; k >= 0 && jumps[k].TopicPartition == j.TopicPartition; k-- {
			if earlier := &jumps[k]; earlier.IsRewind() != j.IsRewind() {
				takenBack = cmp.Or(takenBack, j.overlap(earlier))
			}
		}
		j.Records -= takenBack
	}
}
