package chart

import (
	"slices"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/rebalance"
	"lagtop/theme"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/names"
)

const (
	// letters name the owners. Any beyond them share the last.
	letters         = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+"
	nobodyMark      = "."
	usualLabelWidth = 22
	// minColumnTime keeps the letters of a wide chart from moving many columns at every refresh.
	minColumnTime = 500 * time.Millisecond
	// MaxOwnersPartitions is the size of the largest group whose owners are charted.
	MaxOwnersPartitions = 5000
)

// Owners is a drawn chart of who owned each partition: partitions down, time
// across. A letter marks where a member took a partition, and a line in its
// colour how long it kept it, so every letter after the first column is a move.
type Owners struct {
	// Rows has one line for each run of partitions with the same past.
	Rows []string
	// Key is the time axis and the legend.
	Key []string

	// moves counts the changes of owner in each row.
	moves []int
	// labels are each row's partitions.
	labels     [][]names.Item
	labelWidth int
}

// Labelled puts its partitions before each row. It is apart from [DrawOwners] because topics belongs to the event loop.
func (o Owners) Labelled(topics *names.Set) Owners {
	bands := o.Rows
	o.Rows = make([]string, len(bands))
	for i, band := range bands {
		o.Rows[i] = layout.Pad(topics.FitList(o.labels[i], o.labelWidth), o.labelWidth+1) + band
	}
	return o
}

// Busiest returns at most n of the rows, in their order. It leaves out those that changed hands least.
func (o Owners) Busiest(n int) []string {
	indexes := make([]int, len(o.Rows))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return o.moves[b] - o.moves[a] })
	var rows []string
	for _, i := range slices.Sorted(slices.Values(indexes[:min(max(n, 0), len(indexes))])) {
		rows = append(rows, o.Rows[i])
	}
	return rows
}

// DrawOwners draws a group's past since shortly before its first rebalance. It may run on any goroutine.
func DrawOwners(t *theme.Theme, h *rebalance.History, now time.Time, width int) Owners {
	start := now
	if rebalances := h.Rebalances(time.Time{}); len(rebalances) > 0 {
		start = rebalances[0].Time.Add(-now.Sub(rebalances[0].Time) / 10)
	}
	if start.Before(h.Since) {
		start = h.Since
	}
	room := labelWidthOf(h, width)
	columns := max(width-room-1, 1)
	if latest := now.Add(-time.Duration(columns) * minColumnTime); start.After(latest) {
		start = latest
	}
	window := windowSince(start, now)
	chart := h.Chart(window.from(), now, columns)
	if len(chart.Rows) == 0 {
		return Owners{}
	}

	drawn := Owners{labelWidth: room}
	for rows := chart.Rows; len(rows) > 0; {
		var run []model.TopicPartition
		for _, row := range rows {
			if row.Topic != rows[0].Topic || !slices.Equal(row.Cells, rows[0].Cells) {
				break
			}
			run = append(run, row.TopicPartition)
		}
		drawn.labels = append(drawn.labels, names.Partitions(run...))
		drawn.moves = append(drawn.moves, len(slices.Compact(slices.Clone(rows[0].Cells)))-1)
		drawn.Rows, rows = append(drawn.Rows, band(t, rows[0].Cells)), rows[len(run):]
	}
	marks := map[int]string{}
	for x, count := range chart.Rebalances {
		if count > 0 {
			marks[x] = t.Paint(theme.Warning, t.Up)
		}
	}
	drawn.Key = append(layout.Indent(room+1, window.axis(t, marks, columns)), legend(t, chart, width)...)
	return drawn
}

// labelWidthOf is enough for the longest topic that the group has owned, and a range of its partitions.
func labelWidthOf(h *rebalance.History, width int) int {
	longest := 0
	measure := func(roster *rebalance.Roster) {
		for i := 0; roster != nil && i < len(roster.Members); i++ {
			for _, p := range roster.Members[i].Assigned {
				longest = max(longest, len(p.Topic))
			}
		}
	}
	measure(h.Roster)
	if len(h.Events) > 0 {
		measure(h.Events[len(h.Events)-1].Before)
	}
	return min(max(longest, 8)+len("/10-11"), max(usualLabelWidth, width/4), width/3)
}

func band(t *theme.Theme, cells []int) string {
	var line strings.Builder
	for len(cells) > 0 {
		owner, n := cells[0], 1
		for n < len(cells) && cells[n] == owner {
			n++
		}
		cells = cells[n:]
		switch owner {
		case rebalance.Unseen:
			line.WriteString(layout.Repeat(" ", n))
		case rebalance.Nobody:
			line.WriteString(t.Paint(theme.Muted, layout.Repeat(nobodyMark, n)))
		default:
			line.WriteString(t.Series(owner, letter(owner)+layout.Repeat(t.Band, n-1)))
		}
	}
	return line.String()
}

func letter(owner int) string { return string(letters[min(owner, len(letters)-1)]) }

func legend(t *theme.Theme, chart rebalance.Chart, width int) []string {
	var owners, entries []string
	for _, owner := range chart.Owners {
		owners = append(owners, owner.Name)
	}
	ownerNames := names.NewSet(t, owners...)
	for i, owner := range chart.Owners {
		entry := t.Series(i, letter(i)) + " " + ownerNames.Fit(owner.Name, width/2-len("A  . "))
		if owner.Departures > 0 {
			entry += t.Paint(theme.Warning, " left "+format.Count(owner.Departures, "time"))
		}
		entries = append(entries, entry)
	}
	if slices.ContainsFunc(chart.Rows, func(row rebalance.ChartRow) bool { return slices.Contains(row.Cells, rebalance.Nobody) }) {
		entries = append(entries, t.Paint(theme.Muted, nobodyMark+" nobody"))
	}
	return layout.Flow(t, width, entries...)
}
