package groups

import (
	"slices"
	"strings"

	"lagtop/internal/monitor"
	"lagtop/model/diagnose"
	"lagtop/model/format"
	"lagtop/model/role"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/widget/brief"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/list"
	"lagtop/tui/widget/table"
)

// row is a group, or the one line that stands for the idle groups.
type row struct {
	*monitor.Entry
	standing diagnose.Standing
	// added is nil for a group that shares its rows, and so has its sums at hand.
	added *brief.Sums
	idle  *idleGroups
}

func newRow(g *monitor.Entry) row {
	r := row{Entry: g, standing: g.Standing()}
	if !g.SharesRows() {
		r.added = new(brief.SumsOf(g.Group))
	}
	return r
}

func (r *row) sums() brief.Sums {
	if r.added == nil {
		return brief.SumsOf(r.Group)
	}
	return *r.added
}

func (r *row) brief() brief.Group { return brief.Group{Group: r.Current(), Sums: r.sums()} }

// rowKey identifies a row. Any text may be a group's name, so the idle groups' line has none.
type rowKey struct {
	group string
	idle  bool
}

func (r *row) key() rowKey {
	if r.idle != nil {
		return rowKey{idle: true}
	}
	return rowKey{group: r.Name}
}

// idleGroups are the leftovers that are folded away.
type idleGroups struct {
	rows   []*row
	byRole map[role.Role]int
}

func idleFold() *list.Fold[*row] {
	return &list.Fold[*row]{
		Takes: func(r *row) bool { return r.standing.IsIdle() },
		Row: func(rows []*row) *row {
			idle := &idleGroups{rows: rows, byRole: map[role.Role]int{}}
			for _, r := range rows {
				idle.byRole[r.Role()]++
			}
			return &row{idle: idle}
		},
	}
}

func (idle *idleGroups) title() string { return format.Count(len(idle.rows), "idle group") }

// kinds counts them by why they are taken for leftovers: "12 throwaway, 2 superseded, 9 long unused".
func (idle *idleGroups) kinds() string {
	var kinds []string
	add := func(n int, kind string) {
		if n > 0 {
			kinds = append(kinds, format.Number(n)+" "+kind)
		}
	}
	unused := len(idle.rows)
	for _, r := range role.All() {
		if !r.ExpectedToRun() {
			add(idle.byRole[r], string(r))
			unused -= idle.byRole[r]
		}
	}
	add(unused, "long unused")
	return strings.Join(kinds, ", ")
}

// idleLine is the text of the idle groups' row.
func (s *Screen) idleLine(r *row) (table.Cell, bool) {
	if r.idle == nil {
		return table.Cell{}, false
	}
	mark := "+ "
	if s.list.FoldIsOpen() {
		mark = "- "
	}
	return table.Cell{Text: mark + r.idle.title() + ": " + r.idle.kinds(), Role: theme.Muted}, true
}

func (s *Screen) idleBinding(id action.ID) action.Binding {
	if s.list.FoldIsOpen() {
		return action.On(id, s.list.ToggleFold).As("hide idle")
	}
	return action.On(id, s.list.ToggleFold).As("show idle")
}

// idleSummary stands in for a group's summary while the cursor is on the idle groups' row.
func (s *Screen) idleSummary(idle *idleGroups, width, height int) []string {
	t, inner := s.host.Theme(), width-2
	lines := brief.Remark(t, theme.Muted, "Nobody runs these, and nothing suggests that anybody should. One that comes back is listed again.", inner)
	const leastName = 8 // cells, with its separator
	var names []string
	for _, r := range idle.rows[:min(len(idle.rows), height*inner/leastName)] {
		names = append(names, s.host.Names().Groups.Fit(r.Name, inner/2))
	}
	lines = layout.Clip(t, slices.Concat(lines, layout.Indent(2, layout.Flow(t, inner-2, names...))), inner, height-1)
	return append([]string{layout.Rule(t, t.Paint(theme.Strong, idle.title()), s.list.Position(), width)}, layout.Indent(1, lines)...)
}
