// Package confirm asks before a change: it shows a preview, and takes a y or a typed name.
//
// Only a deliberate answer counts. The question appears after the preview has
// been drawn and the keyboard has been still for a moment. Keys before that are
// ignored, and so are pastes.
package confirm

import (
	"slices"
	"strconv"
	"time"

	"lagtop/internal/terminal/printable"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/pager"
	"lagtop/tui/widget/prompt"
)

const (
	// quietPeriod is several frames, and longer than the gap between the keys of stray typing.
	quietPeriod = 250 * time.Millisecond
	// maxTypedName is the longest name that a user can be expected to type.
	maxTypedName = 64
)

// MaxUnseen is the most records that a y may skip without their having been on screen.
const MaxUnseen = 100

// Question is a change that waits for consent. Its strings are raw text.
type Question struct {
	Title string
	// Preview draws what will happen. It scrolls if it is too tall.
	Preview func(width int) []string
	// Ask is the question itself: "Commit 101?".
	Ask string
	// Name, if set, must be typed in place of y.
	Name string
	// Count, if not zero, is how many things the change is to, and must be typed in place of y.
	Count int
	// Yes is called on consent, and No, which may be nil, on refusal.
	Yes, No func()
	// Others are further ways out. Each closes the question before it runs.
	// Where a name is typed, only those on keys such as tab can be reached.
	Others []action.Binding
}

// Ask opens a confirmation.
func Ask(host part.Host, question Question) {
	if question.Count > 0 {
		question.Name = strconv.Itoa(question.Count)
	}
	d := &dialog{host: host, question: question, field: prompt.NewField(host.Theme(), "")}
	host.ShowDialog(d)
	d.armWhenStill()
}

type dialog struct {
	host     part.Host
	question Question
	field    *prompt.Field
	pager    pager.Pager
	// waits counts the times that arming was put off.
	waits                 int
	armed, mistyped, done bool
}

func (d *dialog) Title() string { return d.question.Title }
func (d *dialog) Done() bool    { return d.done }

func (d *dialog) armWhenStill() {
	d.waits++
	wait := d.waits
	d.host.After(quietPeriod, func() { d.armed = d.armed || d.waits == wait })
}

func (d *dialog) closing(then func()) func() {
	return func() {
		d.done = true
		if then != nil {
			then()
		}
	}
}

func (d *dialog) Bindings() []action.Binding {
	no := d.closing(d.question.No)
	bindings := []action.Binding{action.Local("enter", "confirm", d.checkName)}
	if d.question.Name == "" {
		yes := d.closing(d.question.Yes)
		bindings = []action.Binding{
			action.Local("y", "yes", yes), action.Local("Y", "yes", yes).Quiet(),
			action.Local("n", "no", no), action.Local("N", "no", no).Quiet(), action.Local("enter", "no", no).Quiet(),
		}
	}
	for _, other := range d.question.Others {
		other.Run = d.closing(other.Run)
		bindings = append(bindings, other)
	}
	return slices.Concat(bindings, []action.Binding{action.Local("esc", "cancel", no)}, d.pager.Bindings())
}

func (d *dialog) checkName() {
	typed := d.field.Value()
	d.mistyped = typed != d.question.Name && typed != d.host.Theme().Text(d.question.Name)
	if !d.mistyped {
		d.closing(d.question.Yes)()
	}
}

func (d *dialog) Press(key part.Key) bool {
	switch {
	case prompt.Ends(key) && key.String() == "esc":
		return false
	case !d.armed:
		d.armWhenStill()
		return true
	case d.question.Name == "":
		return key.Paste || len(key.Runes) > 1
	case key.Paste && d.typable():
		return true
	}
	if _, bound := action.Find(d.Bindings(), key.String()); bound && len(key.Runes) == 0 {
		return false
	}
	d.field.Press(key)
	d.mistyped = false
	return true
}

// typable is false for a name that only a paste can enter. It still takes enter to confirm it.
func (d *dialog) typable() bool {
	name := d.question.Name
	return len(name) <= maxTypedName && printable.ASCII(name) == name
}

func (d *dialog) View(width, height int) []string {
	question := d.questionLines(width-2, height)
	if !d.armed {
		question = make([]string, len(question))
	}
	var preview []string
	if d.question.Preview != nil {
		preview = d.pager.View(d.host.Theme(), d.question.Preview(width-2), height-len(question)-1)
	}
	return layout.Indent(1, slices.Concat(preview, []string{""}, question))
}

func (d *dialog) questionLines(width, height int) []string {
	t := d.host.Theme()
	if d.question.Name == "" {
		return layout.Paragraph(t, theme.Strong, d.question.Ask+" [y/N]", width)
	}
	lines := layout.Paragraph(t, theme.Strong, d.question.Ask, width)
	label := "Type " + t.Say(theme.Accent, d.question.Name) + " to confirm: "
	if fitsBesideField := layout.Width(t.Text(d.question.Name)) <= width/2; !fitsBesideField {
		name := layout.Clip(t, layout.Prose(t, theme.Accent, d.question.Name, width-2), width-2, height/2)
		lines, label = slices.Concat(lines, []string{"Type this name to confirm:"}, layout.Indent(2, name)), t.Cursor+" "
	}
	lines = append(lines, label+d.field.View(width-layout.Width(label)))
	if d.mistyped {
		what := "name"
		if d.question.Count > 0 {
			what = "number"
		}
		lines = append(lines, t.Paint(theme.Critical, "That is not the "+what+". Nothing has been changed."))
	}
	return lines
}
