// Package groups is the first screen: every group, the worst first, with the selected one summed up below.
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
)

// Screen lists the groups.
type Screen struct {
	host    part.Host
	list    *list.List[brief.Group, string]
	summary summary
	// findingsOnly leaves out the groups with no finding.
	findingsOnly bool
}

// New returns the screen.
func New(host part.Host) *Screen {
	return &Screen{host: host, list: list.New(host, spec(host)), summary: summary{host: host}}
}

// Show implements [part.Screen].
func (s *Screen) Show(state *monitor.State) {
	cost, findingsOnly := len(state.Groups), s.findingsOnly
	for i := range state.Groups {
		cost += len(state.Groups[i].Rows)
	}
	s.list.Load(cost, func() []brief.Group {
		rows := make([]brief.Group, 0, len(state.Groups))
		for i := range state.Groups {
			if g := &state.Groups[i]; g.Status != model.GroupNotFound && (!findingsOnly || g.Noteworthy()) {
				rows = append(rows, brief.Of(g))
			}
		}
		return rows
	})
}

// Selection implements [part.Screen].
func (s *Screen) Selection() part.Selection {
	if g, ok := s.list.Selected(); ok {
		return g.Selection()
	}
	return part.Selection{}
}

// Focus implements [part.Screen]. The selected group comes first.
func (s *Screen) Focus() model.Focus {
	var focus model.Focus
	if g, ok := s.list.Selected(); ok {
		focus.Visible = []string{g.Name}
	}
	for _, g := range s.list.Visible() {
		if g.Name != focus.Visible[0] {
			focus.Visible = append(focus.Visible, g.Name)
		}
	}
	return focus
}

// Bindings implements [part.Part].
func (s *Screen) Bindings() []action.Binding {
	var bindings []action.Binding
	g, selected := s.list.Selected()
	if selected {
		bindings = append(bindings, action.On(action.Open, func() {
			s.list.Select(g.Name)
			s.host.ShowGroup(g.Name)
		}))
	}
	bindings = append(bindings, s.list.Bindings()...)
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
	var top []string
	switch {
	case s.list.Empty() && s.findingsOnly:
		return layout.Message(t, theme.Good, "No group has a finding.", "! shows all groups again.", width)
	case s.list.Empty():
		return layout.Message(t, theme.Strong, "The cluster lists no consumer groups.",
			"A group appears here as soon as a consumer joins it or commits. Kafka leaves out the groups that ACLs "+
				"do not let this user describe, and some services those that are idle: lagtop GROUP opens one by name. "+
				"t shows the topics.", width)
	case s.findingsOnly:
		top = []string{" " + t.Join(t.Paint(theme.Accent, "! only groups with findings"),
			t.Paint(theme.Muted, format.Number(s.list.Total())+" of "+format.Number(len(s.host.State().Groups))))}
	}
	height -= len(top)
	g, selected := s.list.Selected()
	if !selected || height < minHeightWithSummary {
		return append(top, s.list.View(width, height)...)
	}
	above := min(s.list.Height(), height-max(minSummaryHeight, height*2/5))
	rows := layout.Fit(t, s.list.View(width, above), width, above)
	return slices.Concat(top, rows, s.summary.view(g, s.list.Position(), width, height-above))
}
