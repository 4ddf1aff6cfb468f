// Package list is a table that the user can filter and sort. Rows are built,
// filtered and sorted when the data or the query changes, never to draw them,
// and off the event loop when there are many.
package list

import (
	"cmp"
	"slices"
	"strings"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/prompt"
	"lagtop/tui/widget/table"
)

// Order sorts by one column.
type Order[R any] struct {
	Column  string
	Compare func(a, b R) int
	// Descending says that Compare puts the most first, which is what the column's mark shows.
	Descending bool
}

// HighestFirst orders by a quantity, the highest first and the unknown last.
func HighestFirst[R any, N cmp.Ordered](column string, of func(R) model.Maybe[N]) Order[R] {
	return Order[R]{Column: column, Descending: true, Compare: func(a, b R) int {
		x, y := of(a), of(b)
		switch {
		case x.Known == y.Known:
			return cmp.Compare(y.Value, x.Value)
		case x.Known:
			return -1
		}
		return 1
	}}
}

// Alphabetic orders by a name.
func Alphabetic[R any](column string, of func(R) string) Order[R] {
	return Order[R]{Column: column, Compare: func(a, b R) int { return strings.Compare(of(a), of(b)) }}
}

// Query is what the user typed after the slash, in lower case.
type Query string

// In reports whether any of the texts holds the query, whatever its case.
func (q Query) In(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), string(q)) })
}

// Spec describes a list. Match and the orders may run on any goroutine.
type Spec[R any, K comparable] struct {
	// Noun is what a row is: "group".
	Noun    string
	Key     func(R) K
	Columns []table.Column[R]
	// Orders has the default first. Ties keep the order in which rows were built.
	Orders []Order[R]
	Match  func(R, Query) bool
	// Fold may be nil.
	Fold *Fold[R]
}

// List is a table with a query and an order.
type List[R any, K comparable] struct {
	*table.Table[R, K]
	host part.Host
	spec Spec[R, K]
	job  part.Job

	build func() []R
	cost  int
	// total counts the rows that were built, and unfiltered those that are listed without a filter.
	total, unfiltered int
	query             string
	order             int
	inverted          bool
	foldOpen, hasFold bool
	// wanted is a row to select once there are rows.
	wanted model.Maybe[K]
}

// New returns an empty list.
func New[R any, K comparable](host part.Host, spec Spec[R, K]) *List[R, K] {
	return &List[R, K]{Table: table.New(host.Theme(), spec.Key, spec.Columns...), host: host, spec: spec}
}

// Load replaces the rows by those that build returns, a new slice each time.
// It may run on any goroutine, and goes through about cost items.
func (l *List[R, K]) Load(cost int, build func() []R) {
	l.cost, l.build = cost, build
	l.rebuild()
}

// StartOn selects a row when the rows next arrive, unless a row or an order has been chosen by then.
func (l *List[R, K]) StartOn(key K) { l.wanted = model.Some(key) }

// Total is the number of rows before the filter.
func (l *List[R, K]) Total() int { return l.total }

func (l *List[R, K]) rebuild() {
	if l.build == nil {
		return
	}
	build, spec, query, order, inverted := l.build, l.spec, Query(strings.ToLower(l.query)), l.order, l.inverted
	foldOpen, chosen := l.foldOpen, l.chosenKey()
	l.job.Run(l.host, l.cost, func() func() {
		rows := build()
		total := len(rows)
		var unfiltered []R
		var hasFold bool
		if query != "" {
			unfiltered, _ = spec.fold(rows, foldOpen, model.Maybe[K]{})
			rows = slices.DeleteFunc(rows, func(row R) bool { return !spec.Match(row, query) })
		}
		if len(spec.Orders) > 0 {
			sortStable(rows, spec.Orders[order].Compare)
		}
		if inverted {
			slices.Reverse(rows)
		}
		if query == "" {
			rows, hasFold = spec.fold(rows, foldOpen, chosen)
			unfiltered = rows
		}
		return func() {
			l.total, l.unfiltered, l.hasFold = total, len(unfiltered), hasFold
			l.SetRows(rows)
			userHasChosen := l.Chosen() || order != 0 || inverted
			if l.wanted.Known && !userHasChosen {
				l.Select(l.wanted.Value)
			}
			l.wanted.Known = false
		}
	})
}

