package offsets

import (
	"slices"

	"lagtop/internal/terminal/grid"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/pager"
)

// dialog is a dialog that shows some lines and offers some keys. Nothing on one writes to the cluster.
type dialog struct {
	theme *theme.Theme
	title string
	body  func(width int) []string
	// choices are listed under the body. Each closes the dialog before it runs.
	choices []choice
	// keys are offered in the footer only, and leave the dialog open.
	keys func() []action.Binding
	// leave is what esc is called, and onLeave, which may be nil, what it does besides closing.
	leave   string
	onLeave func()

	pager pager.Pager
	done  bool
}

type choice struct {
	key, label, help string
	run              func()
}

func (d *dialog) show(host part.Host) *dialog {
	d.theme = host.Theme()
	host.ShowDialog(d)
	return d
}

func (d *dialog) Title() string           { return d.title }
func (d *dialog) Done() bool              { return d.done }
func (d *dialog) Press(key part.Key) bool { return key.Paste }

func (d *dialog) closing(then func()) func() {
	return func() {
		d.done = true
		if then != nil {
			then()
		}
	}
}

func (d *dialog) Bindings() (bindings []action.Binding) {
	for _, c := range d.choices {
		bindings = append(bindings, action.Local(c.key, c.label, d.closing(c.run)).Quiet())
	}
	if d.keys != nil {
		bindings = append(bindings, d.keys()...)
	}
	leave := "cancel"
	if d.leave != "" {
		leave = d.leave
	}
	return slices.Concat(bindings, []action.Binding{action.Local("esc", leave, d.closing(d.onLeave))}, d.pager.Bindings())
}

func (d *dialog) View(width, height int) []string {
	t := d.theme
	var rows [][]string
	for _, c := range d.choices {
		rows = append(rows, []string{t.Paint(theme.Accent, c.key), t.Text(c.label), t.Say(theme.Muted, c.help)})
	}
	var menu []string
	if rows != nil {
		menu = grid.Uncut(make([]grid.Column, 3), grid.Measure(rows)).Lines(rows)
	}
	if d.body == nil {
		return layout.Indent(1, menu)
	}
	if menu != nil {
		menu = append([]string{""}, menu...)
	}
	return layout.Indent(1, append(d.pager.View(t, d.body(width-2), height-len(menu)), menu...))
}
