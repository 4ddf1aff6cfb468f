// Package topics is the screen of who reads each topic, and how far behind.
package topics

import (
	"cmp"
	"slices"
	"strings"

	"lagtop/internal/monitor"
	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/history"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/list"
	"lagtop/tui/widget/table"
)

// topicRow is one group on one topic, or a topic that no group reads.
type topicRow struct {
	topic      string
	partitions model.Maybe[int]
	// group and figures are nil if no group reads the topic.
	group        *monitor.Group
	figures      *history.Figures
	lag          model.Total
	unsubscribed bool
}

func (r topicRow) selection() part.Selection {
	if r.group == nil {
		return part.Selection{Topic: r.topic, Browse: true}
	}
	return part.Selection{Topic: r.topic, Group: r.group.Name, Browse: true}
}

// Screen lists the topics.
type Screen struct {
	host part.Host
	list *list.List[topicRow, part.Selection]
}

// New returns the screen.
func New(host part.Host) *Screen {
	figures := func(r topicRow) *history.Figures { return r.figures }
	s := &Screen{host: host}
	s.list = list.New(host, list.Spec[topicRow, part.Selection]{
		Noun: "row",
		Key:  topicRow.selection,
		Columns: append([]table.Column[topicRow]{
			{Title: "TOPIC", Name: true, Shrink: 22, Max: 60, Cell: func(r topicRow) table.Cell { return cell.Name(host.Names().Topics, r.topic) }},
			{Title: "PARTITIONS", Right: true, Drop: 4, Cell: func(r topicRow) table.Cell { return cell.Number(r.partitions) }},
			{Title: "GROUP", Name: true, Shrink: 22, Max: 60, Cell: s.groupName},
			{Title: "STATUS", Drop: 2, Cell: s.status},
			{Title: "LAG", Right: true, Width: 6, Cell: s.lag},
		}, cell.FigureColumns(cell.Drops{Age: 1, Rates: 5, ETA: 3}, figures)...),
		Orders: slices.Concat([]list.Order[topicRow]{
			{Column: "TOPIC", Compare: byTopic},
			list.HighestFirst("LAG", func(r topicRow) model.Maybe[int64] { return r.lag.Lag }),
		}, cell.FigureOrders(figures)),
		Match: func(r topicRow, query list.Query) bool { return query.In(r.topic, r.selection().Group) },
	})
	return s
}

// byTopic puts the topics that nobody reads last.
func byTopic(a, b topicRow) int {
	unread := func(r topicRow) int {
		if r.group == nil {
			return 1
		}
		return 0
	}
	return cmp.Or(unread(a)-unread(b), strings.Compare(a.topic, b.topic))
}

func (s *Screen) groupName(r topicRow) table.Cell {
	if r.group == nil {
		return cell.Muted("no group")
	}
	return cell.Name(s.host.Names().Groups, r.group.Name)
}

func (s *Screen) status(r topicRow) table.Cell {
	switch {
	case r.group == nil:
		return table.Cell{}
	case r.unsubscribed:
		return cell.Marked(s.host.Theme(), theme.Muted, "not subscribed")
	}
	return cell.Status(s.host.Theme(), r.group, s.host.Now())
}

func (s *Screen) lag(r topicRow) table.Cell {
	if r.group == nil {
		return cell.None()
	}
	return cell.Total(s.host.Theme(), r.lag)
}

// Show implements [part.Screen].
func (s *Screen) Show(state *monitor.State) {
	cost := len(state.Snapshot.Topics)
	for i := range state.Groups {
		cost += len(state.Groups[i].Rows)
	}
	s.list.Load(cost, func() []topicRow { return rowsOf(state) })
}

func rowsOf(state *monitor.State) []topicRow {
	var rows []topicRow
	read := map[string]bool{}
	for i := range state.Groups {
		g := state.Groups[i].Current()
		for _, topic := range g.Topics() {
			onTopic := func(r *model.Row) bool { return r.Topic == topic }
			row := topicRow{topic: topic, group: g, lag: g.Sum(onTopic), figures: new(g.Trend.Sum(g.Group, onTopic))}
			row.lag.Partial = row.lag.Partial || g.Status != model.GroupOK
			row.unsubscribed = slices.ContainsFunc(g.Rows, func(r model.Row) bool { return r.Unsubscribed && r.Topic == topic })
			if known := state.Snapshot.Topic(topic); known != nil {
				row.partitions = model.Some(len(known.Leaders))
			}
			rows, read[topic] = append(rows, row), true
		}
	}
	for _, topic := range state.Snapshot.Topics {
		if !read[topic.Name] && !topic.Internal {
			rows = append(rows, topicRow{topic: topic.Name, partitions: model.Some(len(topic.Leaders))})
		}
	}
	return rows
}

// Selection implements [part.Screen].
func (s *Screen) Selection() part.Selection {
	r, _ := s.list.Selected()
	return r.selection()
}

// Focus implements [part.Screen].
func (s *Screen) Focus() model.Focus {
	var focus model.Focus
	for _, r := range s.list.Visible() {
		if r.group != nil && !slices.Contains(focus.Visible, r.group.Name) {
			focus.Visible = append(focus.Visible, r.group.Name)
		}
	}
	return focus
}

// Bindings implements [part.Part].
func (s *Screen) Bindings() []action.Binding {
	r, ok := s.list.Selected()
	if !ok {
		return s.list.Bindings()
	}
	open := action.On(action.Open, func() { s.host.ShowGroup(r.group.Name) }).As("group")
	if r.group == nil {
		open = open.Unless("No group reads this topic.")
	}
	return slices.Concat([]action.Binding{open}, s.list.Bindings(),
		[]action.Binding{action.On(action.Copy, func() { s.host.Copy("the topic's name", printable.Text(r.topic)) })})
}

// View implements [part.Part].
func (s *Screen) View(width, height int) []string {
	t := s.host.Theme()
	lines := layout.Message(t, theme.Plain, "The cluster has no topics, or none that ACLs let this user describe.", "", width)
	if !s.list.Empty() {
		lines = s.list.View(width, height-1)
	}
	return append([]string{layout.Rule(t, t.Paint(theme.Strong, "Topics"), s.list.Position(), width)}, lines...)
}
