package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/internal/repair/journal"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/plan"
)

// lookEvery is short enough to find a group empty between the restarts of a crash loop.
const lookEvery = 200 * time.Millisecond

// Apply carries out a previewed plan, waiting up to patience for the group to stop.
// progress is told, in a phrase, what is being done or waited for.
//
// An error means that no offset was changed; a [*plan.Refusal] says that there is
// a way on. Otherwise the outcome has each partition's answer. Ending ctx gives
// up, but never between a write and the journal's note of its result.
func (r *Repairer) Apply(ctx context.Context, p *plan.Plan, patience time.Duration, progress func(string)) (*plan.Outcome, error) {
	writable, err := r.cluster.Writable()
	if err != nil {
		return nil, err
	}
	if objection := p.Objection(); objection != nil {
		return nil, objection
	}
	a := &attempt{
		Repairer: r, previewed: p, activity: p.Activity, deadline: time.Now().Add(patience), progress: progress,
		writer: write.New(writable), copier: copier{records: r.records, writable: writable, reader: r.commits},
		entry: journal.Entry{Group: p.Group, Kind: journal.Kind(p.Verb()), Detail: p.Detail(time.UTC)},
	}
	if p.Keep.Any() {
		a.entry.Detail += ", with a copy in " + p.Keep.String()
	}
	defer a.writer.Close()
	outcome, err := a.run(ctx)
	if err != nil {
		a.abandon(err)
		if a.copier.copied > 0 {
			err = &plan.LeftoverError{Reason: err, Leftover: a.copier.spare(p.Keep)}
		}
	}
	return outcome, err
}

// attempt is one call of Apply.
type attempt struct {
	*Repairer
	previewed *plan.Plan
	activity  plan.Activity
	deadline  time.Time
	progress  func(string)
	said      string

	writer  *write.Writer
	copier  copier
	journal *journal.Journal
	entry   journal.Entry
}

func (a *attempt) say(phrase string) {
	if phrase != a.said {
		a.said = phrase
		a.progress(phrase)
	}
}

func (a *attempt) run(ctx context.Context) (*plan.Outcome, error) {
	for {
		s, err := a.awaitStop(ctx)
		if err != nil {
			return nil, err
		}
		p, err := a.recheck(ctx, s)
		if err != nil {
			return nil, err
		}
		if err := a.record(s.snapshot.ClusterID, p); err != nil {
			return nil, err
		}
		if a.copier.owes(p) {
			a.say("copying what is skipped to " + p.Keep.String())
			if err := a.copier.copy(ctx, p, s.snapshot); err != nil {
				return nil, err
			}
			continue // copying takes time, in which anything may have changed
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		outcome := a.write(context.WithoutCancel(ctx), p)
		if !fenced(outcome) || !time.Now().Before(a.deadline) {
			return outcome, nil
		}
		// A member came back in the last moment, as in a crash loop.
		if err := wait.For(ctx, lookEvery); err != nil {
			return nil, err
		}
	}
}

// awaitStop returns a look at the group in which nothing consumes.
func (a *attempt) awaitStop(ctx context.Context) (*sight, error) {
	for {
		s, obstacle := a.look(ctx, a.previewed.Group)
		if obstacle != nil && !errors.Is(obstacle, errUnsettled) && !write.Retriable(obstacle) {
			return nil, obstacle
		}
		if obstacle == nil {
			a.activity.Observe(&a.previewed.Request, s.group, s.commits, s.at)
			if refusal := a.activity.Refusal(); refusal != nil {
				obstacle = refusal
			}
		}
		switch {
		case obstacle != nil && !time.Now().Before(a.deadline):
			return nil, obstacle
		case obstacle != nil:
			a.say("waiting: " + obstacle.Error())
		case s.group.Status == model.GroupNotFound && !a.previewed.Create && a.previewed.Mode != plan.Undo:
			return nil, errors.New("the group has been removed since the preview")
		case s.group.Status == model.GroupNotFound || a.activity.Settled(a.options.Interval):
			return s, nil
		default:
			a.say("checking that nothing commits to the group")
		}
		if err := wait.For(ctx, lookEvery); err != nil {
			return nil, err
		}
	}
}

// recheck fits the previewed plan to the group as it is now.
func (a *attempt) recheck(ctx context.Context, s *sight) (*plan.Plan, error) {
	logs, err := a.logs(ctx, a.previewed.Partitions(func(*plan.Move) bool { return true }), s)
	if err != nil && a.previewed.Mode != plan.Delete {
		return nil, err
	}
	p, err := a.previewed.Again(s.commits, logs)
	switch {
	case err != nil:
		return nil, err
	case p.Objection() != nil:
		return nil, p.Objection()
	case p.Idle():
		return nil, errors.New("the group has got there by itself since the preview, so there is nothing left to change")
	}
	return p, nil
}

// record puts what is about to be written in the journal.
func (a *attempt) record(clusterID string, p *plan.Plan) error {
	before := a.entry.Changes
	a.journal, a.entry.Changes = journal.New(a.options.StateDir, clusterID), nil
	for _, m := range p.Moves {
		if !m.Held {
			a.entry.Intend(m.TopicPartition, m.Old, m.New)
		}
	}
	if a.entry.ID != 0 && slices.Equal(before, a.entry.Changes) {
		return nil
	}
	return a.journal.Save(&a.entry)
}

// abandon notes in the journal that what it announced was not done.
func (a *attempt) abandon(why error) {
	if a.entry.ID == 0 {
		return
	}
	for i := range a.entry.Changes {
		a.entry.Changes[i].Settled, a.entry.Changes[i].Refusal = true, why.Error()
	}
	_ = a.journal.Save(&a.entry) // an entry left unsettled is read as one that may not have been made
}

func (a *attempt) write(ctx context.Context, p *plan.Plan) *plan.Outcome {
	a.writing.RLock()
	defer a.writing.RUnlock()
	outcome := &plan.Outcome{Plan: p, Entry: a.entry.ID}
	removals := p.Partitions(func(m *plan.Move) bool { return !m.Held && !m.New.Known })
	if p.DeletesGroup() {
		outcome.Results, outcome.Err = a.writer.DeleteGroup(ctx, p.Group, removals)
	} else {
		commits := model.Commits{}
		for _, m := range p.Moves {
			if !m.Held && m.New.Known {
				commits[m.TopicPartition] = m.New.Value
			}
		}
		outcome.Results = slices.Concat(a.writer.Commit(ctx, p.Group, write.Member{}, commits), a.writer.DeleteOffsets(ctx, p.Group, removals))
		slices.SortFunc(outcome.Results, func(a, b model.WriteResult) int { return a.Compare(b.TopicPartition) })
	}

	outcome.Notes = p.Differences(a.previewed)
	if p.Keep.Any() {
		outcome.Notes = append(outcome.Notes, a.copier.summary(p.Keep))
	}
	a.entry.Settle(outcome.Results)
	if err := a.journal.Save(&a.entry); err != nil {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("The journal has the old offsets, but not this result (%v).", err))
	}
	return outcome
}

// fenced reports whether nothing was written, only because the group had members after all.
func fenced(o *plan.Outcome) bool {
	if o.Err != nil {
		return write.Fenced(o.Err)
	}
	return len(o.Results) > 0 && !o.Changed() && !slices.ContainsFunc(o.Results, func(r model.WriteResult) bool { return !write.Fenced(r.Err) })
}
