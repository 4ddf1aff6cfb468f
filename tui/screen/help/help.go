// Package help lists the keys and the marks, and what could not be read.
package help

import (
	"slices"
	"strings"

	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/pager"
)

const (
	keysWidth   = 15
	columnWidth = 76
)

// Dialog is the help. It covers the screen.
type Dialog struct {
	host part.Host
	// offered are the bindings of the place from which help was asked for.
	offered []action.Binding
	pager   pager.Pager
	done    bool
}

// New returns the help for a place that offers those bindings.
func New(host part.Host, offered []action.Binding) *Dialog {
	return &Dialog{host: host, offered: offered}
}

// Title implements [part.Dialog].
func (*Dialog) Title() string { return "Help" }

// Done implements [part.Dialog].
func (d *Dialog) Done() bool { return d.done }

// Press implements [part.Dialog].
func (*Dialog) Press(part.Key) bool { return false }

// Bindings implements [part.Part].
func (d *Dialog) Bindings() []action.Binding {
	leave := func() { d.done = true }
	return append(d.pager.Bindings(),
		action.On(action.Back, leave), action.On(action.Help, leave).Quiet(), action.On(action.Quit, d.host.Quit))
}

// View implements [part.Part].
func (d *Dialog) View(width, height int) []string {
	t, inner := d.host.Theme(), width-2
	columns := max(1, min(inner/columnWidth, 2))
	var sections [][]string
	for _, section := range d.sections() {
		sections = append(sections, d.keys(section, inner/columns-1))
	}
	sections = slices.Insert(sections, 1, marks(t, inner/columns-1))
	lines := slices.Concat(sections...)
	if columns == 2 {
		split := 1
		for 2*len(slices.Concat(sections[:split]...))+len(sections[split]) < len(lines) {
			split++
		}
		lines = layout.Beside(t, slices.Concat(sections[:split]...), inner/2, "", slices.Concat(sections[split:]...))
	}
	lines = slices.Concat(d.problems(inner), lines[:len(lines)-1])
	return layout.Fit(t, layout.Indent(1, d.pager.View(t, lines, height)), width, height)
}

// sections puts those last in which no key works where the user is.
func (d *Dialog) sections() []action.Section {
	var near, far []action.Section
	for _, section := range action.Table() {
		if slices.ContainsFunc(section.Actions, func(a action.Action) bool { return d.offer(a.ID) >= 0 }) {
			near = append(near, section)
		} else {
			far = append(far, section)
		}
	}
	return append(near, far...)
}

// offer is the index of the action's binding, or -1.
func (d *Dialog) offer(id action.ID) int {
	return slices.IndexFunc(d.offered, func(b action.Binding) bool { return b.ID == id })
}

// problems has in full what the header has room only to begin.
func (d *Dialog) problems(width int) []string {
	t, state := d.host.Theme(), d.host.State()
	var lines []string
	add := func(message string) {
		lines = append(lines, layout.Hang(t.Paint(theme.Warning, t.Warn)+" ", layout.Prose(t, theme.Plain, message, width-2))...)
	}
	if state.Err != nil {
		add(state.Err.Error())
	}
	if state.Snapshot != nil {
		for _, problem := range state.Snapshot.Problems {
			add(problem.Message)
		}
	}
	if lines == nil {
		return nil
	}
	return slices.Concat([]string{t.Paint(theme.Strong, "Problems")}, lines, []string{""})
}

// keys draws faintly those that do nothing where the user is.
func (d *Dialog) keys(section action.Section, width int) []string {
	t := d.host.Theme()
	lines := []string{t.Paint(theme.Strong, section.Title)}
	for _, a := range section.Actions {
		keyRole, textRole, text := theme.Accent, theme.Plain, a.Help
		i := d.offer(a.ID)
		if i < 0 || d.offered[i].Disabled != "" {
			keyRole, textRole = theme.Info, theme.Muted
		}
		if i >= 0 && d.offered[i].Disabled != "" {
			text += " (" + d.offered[i].Disabled + ")"
		}
		lines = append(lines, entry(t, t.Paint(keyRole, strings.Join(a.KeyNames(), " ")), textRole, text, width)...)
	}
	return append(lines, "")
}

func marks(t *theme.Theme, width int) []string {
	lines := []string{t.Paint(theme.Strong, "Marks")}
	for _, mark := range [][2]string{
		{t.Paint(theme.Critical, t.Fail) + " " + t.Paint(theme.Warning, t.Warn) + " " + t.Paint(theme.Good, t.OK) + " " + t.Paint(theme.Muted, t.Pending),
			"critical, warning, well, no verdict"},
		{"?  -", "unknown; does not apply"},
		{t.AtLeast + "880", "a partial total: some partitions' lag is unknown"},
		{"*0", "a lag that is not end minus committed"},
		{"~4m  >4m", "an estimated age; at least that age"},
		{"AGE", "how long the oldest unread record has waited"},
		{"IN/s OUT/s", "records written and consumed in a second"},
		{"ETA", "time to catch up at these rates"},
		{"TREND", "the lag in the last five minutes, from its lowest to its highest: a flat line is a steady lag, however large"},
		{"learning", "not watched for long enough to give a verdict"},
	} {
		lines = append(lines, entry(t, mark[0], theme.Plain, mark[1], width)...)
	}
	return append(lines, "")
}

func entry(t *theme.Theme, term string, role theme.Role, text string, width int) []string {
	return layout.Hang(layout.Pad("  "+term+" ", keysWidth+2), layout.Prose(t, role, text, width-keysWidth-2))
}
