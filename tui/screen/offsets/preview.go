package offsets

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/confirm"
	"lagtop/tui/widget/layout"
)

// draft is a request on its way to being confirmed.
type draft struct {
	changes *Changes
	host    part.Host
	request plan.Request
	// seen is nil unless the records come from the pane.
	seen func(from, to int64) int64
	// shown is the plan that was last previewed, if any. Of what it skips, unseen was never on screen.
	shown  *plan.Plan
	unseen int64
}

func (d *draft) preview() {
	ctx, cancel := context.WithCancel(d.changes.scope)
	waiting := (&dialog{title: d.heading(), onLeave: cancel, body: func(int) []string {
		return []string{d.host.Theme().Paint(theme.Muted, "Working out what would happen...")}
	}}).show(d.host)
	request, repairer, seen := d.request, d.changes.repairer, d.seen
	request.SeenCommitting = d.changes.committing[request.Group]
	d.host.Go(func() func() {
		defer cancel()
		p, err := repairer.Preview(ctx, request)
		var unseen int64
		if err == nil {
			unseen, _ = p.Totals()
			if seen != nil {
				unseen -= seen(p.Moves[0].From().Value, p.Moves[0].To().Value)
			}
		}
		return func() {
			if !waiting.done {
				waiting.done, d.unseen = true, unseen
				d.present(p, err)
			}
		}
	})
}

func (d *draft) present(p *plan.Plan, err error) {
	if refusal, ok := errors.AsType[*plan.Refusal](err); ok && refusal.Cause == plan.CannotKeep {
		d.askKeep(d.shown, refusal.Text)
		return
	}
	if err != nil {
		d.host.Flash(theme.Critical, fmt.Sprintf("Cannot %s: %v", d.request.Verb(), err))
		return
	}
	d.shown = p
	title, body := p.Title(d.host.Now().Location()), cachedByWidth(func(width int) []string { return d.describe(p, width) })
	choose := func(forward plan.Forward) func() {
		return func() {
			d.request.Forward = forward
			d.preview()
		}
	}
	switch pending := p.PendingChoice(); {
	case pending != nil && pending.Cause == plan.SkipsUnread:
		(&dialog{title: title, body: body, choices: []choice{
			{"r", "rewind only", "leave those partitions alone", choose(plan.RewindOnly)},
			{"a", "allow the skip", "move them forward, past the unread records", choose(plan.AllowSkip)},
		}}).show(d.host)
	case p.WritesNothing():
		(&dialog{title: title, body: body, leave: "close"}).show(d.host)
	default:
		confirm.Ask(d.host, d.question(p, title, body))
	}
}

func (d *draft) question(p *plan.Plan, title string, body func(int) []string) confirm.Question {
	consented, verb := *p, p.Verb()
	if p.PendingChoice() != nil {
		consented.Force, verb = true, verb+" all the same"
	}
	question := confirm.Question{Title: title, Preview: body, Ask: sentenceStart(verb) + "?", Yes: func() { d.changes.start(d.host, &consented) }}
	if p.Activity.Refusal() != nil {
		question.Ask = fmt.Sprintf("Wait for the group to stop (up to %s), then %s?", format.Duration(maxWait), verb)
	}
	if p.Mode == plan.Delete || d.unseen > confirm.MaxUnseen {
		question.Name = p.Group
	}
	if skipped, _ := p.Totals(); skipped > 0 {
		label := "keep a copy"
		if p.Keep.Any() {
			label = "keep elsewhere"
		}
		question.Others = []action.Binding{action.Local("tab", label, func() { d.askKeep(p, "") })}
	}
	return question
}

// describe puts what matters most first, since a long table pushes the rest off the screen.
func (d *draft) describe(p *plan.Plan, width int) (lines []string) {
	t, zone := d.host.Theme(), d.host.Now().Location()
	say := func(role theme.Role, text string) {
		if text != "" {
			lines = append(lines, layout.Paragraph(t, role, text, width)...)
		}
	}
	if title := p.Title(zone); layout.Width(t.Text(title)) > width-4 {
		say(theme.Plain, title) // the rule above has cut it
	}
	say(theme.Plain, p.Undoes)
	say(theme.Strong, p.Summary())
	if skipped, _ := p.Totals(); skipped > 0 && !p.Keep.Any() {
		say(theme.Plain, "No copy of what is skipped is kept.")
	}
	if choice := p.PendingChoice(); choice != nil {
		lines = append(lines, marked(t, theme.Critical, sentence(choice.Text), width)...)
	}
	if refusal := p.Activity.Refusal(); refusal != nil {
		lines = append(lines, marked(t, theme.Warning, sentence(refusal.Text), width)...)
	}
	for _, warning := range p.Warnings {
		lines = append(lines, marked(t, theme.Warning, warning, width)...)
	}
	if table := drawTable(t, p.Table(zone), width, func(int) theme.Role { return theme.Info }); table != nil {
		return slices.Concat(lines, []string{""}, table)
	}
	return lines
}
