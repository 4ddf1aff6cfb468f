package table

import (
	"lagtop/internal/terminal/grid"
	"lagtop/theme"
)

const (
	indent = 3 // the cursor, between two spaces
	margin = indent + 1
)

// Cell is unstyled text and what it means. The table makes the text safe.
type Cell struct {
	Text string
	Role theme.Role
	// Short, if set, is one of lagtop's own words that stands in where Text does not fit.
	Short string
	// Shorten, if set, makes safe text for a width in which Text does not fit.
	Shorten func(width int) string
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
	// Width is the least that the column takes.
	Width int
	// These are as in [grid.Column].
	Max, Shrink, Drop int
	Core, Right       bool
	// Name shortens the cells that have no Shorten as names, against the others that the table has drawn.
	Name bool
	// Optional hides the column until one of its cells has text.
	Optional bool
}

// rules are how the column is aligned and gives way.
func (c Column[R]) rules() grid.Column {
	return grid.Column{
		Right: c.Right, Name: c.Name, Max: c.Max, Shrink: c.Shrink, Drop: c.Drop, Core: c.Core,
		Abbreviated: c.ShortTitle != "", Fill: c.Draw != nil,
	}
}

// fit cuts and pads a safe cell for column c.
func (t *Table[R, K]) fit(columns grid.Layout, c int, cell Cell) string {
	text, width := cell.Text, columns.Widths[c]
	switch {
	case grid.Width(text) <= width:
	case cell.Short != "":
		text = cell.Short
	case cell.Shorten != nil:
		text = cell.Shorten(width)
	case t.columns[c].Name:
		text = t.drawnNames[c].Fit(text, width)
	}
	return columns.Cell(c, text)
}
