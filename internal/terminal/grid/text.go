package grid

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Width is the number of display cells that a line takes.
func Width(line string) int {
	if width, known := narrowWidth(line); known {
		return width
	}
	return ansi.StringWidth(line)
}

// narrowWidth knows the width of a line of only styles and characters that take one cell whatever is beside them, as most are.
func narrowWidth(line string) (width int, known bool) {
	for line != "" {
		if c := line[0]; c >= ' ' && c <= '~' {
			width, line = width+1, line[1:]
			continue
		}
		if parameters, isSequence := strings.CutPrefix(line, "\x1b["); isSequence {
			if line, known = strings.CutPrefix(strings.TrimLeft(parameters, "0123456789;"), "m"); !known {
				return 0, false
			}
			continue
		}
		r, size := utf8.DecodeRuneInString(line)
		if !isNarrowSymbol(r) {
			return 0, false
		}
		width, line = width+1, line[size:]
	}
	return width, true
}

// isNarrowSymbol holds for rules, blocks, shapes and the marks between and after words.
func isNarrowSymbol(r rune) bool {
	isDrawing, isPunctuation := r >= '─' && r <= '◻', r == '·' || r == '…'
	return isDrawing || isPunctuation
}

// Pad fills a line up to width with spaces on the right.
func Pad(line string, width int) string { return line + spaces(width-Width(line)) }

// PadLeft fills a line up to width with spaces on the left.
func PadLeft(line string, width int) string { return spaces(width-Width(line)) + line }

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Cut shortens a line at its end. The ellipsis is one cell wide.
func Cut(line string, width int, ellipsis string) string {
	if width <= 0 {
		return ""
	}
	if full, known := narrowWidth(line); known && full <= width {
		return line
	}
	return ansi.Truncate(line, width, ellipsis)
}

// CutMiddle shortens an unstyled name in the middle, since names tend to differ at their ends.
func CutMiddle(name string, width int, ellipsis string) string {
	full := Width(name)
	if full <= width || width < 3 {
		return Cut(name, width, ellipsis)
	}
	head := ansi.Truncate(name, width/2, "")
	room := width - Width(head) - 1
	tail := ansi.TruncateLeft(name, full-room, "")
	if Width(tail) > room { // the cut fell inside a wide character
		tail = ansi.TruncateLeft(name, full-room+1, "")
	}
	return head + ellipsis + tail
}
