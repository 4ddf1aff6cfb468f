package group

import (
	"slices"
	"strings"

	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/brief"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/list"
	"lagtop/tui/widget/names"
	"lagtop/tui/widget/table"
)

// member is a row of the second tab.
type member struct {
	*model.Member
	lag        model.Total
	assignment table.Cell
	// target is the assignment that a rebalance is moving it to, if that is another.
	target string
	// figures is nil for a member with no partitions.
	figures *history.Figures
}

type members struct {
	host  part.Host
	names *names.Set
	group brief.Group
	list  *list.List[member, string]
}

func newMembers(host part.Host, memberNames *names.Set) *members {
	type column = table.Column[member]
	figures := func(m member) *history.Figures { return m.figures }
	return &members{host: host, names: memberNames, list: list.New(host, list.Spec[member, string]{
		Noun: "member",
		Key:  func(m member) string { return m.ID },
		Columns: slices.Concat([]column{
			{Title: "CLIENT", Name: true, Shrink: 20, Max: 60, Cell: func(m member) table.Cell { return cell.Name(memberNames, m.Name()) }},
			{Title: "HOST", Name: true, Shrink: 15, Drop: 2, Cell: func(m member) table.Cell { return table.Text(m.Host) }},
			{Title: "INSTANCE", Name: true, Shrink: 12, Optional: true, Drop: 4, Cell: func(m member) table.Cell { return table.Text(m.InstanceID.Value) }},
			{Title: "SUBSCRIPTION", Shrink: 16, Max: 40, Drop: 7, Cell: func(m member) table.Cell {
				return cell.Topics(host.Names().Topics, theme.Muted, m.subscription(), names.Items(m.subscribed()))
			}},
			{Title: "ASSIGNMENT", Shrink: 18, Max: 60, Drop: 1, Cell: func(m member) table.Cell { return m.assignment }},
			{Title: "LAG", Right: true, Width: 6, Cell: func(m member) table.Cell {
				if m.figures == nil {
					return cell.None()
				}
				return cell.Total(host.Theme(), m.lag)
			}},
		}, cell.FigureColumns(cell.Drops{Age: 3, Rates: 5, ETA: 6}, figures)),
		Orders: slices.Concat([]list.Order[member]{
			list.Alphabetic("CLIENT", func(m member) string { return m.Name() }),
			list.HighestFirst("LAG", func(m member) model.Maybe[int64] { return m.lag.Lag }),
		}, cell.FigureOrders(figures), []list.Order[member]{
			list.Alphabetic("HOST", func(m member) string { return m.Host }),
		}),
		Match: func(m member, query list.Query) bool {
			return query.In(m.ClientID, m.Host, m.InstanceID.Value, m.subscription())
		},
	})}
}

// subscribed are the topics, and any pattern between slashes.
func (m member) subscribed() []string {
	if m.Pattern == "" {
		return m.Topics
	}
	return append(slices.Clone(m.Topics), "/"+m.Pattern+"/")
}

func (m member) subscription() string { return strings.Join(m.subscribed(), ", ") }

// partitionsText stops at more than a line can show, since the whole is slow to measure for every frame.
func partitionsText(sorted []model.TopicPartition) string {
	const maxBytes = 1000
	text := model.FormatPartitions(sorted)
	return text[:min(len(text), maxBytes)]
}

func assignment(t *theme.Theme, topics *names.Set, g *model.Group, m *model.Member) table.Cell {
	switch {
	case m.Unreadable:
		return cell.Marked(t, theme.Warning, "unreadable")
	case len(m.Assigned) > 0:
		return cell.Topics(topics, theme.Plain, partitionsText(m.Assigned), names.Partitions(m.Assigned...))
	case !g.Consumes():
		return cell.None()
	case g.State.Rebalancing():
		return cell.Marked(t, theme.Muted, "rebalancing")
	}
	return cell.Marked(t, theme.Warning, "nothing assigned")
}

func (tab *members) show(g brief.Group) {
	t, topics := tab.host.Theme(), tab.host.Names().Topics
	tab.group = g
	if named := g.Selection().Member; named != "" {
		tab.list.StartOn(named)
	}
	tab.list.Load(len(g.Members)*(1+len(g.Rows)), func() []member {
		rows := make([]member, len(g.Members))
		for i := range rows {
			m := &g.Members[i]
			rows[i] = member{Member: m, lag: g.MemberTotal(m), assignment: assignment(t, topics, g.Group.Group, m)}
			if m.Target != nil && !slices.Equal(m.Target, m.Assigned) {
				rows[i].target = partitionsText(m.Target)
			}
			if len(m.Assigned) > 0 {
				rows[i].figures = new(g.Trend.Member(g.Group.Group, m))
			}
		}
		return rows
	})
}

func (tab *members) selection() part.Selection {
	if m, ok := tab.list.Selected(); ok {
		return part.Selection{Member: m.ID}
	}
	return part.Selection{}
}

func (tab *members) Bindings() []action.Binding {
	bindings := tab.list.Bindings()
	if m, ok := tab.list.Selected(); ok {
		bindings = append(bindings, action.On(action.Copy, func() { tab.host.Copy("the member id", printable.Text(m.ID)) }))
	}
	return bindings
}

func (tab *members) View(width, height int) []string {
	t := tab.host.Theme()
	switch {
	case tab.group.MembersHidden:
		return layout.Message(t, theme.Plain, "The members are unknown.", "", width)
	case tab.list.Empty():
		return layout.Message(t, theme.Plain, "The group has no members.",
			"Its consumers have stopped, or they commit without joining, as Flink's do. 3 shows who was here last.", width)
	}
	var selected detail
	if m, ok := tab.list.Selected(); ok {
		selected = tab.detail(m, width-2)
	}
	return withDetail(tab.host, tab.group, tab.list, selected, width, height)
}

func (tab *members) detail(m member, width int) detail {
	t := tab.host.Theme()
	ownership := []string{labelled(t, "subscribes to", m.subscription())}
	var figures []string
	if m.figures != nil {
		ownership = append(ownership, labelled(t, "owns", m.assignment.Text))
		figures = append([]string{brief.Lag(t, m.lag)}, brief.Figures(t, m.figures)...)
	}
	ownership = append(ownership, labelled(t, "is to own", m.target))
	identity := []string{labelled(t, "member id", m.ID), labelled(t, "instance id", m.InstanceID.Value)}
	host := t.Text(m.Host)
	name := tab.names.Fit(m.Name(), width-ruleMargin-min(layout.Width(host), width/3)-1)
	d := detail{title: t.Join(t.Paint(theme.Strong, name), host), lines: layout.FlowSets(t, width, ownership, figures, identity)}
	if i := slices.IndexFunc(tab.group.Findings, func(f diagnose.Finding) bool { return f.Member == m.ID }); i >= 0 {
		d.finding = &tab.group.Findings[i]
	}
	return d
}
