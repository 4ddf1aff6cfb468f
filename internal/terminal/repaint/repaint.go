// Package repaint turns one frame on a terminal into the next with few bytes.
//
// Bubble Tea sends every line that has changed at all, and so a whole list when
// that scrolls by a row. Here the terminal scrolls, and only the cells that
// still differ are sent. The escape codes are those of a VT102.
package repaint

import (
	"slices"
	"strings"
)

// Screen is what a terminal shows. The zero value knows nothing of it, and starts by erasing it.
type Screen struct {
	lines []line
	// styles has the escape codes of each style that has been seen. The first is plain.
	styles []string
}

// Update returns what makes the terminal show frame. That has a line for each row of the
// terminal and none wider, of printable text and SGR codes. Each line starts in the plain style.
func (s *Screen) Update(frame string) []byte {
	out, texts := output{row: -1}, strings.Split(frame, "\n")
	if len(texts) != len(s.lines) {
		s.lines, s.styles = make([]line, len(texts)), []string{""}
		out.bytes = append(out.bytes, eraseAll...)
	}
	next := make([]line, len(texts))
	for row, text := range texts {
		if same := slices.IndexFunc(s.lines, func(l line) bool { return l.text == text }); same >= 0 {
			next[row] = s.lines[same]
		} else {
			next[row] = s.parse(text)
		}
	}
	if scroll, worthIt := bestScroll(s.lines, next); worthIt {
		s.lines = scroll.apply(s.lines, &out)
	}
	for row := range next {
		if s.lines[row].text != next[row].text {
			s.updateRow(&out, row, s.lines[row], &next[row])
		}
	}
	out.setStyle("")
	s.lines = next
	return out.bytes
}

func (s *Screen) updateRow(out *output, row int, from line, to *line) {
	keepsRest := from.rest == to.rest && len(from.cells) == len(to.cells)
	if !keepsRest && (from.rest != "" || len(from.cells) > len(to.cells)) {
		from.cells = from.cells[:min(len(from.cells), len(to.cells))]
		out.eraseFrom(row, len(from.cells))
	}
	for column, c := range to.cells {
		if c == from.at(column) {
			continue
		}
		if isNear := out.row == row && out.column < column && column-out.column <= moveCost; isNear {
			s.putIfCheap(out, to.cells[out.column:column])
		}
		out.moveTo(row, column)
		out.put(c.char, s.styles[c.style])
	}
	if !keepsRest && to.rest != "" {
		out.moveTo(row, len(to.cells))
		out.putUnmeasured(to.rest)
	}
}

// putIfCheap writes unchanged cells again where that is shorter than moving past them.
func (s *Screen) putIfCheap(out *output, cells []cell) {
	if !slices.ContainsFunc(cells, func(c cell) bool { return c.char > '~' || s.styles[c.style] != out.style }) {
		for _, c := range cells {
			out.put(c.char, out.style)
		}
	}
}
