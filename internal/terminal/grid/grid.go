// Package grid lays out columns by display cells, for every table on screen
// and every table that a command prints.
//
// There are three steps: [Measure] finds the widest cell of each column, [Fit]
// or [Uncut] turns that into a [Layout], and the layout draws each row. Text
// must already be printable, and may be styled.
package grid

import "strings"

// Columns stand wideGap apart, or tightGap where that keeps a core column.
const wideGap, tightGap = 2, 1

// Column says how a column is aligned, and how it gives way in a narrow window.
// The zero value is aligned left, and is never cut or dropped.
type Column struct {
	// Right aligns numbers. Name cuts in the middle, not at the end.
	Right, Name bool
	// Max, if set, is the most that the column takes.
	Max int
	// Shrink, if set, is the width to which cells are cut before any column is dropped.
	Shrink int
	// Drop orders the columns that are left out: the highest go first, equals together, and 0 never.
	Drop int
	// Core narrows the gaps before this column is dropped.
	Core bool
	// Abbreviated marks cells with a short form as wide as Shrink. The column grows only if the long forms then fit.
	Abbreviated bool
	// Fill takes the room that the other columns leave, up to Max.
	Fill bool
}

// Layout is the width of each column, and the gap between them.
type Layout struct {
	// Widths is 0 for a column that is left out.
	Widths []int
	Gap    string

	columns []Column
	// ellipsis is empty in a layout that never cuts.
	ellipsis string
}

// Measure returns the width of the widest cell in each column. Rows have equal lengths.
func Measure(rows [][]string) []int {
	if len(rows) == 0 {
		return nil
	}
	widest := make([]int, len(rows[0]))
	for _, row := range rows {
		for c, text := range row {
			widest[c] = max(widest[c], Width(text))
		}
	}
	return widest
}

// Uncut is the layout for a stream that has no width. It never cuts or drops:
// a cell that is wider than its column moves the rest of its line.
func Uncut(columns []Column, widest []int) Layout {
	widths := make([]int, len(columns))
	for c, column := range columns {
		widths[c] = atMost(widest[c], column.Max)
	}
	return Layout{Widths: widths, Gap: spaces(wideGap), columns: columns}
}

// Fit is the layout for a window of that width. Only columns that can be
// neither dropped nor cut make it wider. The ellipsis marks what is cut.
func Fit(columns []Column, widest []int, width int, ellipsis string) Layout {
	wide, tight := share(columns, widest, width, wideGap), share(columns, widest, width, tightGap)
	for c, column := range columns {
		if column.Core && wide[c] == 0 && tight[c] > 0 {
			return Layout{tight, spaces(tightGap), columns, ellipsis}
		}
	}
	return Layout{wide, spaces(wideGap), columns, ellipsis}
}

// Cell cuts and pads text to the width of column c.
func (l Layout) Cell(c int, text string) string {
	column, width := l.columns[c], l.Widths[c]
	switch {
	case l.ellipsis == "":
	case column.Name:
		text = CutMiddle(text, width, l.ellipsis)
	default:
		text = Cut(text, width, l.ellipsis)
	}
	if column.Right {
		return PadLeft(text, width)
	}
	return Pad(text, width)
}

// Line draws a row, padded to the layout's full width. Cells past the last column are ignored.
func (l Layout) Line(row []string) string {
	cells := make([]string, 0, len(l.Widths))
	for c, width := range l.Widths {
		if width > 0 {
			cells = append(cells, l.Cell(c, row[c]))
		}
	}
	return strings.Join(cells, l.Gap)
}

// Lines draws each row, without spaces at its end.
func (l Layout) Lines(rows [][]string) []string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.TrimRight(l.Line(row), " ")
	}
	return lines
}
