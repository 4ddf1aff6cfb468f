package group

import (
	"slices"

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

type partitions struct {
	host    part.Host
	members *names.Set
	group   brief.Group
	list    *list.List[partition, model.TopicPartition]
}

func newPartitions(host part.Host, members *names.Set) *partitions {
	type column = table.Column[partition]
	figures := func(p partition) *history.Figures { return p.figures }
	return &partitions{host: host, members: members, list: list.New(host, list.Spec[partition, model.TopicPartition]{
		Noun: "partition",
		Key:  func(p partition) model.TopicPartition { return p.TopicPartition },
		Columns: slices.Concat([]column{
			{Title: "PARTITION", Name: true, Shrink: 22, Max: 60, Cell: func(p partition) table.Cell {
				return cell.Partition(host.Names().Topics, p.TopicPartition)
			}},
			{Title: "OWNER", Name: true, Shrink: 12, Max: 48, Drop: 1, Cell: func(p partition) table.Cell { return cell.Owner(members, p.group, p.Row) }},
			{Title: "HOST", Name: true, Max: 30, Optional: true, Drop: 10, Cell: func(p partition) table.Cell { return cell.Muted(p.owner().Host) }},
			{Title: "COMMITTED", Right: true, Drop: 3, Cell: committed},
			{Title: "END", Right: true, Drop: 4, Cell: func(p partition) table.Cell { return cell.Number(p.End.Maybe()) }},
			{Title: "LAG", Right: true, Width: 6, Cell: func(p partition) table.Cell { return cell.Lag(p.Row) }},
			{Title: "IN LOG", Right: true, Optional: true, Drop: 5, Cell: inLog},
		}, cell.FigureColumns(cell.Drops{Age: 6, Rates: 8, ETA: 9}, figures), []column{
			{Title: "STATUS", Shrink: 11, Drop: 2, Cell: func(p partition) table.Cell { return p.status(host.Theme(), host.Now()) }},
			{Title: "METADATA", Shrink: 12, Optional: true, Drop: 7, Cell: func(p partition) table.Cell { return cell.Muted(p.Metadata) }},
		}),
		Orders: slices.Concat([]list.Order[partition]{
			{Column: "PARTITION", Compare: func(a, b partition) int { return a.Compare(b.TopicPartition) }},
			list.HighestFirst("LAG", func(p partition) model.Maybe[int64] { return p.Lag() }),
		}, cell.FigureOrders(figures), []list.Order[partition]{
			list.Alphabetic("OWNER", func(p partition) string { return p.owner().ClientID }),
		}),
		Match: func(p partition, query list.Query) bool {
			owner := p.owner()
			return query.In(p.String(), owner.ClientID, owner.Host)
		},
	})}
}

func committed(p partition) table.Cell {
	if !p.Committed.Known() {
		return cell.None()
	}
	return cell.Number(p.Committed.Maybe())
}

// inLog is what the log holds where there is no commit. It is no lag, since the group may start at either end.
func inLog(p partition) table.Cell {
	if p.Status() != model.StatusNoCommit || p.Size().Value == 0 {
		return table.Cell{}
	}
	return cell.Number(p.Size())
}

func (tab *partitions) show(g brief.Group) {
	if worst := g.Selection(); worst.Partition.Known {
		tab.list.StartOn(model.TopicPartition{Topic: worst.Topic, Partition: worst.Partition.Value})
	}
	tab.group = g
	tab.list.Load(len(g.Rows), func() []partition {
		findings := map[model.TopicPartition]*diagnose.Finding{}
		for i := range slices.Backward(g.Findings) {
			for _, p := range g.Findings[i].Partitions {
				findings[p] = &g.Findings[i]
			}
		}
		rows := make([]partition, len(g.Rows))
		for i := range rows {
			rows[i] = partition{&g.Rows[i], g.Group.Group, new(g.Trend.Row(i)), findings[g.Rows[i].TopicPartition], g.Health == diagnose.HealthLearning}
		}
		return rows
	})
}

func (tab *partitions) selection() part.Selection {
	p, ok := tab.list.Selected()
	if !ok {
		return part.Selection{}
	}
	return part.Selection{Topic: p.Topic, Partition: model.Some(p.Partition), Member: p.Owner}
}

func (tab *partitions) Bindings() []action.Binding {
	bindings := tab.list.Bindings()
	if p, ok := tab.list.Selected(); ok {
		bindings = append(bindings, action.On(action.Copy, func() { tab.host.Copy("the partition's offsets", p.line()) }))
	}
	return bindings
}

func (tab *partitions) View(width, height int) []string {
	t := tab.host.Theme()
	switch {
	case tab.list.Empty() && !tab.group.Consumes():
		return layout.Message(t, theme.Plain, "The members of this group share out something other than partitions.", "2 shows them.", width)
	case tab.list.Empty():
		return layout.Message(t, theme.Plain, "The group has no commits, and no partition is assigned.", "", width)
	}
	var selected detail
	if p, ok := tab.list.Selected(); ok {
		selected = detail{tab.title(p, width), p.detail(t, tab.host.Now(), width-2), p.finding}
	}
	return withDetail(tab.host, tab.group, tab.list, selected, width, height)
}

// title shortens the partition to leave its owner a third of the rule, and the owner to what is then left.
func (tab *partitions) title(p partition, width int) string {
	t, owner := tab.host.Theme(), p.owner()
	host := t.Text(owner.Host)
	room := width - ruleMargin - min(layout.Width(host), width/3) - 2*len(" . ")
	name := tab.host.Names().Topics.FitPartition(p.TopicPartition, room-min(room/3, layout.Width(t.Text(owner.Name()))))
	return t.Join(t.Paint(theme.Strong, name), tab.members.Fit(owner.Name(), room-layout.Width(name)), host)
}
