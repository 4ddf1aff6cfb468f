// Package table is a scrolling table of any kind of row. It formats only the
// rows on screen, so its cost does not grow with their number, and it knows the
// selected row by identity, so the cursor stays on it when the order changes.
package table

import (
	"cmp"
	"slices"
	"strings"

	"lagtop/internal/terminal/grid"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/names"
)

// Table shows rows of type R, each identified by a K.
type Table[R any, K comparable] struct {
	// Blurred draws the cursor faintly, for a table that does not have the keyboard.
	Blurred bool
	// Cursorless draws none, for a table that is only read.
	Cursorless bool
	// Spanning, if set, gives the text of each row that is one line across all the columns.
	Spanning func(R) (text Cell, spans bool)

	// Marked, if set, says which rows have a mark in the margin.
	Marked func(R) bool

	theme   *theme.Theme
	key     func(R) K
	columns []Column[R]
	// widest is the widest cell that each column has drawn. It only grows, so columns hold still.
	widest []int
	// drawnNames has the names that each column has drawn, if it is of names.
	drawnNames []*names.Set
	rows       []R
	cursor     int
	// chosen is false until a row is chosen. Until then the cursor stays on the first row, whichever that is.
	chosen bool
	// top and page are the first row and the number of rows that were last drawn.
	top, page int
	// sorted is the title of the column that is marked, and mark its mark.
	sorted, mark string
}

// New returns an empty table.
func New[R any, K comparable](t *theme.Theme, key func(R) K, columns ...Column[R]) *Table[R, K] {
	drawnNames := make([]*names.Set, len(columns))
	for c, column := range columns {
		if column.Name {
			drawnNames[c] = names.NewSet(t)
		}
	}
	return &Table[R, K]{theme: t, key: key, columns: columns, widest: make([]int, len(columns)), drawnNames: drawnNames, page: 1}
}

// SetRows replaces the rows, which must not change afterwards. The cursor stays
// on its row, and that row on its line unless the table is scrolled to the top.
func (t *Table[R, K]) SetRows(rows []R) {
	selected, had := t.Selected()
	line := t.cursor - t.top
	t.rows = rows
	if !had || !t.chosen || !t.Select(t.key(selected)) {
		t.cursor = max(0, min(t.cursor, len(rows)-1))
	}
	if t.top > 0 {
		t.top = max(0, t.cursor-line)
	}
}

// Rows returns all rows.
func (t *Table[R, K]) Rows() []R { return t.rows }

// Visible returns the rows that were last drawn.
func (t *Table[R, K]) Visible() []R {
	return t.rows[min(t.top, len(t.rows)):min(t.top+t.page, len(t.rows))]
}

// Selected returns the row under the cursor, unless there are no rows.
func (t *Table[R, K]) Selected() (row R, ok bool) {
	if len(t.rows) == 0 {
		return row, false
	}
	return t.rows[t.cursor], true
}

// Cursor is the index of the selected row.
func (t *Table[R, K]) Cursor() int { return t.cursor }

// Chosen reports whether the cursor has been put on a row, and does not merely rest on the first.
func (t *Table[R, K]) Chosen() bool { return t.chosen }

// Select moves the cursor to the row with that identity, if there is one.
func (t *Table[R, K]) Select(key K) bool {
	i := slices.IndexFunc(t.rows, func(row R) bool { return t.key(row) == key })
	if i >= 0 {
		t.MoveTo(i)
	}
	return i >= 0
}

// MoveTo moves the cursor as near to that index as there are rows.
func (t *Table[R, K]) MoveTo(index int) {
	t.cursor, t.chosen = max(0, min(index, len(t.rows)-1)), true
}

// Rewind puts the cursor back on the first row, whichever that comes to be.
func (t *Table[R, K]) Rewind() { t.cursor, t.top, t.chosen = 0, 0, false }

// ScrollToCursor brings the rows below the cursor into view, as far as the cursor stays in it.
func (t *Table[R, K]) ScrollToCursor() { t.top = t.cursor }

// MarkSorted puts a mark after one column's title.
func (t *Table[R, K]) MarkSorted(title, mark string) { t.sorted, t.mark = title, mark }

// Bindings are the keys that move the cursor.
func (t *Table[R, K]) Bindings() []action.Binding {
	move := func(id action.ID, by int) action.Binding {
		return action.On(id, func() { t.MoveTo(t.cursor + by) }).Quiet()
	}
	return []action.Binding{
		move(action.Up, -1), move(action.Down, 1),
		move(action.PageUp, -t.page), move(action.PageDown, t.page),
		move(action.Top, -len(t.rows)), move(action.Bottom, len(t.rows)),
	}
}

