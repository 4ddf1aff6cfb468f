package offsetlog

import (
	"context"
	"maps"

	"lagtop/model"
)

// readPast runs jobs until they are done, or the wait is over and they have handed over what they have.
// The first are started before prepare is called, and the wait begins after it.
func (r *Reader) readPast(ctx context.Context, snapshot *model.Snapshot, focus model.Focus, prepare func()) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.scope, cancel)()
	limit := newDeadline(ctx)
	defer limit.cancel()
	read, plan := r.partitionsOf(focus.Named, snapshot.ClusterID), r.deferLookBacks()
	r.startPlanned(r.planJobs(snapshot, focus, true), limit)
	prepare()
	plan(snapshot)
	limit.start(r.options.Wait)
	for {
		r.jobs.Wait(ctx, nil, r.finishJob)
		// A round may show that the named groups' records are in other partitions, which takes another.
		known := len(read)
		if maps.Copy(read, r.partitionsOf(focus.Named, snapshot.ClusterID)); len(read) == known || limit.ctx.Err() != nil {
			return
		}
		r.startJobs(snapshot, focus, limit)
	}
}

// deferLookBacks lets the first backfills begin before the backlogs are known. One that has to look back waits until plan is called.
func (r *Reader) deferLookBacks() (plan func(*model.Snapshot)) {
	for _, p := range r.partitions {
		p.lookBack = r.newLookBack()
	}
	if r.allowance.usedUp() {
		return func(*model.Snapshot) {}
	}
	planning, backlogs := make(chan struct{}), make([]map[string]*backlog, len(r.partitions))
	for i, p := range r.partitions {
		p.lookBack.planning, backlogs[i] = planning, p.lookBack.backlogs
	}
	return func(snapshot *model.Snapshot) {
		defer close(planning)
		placement, remembered := r.placements.likeliest(snapshot.ClusterID), model.WalkPast(snapshot.Past)
		for i := range snapshot.Groups {
			g := &snapshot.Groups[i]
			if backlog := r.backlogToExplain(g, remembered.To(g.Name), snapshot.Time); backlog != nil {
				backlogs[placement.Partition(g.Name, len(backlogs))][g.Name] = backlog
			}
		}
	}
}
