package offsets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/confirm"
	"lagtop/tui/widget/layout"
)

// change is a request on its way to being confirmed.
type change struct {
	desk    *Desk
	host    part.Host
	request plan.Request
	// seen is nil unless the records come from the pane.
	seen func(from, to int64) int64
	// shown is the plan that was last previewed, if any. Of what it skips, blind was never on screen.
	shown *plan.Plan
	blind int64
}

func (c *change) preview() {
	ctx, cancel := context.WithCancel(c.desk.scope)
	waiting := (&sheet{title: c.heading(), onLeave: cancel, body: func(int) []string {
		return []string{c.host.Theme().Paint(theme.Muted, "Working out what would happen...")}
	}}).show(c.host)
	request, repairer, seen := c.request, c.desk.repairer, c.seen
	request.SeenCommitting = c.desk.committing[request.Group]
	c.host.Go(func() func() {
		defer cancel()
		p, err := repairer.Preview(ctx, request)
		var blind int64
		if err == nil {
			if blind, _ = p.Totals(); seen != nil {
				blind -= seen(p.Moves[0].From().Value, p.Moves[0].To().Value)
			}
		}
		return func() {
			if !waiting.done {
				waiting.done, c.blind = true, blind
				c.present(p, err)
			}
		}
	})
}

func (c *change) present(p *plan.Plan, err error) {
	if refusal, ok := errors.AsType[*plan.Refusal](err); ok && refusal.Cause == plan.CannotKeep {
		c.askKeep(c.shown, refusal.Text)
		return
	}
	if err != nil {
		c.host.Flash(theme.Critical, fmt.Sprintf("Cannot %s: %v", c.request.Verb(), err))
		return
	}
	c.shown = p
	title, body := p.Title(c.host.Now().Location()), remembering(func(width int) []string { return c.describe(p, width) })
	choose := func(forward plan.Forward) func() {
		return func() {
			c.request.Forward = forward
			c.preview()
		}
	}
	switch objection := p.Objection(); {
	case objection != nil && objection.Cause == plan.SkipsUnread:
		(&sheet{title: title, body: body, choices: []choice{
			{"r", "rewind only", "leave those partitions alone", choose(plan.RewindOnly)},
			{"a", "allow the skip", "move them forward, past the unread records", choose(plan.AllowSkip)},
		}}).show(c.host)
	case p.Idle():
		(&sheet{title: title, body: body, leave: "close"}).show(c.host)
	default:
		confirm.Ask(c.host, c.question(p, title, body))
	}
}

func (c *change) question(p *plan.Plan, title string, body func(int) []string) confirm.Question {
	consented, verb := *p, p.Verb()
	if p.Objection() != nil {
		consented.Force, verb = true, verb+" all the same"
	}
	question := confirm.Question{Title: title, Preview: body, Ask: sentenceStart(verb) + "?", Yes: func() { c.desk.start(c.host, &consented) }}
	if p.Activity.Refusal() != nil {
		question.Ask = fmt.Sprintf("Wait for the group to stop (up to %s), then %s?", format.Duration(longestWait), verb)
	}
	if p.Mode == plan.Delete || c.blind > confirm.BlindSkip {
		question.Name = p.Group
	}
	if skipped, _ := p.Totals(); skipped > 0 {
		label := "keep a copy"
		if p.Keep.Any() {
			label = "keep elsewhere"
		}
		question.Others = []action.Binding{action.Local("tab", label, func() { c.askKeep(p, "") })}
	}
	return question
}

// describe puts what matters most first, since a long table pushes the rest off the screen.
func (c *change) describe(p *plan.Plan, width int) (lines []string) {
	t, zone := c.host.Theme(), c.host.Now().Location()
	say := func(role theme.Role, text string) {
		if text != "" {
			lines = append(lines, layout.Paragraph(t, role, text, width)...)
		}
	}
	flag := func(role theme.Role, text string) {
		lines = append(lines, layout.Hang(mark(t, role)+" ", layout.Paragraph(t, role, text, width-2))...)
	}
	if title := p.Title(zone); layout.Width(t.Text(title)) > width-4 {
		say(theme.Plain, title) // the rule above has cut it
	}
	say(theme.Plain, p.Undoes)
	say(theme.Strong, p.Summary())
	if skipped, _ := p.Totals(); skipped > 0 && !p.Keep.Any() {
		say(theme.Plain, "No copy of what is skipped is kept.")
	}
	if objection := p.Objection(); objection != nil {
		flag(theme.Critical, sentence(objection.Text))
	}
	if refusal := p.Activity.Refusal(); refusal != nil {
		flag(theme.Warning, sentence(refusal.Text))
	}
	for _, warning := range p.Warnings {
		flag(theme.Warning, warning)
	}
	if table := grid(t, p.Table(zone), width, func(int) theme.Role { return theme.Info }); table != nil {
		return slices.Concat(lines, []string{""}, table)
	}
	return lines
}

func sentence(phrase string) string {
	return sentenceStart(strings.ReplaceAll(phrase, "\n", "; ")) + "."
}

// sentenceStart leaves alone a first word that may be a name or a path.
func sentenceStart(phrase string) string {
	word, _, _ := strings.Cut(phrase, " ")
	first, size := utf8.DecodeRuneInString(word)
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && r != ':' }) {
		return phrase
	}
	return string(unicode.ToUpper(first)) + phrase[size:]
}
