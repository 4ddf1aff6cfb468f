// Package group is one group's screen: a heading, and tabs for its partitions, members, rebalances and findings.
package group

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/suggest"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/brief"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/names"
)

// minDetailHeight is the height from which the screen spends lines on more than its table.
const minDetailHeight = 14

// tab is one view of the group.
type tab interface {
	part.Part
	// show is called with each new state while the tab is the current one.
	show(g brief.Group)
	selection() part.Selection
}

// Screen shows the group with one name, whether or not it exists.
type Screen struct {
	host    part.Host
	name    string
	tabs    [4]tab
	current int
	// members shortens the names of the group's members, in every tab.
	members *names.Set
	// group is nil while the state has none of that name. hint then offers the nearest names.
	group      *brief.Group
	hint       string
	suggesting part.Job
	// summed has the totals for the heading. Those of a very large group come a moment after its rows.
	summed  brief.Group
	summing part.Job
}

// New returns the screen, on its first tab.
func New(host part.Host, name string) *Screen {
	members := names.NewSet(host.Theme())
	return &Screen{host: host, name: name, members: members, tabs: [...]tab{
		newPartitions(host, members), newMembers(host, members), newRebalances(host), newFindings(host),
	}}
}

// Name is the group's.
func (s *Screen) Name() string { return s.name }

// Show implements [part.Screen].
func (s *Screen) Show(state *monitor.State) {
	g := state.Group(s.name)
	if g == nil || g.Status == model.GroupNotFound {
		s.group = nil
		s.suggesting.Run(s.host, len(state.Groups), func() func() {
			hint := suggest.Hint(s.name, state.Snapshot.GroupNames())
			return func() { s.hint = hint }
		})
		return
	}
	s.group = &brief.Group{Group: g}
	s.members.Update(cell.MemberNames(g.Group))
	s.summing.Run(s.host, len(g.Rows), func() func() {
		summed := brief.Of(g)
		return func() { s.summed = summed }
	})
	s.selectTab(s.current)
}

func (s *Screen) selectTab(tab int) {
	s.current = (tab + len(s.tabs)) % len(s.tabs)
	s.tabs[s.current].show(*s.group)
}

// Selection implements [part.Screen].
func (s *Screen) Selection() part.Selection {
	if s.group == nil {
		return part.Selection{}
	}
	selection := s.tabs[s.current].selection()
	selection.Group = s.name
	return selection
}

// Focus implements [part.Screen].
func (s *Screen) Focus() model.Focus { return model.Focus{Named: []string{s.name}} }

// Bindings implements [part.Part].
func (s *Screen) Bindings() []action.Binding {
	if s.group == nil {
		return nil
	}
	bindings := slices.Concat(action.Each(action.Tab, s.selectTab), s.tabs[s.current].Bindings())
	return append(bindings,
		action.On(action.NextTab, func() { s.selectTab(s.current + 1) }).Quiet(),
		action.On(action.PrevTab, func() { s.selectTab(s.current - 1) }).Quiet())
}

// View implements [part.Part].
func (s *Screen) View(width, height int) []string {
	t := s.host.Theme()
	if s.group == nil {
		absent := "There is no group " + strconv.Quote(s.name) + cmp.Or(s.hint, ".")
		return layout.Message(t, theme.Warning, absent, "It will show here if it appears. esc lists the groups that there are.", width)
	}
	lines := layout.Indent(1, s.heading(width-2, height))
	if !s.group.Described() {
		return lines
	}
	lines = append(lines, s.tabBar(width))
	return append(lines, s.tabs[s.current].View(width, height-len(lines))...)
}

func (s *Screen) heading(width, height int) []string {
	t, g := s.host.Theme(), s.group
	title := t.Paint(theme.Strong, s.host.Names().Groups.Fit(g.Name, width-len(" X open transaction")-1)) + "  " + cell.Paint(t, cell.Status(t, g.Group, s.host.Now()))
	var figures []string
	if s.summing.Ready() {
		figures = s.summed.Figures(t)
	}
	if height < minDetailHeight && g.Described() {
		return layout.Flow(t, width, slices.Concat([]string{title}, figures, g.Facts(t))...)[:1]
	}
	facts := append([]string{title}, g.Facts(t)...)
	lines := append(layout.Flow(t, width, facts...), layout.Flow(t, width, figures...)...)
	if len(lines) > 2 {
		lines = layout.Flow(t, width, append(facts, figures...)...)
	}
	// There is always a line for a caveat, so that the table does not move with each rebalance. The role has it meanwhile.
	caveats := layout.Clip(t, g.Caveats(t, s.host.Now(), width), width, 2)
	if len(caveats) == 0 && g.Described() {
		caveats = layout.Clip(t, layout.Prose(t, theme.Muted, g.Role.Sentence(), width), width, 1)
	}
	return append(lines, layout.Fit(t, caveats, width, max(1, len(caveats)))...)
}

// tabBar gives up the other tabs' counts, and then their titles, as the window narrows.
func (s *Screen) tabBar(width int) string {
	t, g := s.host.Theme(), s.group
	rebalances := g.History.Count(g.History.Since)
	counts := [...]string{format.Number(len(g.Rows)), format.Number(len(g.Members)), format.Number(rebalances.N), format.Number(len(g.Findings))}
	if !g.MembersKnown() {
		counts[1] = "?"
	}
	if rebalances.LowerBound && rebalances.N > 0 {
		counts[2] = t.AtLeast + counts[2]
	}
	var bar string
	for kept := 3; kept > 0 && (bar == "" || layout.Width(bar) > width-4); kept-- {
		var labels []string
		for i, title := range [...]string{"Partitions", "Members", "Rebalances", "Findings"} {
			key, count := strconv.Itoa(i+1), "("+counts[i]+")"
			label := " " + strings.Join([]string{t.Paint(theme.Info, key), title, t.Paint(theme.Muted, count)}[:kept], " ") + " "
			if i == s.current {
				label = t.Paint(theme.Accent, "["+key+" "+title+" "+count+"]")
			}
			labels = append(labels, label)
		}
		bar = strings.TrimSpace(strings.Join(labels, ""))
	}
	return layout.Rule(t, bar, "", width)
}
