package offsetlog

import (
	"context"
	"maps"
	"sync"

	"lagtop/model"
)

// awaitedReading is the reading of the past that the first snapshot waits for. It begins
// before the snapshot shows the backlogs, so a backfill that has to look back waits until they are known.
type awaitedReading struct {
	limit *deadline
	// named has the partitions that are read for named groups.
	named map[int32]bool
	// backlogs is by partition, and is nil if no backfill may look back. planning is closed once they are known, or will never be.
	backlogs []map[string]*backlog
	planning chan struct{}
	planned  sync.Once
}

func (r *Reader) beginAwaited(snapshot *model.Snapshot, focus model.Focus) *awaitedReading {
	a := &awaitedReading{limit: newDeadline(r.scope), named: r.partitionsOf(focus.Named, snapshot.ClusterID), planning: make(chan struct{})}
	context.AfterFunc(a.limit.ctx, func() { a.plan(func() {}) })
	mayLookBack := !r.allowance.usedUp()
	for _, p := range r.partitions {
		if p.lookBack = r.newLookBack(); mayLookBack {
			p.lookBack.planning, a.backlogs = a.planning, append(a.backlogs, p.lookBack.backlogs)
		}
	}
	r.startPlanned(r.planJobs(snapshot, focus, true), a.limit)
	return a
}

// plan lets the backfills go on once fill has returned. Only the first call counts.
func (a *awaitedReading) plan(fill func()) {
	a.planned.Do(func() {
		fill()
		close(a.planning)
	})
}

// await runs jobs until they are done, or the wait is over and they have handed over what they have.
func (r *Reader) await(ctx context.Context, snapshot *model.Snapshot, focus model.Focus) {
	a := r.awaited
	defer r.endAwaited()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.scope, cancel)()
	a.plan(func() { r.noteBacklogs(snapshot, a.backlogs) })
	a.limit.start(r.options.Wait)
	for {
		r.jobs.Wait(ctx, nil, r.finishJob)
		// A round may show that the named groups' records are in other partitions, which takes another.
		known := len(a.named)
		if maps.Copy(a.named, r.partitionsOf(focus.Named, snapshot.ClusterID)); len(a.named) == known || a.limit.ctx.Err() != nil {
			return
		}
		r.startJobs(snapshot, focus, a.limit)
	}
}

func (r *Reader) endAwaited() {
	if r.awaited != nil {
		r.awaited.limit.cancel()
		r.awaited = nil
	}
}

// noteBacklogs adds each group's to those of its partition.
func (r *Reader) noteBacklogs(snapshot *model.Snapshot, byPartition []map[string]*backlog) {
	if byPartition == nil {
		return
	}
	placement, remembered := r.placements.likeliest(snapshot.ClusterID), model.WalkPast(snapshot.Past)
	for i := range snapshot.Groups {
		g := &snapshot.Groups[i]
		if backlog := r.backlogToExplain(g, remembered.To(g.Name), snapshot.Time); backlog != nil {
			byPartition[placement.Partition(g.Name, len(byPartition))][g.Name] = backlog
		}
	}
}
