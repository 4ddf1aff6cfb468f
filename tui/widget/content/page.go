// Package content draws the bytes of a key or a value: as coloured JSON, as text, or as hex.
//
// Every function stops at the bottom of its [Box], so its cost does not grow
// with the size of the bytes, and none lets a byte reach the terminal raw.
package content

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"lagtop/theme"
	"lagtop/tui/widget/layout"
)

// Box is the room to draw in.
type Box struct {
	Theme         *theme.Theme
	Width, Height int
}

// page fills a box, and wraps what is too long for a line.
type page struct {
	Box
	lines []string
	line  strings.Builder
	// used is the width of line, and hang the indent of the line that continues it.
	used, hang int
	// cut is set once anything has not fitted.
	cut bool
}

// minWidth has room for an indent and a wide character.
const minWidth = 4

func newPage(box Box) *page {
	box.Width = max(box.Width, minWidth)
	return &page{Box: box, cut: box.Height <= 0}
}

// newline starts a line at an indent, which never takes more than half of it.
func (p *page) newline(indent int) {
	p.cut = p.cut || len(p.lines)+1 >= p.Height
	if p.cut {
		return
	}
	p.lines = append(p.lines, p.line.String())
	p.line.Reset()
	p.used = min(indent, p.Width/2)
	p.line.WriteString(layout.Repeat(" ", p.used))
}

// word is write, but moves to the next line what would fit there unbroken, with a comma or colon after it.
func (p *page) word(role theme.Role, raw []byte) {
	if len(raw) <= p.Width/2 && p.used+len(raw) >= p.Width {
		p.newline(p.hang)
	}
	p.write(role, raw)
}

func (p *page) write(role theme.Role, raw []byte) {
	if p.cut {
		return
	}
	kept := Prefix(raw, (p.Height-len(p.lines))*p.Width)
	for text := p.Theme.Text(string(kept)); text != "" && !p.cut; {
		fits := 0
		for fits < len(text) {
			cluster, width := ansi.FirstGraphemeCluster(text[fits:], ansi.GraphemeWidth)
			if p.used+width > p.Width {
				break
			}
			fits, p.used = fits+len(cluster), p.used+width
		}
		p.line.WriteString(p.Theme.Paint(role, text[:fits]))
		text = text[fits:]
		if text != "" {
			p.newline(p.hang)
		}
	}
	p.cut = p.cut || len(kept) < len(raw)
}

func (p *page) finish() (lines []string, whole bool) {
	if p.Height <= 0 {
		return nil, false
	}
	return append(p.lines, p.line.String()), !p.cut
}

// Prefix is as much of raw as could fill that many cells and one more, without splitting a character.
func Prefix(raw []byte, cells int) []byte {
	n := (max(cells, 0) + 2) * utf8.UTFMax
	if len(raw) <= n {
		return raw
	}
	for earliest := n - utf8.UTFMax + 1; n > earliest && !utf8.RuneStart(raw[n]); {
		n--
	}
	return raw[:n]
}
