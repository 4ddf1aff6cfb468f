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
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/chart"
	"lagtop/tui/widget/list"
	"lagtop/tui/widget/names"
	"lagtop/tui/widget/table"
)

type column = table.Column[*row]

func spec(host part.Host) list.Spec[*row, rowKey] {
	t := host.Theme()
	return list.Spec[*row, rowKey]{
		Noun: "group",
		Key:  (*row).key,
		Fold: idleFold(),
		Columns: slices.Concat([]column{
			{Title: "GROUP", Name: true, Shrink: 24, Max: 60, Cell: func(g *row) table.Cell { return cell.Name(host.Names().Groups, g.Name) }},
			{Title: "STATUS", Width: 16, Drop: 1, Cell: func(g *row) table.Cell { return cell.Status(t, g.Current(), host.Now()) }},
			{Title: "ROLE", Width: 7, Shrink: 9, Drop: 5, Core: true, Cell: roleCell},
			{Title: "STATE", Width: 6, Shrink: 6, Drop: 6, Core: true, Cell: state},
			{Title: "TYPE", Shrink: 8, Max: 12, Drop: 7, Core: true, Cell: func(g *row) table.Cell { return cell.Muted(g.brief().Kind()) }},
			{Title: "MEMBERS", ShortTitle: "MBRS", Shrink: 4, Right: true, Drop: 3, Cell: func(g *row) table.Cell { return cell.Number(members(g)) }},
			{Title: "LAG", Right: true, Width: 6, Cell: func(g *row) table.Cell {
				if !g.Consumes() {
					return cell.None()
				}
				return cell.Total(t, g.sums().Lag)
			}},
		}, cell.FigureColumns(cell.Drops{Age: 2, Rates: 9, ETA: 8}, figures), []column{
			{Title: "TREND", Width: 6, Max: 24, Drop: 4, Core: true, Draw: func(g *row, width int) table.Cell {
				return trend(t, g.Current(), host.State(), width)
			}},
			{Title: "TOPICS", Shrink: 20, Drop: 10, Cell: func(g *row) table.Cell {
				reads := g.sums().Reads
				return cell.Topics(host.Names().Topics, theme.Muted, format.List(reads, 3), names.Items(reads))
			}},
		}),
		Orders: slices.Concat([]list.Order[*row]{
			{Column: "STATUS", Descending: true, Compare: func(a, b *row) int { return a.standing.Compare(b.standing) }},
			list.HighestFirst("LAG", func(g *row) model.Maybe[int64] { return g.sums().Lag.Lag }),
		}, cell.FigureOrders(figures), []list.Order[*row]{
			list.HighestFirst("MEMBERS", members),
			list.Alphabetic("GROUP", name),
		}),
		Match: matches,
	}
}

func name(g *row) string { return g.Name }

func members(g *row) model.Maybe[int] {
	return model.Maybe[int]{Value: len(g.Members), Known: g.MembersKnown()}
}

func figures(g *row) *history.Figures {
	if !g.Consumes() {
		return nil
	}
	return new(g.Figures())
}

func roleCell(g *row) table.Cell {
	switch {
	case g.Role() != "":
		return cell.Muted(string(g.Role()))
	case g.Current().Role.Basis == role.NoConsumer:
		return cell.None()
	}
	return cell.Unknown()
}

// state has one word for a classic rebalance, whose two phases are too long for a column.
func state(g *row) table.Cell {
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

func trend(t *theme.Theme, g *monitor.Group, state *monitor.State, width int) table.Cell {
	colour := cell.HealthRole(g)
	healthy := g.Health == diagnose.HealthOK && !g.Has(diagnose.CatchingUp) && !g.Muted
	if healthy {
		colour = theme.Muted
	}
	return table.Cell{Text: chart.Sparkline(t, &g.Trend, state.Snapshot.Time, healthy, width), Role: colour, Safe: true}
}

// matches takes a role, "idle" and "muted" only as whole words, since a part of one would match most groups.
// After "role:" it takes nothing but roles.
func matches(g *row, query list.Query) bool {
	if wanted, onlyRole := strings.CutPrefix(string(query), "role:"); onlyRole {
		return strings.HasPrefix(cmp.Or(string(g.Role()), "unknown"), strings.TrimSpace(wanted))
	}
	namesIdle, namesMuted := query == "idle" && g.Idle(), query == "muted" && g.HasMute()
	isWord := string(query) == string(g.Role()) || namesIdle || namesMuted
	return isWord || query.In(g.Name) || matchesTopicOrMember(g, query)
}

func matchesTopicOrMember(g *row, query list.Query) bool {
	matchesMember := func(m model.Member) bool { return query.In(m.ClientID, m.Host, m.InstanceID.Value) }
	return query.In(g.sums().Reads...) || slices.ContainsFunc(g.Members, matchesMember)
}
