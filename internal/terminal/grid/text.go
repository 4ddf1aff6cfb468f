package grid

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Width is the number of display cells that a line takes.
func Width(line string) int {
	if !strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '~' }) {
		return len(line)
	}
	return ansi.StringWidth(line)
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
	if len(line) <= width {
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
