package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/internal/repair/keepfile"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/plan"
)

// Apply carries out previewed plans as one change, waiting up to maxWait for all their groups to have stopped.
// progress is told, in a phrase, what is being done or waited for.
//
// An error means that no offset was changed: a [*plan.Refusal] has a remedy, a [*plan.GroupErrors] the groups
// in the way, and a [*plan.LeftoverError] what became of a copy. Otherwise the outcomes
// have each partition's answer. Ending ctx gives up, but never between a write and
// the journal's note of its result.
func (r *Repairer) Apply(ctx context.Context, plans plan.Plans, maxWait time.Duration, progress func(string)) (plan.Outcomes, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ctx, deadline := startDeadline(ctx, maxWait, r.now)
	return r.apply(ctx, plans, deadline, progress)
}

func (r *Repairer) apply(ctx context.Context, plans plan.Plans, deadline *deadline, progress func(string)) (plan.Outcomes, error) {
	writable, err := r.cluster.Writable()
	if err != nil {
		return nil, err
	}
	if choice := plans.PendingChoice(); choice != nil {
		return nil, choice
	}
	changes, err := r.Journal(ctx)
	if err != nil {
		return nil, err
	}
	// A disk that cannot be written must not come to light only when the consumers have been stopped.
	if err := changes.CheckWritable(); err != nil {
		return nil, err
	}
	if skipped, _ := plans.Totals(); skipped > 0 && plans[0].Keep.File != "" {
		if err := keepfile.CheckWritable(plans[0].Keep.File); err != nil {
			return nil, fmt.Errorf("copying to %s: %w", plans[0].Keep, err)
		}
	}
	a := &attempt{
		Repairer: r, deadline: deadline, progress: progress, held: deadline.limit > 0 && plans.Running() != nil,
		journal: changes, writer: write.NewWriter(writable, r.admin),
	}
	for _, p := range plans {
		g := &groupChange{previewed: p, plan: p, activity: p.Activity, entry: newEntry(p), copier: copier{Repairer: r, writable: writable, say: a.say}}
		defer g.copier.close()
		a.groups = append(a.groups, g)
		if !p.WritesNothing() {
			a.pending = append(a.pending, g)
		}
	}
	defer a.unlockGroups()
	return a.conclude(a.run(ctx))
}

func newEntry(p *plan.Plan) journal.Entry {
	entry := journal.Entry{Group: p.Group, Kind: journal.Kind(p.Verb()), Detail: p.Detail(time.UTC), Copy: absolute(p.Keep)}
	if p.Keep.Any() {
		entry.Detail += ", with a copy in " + p.Keep.String()
	}
	return entry
}

// attempt is one call of Apply.
type attempt struct {
	*Repairer
	deadline *deadline
	progress func(string)
	said     string

	// groups are all of the change's, and pending those that are still to be written.
	groups, pending []*groupChange
	// held means that the change was waiting for a group when it last looked.
	held bool

	journal *journal.Journal
	// journalled are the entries that the journal has, or is about to.
	journalled []*journal.Entry
	// saveErr is why the latest results are not in the journal.
	saveErr error
	writer  *write.Writer
}

// groupChange is one group's part of an attempt.
type groupChange struct {
	// plan is the previewed one, fitted to the latest view.
	previewed, plan *plan.Plan
	view            *groupView
	activity        plan.Activity
	// unlock is set while the group's lock is held.
	unlock func()

	entry  journal.Entry
	copier copier
	// outcome is that of the latest write, or nil.
	outcome *plan.Outcome
}

func (a *attempt) say(phrase string) {
	if phrase != a.said {
		a.said = phrase
		a.progress(phrase)
	}
}

// eachPending gathers the errors of a step for each group that is still to be written.
func (a *attempt) eachPending(step func(*groupChange) error) error {
	errs := plan.GroupErrors{Total: len(a.groups)}
	for _, g := range a.pending {
		errs.Add(g.previewed.Group, step(g))
	}
	return errs.Err()
}

// run returns why it gave up on the pending groups, if that is not in their outcomes.
func (a *attempt) run(ctx context.Context) error {
	for {
		stopped, err := a.awaitStop(ctx)
		if err != nil {
			return err
		}
		if err := a.recheck(ctx); err != nil {
			return err
		}
		if err := a.record(); err != nil {
			return err
		}
		copied, err := a.copy(ctx)
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case copied || a.deadline.suspendedSince(stopped.began):
			continue // that took time, in which anything may have changed
		}
		if !a.writeAll(ctx, stopped.validUntil) {
			return nil
		}
	}
}

// recheck fits the previewed plans to the groups as they are now.
func (a *attempt) recheck(ctx context.Context) error {
	others, err := a.otherChanges()
	if err != nil {
		return err
	}
	var partitions []model.TopicPartition
	for _, g := range a.pending {
		partitions = append(partitions, g.partitions()...)
	}
	logs, err := a.readLogs(ctx, partitions)
	if err != nil {
		return err
	}
	if err := a.eachPending(func(g *groupChange) error { return g.recheck(others[g.previewed.Group], logs) }); err != nil {
		return err
	}
	if !slices.ContainsFunc(a.pending, func(g *groupChange) bool { return !g.plan.WritesNothing() }) {
		if len(a.groups) > 1 {
			return errors.New("the groups have got there by themselves since the preview, so there is nothing left to change")
		}
		return errors.New("the group has got there by itself since the preview, so there is nothing left to change")
	}
	return nil
}

func (g *groupChange) partitions() []model.TopicPartition {
	return g.previewed.Partitions(func(*plan.Move) bool { return true })
}

func (g *groupChange) recheck(others []journal.Entry, logs logs) error {
	if err := g.checkOtherChanges(others); err != nil {
		return err
	}
	if !g.view.exists() && !g.previewed.MayCreate() {
		return errors.New("the group has been removed since the preview")
	}
	if err := logs.failure(&g.previewed.Request, g.partitions()); err != nil {
		return err
	}
	p, err := g.previewed.Recheck(g.view.commits, logs.bounds)
	switch {
	case err != nil:
		return err
	case p.PendingChoice() != nil:
		return p.PendingChoice()
	}
	g.plan = p
	return nil
}

// record puts what is about to be written to every group in the journal.
func (a *attempt) record() error {
	differs := false
	for _, g := range a.pending {
		before := g.entry.Changes
		g.entry.Changes = nil
		for _, m := range g.plan.Moves {
			if !m.LeftAlone {
				g.entry.Intend(m.TopicPartition, m.Old, m.New)
			}
		}
		if g.entry.ID == 0 && !g.plan.WritesNothing() {
			a.journalled, differs = append(a.journalled, &g.entry), true
		}
		differs = differs || !slices.Equal(before, g.entry.Changes)
	}
	if !differs {
		return nil
	}
	return a.journal.Save(a.journalled...)
}

// id is the change's number, or zero while the journal does not have it.
func (a *attempt) id() int {
	if len(a.journalled) == 0 {
		return 0
	}
	return a.journalled[0].ID
}

// copy makes safe what the plans skip, and reports whether there was any such work.
func (a *attempt) copy(ctx context.Context) (copied bool, err error) {
	for _, g := range a.pending {
		if !g.copier.hasWork(g.plan) {
			continue
		}
		if err := g.copier.copy(ctx, g.plan); err != nil {
			return false, err
		}
		copied = true
	}
	return copied, nil
}
