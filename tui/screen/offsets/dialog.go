package offsets

import (
	"slices"
	"strings"

	"lagtop/model/plan"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/pager"
)

// sheet is a dialog that shows some lines and offers some keys. Nothing on one writes to the cluster.
type sheet struct {
	theme *theme.Theme
	title string
	body  func(width int) []string
	// choices are listed under the body. Each closes the sheet before it runs.
	choices []choice
	// keys are offered in the footer only, and leave the sheet open.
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

func (s *sheet) show(host part.Host) *sheet {
	s.theme = host.Theme()
	host.ShowDialog(s)
	return s
}

func (s *sheet) Title() string           { return s.title }
func (s *sheet) Done() bool              { return s.done }
func (s *sheet) Press(key part.Key) bool { return key.Paste }

func (s *sheet) closing(then func()) func() {
	return func() {
		if s.done = true; then != nil {
			then()
		}
	}
}

func (s *sheet) Bindings() (bindings []action.Binding) {
	for _, c := range s.choices {
		bindings = append(bindings, action.Local(c.key, c.label, s.closing(c.run)).Quiet())
	}
	if s.keys != nil {
		bindings = append(bindings, s.keys()...)
	}
	leave := "cancel"
	if s.leave != "" {
		leave = s.leave
	}
	return slices.Concat(bindings, []action.Binding{action.Local("esc", leave, s.closing(s.onLeave))}, s.pager.Bindings())
}

func (s *sheet) View(width, height int) []string {
	t, labels := s.theme, 0
	for _, c := range s.choices {
		labels = max(labels, layout.Width(t.Text(c.label)))
	}
	var menu []string
	for _, c := range s.choices {
		menu = append(menu, t.Paint(theme.Accent, c.key)+"  "+layout.Pad(t.Text(c.label), labels)+"  "+t.Say(theme.Muted, c.help))
	}
	if s.body == nil {
		return layout.Indent(1, menu)
	}
	if menu != nil {
		menu = append([]string{""}, menu...)
	}
	return layout.Indent(1, append(s.pager.View(t, s.body(width-2), height-len(menu)), menu...))
}

// remembering draws a block again only when the width changes, since a preview may have thousands of lines.
func remembering(draw func(width int) []string) func(int) []string {
	var lines []string
	drawn := -1
	return func(width int) []string {
		if width != drawn {
			lines, drawn = draw(width), width
		}
		return slices.Clip(lines)
	}
}

// grid aligns a table. Its last column, which is in words, moves under its row where it does not fit beside it.
func grid(t *theme.Theme, table plan.Table, width int, role func(row int) theme.Role) (lines []string) {
	if len(table.Rows) == 0 {
		return nil
	}
	const gap = "  "
	header, widths := make([]string, len(table.Columns)), make([]int, len(table.Columns))
	for i, column := range table.Columns {
		header[i] = column.Title
	}
	rows := [][]string{header}
	for _, raw := range table.Rows {
		row := make([]string, len(raw))
		for i := range raw {
			row[i] = t.Text(raw[i])
		}
		rows = append(rows, row)
	}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], layout.Width(cell))
		}
	}
	last, others := len(widths)-1, 0
	for _, w := range widths[1:last] {
		others += w + len(gap)
	}
	widths[0] = max(len(header[0]), min(widths[0], width-others))
	room := width - widths[0] - others - len(gap)
	if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[last] != "" && layout.Width(row[last]) <= room }) {
		header[last] = ""
	}

	for n, row := range rows {
		cells := []string{layout.Pad(layout.CutMiddle(t, row[0], widths[0]), widths[0])}
		for i := 1; i <= last; i++ {
			if table.Columns[i].Numeric {
				cells = append(cells, layout.PadLeft(row[i], widths[i]))
			} else if i < last {
				cells = append(cells, layout.Pad(row[i], widths[i]))
			}
		}
		line, words := strings.Join(cells, gap), row[last]
		switch {
		case n == 0 && table.Columns[last].Numeric:
			lines = append(lines, t.Paint(theme.Muted, line))
		case n == 0:
			lines = append(lines, t.Paint(theme.Muted, line+gap+words))
		case table.Columns[last].Numeric || words == "":
			lines = append(lines, line)
		case layout.Width(words) <= room:
			lines = append(lines, line+gap+t.Paint(role(n-1), words))
		default:
			lines = append(append(lines, line), layout.Indent(2, layout.Paragraph(t, role(n-1), table.Rows[n-1][last], width-2))...)
		}
	}
	return lines
}
