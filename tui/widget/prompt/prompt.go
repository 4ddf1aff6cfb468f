// Package prompt asks for one line of text.
package prompt

import (
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
)

// Question is what to ask, and what to do with the answer. Its text is raw, and any function may be nil.
type Question struct {
	// Title goes in a rule above the line, and Hint below it. Both may be empty.
	Title, Hint string
	Label       string
	Initial     string
	// Change is called after each edit.
	Change func(text string)
	// Submit is called on enter. An error is shown, and the prompt stays.
	Submit func(text string) error
	// Cancel is called on esc.
	Cancel func()
}

// Ask opens a prompt.
func Ask(host part.Host, question Question) {
	host.ShowDialog(&dialog{theme: host.Theme(), question: question, field: NewField(host.Theme(), question.Initial)})
}

type dialog struct {
	theme    *theme.Theme
	question Question
	field    *Field
	err      error
	done     bool
}

func (d *dialog) Title() string { return d.question.Title }
func (d *dialog) Done() bool    { return d.done }

func (d *dialog) Bindings() []action.Binding {
	return []action.Binding{action.Local("enter", "accept", d.submit), action.Local("esc", "cancel", d.cancel)}
}

func (d *dialog) submit() {
	if d.question.Submit != nil {
		d.err = d.question.Submit(d.field.Value())
	}
	d.done = d.err == nil
}

func (d *dialog) cancel() {
	d.done = true
	if d.question.Cancel != nil {
		d.question.Cancel()
	}
}

func (d *dialog) Press(key part.Key) bool {
	if Ends(key) {
		return false
	}
	before := d.field.Value()
	d.field.Press(key)
	if text := d.field.Value(); text != before {
		d.err = nil
		if d.question.Change != nil {
			d.question.Change(text)
		}
	}
	return true
}

// Ends reports whether the key is enter or esc, and not text that spells them.
func Ends(key part.Key) bool {
	return len(key.Runes) == 0 && (key.String() == "enter" || key.String() == "esc")
}

func (d *dialog) View(width, _ int) []string {
	label := " " + d.theme.Say(theme.Accent, d.question.Label) + " "
	lines := []string{label + d.field.View(width-layout.Width(label)-1)}
	switch {
	case d.err != nil:
		lines = append(lines, layout.Indent(1, layout.Paragraph(d.theme, theme.Critical, d.err.Error(), width-2))...)
	case d.question.Hint != "":
		lines = append(lines, layout.Indent(1, layout.Paragraph(d.theme, theme.Muted, d.question.Hint, width-2))...)
	}
	return lines
}
