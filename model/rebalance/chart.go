package rebalance

import (
	"maps"
	"slices"
	"time"

	"lagtop/model"
)

// Chart says who owned each partition over time: partitions down, time across.
type Chart struct {
	// Owners are the legend, in order of first appearance.
	Owners []Owner
	Rows   []ChartRow // by partition
	// Rebalances counts those that ended in each column.
	Rebalances []int
}

// Owner is a consumer across its rejoins, each of which gives it a new member id.
type Owner struct {
	Name, Host string
	// Departures is how often it left within the chart.
	Departures int
}

// ChartRow has, for each column, an index into Owners, or Nobody or Unseen.
type ChartRow struct {
	model.TopicPartition
	Cells []int
}

// The cells that have no owner.
const (
	Nobody = -1
	Unseen = -2
)

// span is a roster with the time from which it held. A nil roster is unknown.
type span struct {
	from   time.Time
	roster *Roster
}

// Chart divides the time between from and to into columns. Where several rosters
// share a column it shows the last that differs from the column before, so that
// an absence shorter than a column still leaves a mark.
func (h *History) Chart(from, to time.Time, columns int) Chart {
	if columns <= 0 || !to.After(from) {
		return Chart{}
	}
	step := max(1, to.Sub(from)/time.Duration(columns))
	column := func(t time.Time) int { return min(int(t.Sub(from)/step), columns-1) }
	chart := Chart{Rebalances: make([]int, columns)}
	legend := legend{chart: &chart, indexes: map[legendKey]int{}}

	rows := map[model.TopicPartition][]int{}
	shown := h.sample(from, to, columns, column)
	for x, roster := range shown {
		if roster == nil {
			continue
		}
		for i, owner := range legend.of(roster) {
			for _, p := range roster.Members[i].Assigned {
				if rows[p] == nil {
					rows[p] = blankRow(shown)
				}
				rows[p][x] = owner
			}
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(rows), model.TopicPartition.Compare) {
		chart.Rows = append(chart.Rows, ChartRow{p, rows[p]})
	}
	for _, e := range h.Rebalances(from) {
		if e.Time.After(to) {
			break
		}
		chart.Rebalances[column(e.Time)]++
		if len(e.Left) > 0 && e.Before != nil {
			for i, owner := range legend.of(e.Before) {
				if slices.Contains(e.Left, &e.Before.Members[i]) {
					chart.Owners[owner].Departures++
				}
			}
		}
	}
	return chart
}

func blankRow(shown []*Roster) []int {
	cells := make([]int, len(shown))
	for x, roster := range shown {
		cells[x] = Nobody
		if roster == nil {
			cells[x] = Unseen
		}
	}
	return cells
}

// spans has an unknown roster wherever events are missing, so that no owner is drawn for longer than is known.
func (h *History) spans() []span {
	var spans []span
	var last *Event
	for _, e := range h.Events {
		if e.After == nil {
			continue
		}
		switch {
		case last == nil && h.Since.Before(e.Time):
			spans = append(spans, span{h.Since, e.Before})
		case last != nil && generationsMissing(last, e):
			spans = append(spans, span{last.Time, nil})
		}
		spans, last = append(spans, span{e.Time, e.After}), e
	}
	switch {
	case last == nil:
		return []span{{h.Since, h.Roster}}
	case !h.unexplainedAt.IsZero():
		return append(spans, span{last.Time, nil}, span{h.unexplainedAt, h.Roster})
	}
	return spans
}

// generationsMissing reports whether rebalances that we did not see lie between two events.
func generationsMissing(earlier, later *Event) bool {
	return later.Before == nil && earlier.Generation().Known && later.Generation().Value > earlier.Generation().Value+1
}

// sample picks the roster that each column shows.
func (h *History) sample(from, to time.Time, columns int, column func(time.Time) int) []*Roster {
	spans := h.spans()
	shown := make([]*Roster, columns)
	var current *Roster
	for ; len(spans) > 0 && spans[0].from.Before(from); spans = spans[1:] {
		current = spans[0].roster
	}
	previous := current
	for x := range shown {
		shown[x] = current
		for ; len(spans) > 0 && !spans[0].from.After(to) && column(spans[0].from) == x; spans = spans[1:] {
			current = spans[0].roster
			if !sameOnChart(current, previous) {
				shown[x] = current
			}
		}
		previous = shown[x]
	}
	shown[columns-1] = current
	return shown
}

func sameOnChart(a, b *Roster) bool {
	if a == nil || b == nil || len(a.Members) != len(b.Members) {
		return a == b
	}
	return !slices.ContainsFunc(moves(a, b), func(m Move) bool {
		return m.From == nil || m.To == nil || m.From.identity() != m.To.identity()
	})
}

// identity is what stays the same when a consumer rejoins.
type identity struct{ name, host string }

func (m *Member) identity() identity {
	if instance, static := m.InstanceID.Get(); static && m.ClientID == "" {
		return identity{instance, m.Host}
	}
	return identity{m.Name(), m.Host}
}

// legend numbers the owners. Members that share a name and a host are told apart by their order.
type legend struct {
	chart   *Chart
	indexes map[legendKey]int
}

type legendKey struct {
	identity
	ordinal int
}

func (l legend) of(roster *Roster) []int {
	owners := make([]int, len(roster.Members))
	seen := map[identity]int{}
	for i := range roster.Members {
		who := roster.Members[i].identity()
		key := legendKey{who, seen[who]}
		seen[who]++
		index, known := l.indexes[key]
		if !known {
			index = len(l.chart.Owners)
			l.indexes[key] = index
			l.chart.Owners = append(l.chart.Owners, Owner{Name: who.name, Host: who.host})
		}
		owners[i] = index
	}
	return owners
}
