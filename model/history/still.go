package history

import (
	"slices"

	"lagtop/model"
)

// stillPartition is a [partition] whose commit has not been seen to move or to have an owner, less what its row tells.
// Most rows of a large cluster are such, and this takes a quarter of the memory.
type stillPartition struct {
	ends, commits                             *curve
	movedAt, waitingSince                     instant
	topicID                                   uint32
	arrivals                                  counter
	waitPredatesWatch, overdue, transactional bool
}

func (p *partition) still() stillPartition {
	return stillPartition{p.ends, p.commits, p.movedAt, p.waitingSince, p.topicID, p.arrivals, p.waitPredatesWatch, p.overdue, p.transactional}
}

// whole takes the row as it was last observed.
func (t *Tracker) whole(s stillPartition, r *model.Row) partition {
	return partition{
		ends: s.ends, commits: s.commits, topicID: s.topicID, movedAt: s.movedAt, waitingSince: s.waitingSince, arrivals: s.arrivals,
		waitPredatesWatch: s.waitPredatesWatch, overdue: s.overdue, transactional: s.transactional,
		seenAt: t.observedAt, committed: r.Committed, readable: readableEnd(r, r.Committed), dated: t.datedHead(r, r.Committed), lostRecords: r.Lost() > 0,
		behindSince: longAgo, ownerBusyAt: longAgo, heldSince: longAgo,
	}
}

// unpack gives a tracker with still partitions whole ones, in the observation's memory.
func (t *Tracker) unpack(o *Observation) {
	if len(t.still) == 0 {
		return
	}
	t.partitions = o.newPartitions(len(t.still))
	for i := range t.still {
		t.partitions[i] = t.whole(t.still[i], &t.rows[i])
	}
}

// pack keeps the partitions as still ones if that loses nothing, and otherwise in memory of the tracker's own.
func (t *Tracker) pack(o *Observation) {
	for i := range t.partitions {
		if p := &t.partitions[i]; *p != t.whole(p.still(), &t.rows[i]) {
			if t.still = nil; model.Same(t.partitions, o.partitions) {
				t.partitions = slices.Clone(t.partitions)
			}
			return
		}
	}
	t.still = slices.Grow(t.still[:0], len(t.partitions))
	for i := range t.partitions {
		t.still = append(t.still, t.partitions[i].still())
	}
	t.partitions = nil
}
