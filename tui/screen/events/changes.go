package events

import (
	"cmp"
	"slices"
	"strings"

	"lagtop/internal/terminal/grid"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/rebalance"
	"lagtop/theme"
	"lagtop/tui/part"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/names"
	"lagtop/tui/widget/table"
)

// changes sets before beside after, in tables of at most limit rows.
func changes(host part.Host, e event, width, limit int) []string {
	t, topics := host.Theme(), host.Names().Topics
	// The table of members has the hosts, so they are repeated only where names are not enough.
	name := (*rebalance.Member).Name
	if sharesNames(e.Before) || sharesNames(e.After) {
		name = (*rebalance.Member).Label
	}
	owners := memberSet(t, e, name)
	fitMember := func(m *rebalance.Member, width int) string { return owners.Fit(name(m), width) }
	owner := func(m *rebalance.Member) table.Cell {
		if m == nil {
			return cell.Muted("nobody")
		}
		return cell.Name(owners, name(m))
	}
	var moves, offsets [][]table.Cell
	for _, move := range e.Moved[:min(limit, len(e.Moved))] {
		moves = append(moves, []table.Cell{cell.Partition(topics, move.TopicPartition), owner(move.From), owner(move.To)})
	}
	for _, change := range e.Offsets[:min(limit, len(e.Offsets))] {
		to := "none"
		if change.To.Known {
			to = format.Number(change.To.Value)
		}
		offsets = append(offsets, []table.Cell{cell.Partition(topics, change.TopicPartition), table.Text(format.Number(change.From)), table.Text(to)})
	}
	lines := slices.Concat(
		drawTable(t, []string{"MEMBER", "BEFORE", "AFTER"}, beforeAndAfter(host, e, fitMember, limit), width),
		drawTable(t, []string{"MOVED", "FROM", "TO"}, moves, width),
		drawTable(t, []string{"COMMIT OF", "BEFORE", "AFTER"}, offsets, width))
	if more := max(len(e.Moved), len(e.Offsets)) - limit; more > 0 {
		lines = append(lines, t.Paint(theme.Muted, "and "+format.Count(more, "more partition")+", which lagtop events -o json lists"))
	}
	return lines
}

func sharesNames(roster *rebalance.Roster) bool {
	if roster == nil {
		return false
	}
	seen := map[string]bool{}
	for i := range roster.Members {
		seen[roster.Members[i].Name()] = true
	}
	return len(seen) < len(roster.Members)
}

// memberSet has the members from before and after the event.
func memberSet(t *theme.Theme, e event, name func(*rebalance.Member) string) *names.Set {
	var all []string
	for _, roster := range []*rebalance.Roster{e.Before, e.After} {
		for i := 0; roster != nil && i < len(roster.Members); i++ {
			all = append(all, name(&roster.Members[i]))
		}
	}
	return names.NewSet(t, all...)
}

// beforeAndAfter has a row for each member of either roster: those that left, then those that stayed or joined.
func beforeAndAfter(host part.Host, e event, fit func(*rebalance.Member, int) string, limit int) [][]table.Cell {
	if e.After == nil {
		return nil
	}
	t, topics := host.Theme(), host.Names().Topics
	marked := func(mark string, m *rebalance.Member) table.Cell {
		return table.Cell{Text: mark + t.Text(m.Label()), Safe: true, Shorten: func(width int) string {
			return mark + fit(m, width-grid.Width(mark))
		}}
	}
	owned := func(m *rebalance.Member) table.Cell {
		return cell.Topics(topics, theme.Plain, cmp.Or(model.FormatPartitions(m.Assigned), "nothing"), names.Partitions(m.Assigned...))
	}
	var rows [][]table.Cell
	for _, m := range e.Left {
		rows = append(rows, []table.Cell{marked(t.Paint(theme.Warning, "- "), m), owned(m), {Text: "left", Role: theme.Warning}})
	}
	after := make([]*rebalance.Member, len(e.After.Members))
	for i := range after {
		after[i] = &e.After.Members[i]
	}
	slices.SortStableFunc(after, func(a, b *rebalance.Member) int { return strings.Compare(a.Name(), b.Name()) })
	for _, m := range after[:min(limit, len(after))] {
		mark, before := "  ", cell.Unknown()
		switch {
		case e.Before == nil:
		case e.Before.Member(m.ID) != nil:
			before = owned(e.Before.Member(m.ID))
		case slices.ContainsFunc(e.Restarted, func(r *rebalance.Member) bool { return r.ID == m.ID }):
			before = cell.Muted("restarted")
		default:
			mark, before = t.Paint(theme.Good, "+ "), table.Cell{Text: "joined", Role: theme.Good}
		}
		rows = append(rows, []table.Cell{marked(mark, m), before, owned(m)})
	}
	return rows
}

// drawTable aligns cells under their titles, after a blank line. No rows give no lines.
func drawTable(t *theme.Theme, titles []string, rows [][]table.Cell, width int) []string {
	if len(rows) == 0 {
		return nil
	}
	texts := [][]string{make([]string, len(titles))}
	for c, title := range titles {
		texts[0][c] = t.Paint(theme.Muted, title)
	}
	for _, row := range rows {
		painted := make([]string, len(row))
		for c := range row {
			painted[c] = cell.Paint(t, row[c])
		}
		texts = append(texts, painted)
	}
	// No column starts narrower than the window, so the widest are cut until all fit.
	columns := grid.Fit(slices.Repeat([]grid.Column{{Shrink: max(width, 1)}}, len(titles)), grid.Measure(texts), width, t.Ellipsis)
	for y, row := range rows {
		for c, value := range row {
			if value.Shorten != nil && grid.Width(texts[1+y][c]) > columns.Widths[c] {
				texts[1+y][c] = value.Shorten(columns.Widths[c])
			}
		}
	}
	return append([]string{""}, columns.Lines(texts)...)
}
