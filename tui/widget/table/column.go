package table

import (
	"lagtop/theme"
	"lagtop/tui/widget/layout"
)

const (
	indent = 3 // the cursor, between two spaces
	margin = indent + 1
	// Columns stand wide apart, or tight where that keeps a core column.
	wideGap, tightGap = 2, 1
)

// Cell is unstyled text and what it means. The table makes the text safe.
type Cell struct {
	Text string
	Role theme.Role
	// Short, if set, is one of lagtop's own words that stands in where Text does not fit.
	Short string
	// Safe marks text that needs no escaping: the theme's glyphs, or what has been through it.
	Safe bool
}

// Text is a plain cell.
func Text(raw string) Cell { return Cell{Text: raw} }

func (c Cell) safe(t *theme.Theme) Cell {
	if !c.Safe {
		c.Text, c.Safe = t.Text(c.Text), true
	}
	return c
}

// Column describes one column. It is as wide as its widest cell, where there is room.
type Column[R any] struct {
	// ShortTitle, if set, stands in where Title does not fit.
	Title, ShortTitle string
	// Cell formats a row. A column has either this or Draw.
	Cell func(R) Cell
	// Draw formats a row for the width left over by the other columns, from Width up to Max.
	Draw func(row R, width int) Cell
	// Width is the least that the column takes, and Max, if set, the most.
	Width, Max int
	// Shrink, if set, is the width to which cells are cut before any column is dropped.
	Shrink int
	// Drop orders the columns that give way in a narrow window: the highest go first, equals together, and 0 never.
	Drop int
	// Core makes the table close up its columns before it drops this one.
	Core bool
	// Right aligns numbers. Name cuts in the middle, not at the end.
	Right, Name bool
	// Optional hides the column until one of its cells has text.
	Optional bool
}

func (c Column[R]) fit(t *theme.Theme, text, short string, width int) string {
	if short != "" && layout.Width(text) > width {
		text = short
	}
	switch {
	case c.Right:
		return layout.PadLeft(layout.Cut(t, text, width), width)
	case c.Name:
		return layout.Pad(layout.CutMiddle(t, text, width), width)
	}
	return layout.Pad(layout.Cut(t, text, width), width)
}

// arrange gives the width of each column, which is 0 if it is dropped, and the gap between them.
func arrange[R any](columns []Column[R], widest []int, room int) (widths []int, gap string) {
	wide, tight := share(columns, widest, room, wideGap), share(columns, widest, room, tightGap)
	for c, column := range columns {
		if column.Core && wide[c] == 0 && tight[c] > 0 {
			return tight, layout.Repeat(" ", tightGap)
		}
	}
	return wide, layout.Repeat(" ", wideGap)
}

func share[R any](columns []Column[R], widest []int, room, gap int) []int {
	widths := make([]int, len(columns))
	spare := room + gap
	for c, column := range columns {
		widths[c] = atMost(atMost(widest[c], column.Max), column.Shrink)
		if widths[c] > 0 {
			spare -= widths[c] + gap
		}
	}
	for spare < 0 {
		c := highest(widths, func(c int) int { return columns[c].Drop })
		if c < 0 {
			break
		}
		for other := range columns {
			if widths[other] > 0 && columns[other].Drop == columns[c].Drop {
				spare, widths[other] = spare+widths[other]+gap, 0
			}
		}
	}
	// Nothing more can be dropped: cut the widest text further, but never a number.
	for ; spare < 0; spare++ {
		c := highest(widths, func(c int) int { return min(columns[c].Shrink, 1) * (widths[c] - 1) })
		if c < 0 {
			break
		}
		widths[c]--
	}
	grow := func(c, to int) {
		by := max(0, min(spare, to-widths[c]))
		widths[c], spare = widths[c]+by, spare-by
	}
	for c, column := range columns {
		if widths[c] > 0 && column.ShortTitle == "" {
			grow(c, atMost(widest[c], column.Max))
		}
	}
	for c, column := range columns {
		if widths[c] > 0 && column.ShortTitle != "" && spare >= widest[c]-widths[c] {
			grow(c, widest[c])
		}
	}
	for c, column := range columns {
		if widths[c] > 0 && column.Draw != nil {
			grow(c, atMost(room, column.Max))
		}
	}
	return widths
}

// highest is the last shown column with the highest score above zero, or -1.
func highest(widths []int, score func(c int) int) int {
	best, bestScore := -1, 1
	for c, width := range widths {
		if width > 0 && score(c) >= bestScore {
			best, bestScore = c, score(c)
		}
	}
	return best
}

// atMost applies a limit, where zero is none.
func atMost(n, limit int) int {
	if limit > 0 {
		return min(n, limit)
	}
	return n
}
