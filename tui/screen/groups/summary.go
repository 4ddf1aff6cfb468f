package groups

import (
	"cmp"
	"slices"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/role"
	"lagtop/theme"
	"lagtop/tui/part"
	"lagtop/tui/screen/events"
	"lagtop/tui/widget/brief"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/chart"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/names"
	"lagtop/tui/widget/table"
)

const (
	// minSideWidth is the width from which partitions and events are listed beside the chart.
	minSideWidth = 130
	// maxBehind and maxEvents limit those lists.
	maxBehind, maxEvents = 12, 8
)

// summary sums up the selected group.
type summary struct {
	host part.Host
	// behind has the indexes of the rows of a group that have the most lag. For a very
	// large one they are picked off the event loop, so of may be older than asked.
	behind    []int
	of, asked *monitor.Group
	// members are the names of that group's members.
	members *names.Set
	picking part.Job
}

func (s *summary) view(g brief.Group, position string, width, height int) []string {
	t, inner := s.host.Theme(), width-2
	title := t.Join(append([]string{t.Paint(theme.Strong, s.host.Names().Groups.Fit(g.Name, width/2))}, g.Facts(t)...)...)
	lines := slices.Concat(layout.Flow(t, inner, g.Figures(t)...), g.Verdict(s.host, inner))
	evidence := brief.Note(t, g.RoleSentence(), inner)
	spare := height - 1 - len(lines)
	displacesChart := spare >= chart.MinLagHeight && spare-len(evidence) < chart.MinLagHeight
	// That a group is a service surprises nobody, and its own screen says why.
	if !displacesChart || g.Role.Role != role.Service {
		lines = append(lines, evidence...)
	}
	lines = layout.Clip(t, lines, inner, height-1)

	room := height - 1 - len(lines)
	if room > chart.MinLagHeight+2 {
		lines, room = append(lines, ""), room-1
	}
	if width < minSideWidth {
		lines = append(lines, g.Chart(s.host, inner, room)...)
	} else {
		side := min(inner*12/25, 96)
		left := inner - side - 2
		lines = append(lines, layout.Beside(t, g.Chart(s.host, left, room), left, "  ", s.side(g, side, room))...)
	}
	return append([]string{layout.Rule(t, title, position, width)}, layout.Indent(1, lines)...)
}

// side lists the partitions that are furthest behind, and the latest events.
func (s *summary) side(g brief.Group, width, height int) []string {
	t := s.host.Theme()
	latest := events.Latest(t, g.History.Events, s.host.Now(), width-3, min(maxEvents, height/2-2))
	if len(latest) > 0 {
		latest = layout.Indent(3, slices.Concat([]string{"", t.Paint(theme.Muted, "LATEST EVENTS")}, latest))
	}
	s.pick(g.Group)
	of := s.of
	picked := of != nil && of.Name == g.Name
	if !picked || len(s.behind) == 0 || height < 2 {
		return latest
	}
	behind := table.New(t, func(i int) int { return i },
		table.Column[int]{Title: "FURTHEST BEHIND", Name: true, Shrink: 20, Cell: func(i int) table.Cell {
			return cell.Partition(s.host.Names().Topics, of.Rows[i].TopicPartition)
		}},
		table.Column[int]{Title: "OWNER", Name: true, Shrink: 12, Cell: func(i int) table.Cell { return cell.Owner(s.members, of.Group, &of.Rows[i]) }},
		table.Column[int]{Title: "LAG", Right: true, Width: 7, Cell: func(i int) table.Cell { return cell.Lag(&of.Rows[i]) }},
		table.Column[int]{Title: "AGE", Right: true, Width: 4, Drop: 1, Cell: func(i int) table.Cell { return table.Text(of.Trend.Row(i).Age.String()) }},
	)
	behind.Cursorless = true
	behind.SetRows(s.behind)
	return append(behind.View(width, height-len(latest)), latest...)
}

func (s *summary) pick(g *monitor.Group) {
	if s.asked != nil && s.asked.Group == g.Group {
		return
	}
	s.asked = g
	s.picking.Run(s.host, len(g.Rows), func() func() {
		behind, members := furthestBehind(g.Rows), cell.MemberNames(g.Group)
		return func() {
			if s.of == nil || s.of.Name != g.Name {
				s.members = names.NewSet(s.host.Theme())
			}
			s.members.Update(members)
			s.of, s.behind = g, behind
		}
	})
}

// furthestBehind picks the few rows with the most lag in one pass. Those no longer subscribed to are left out.
func furthestBehind(rows []model.Row) []int {
	var worst []int
	cutoff := int64(-1)
	for i := range rows {
		lag := rows[i].Lag().Value
		if rows[i].Unsubscribed || lag <= cutoff {
			continue
		}
		at, _ := slices.BinarySearchFunc(worst, lag, func(j int, lag int64) int { return cmp.Or(cmp.Compare(lag, rows[j].Lag().Value), -1) })
		worst = slices.Insert(worst, at, i)
		if len(worst) >= maxBehind {
			worst = worst[:maxBehind]
			cutoff = rows[worst[maxBehind-1]].Lag().Value
		}
	}
	return worst
}
