// Package layout cuts, pads and joins text by display cells. A block is a slice
// of lines. Everything here takes text that the theme has already made safe,
// and any width or height, however small.
package layout

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"lagtop/internal/terminal/grid"
	"lagtop/theme"
)

// Width is the number of cells that a line takes.
func Width(line string) int { return grid.Width(line) }

// Repeat is n copies of s, or none if n is negative.
func Repeat(s string, n int) string { return strings.Repeat(s, max(n, 0)) }

// Pad fills a line up to width with spaces on the right.
func Pad(line string, width int) string { return grid.Pad(line, width) }

// PadLeft fills a line up to width with spaces on the left.
func PadLeft(line string, width int) string { return grid.PadLeft(line, width) }

// Cut shortens a line at its end.
func Cut(t *theme.Theme, line string, width int) string { return grid.Cut(line, width, t.Ellipsis) }

// Spread puts left and right at the two ends of a line. Left is cut first.
func Spread(t *theme.Theme, left, right string, width int) string {
	if right == "" {
		return Cut(t, left, width)
	}
	room := width - Width(right) - 1
	return Cut(t, Pad(Cut(t, left, room), room)+" "+right, width)
}

// Rule is a horizontal line with a styled title at its left and a styled note at its right. Either may be empty.
func Rule(t *theme.Theme, title, note string, width int) string {
	line := func(n int) string { return t.Paint(theme.Muted, Repeat(t.Rule, n)) }
	if title != "" {
		title = " " + Cut(t, title, width-4) + " "
	}
	if note != "" {
		note = " " + note + " "
	}
	if Width(title)+Width(note)+3 > width {
		note = ""
	}
	return Cut(t, line(1)+title+line(width-Width(title)-Width(note)-2)+note+line(1), width)
}

// Hang puts lead before a block's first line, and indents the others as far.
func Hang(lead string, block []string) []string {
	lines := make([]string, len(block))
	for i, line := range block {
		lines[i] = lead + line
		lead = Repeat(" ", Width(lead))
	}
	return lines
}

// Indent moves a block n cells to the right.
func Indent(n int, block []string) []string { return Hang(Repeat(" ", n), block) }

// Fit returns exactly height lines, none wider than width.
func Fit(t *theme.Theme, block []string, width, height int) []string {
	lines := make([]string, max(height, 0))
	for i := range min(len(block), len(lines)) {
		lines[i] = Cut(t, block[i], width)
	}
	return lines
}

// Beside joins two blocks line by line, with the left one fitted to width.
func Beside(t *theme.Theme, left []string, width int, gap string, right []string) []string {
	lines := Fit(t, left, width, max(len(left), len(right)))
	for i := range lines {
		lines[i] = Pad(lines[i], width) + gap
		if i < len(right) {
			lines[i] += right[i]
		}
	}
	return lines
}

// Clip keeps a block's first lines, and marks the last if more were left out.
func Clip(t *theme.Theme, block []string, width, height int) []string {
	if len(block) <= height {
		return block
	}
	lines := Fit(t, block, width, height)
	if height > 0 {
		last := ansi.Truncate(lines[height-1], max(width-1, 0), "")
		if text := ansi.Strip(last); Width(text) > width-2 { // drop what is left of the last word
			last = ansi.Truncate(last, Width(text[:max(strings.LastIndex(text, " "), 0)]), "")
		}
		lines[height-1] = last + " " + t.Ellipsis
	}
	return lines
}