// Scroll brings the cursor into a view of that height, header included. View calls it.
func (t *Table[R, K]) Scroll(height int) {
	t.page = max(height-1, 1)
	t.top = max(0, min(t.top, t.cursor, len(t.rows)-t.page), t.cursor-t.page+1)
}

// View draws the header and as many rows as fit. Only columns that can be neither dropped nor cut make it wider than width.
func (t *Table[R, K]) View(width, height int) []string {
	t.Scroll(height)
	visible := t.Visible()
	cells := t.measure(visible)
	rules := make([]grid.Column, len(t.columns))
	for c, column := range t.columns {
		rules[c] = column.rules()
	}
	columns := grid.Fit(rules, t.widest, width-margin, t.theme.Ellipsis)

	lines := []string{t.header(columns)}
	for i, row := range visible {
		selected := t.top+i == t.cursor && !t.Cursorless
		if text, spans := t.spanning(row); spans {
			lines = append(lines, t.spanningLine(row, text, width, selected))
		} else {
			lines = append(lines, t.line(row, cells[i], columns, selected))
		}
	}
	return lines[:max(0, min(height, len(lines)))]
}

// measure returns the safe text of each cell, and notes how wide the columns want to be.
func (t *Table[R, K]) measure(rows []R) [][]Cell {
	cells := make([][]Cell, len(rows))
	for i := range rows {
		cells[i] = make([]Cell, len(t.columns))
	}
	for c, column := range t.columns {
		if !column.Optional || t.widest[c] > 0 {
			t.widest[c] = max(t.widest[c], column.Width, layout.Width(t.title(column)))
		}
		if column.Cell == nil {
			continue
		}
		var drawn []string
		for i, row := range rows {
			if _, spans := t.spanning(row); spans {
				continue
			}
			cell := column.Cell(row).safe(t.theme)
			if column.Name && cell.Shorten == nil {
				drawn = append(drawn, cell.Text)
			}
			cells[i][c] = cell
			if cell.Text != "" {
				t.widest[c] = max(t.widest[c], column.Width, layout.Width(cell.Text), layout.Width(t.title(column)))
			}
		}
		if column.Name {
			t.drawnNames[c].Update(drawn)
		}
	}
	return cells
}

func (t *Table[R, K]) title(column Column[R]) string {
	switch {
	case column.Title != t.sorted:
		return column.Title
	case column.Right:
		return t.mark + column.Title
	}
	return column.Title + t.mark
}

func (t *Table[R, K]) header(columns grid.Layout) string {
	var titles []string
	for c, column := range t.columns {
		if columns.Widths[c] > 0 {
			titles = append(titles, t.fit(columns, c, Cell{Text: t.title(column), Short: cmp.Or(column.ShortTitle, t.title(column))}))
		}
	}
	return layout.Repeat(" ", indent) + t.theme.Paint(theme.Muted, strings.Join(titles, columns.Gap))
}

func (t *Table[R, K]) line(row R, cells []Cell, columns grid.Layout, selected bool) string {
	highlight := selected && !t.Blurred
	var texts []string
	for c, column := range t.columns {
		if columns.Widths[c] == 0 {
			continue
		}
		cell := cells[c]
		if column.Draw != nil {
			cell = column.Draw(row, columns.Widths[c]).safe(t.theme)
		}
		uncoloured := cell.Role == theme.Plain || cell.Role == theme.Muted
		if highlight && uncoloured && column.Draw == nil {
			cell.Role = theme.Strong
		}
		if highlight && len(texts) == 0 {
			cell.Role = theme.Selected
		}
		texts = append(texts, t.theme.Paint(cell.Role, t.fit(columns, c, cell)))
	}
	return t.cursorMargin(row, selected) + strings.Join(texts, columns.Gap)
}

func (t *Table[R, K]) spanning(row R) (Cell, bool) {
	if t.Spanning == nil {
		return Cell{}, false
	}
	return t.Spanning(row)
}

func (t *Table[R, K]) spanningLine(row R, cell Cell, width int, selected bool) string {
	if selected && !t.Blurred {
		cell.Role = theme.Selected
	}
	return t.cursorMargin(row, selected) + t.theme.Paint(cell.Role, layout.Cut(t.theme, cell.safe(t.theme).Text, width-margin))
}

// cursorMargin begins a row's line.
func (t *Table[R, K]) cursorMargin(row R, selected bool) string {
	cursor := " "
	switch {
	case selected && !t.Blurred:
		cursor = t.theme.Paint(theme.Accent, t.theme.Cursor)
	case selected:
		cursor = t.theme.Paint(theme.Muted, t.theme.Cursor)
	}
	if t.Marked != nil && t.Marked(row) {
		return " " + cursor + t.theme.Paint(theme.Accent, t.theme.Done)
	}
	return " " + cursor + " "
}
