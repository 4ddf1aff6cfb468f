package history

import (
	"slices"
	"time"

	"lagtop/model"
)

// stillPartition is a [partition] whose commit has not been seen to move or to have an owner, less what its row tells.
// Most rows of a large cluster are such, and this takes an eighth of the memory.
type stillPartition struct {
	ends, commits *curve
	*stillWait
}

// stillWait is the same for most of them.
type stillWait struct {
	movedAt, waitingSince, reachableAt, ownerBusyAt instant
	// unreadFor is the time from seenAt to the last observation. A slow broker leaves many rows unread at once.
	unreadFor                                 time.Duration
	topicID                                   uint32
	arrivals                                  counter
	waitPredatesWatch, overdue, transactional bool
}

func (t *Tracker) stillWait(p *partition) stillWait {
	return stillWait{
		p.movedAt, p.waitingSince, p.reachableAt, p.ownerBusyAt, t.observedAt - p.seenAt,
		p.topicID, p.arrivals, p.waitPredatesWatch, p.overdue, p.transactional,
	}
}

// whole takes the row as it was last observed.
func (t *Tracker) whole(s stillPartition, r *model.Row) partition {
	return partition{
		ends: s.ends, commits: s.commits, topicID: s.topicID, movedAt: s.movedAt, waitingSince: s.waitingSince, arrivals: s.arrivals,
		waitPredatesWatch: s.waitPredatesWatch, overdue: s.overdue, transactional: s.transactional,
		seenAt: t.observedAt - s.unreadFor, committed: r.Committed, readable: readableEnd(r, r.Committed), dated: t.datedHead(r, r.Committed), lostRecords: r.Lost() > 0,
		reachableAt: s.reachableAt, ownerBusyAt: s.ownerBusyAt, behindSince: longAgo, heldSince: longAgo,
	}
}

// unpack gives the tracker of an idle group the rest of its memory, in the observation's.
func (t *Tracker) unpack(o *Observation) {
	if t.inUse != nil {
		return
	}
	o.inUse = inUse{partitions: o.newPartitions(len(t.still))}
	t.inUse = &o.inUse
	for i := range t.still {
		t.partitions[i] = t.whole(t.still[i], &t.rows[i])
	}
}

// isIdle reports whether still partitions would hold all of inUse.
func (t *Tracker) isIdle() bool {
	idle := len(t.members)+len(t.resets) == 0 && t.learnt == learnt{}
	for i := 0; idle && i < len(t.partitions); i++ {
		p := &t.partitions[i]
		idle = *p == t.whole(stillPartition{p.ends, p.commits, new(t.stillWait(p))}, &t.rows[i])
	}
	return idle
}

// stillPartitions are those of the group before if they are the same, as they often are for idle groups on one topic.
func (t *Tracker) stillPartitions(w *workspace) []stillPartition {
	w.still = w.still[:0]
	for i := range t.partitions {
		p := &t.partitions[i]
		w.still = append(w.still, stillPartition{p.ends, p.commits, w.waits.of(t.stillWait(p))})
	}
	if !slices.Equal(w.still, w.lastStill) {
		w.lastStill = slices.Clone(w.still)
	}
	return w.lastStill
}

// pack leaves the tracker no memory in common with the observation.
func (t *Tracker) pack(o *Observation) {
	if t.isIdle() {
		t.still, t.inUse = t.stillPartitions(o.workspace), nil
		return
	}
	if t.still = nil; t.inUse == &o.inUse {
		t.inUse = new(o.inUse)
	}
	if model.Same(t.partitions, o.partitions) {
		t.partitions = slices.Clone(t.partitions)
	}
}
