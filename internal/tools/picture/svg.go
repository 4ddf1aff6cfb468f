package main

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

const (
	cellWidth, cellHeight, margin = 9, 19, 14
	foreground, background        = "#d8dee9", "#16181d"
)

// run is neighbouring cells that can be drawn as one.
type run struct {
	x, y, cells int
	text        string
	style       uv.Style
}

func draw(screen *vt.Emulator) []byte {
	var fills, marks bytes.Buffer
	for _, r := range runs(screen) {
		x, y, width := margin+r.x*cellWidth, margin+r.y*cellHeight, r.cells*cellWidth
		fg, bg := hex(r.style.Fg, foreground), hex(r.style.Bg, background)
		if r.style.Attrs&uv.AttrReverse != 0 {
			fg, bg = bg, fg
		}
		if bg != background {
			fmt.Fprintf(&fills, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", x, y, width, cellHeight, bg)
		}
		paint := fmt.Sprintf(`fill="%s"`, fg)
		if r.style.Attrs&uv.AttrFaint != 0 {
			paint += ` opacity=".6"`
		}
		// Bars, rules and dots are shapes, because the reader's font may lack them or leave gaps.
		switch first, _ := utf8.DecodeRuneInString(r.text); {
		case first == ' ':
		case first >= '▁' && first <= '█':
			height := float64(first-'▁'+1) * cellHeight / 8
			fmt.Fprintf(&marks, `<rect x="%d" y="%g" width="%d" height="%g" %s/>`+"\n", x, float64(y+cellHeight)-height, width, height, paint)
		case first == '─':
			fmt.Fprintf(&marks, `<rect x="%d" y="%d" width="%d" height="1" %s/>`+"\n", x, y+cellHeight/2, width, paint)
		case first >= '⠀' && first <= '⣿':
			for left := x; left < x+width; left += cellWidth {
				for bit, dot := range [8][2]int{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}, {0, 3}, {1, 3}} {
					if first>>bit&1 != 0 {
						fmt.Fprintf(&marks, `<rect x="%d" y="%d" width="2" height="2" %s/>`+"\n", left+1+4*dot[0], y+1+5*dot[1], paint)
					}
				}
			}
		default:
			if r.style.Attrs&uv.AttrBold != 0 {
				paint += ` font-weight="bold"`
			}
			fmt.Fprintf(&marks, `<text x="%d" y="%d" textLength="%d" %s>%s</text>`+"\n", x, y+14, width, paint, html.EscapeString(r.text))
		}
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15">
<rect width="100%%" height="100%%" rx="8" fill="%s"/>
<g shape-rendering="crispEdges">
%s%s</g>
</svg>
`, screen.Width()*cellWidth+2*margin, screen.Height()*cellHeight+2*margin, background, &fills, &marks)
}

// runs joins the letters of a word, and repeats of any other character.
func runs(screen *vt.Emulator) (all []run) {
	isLetter := func(text string) bool { return text[0] > ' ' && text[0] < utf8.RuneSelf }
	for y := range screen.Height() {
		previous := ""
		for x := range screen.Width() {
			cell := screen.CellAt(x, y)
			if cell == nil || cell.Content == "" {
				continue
			}
			sameWord := previous != "" && isLetter(previous) && isLetter(cell.Content)
			alike := previous == cell.Content || sameWord
			if !alike || !all[len(all)-1].style.Equal(&cell.Style) {
				all = append(all, run{x: x, y: y, style: cell.Style})
			}
			last := &all[len(all)-1]
			last.text, last.cells, previous = last.text+cell.Content, last.cells+cell.Width, cell.Content
		}
	}
	return all
}

// hex gives a cell's colour. The first sixteen are a terminal's own choice.
func hex(c color.Color, unset string) string {
	palette := [16]string{
		"#16181d", "#f0616d", "#6fcf87", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d8dee9",
		"#7f8794", "#ff7b86", "#8ee6a3", "#f5d58f", "#82c4ff", "#dd9bf0", "#79d4df", "#ffffff",
	}
	switch c := c.(type) {
	case nil:
		return unset
	case ansi.BasicColor:
		return palette[c]
	case ansi.IndexedColor:
		if int(c) < len(palette) {
			return palette[c]
		}
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
