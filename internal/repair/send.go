package repair

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"lagtop/internal/background/rescue"
	"lagtop/internal/background/wait"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
)

// maxWritesAtOnce bounds the connections. Kafka takes the commits of one group in a request.
const maxWritesAtOnce = 8

// writeAll sends the pending plans until ctx ends or notAfter has passed, and notes the results in the journal.
// It leaves pending those that are worth another look, and reports whether there are any.
func (a *attempt) writeAll(ctx context.Context, notAfter time.Time) (again bool) {
	if len(a.groups) > 1 {
		a.say(fmt.Sprintf("writing change %d to %s", a.id(), format.Count(len(a.journalled), "group")))
	}
	var writes errgroup.Group
	writes.SetLimit(maxWritesAtOnce)
	for _, g := range a.pending {
		writes.Go(func() error {
			defer rescue.Terminal()
			g.write(ctx, a.writer.Until(notAfter))
			return nil
		})
	}
	_ = writes.Wait() // the outcomes have every failure
	a.saveErr = a.journal.Save(a.journalled...)

	tried := len(a.pending)
	a.pending = slices.DeleteFunc(a.pending, func(g *groupChange) bool { return !worthRepeating(g.outcome) })
	unsent := slices.DeleteFunc(slices.Clone(a.pending), func(g *groupChange) bool { return !g.outcome.NotSent() })
	switch {
	case ctx.Err() != nil || len(a.pending) == 0:
		return false
	case len(unsent) > 0 && len(a.pending) < tried:
		// The check grew old while the others were written, which is no waiting.
		if a.deadline.passed() {
			a.pending = unsent
		}
		return true
	case a.deadline.passed():
		return false
	}
	a.hold()
	return wait.For(ctx, lookInterval) == nil
}

// write sends the group's plan, unless ctx has ended. Once it has begun, ctx does not stop it.
func (g *groupChange) write(ctx context.Context, writer *write.Writer) {
	p := g.plan
	outcome := &plan.Outcome{Plan: p, Notes: p.Differences(g.previewed)}
	removals := p.Partitions(func(m *plan.Move) bool { return !m.LeftAlone && !m.New.Known })
	ended, ctx := context.Cause(ctx), context.WithoutCancel(ctx)
	switch {
	case ended != nil:
		outcome = p.NotSent(ended)
	case p.DeletesGroup():
		outcome.Results, outcome.Err = writer.DeleteGroup(ctx, p.Group, removals)
		outcome.ErrOutcome = write.OutcomeOf(outcome.Err)
	default:
		commits := model.Commits{}
		for _, m := range p.Moves {
			if !m.LeftAlone && m.New.Known {
				commits[m.TopicPartition] = m.New.Value
			}
		}
		outcome.Results = slices.Concat(writer.Commit(ctx, p.Group, write.Member{}, commits), writer.DeleteOffsets(ctx, p.Group, removals))
		slices.SortFunc(outcome.Results, func(a, b model.WriteResult) int { return a.Compare(b.TopicPartition) })
	}
	g.outcome = outcome
	g.entry.Settle(outcome.Results)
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
	return len(o.Results) > 0 && !slices.ContainsFunc(o.Results, func(r model.WriteResult) bool { return !mayPass(r.Outcome, r.Err) })
}
