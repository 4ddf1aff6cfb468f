// Package groups is the first screen: every group, the worst first and the leftovers folded away, with the selected one summed up below.
package groups

import (
	"slices"

	"lagtop/internal/monitor"
	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/brief"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/list"
)

const (
	// The summary takes at least minSummaryHeight lines, and is left out of a screen lower than minHeightWithSummary.
	minSummaryHeight     = 7
	minHeightWithSummary = 13
	// Below minHeightWithGap the blank line above the summary is better spent on its chart.
	minHeightWithGap = 28
)

// Screen lists the groups.
type Screen struct {
	// Markable offers the keys that mark groups.
	Markable bool

	host    part.Host
	list    *list.List[*row, rowKey]
	summary summary
	// findingsOnly leaves out the groups with no finding.
	findingsOnly bool
	marks        map[string]bool
}

// New returns the screen.
func New(host part.Host) *Screen {
	s := &Screen{host: host, list: list.New(host, spec(host)), summary: summary{host: host}, marks: map[string]bool{}}
	s.list.Spanning = s.idleLine
	s.list.Marked = func(r *row) bool { return len(s.marks) > 0 && s.allMarked(r.groups()) }
	return s
}

// Show implements [part.Screen].
func (s *Screen) Show(state *monitor.State) {
	s.forgetGoneMarks(state)
	cost, findingsOnly := len(state.Groups), s.findingsOnly
	for i := range state.Groups {
		cost += len(state.Groups[i].Rows)
	}
	s.list.Load(cost, func() []*row {
		rows, memory := make([]*row, 0, len(state.Groups)), make([]row, len(state.Groups))
		for i := range state.Groups {
			if g := &state.Groups[i]; g.Status != model.GroupNotFound && (!findingsOnly || g.Noteworthy()) {
				memory[i] = newRow(g)
				rows = append(rows, &memory[i])
			}
		}
		return rows
	})
}

// selected is the group under the cursor, if that is on one.
func (s *Screen) selected() (brief.Group, bool) {
	r, ok := s.list.Selected()
	if !ok || r.idle != nil {
		return brief.Group{}, false
	}
	return r.brief(), true
}

// Selection implements [part.Screen].
func (s *Screen) Selection() part.Selection {
	if g, ok := s.selected(); ok {
		return g.Selection()
	}
	return part.Selection{}
}

// Focus implements [part.Screen]. The selected group comes first.
func (s *Screen) Focus() model.Focus {
	var focus model.Focus
	first, hasFirst := s.selected()
	if hasFirst {
		focus.Visible = []string{first.Name}
	}
	for _, r := range s.list.Visible() {
		if r.idle == nil && (!hasFirst || r.Name != first.Name) {
			focus.Visible = append(focus.Visible, r.Name)
		}
	}
	return focus
}

// Bindings implements [part.Part].
func (s *Screen) Bindings() []action.Binding {
	var bindings []action.Binding
	g, selected := s.selected()
	if selected {
		bindings = append(bindings, action.On(action.Open, func() {
			s.list.Select(rowKey{group: g.Name})
			s.host.ShowGroup(g.Name)
		}))
	} else if s.list.HasFold() {
		bindings = append(bindings, s.idleBinding(action.Open))
	}
	bindings = slices.Concat(bindings, s.list.Bindings(), s.markBindings())
	if toggle := s.idleBinding(action.Idle); s.list.HasFold() {
		toggle.Hidden = !selected
		bindings = append(bindings, toggle)
	}
	if s.findingsOnly {
		bindings = append(bindings, action.On(action.FindingsOnly, s.toggleFindingsOnly).As("all"), action.On(action.Back, s.toggleFindingsOnly).Quiet())
	} else {
		bindings = append(bindings, action.On(action.FindingsOnly, s.toggleFindingsOnly))
	}
	if selected {
		bindings = append(bindings, action.On(action.Copy, func() { s.host.Copy("the group's name", printable.Text(g.Name)) }))
	}
	return bindings
}

func (s *Screen) toggleFindingsOnly() {
	s.findingsOnly = !s.findingsOnly
	if state := s.host.State(); state.Snapshot != nil {
		s.Show(state)
	}
}

// View implements [part.Part].
func (s *Screen) View(width, height int) []string {
	t := s.host.Theme()
	top := slices.Concat(s.choiceLine(), s.marksLine())
	switch {
	case s.list.Empty() && s.findingsOnly:
		return layout.Message(t, theme.Good, "No group has a finding.", "! shows all groups again.", width)
	case s.list.Empty() && s.host.State().Choice != "":
		return append(top, layout.Message(t, theme.Strong, "No group fits.", "One appears here as soon as it does.", width)...)
	case s.list.Empty():
		return layout.Message(t, theme.Strong, "The cluster lists no consumer groups.",
			"A group appears here as soon as a consumer joins it or commits. Kafka leaves out the groups that ACLs "+
				"do not let this user describe, and some services those that are idle: lagtop GROUP opens one by name. "+
				"t shows the topics.", width)
	case s.findingsOnly:
		top = append(top, " "+t.Join(t.Paint(theme.Accent, "! only groups with findings"),
			t.Paint(theme.Muted, format.Number(s.list.Total())+" of "+format.Number(len(s.host.State().Groups)))))
	}
	top = append(top, brief.SharedCauses(t, s.host.State(), width, height/4)...)
	height -= len(top)
	r, selected := s.list.Selected()
	if !selected || height < minHeightWithSummary {
		return append(top, s.list.View(width, height)...)
	}
	listHeight := s.list.Height()
	if height < minHeightWithGap {
		listHeight--
	}
	above := min(listHeight, height-max(minSummaryHeight, height*2/5))
	rows := layout.Fit(t, s.list.View(width, above), width, above)
	if r.idle != nil {
		return slices.Concat(top, rows, s.idleSummary(r.idle, width, height-above))
	}
	return slices.Concat(top, rows, s.summary.view(r.brief(), s.list.Position(), width, height-above))
}