// sortStable is [slices.SortStableFunc] for large rows, which it moves only once.
func sortStable[R any](rows []R, compare func(a, b R) int) {
	from := make([]int, len(rows))
	for i := range from {
		from[i] = i
	}
	slices.SortFunc(from, func(a, b int) int { return cmp.Or(compare(rows[a], rows[b]), a-b) })
	for first := range from {
		row, i := rows[first], first
		for from[i] != first {
			rows[i], from[i], i = rows[from[i]], i, from[i]
		}
		rows[i], from[i] = row, i
	}
}

// Bindings are the keys that move, filter and sort.
func (l *List[R, K]) Bindings() []action.Binding {
	bindings := append(l.Table.Bindings(), action.On(action.Filter, l.askQuery))
	if l.query != "" {
		bindings = append(bindings, action.On(action.Back, l.clearQuery).As("clear"))
	}
	if len(l.spec.Orders) > 0 {
		bindings = append(bindings,
			action.On(action.Sort, func() { l.setOrder((l.order+1)%len(l.spec.Orders), false) }),
			action.On(action.Invert, func() { l.setOrder(l.order, !l.inverted) }).Quiet())
	}
	return bindings
}

func (l *List[R, K]) askQuery() {
	before := l.query
	prompt.Ask(l.host, prompt.Question{Label: "/", Initial: before, Change: l.setQuery, Cancel: func() { l.setQuery(before) }})
}

// clearQuery leaves the cursor on the row that the filter found.
func (l *List[R, K]) clearQuery() {
	if len(l.Rows()) > 0 {
		l.MoveTo(l.Cursor())
	}
	l.setQuery("")
}

func (l *List[R, K]) setQuery(query string) {
	l.query = query
	l.rebuild()
}

func (l *List[R, K]) setOrder(order int, inverted bool) {
	l.order, l.inverted = order, inverted
	t, chosen := l.host.Theme(), l.spec.Orders[order]
	mark := t.Up
	if chosen.Descending != inverted {
		mark = t.Down
	}
	l.MarkSorted(chosen.Column, mark)
	l.Rewind()
	l.rebuild()
	l.host.Flash(theme.Muted, "Sorted by "+chosen.Column+"; i turns the order round.")
}

// Height is the number of lines that would show every row. It ignores the filter, so that typing one moves nothing else.
func (l *List[R, K]) Height() int { return l.unfiltered + 2 }

// Empty reports whether there is known to be no row, even without the filter.
func (l *List[R, K]) Empty() bool { return l.job.Ready() && l.total == 0 }

// View draws the table, below the filter if there is one.
func (l *List[R, K]) View(width, height int) []string {
	if l.query == "" {
		return l.Table.View(width, height)
	}
	t := l.host.Theme()
	count := format.Number(len(l.Rows())) + " of " + format.Count(l.total, l.spec.Noun)
	filter := " " + t.Join(t.Say(theme.Accent, "/"+l.query), t.Paint(theme.Muted, count))
	if len(l.Rows()) == 0 {
		return append([]string{filter}, layout.Message(t, theme.Plain, "Nothing matches; esc clears the filter.", "", width)...)
	}
	return append([]string{filter}, l.Table.View(width, height-1)...)
}

// Position is the cursor's, "31 of 214", if the rows last drawn were not all, and otherwise empty.
func (l *List[R, K]) Position() string {
	if len(l.Visible()) == len(l.Rows()) {
		return ""
	}
	return l.host.Theme().Paint(theme.Muted, format.Number(l.Cursor()+1)+" of "+format.Number(len(l.Rows())))
}
