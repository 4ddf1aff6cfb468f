package repair

import (
	"context"
	"time"

	"lagtop/model/plan"
)

// Command is a change with nobody to ask between its preview and its write.
type Command struct {
	plan.Request
	// Execute applies the plan, which is otherwise only previewed.
	Execute bool
	// MaxWait and Progress are as for [Repairer.Apply], but the wait counts from the start of the preview.
	MaxWait  time.Duration
	Progress func(string)
	// Previewed is given the plan before anything is written. Its error ends the command.
	Previewed func(*plan.Plan) error
}

// Result is what became of a command that got as far as a plan.
type Result struct {
	Plan *plan.Plan
	// Outcome is set if the plan was sent, and Failure if something kept it from that.
	Outcome *plan.Outcome
	Failure error
}

// Run previews a command and, if it says so, applies it.
func (r *Repairer) Run(ctx context.Context, command Command) (Result, error) {
	if _, err := r.cluster.Writable(); err != nil && command.Execute {
		return Result{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	applying, deadline := startDeadline(ctx, command.MaxWait, r.now)
	p, err := r.Preview(ctx, command.Request)
	if err != nil {
		return Result{}, err
	}
	if err := command.Previewed(p); err != nil {
		return Result{}, err
	}
	result := Result{Plan: p}
	switch choice := p.PendingChoice(); {
	case choice != nil && (command.Execute || choice.Cause == plan.SkipsUnread):
		result.Failure = choice
	case command.Execute && !p.WritesNothing():
		result.Outcome, result.Failure = r.apply(applying, p, deadline, command.Progress)
	}
	if result.Outcome != nil {
		result.Plan = result.Outcome.Plan
	}
	return result, nil
}
