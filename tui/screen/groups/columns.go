package groups

import (
	"cmp"
	"slices"
	"strings"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/format"
	"lagtop/model/history"
	"lagtop/model/role"
	"lagtop/theme"
	"lagtop/tui/part"
	"lagtop/tui/widget/brief"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/chart"
	"lagtop/tui/widget/list"
	"lagtop/tui/widget/names"
	"lagtop/tui/widget/table"
)

type column = table.Column[brief.Group]

func spec(host part.Host) list.Spec[brief.Group, string] {
	t := host.Theme()
	return list.Spec[brief.Group, string]{
		Noun: "group",
		Key:  name,
		Columns: slices.Concat([]column{
			{Title: "GROUP", Name: true, Shrink: 24, Max: 60, Cell: func(g brief.Group) table.Cell { return cell.Name(host.Names().Groups, g.Name) }},
			{Title: "STATUS", Width: 16, Drop: 1, Cell: func(g brief.Group) table.Cell { return cell.Status(t, g.Group, host.Now()) }},
			{Title: "ROLE", Width: 7, Shrink: 7, Drop: 5, Core: true, Cell: roleCell},
			{Title: "STATE", Width: 6, Shrink: 6, Drop: 6, Core: true, Cell: state},
			{Title: "TYPE", Shrink: 8, Max: 12, Drop: 7, Core: true, Cell: func(g brief.Group) table.Cell { return cell.Muted(g.Kind()) }},
			{Title: "MEMBERS", ShortTitle: "MBRS", Shrink: 4, Right: true, Drop: 3, Cell: func(g brief.Group) table.Cell { return cell.Number(members(g)) }},
			{Title: "LAG", Right: true, Width: 6, Cell: func(g brief.Group) table.Cell {
				if figures(g) == nil {
					return cell.None()
				}
				return cell.Total(t, g.Lag)
			}},
		}, cell.FigureColumns(cell.Drops{Age: 2, Rates: 9, ETA: 8}, figures), []column{
			{Title: "TREND", Width: 6, Max: 24, Drop: 4, Core: true, Draw: func(g brief.Group, width int) table.Cell {
				return trend(t, g, host.State(), width)
			}},
			{Title: "TOPICS", Shrink: 20, Drop: 10, Cell: func(g brief.Group) table.Cell {
				return cell.Topics(host.Names().Topics, theme.Muted, format.List(g.Reads, 3), names.Items(g.Reads))
			}},
		}),
		Orders: slices.Concat([]list.Order[brief.Group]{
			{Column: "STATUS", Descending: true, Compare: func(a, b brief.Group) int { return monitor.WorstFirst(a.Group, b.Group) }},
			list.HighestFirst("LAG", func(g brief.Group) model.Maybe[int64] { return g.Lag.Lag }),
		}, cell.FigureOrders(figures), []list.Order[brief.Group]{
			list.HighestFirst("MEMBERS", members),
			list.Alphabetic("GROUP", name),
		}),
		Match: matches,
	}
}

func name(g brief.Group) string { return g.Name }

func members(g brief.Group) model.Maybe[int] {
	return model.Maybe[int]{Value: len(g.Members), Known: g.MembersKnown()}
}

func figures(g brief.Group) *history.Figures {
	if !g.Consumes() {
		return nil
	}
	return &g.Trend.Figures
}

func roleCell(g brief.Group) table.Cell {
	switch {
	case g.Role.Role != "":
		return cell.Muted(string(g.Role.Role))
	case g.Role.Basis == role.NoConsumer:
		return cell.None()
	}
	return cell.Unknown()
}

// state has one word for a classic rebalance, whose two phases are too long for a column.
func state(g brief.Group) table.Cell {
	switch {
	case g.State == "":
		return cell.Unknown()
	case g.State == model.StatePreparingRebalance || g.State == model.StateCompletingRebalance:
		return table.Cell{Text: "Rebalancing", Short: "Rebal.", Role: theme.Warning}
	case g.State.Rebalancing():
		return table.Cell{Text: string(g.State), Short: "Rebal.", Role: theme.Warning}
	}
	return cell.Muted(string(g.State))
}

func trend(t *theme.Theme, g brief.Group, state *monitor.State, width int) table.Cell {
	colour := cell.HealthRole(g.Group)
	healthy := g.Health == diagnose.HealthOK && !g.Has(diagnose.CatchingUp) && !g.Muted
	if healthy {
		colour = theme.Muted
	}
	return table.Cell{Text: chart.Sparkline(t, &g.Trend, state.Snapshot.Time, healthy, width), Role: colour, Safe: true}
}

// matches takes a role only as a whole word, since a part of one would match most groups. After "role:" it takes nothing else.
func matches(g brief.Group, query list.Query) bool {
	if wanted, onlyRole := strings.CutPrefix(string(query), "role:"); onlyRole {
		return strings.HasPrefix(cmp.Or(string(g.Role.Role), "unknown"), strings.TrimSpace(wanted))
	}
	return string(query) == string(g.Role.Role) || query.In(g.Name) || query.In(g.Reads...) ||
		slices.ContainsFunc(g.Members, func(m model.Member) bool { return query.In(m.ClientID, m.Host, m.InstanceID.Value) })
}
