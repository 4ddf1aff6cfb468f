package records

import (
	"errors"
	"fmt"
	"slices"

	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/confirm"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/prompt"
)

// Join asks before it joins the group, and while browsing first asks which.
func (p *Pane) Join() {
	if p.state.Group != "" {
		p.planJoin(p.state.Group)
		return
	}
	prompt.Ask(p.host, prompt.Question{Label: "Join the group:", Submit: func(name string) error {
		if name == "" {
			return errors.New("name a group; a new name makes a new one")
		}
		p.planJoin(name)
		return nil
	}})
}

func (p *Pane) planJoin(group string) {
	p.prepare("join", func() (func(), error) {
		plan, err := p.session.PlanJoin(group)
		return func() { confirm.Ask(p.host, joinQuestion(p.theme, plan, func() { p.session.Join(plan) })) }, err
	})
}

func joinQuestion(t *theme.Theme, plan consumer.JoinPlan, yes func()) confirm.Question {
	question := confirm.Question{
		Title: "Join " + plan.Group, Ask: "Join the group?", Yes: yes,
		Preview: func(width int) []string { return describeJoin(t, plan, width) },
	}
	if plan.Applications > 0 {
		question.Name = plan.Group
	}
	return question
}

func describeJoin(t *theme.Theme, plan consumer.JoinPlan, width int) []string {
	const maxNamed = 6
	var warnings []string
	leaves := "It leaves as soon as an application joins, and on L."
	if len(plan.Members) > 0 {
		warnings = append(warnings, fmt.Sprintf("The group has %s: %s. It will rebalance, and lagtop will take partitions from them, whose records the application then does not get.",
			format.Count(len(plan.Members), "live member"), consumer.ListMembers(plan.Members, maxNamed)))
	}
	if plan.Applications > 0 {
		leaves = fmt.Sprintf("It leaves on L, or after %s with no key pressed.", format.Duration(plan.IdleLimit))
	}
	return slices.Concat(
		warn(t, append(warnings, plan.Warnings...), width),
		layout.Prose(t, theme.Plain, fmt.Sprintf("lagtop will subscribe to %s, and offer the %s assignor first. %s", plan.Subscription, plan.Assignors[0], leaves), width),
	)
}

// JoinPrompt is the pane of a command that is to join beside an application, for
// as long as the user has not agreed. Until then nothing is read or committed.
type JoinPrompt struct {
	theme   *theme.Theme
	refused bool
}

// NewJoinPrompt asks, and calls enter on consent. On refusal the pane is done.
func NewJoinPrompt(host part.Host, plan consumer.JoinPlan, enter func()) *JoinPrompt {
	d := &JoinPrompt{theme: host.Theme()}
	question := joinQuestion(d.theme, plan, enter)
	question.No = func() { d.refused = true }
	confirm.Ask(host, question)
	return d
}

func (d *JoinPrompt) Title() string            { return d.theme.Paint(theme.Strong, "Not joined yet") }
func (d *JoinPrompt) Done() bool               { return d.refused }
func (*JoinPrompt) Bindings() []action.Binding { return nil }
func (*JoinPrompt) View(int, int) []string     { return nil }
func (*JoinPrompt) Resize(int, int)            {}
func (*JoinPrompt) Close()                     {}
