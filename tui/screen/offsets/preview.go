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
	// request is made of each of the groups.
	request plan.Request
	groups  []string
	// seen is nil unless the records come from the pane.
	seen func(from, to int64) int64
	// shown is what was last previewed, if anything. Of what it skips, unseen was never on screen.
	shown  plan.Plans
	unseen int64
}

func (d *draft) preview() {
	ctx, cancel := context.WithCancel(d.changes.scope)
	waiting := (&dialog{title: d.heading(), onLeave: cancel, body: func(int) []string {
		return []string{d.host.Theme().Paint(theme.Muted, "Working out what would happen...")}
	}}).show(d.host)
	requests, repairer, seen := d.request.For(d.groups...), d.changes.repairer, d.seen
	for i := range requests {
		requests[i].SeenCommitting = d.changes.committing[requests[i].Group]
	}
	d.host.Go(func() func() {
		defer cancel()
		p, err := repairer.Preview(ctx, requests...)
		var unseen int64
		if err == nil {
			unseen, _ = p.Totals()
			if seen != nil {
				unseen -= seen(p[0].Moves[0].From().Value(), p[0].Moves[0].To().Value())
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

func (d *draft) present(p plan.Plans, err error) {
	if refusal, ok := errors.AsType[*plan.Refusal](err); ok && refusal.Cause == plan.CannotKeep {
		d.askKeep(d.shown, refusal.Text)
		return
	}
	if _, several := errors.AsType[*plan.GroupErrors](err); several {
		(&dialog{title: d.heading(), leave: "close", body: func(width int) []string {
			return marked(d.host.Theme(), theme.Critical, err.Error()+"\nNothing is changed while they are marked; space takes a mark off.", width)
		}}).show(d.host)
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
	switch {
	case p.PendingChoice() != nil && d.request.Mode == plan.ToTime:
		(&dialog{title: title, body: body, choices: []choice{
			{"r", "rewind only", "leave those partitions alone", choose(plan.RewindOnly)},
			{"a", "allow the skip", "move them forward, past the unread records", choose(plan.AllowSkip)},
		}}).show(d.host)
	case len(p.Writing()) == 0:
		(&dialog{title: title, body: body, leave: "close"}).show(d.host)
	default:
		confirm.Ask(d.host, d.question(p, title, body))
	}
}

func (d *draft) question(p plan.Plans, title string, body func(int) []string) confirm.Question {
	consented, verb := slices.Clone(p), d.request.Verb()
	if p.PendingChoice() != nil {
		verb += " all the same"
		for i := range consented {
			consented[i] = new(*p[i])
			consented[i].Force = true
		}
	}
	question := confirm.Question{Title: title, Preview: body, Ask: sentenceStart(verb) + "?", Yes: func() { d.changes.start(d.host, consented) }}
	if p.Running() != nil {
		question.Ask = fmt.Sprintf("Wait for %s to stop (up to %s), then %s?", format.Agree(len(p), "the group", "the groups"), format.Duration(maxWait), verb)
	}
	switch {
	case len(p) > 1:
		question.Count = len(p)
	case d.request.Mode == plan.Delete || d.unseen > confirm.MaxUnseen:
		question.Name = p[0].Group
	}
	if skipped, _ := p.Totals(); skipped > 0 {
		label := "keep a copy"
		if d.request.Keep.Any() {
			label = "keep elsewhere"
		}
		question.Others = []action.Binding{action.Local("tab", label, func() { d.askKeep(p, "") })}
	}
	return question
}

// describe puts what matters most first, since a long table pushes the rest off the screen.
func (d *draft) describe(p plan.Plans, width int) (lines []string) {
	t, zone := d.host.Theme(), d.host.Now().Location()
	say := func(role theme.Role, text string) {
		if text != "" {
			lines = append(lines, layout.Paragraph(t, role, text, width)...)
		}
	}
	if title := p.Title(zone); layout.Width(t.Text(title)) > width-4 {
		say(theme.Plain, title) // the rule above has cut it
	}
	say(theme.Plain, p.Source())
	say(theme.Strong, p.Summary())
	if skipped, _ := p.Totals(); skipped > 0 && !d.request.Keep.Any() {
		say(theme.Plain, "No copy of what is skipped is kept.")
	}
	if choice := p.PendingChoice(); choice != nil {
		lines = append(lines, marked(t, theme.Critical, sentences(choice), width)...)
	}
	if refusal := p.Running(); refusal != nil {
		lines = append(lines, marked(t, theme.Warning, sentences(refusal), width)...)
	}
	for _, warning := range p.Warnings() {
		lines = append(lines, marked(t, theme.Warning, warning, width)...)
	}
	if table := drawTable(t, p.Table(zone), width, func(int) theme.Role { return theme.Info }); table != nil {
		return slices.Concat(lines, []string{""}, table)
	}
	return lines
}
