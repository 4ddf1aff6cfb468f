package repair

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lagtop/model/plan"
	"lagtop/model/selector"
)

// Groups are those that a command is for.
type Groups struct {
	selector.Selector
	// Look names the groups that fit the selector. It is called only if their names do not decide.
	Look func(selector.Selector) ([]string, error)
}

// Command is a change with nobody to ask between its preview and its write.
type Command struct {
	// Request is made of each of the groups.
	plan.Request
	Groups Groups
	// Execute applies the plans, which are otherwise only previewed.
	Execute bool
	// MaxWait and Progress are as for [Repairer.Apply], but the wait counts from the start of the preview.
	MaxWait  time.Duration
	Progress func(string)
	// Previewed is given the plans before anything is written. Its error ends the command.
	Previewed func(plan.Plans) error
}

// Result is what became of a command that got as far as its plans.
type Result struct {
	Plans plan.Plans
	// Outcomes is set if the plans were sent, and Failure if something kept them from that.
	Outcomes plan.Outcomes
	Failure  error
}

// Run previews a command and, if it says so, applies it.
func (r *Repairer) Run(ctx context.Context, command Command) (Result, error) {
	if _, err := r.cluster.Writable(); err != nil && command.Execute {
		return Result{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	applying, deadline := startDeadline(ctx, command.MaxWait, r.now)
	plans, err := r.previewCommand(ctx, &command)
	if err != nil {
		return Result{}, err
	}
	if err := command.Previewed(plans); err != nil {
		return Result{}, err
	}
	result := Result{Plans: plans}
	switch choice := plans.PendingChoice(); {
	case choice != nil && (command.Execute || command.Mode == plan.ToTime):
		result.Failure = choice
	case command.Execute && len(plans.Writing()) > 0:
		result.Outcomes, result.Failure = r.apply(applying, plans, deadline, command.Progress)
	}
	if result.Outcomes != nil {
		result.Plans = result.Outcomes.Plans()
	}
	return result, nil
}

func (r *Repairer) previewCommand(ctx context.Context, command *Command) (plan.Plans, error) {
	request := command.Request
	request.OnlyIfIdle = command.Groups.IdleFor > 0
	p, err := r.newPreview(ctx, request)
	if err != nil {
		return nil, err
	}
	names, err := command.Groups.choose(func() ([]string, error) { return p.candidates(ctx) })
	if err != nil {
		return nil, err
	}
	return p.run(ctx, request.For(names...))
}

// candidates are the groups to choose from where none is named: those of the file or of the undone change, or else the cluster's.
func (p *preview) candidates(ctx context.Context) ([]string, error) {
	switch {
	case p.common.Mode == plan.Undo:
		return p.groupsOfChange()
	case p.file == nil:
		return p.admin.AllGroupNames(ctx)
	case len(p.file.Groups()) == 0:
		return nil, fmt.Errorf("%s does not say which group its offsets are for, so name the group", p.common.Source)
	}
	return p.file.Groups(), nil
}

// choose returns at least one name, sorted.
func (g *Groups) choose(candidates func() ([]string, error)) (names []string, err error) {
	if names = g.Names; len(names) == 0 {
		if names, err = candidates(); err != nil {
			return nil, err
		}
	}
	if names = g.Among(names); len(names) > 0 && !g.ByName() {
		fitting, err := g.Look(g.Selector)
		if err != nil {
			return nil, err
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(fitting, name) })
	}
	if len(names) == 0 {
		return nil, g.NoneError()
	}
	return names, nil
}
