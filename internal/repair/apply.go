package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/internal/repair/journal"
	"lagtop/internal/repair/keepfile"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/plan"
)

// Apply carries out a previewed plan, waiting up to maxWait for the group to stop.
// progress is told, in a phrase, what is being done or waited for.
//
// An error means that no offset was changed: a [*plan.Refusal] has a
// remedy, and a [*plan.LeftoverError] what became of a copy. Otherwise the outcome
// has each partition's answer. Ending ctx gives up, but never between a write and
// the journal's note of its result.
func (r *Repairer) Apply(ctx context.Context, p *plan.Plan, maxWait time.Duration, progress func(string)) (*plan.Outcome, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ctx, deadline := startDeadline(ctx, maxWait, r.now)
	return r.apply(ctx, p, deadline, progress)
}

func (r *Repairer) apply(ctx context.Context, p *plan.Plan, deadline *deadline, progress func(string)) (*plan.Outcome, error) {
	writable, err := r.cluster.Writable()
	if err != nil {
		return nil, err
	}
	if choice := p.PendingChoice(); choice != nil {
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
	if skipped, _ := p.Totals(); skipped > 0 && p.Keep.File != "" {
		if err := keepfile.CheckWritable(p.Keep.File); err != nil {
			return nil, fmt.Errorf("copying to %s: %w", p.Keep, err)
		}
	}
	a := &attempt{
		Repairer: r, previewed: p, deadline: deadline, progress: progress,
		activity: p.Activity, held: deadline.limit > 0 && p.Activity.Refusal() != nil,
		journal: changes, entry: newEntry(p), writer: write.NewWriter(writable, r.admin),
	}
	a.copier = copier{Repairer: r, writable: writable, say: a.say}
	defer a.copier.close()
	defer a.unlockGroup()

	outcome, err := a.run(ctx)
	if err != nil {
		return nil, a.abandon(err)
	}
	if note := a.copier.conclude(outcome); note != "" {
		outcome.Notes = append(outcome.Notes, note)
	}
	return outcome, nil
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
	previewed *plan.Plan
	deadline  *deadline
	progress  func(string)
	said      string

	activity plan.Activity
	// held means that the change was waiting for the group when it last looked.
	held bool
	// unlock is set while the group's lock is held.
	unlock func()

	journal *journal.Journal
	entry   journal.Entry
	copier  copier
	writer  *write.Writer
}

func (a *attempt) say(phrase string) {
	if phrase != a.said {
		a.said = phrase
		a.progress(phrase)
	}
}

func (a *attempt) run(ctx context.Context) (*plan.Outcome, error) {
	for {
		stopped, err := a.awaitStop(ctx)
		if err != nil {
			return nil, err
		}
		p, err := a.recheck(ctx, stopped.groupView)
		if err != nil {
			return nil, err
		}
		if err := a.record(p); err != nil {
			return nil, err
		}
		if a.copier.hasWork(p) {
			if err := a.copier.copy(ctx, p); err != nil {
				return nil, err
			}
			continue // copying takes time, in which anything may have changed
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if a.deadline.suspendedSince(stopped.began) {
			continue
		}
		outcome := a.write(context.WithoutCancel(ctx), p, stopped.validUntil)
		if !worthRepeating(outcome) || a.deadline.passed() {
			return outcome, nil
		}
		a.hold()
		if wait.For(ctx, lookInterval) != nil {
			return outcome, nil
		}
	}
}

// recheck fits the previewed plan to the group as it is now.
func (a *attempt) recheck(ctx context.Context, view *groupView) (*plan.Plan, error) {
	if err := a.checkOtherChanges(view.commits); err != nil {
		return nil, err
	}
	if !view.exists() && !a.previewed.MayCreate() {
		return nil, errors.New("the group has been removed since the preview")
	}
	logs, err := a.logs(ctx, a.previewed.Partitions(func(*plan.Move) bool { return true }))
	if err != nil && a.previewed.Mode != plan.Delete {
		return nil, err
	}
	p, err := a.previewed.Recheck(view.commits, logs)
	switch {
	case err != nil:
		return nil, err
	case p.PendingChoice() != nil:
		return nil, p.PendingChoice()
	case p.WritesNothing():
		return nil, errors.New("the group has got there by itself since the preview, so there is nothing left to change")
	}
	return p, nil
}

// record puts what is about to be written in the journal.
func (a *attempt) record(p *plan.Plan) error {
	before := a.entry.Changes
	a.entry.Changes = nil
	for _, m := range p.Moves {
		if !m.LeftAlone {
			a.entry.Intend(m.TopicPartition, m.Old, m.New)
		}
	}
	if a.entry.ID != 0 && slices.Equal(before, a.entry.Changes) {
		return nil
	}
	return a.journal.Save(&a.entry)
}

// abandon clears up after a change that wrote no offset, and adds to the reason what is left of its copy.
func (a *attempt) abandon(reason error) error {
	leftover := a.copier.discard() // first, since that may make room for the journal
	if a.entry.ID != 0 {
		a.entry.Abandon(reason)
		_ = a.journal.Save(&a.entry) // an entry left unsettled is read as one that may not have been made
	}
	if leftover == "" {
		return reason
	}
	return &plan.LeftoverError{Reason: reason, Leftover: leftover}
}

// write sends the plan, unless notAfter has passed, and notes the result in the journal.
func (a *attempt) write(ctx context.Context, p *plan.Plan, notAfter time.Time) *plan.Outcome {
	outcome := &plan.Outcome{Plan: p, Entry: a.entry.ID, Notes: p.Differences(a.previewed)}
	writer := a.writer.Until(notAfter)
	removals := p.Partitions(func(m *plan.Move) bool { return !m.LeftAlone && !m.New.Known })
	if p.DeletesGroup() {
		outcome.Results, outcome.Err = writer.DeleteGroup(ctx, p.Group, removals)
		outcome.ErrOutcome = write.OutcomeOf(outcome.Err)
	} else {
		commits := model.Commits{}
		for _, m := range p.Moves {
			if !m.LeftAlone && m.New.Known {
				commits[m.TopicPartition] = m.New.Value
			}
		}
		outcome.Results = slices.Concat(writer.Commit(ctx, p.Group, write.Member{}, commits), writer.DeleteOffsets(ctx, p.Group, removals))
		slices.SortFunc(outcome.Results, func(a, b model.WriteResult) int { return a.Compare(b.TopicPartition) })
	}
	a.entry.Settle(outcome.Results)
	if err := a.journal.Save(&a.entry); err != nil {
		outcome.Notes = append(outcome.Notes, "The journal has the old offsets, but not this result ("+err.Error()+").")
	}
	return outcome
}

// worthRepeating reports whether nothing was written, only because the write
// was not sent, or a member came back in the last moment, as in a crash loop.
func worthRepeating(o *plan.Outcome) bool {
	mayPass := func(outcome model.WriteOutcome, err error) bool {
		return outcome == model.WriteNotSent || outcome == model.WriteRefused && write.Fenced(err)
	}
	if o.Plan.DeletesGroup() {
		return mayPass(o.ErrOutcome, o.Err)
	}
	return !slices.ContainsFunc(o.Results, func(r model.WriteResult) bool { return !mayPass(r.Outcome, r.Err) })
}
