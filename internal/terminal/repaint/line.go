package repaint

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// line is one row of a frame.
type line struct {
	text  string
	cells []cell
	// rest is the text, with its escape codes, from where terminals may differ about the columns. It is sent whole or not at all.
	rest string
}

// cell is one column. Its style is an index into [Screen.styles].
type cell struct {
	char  rune
	style int32
}

var blank = cell{char: ' '}

func (l *line) at(column int) cell {
	if column < len(l.cells) {
		return l.cells[column]
	}
	return blank
}

// oneColumn has characters that take one column on any terminal: Latin, Greek, Cyrillic, and the symbols that screens are drawn with.
var oneColumn = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x20, Hi: 0x7e, Stride: 1}, {Lo: 0xa0, Hi: 0xac, Stride: 1}, {Lo: 0xae, Hi: 0x2ff, Stride: 1},
	{Lo: 0x391, Hi: 0x482, Stride: 1}, {Lo: 0x2010, Hi: 0x2027, Stride: 1}, {Lo: 0x2039, Hi: 0x203a, Stride: 1},
	{Lo: 0x2190, Hi: 0x22ff, Stride: 1}, {Lo: 0x2500, Hi: 0x25fc, Stride: 1}, {Lo: 0x2713, Hi: 0x2718, Stride: 1},
}}

// parse reads text and SGR codes.
func (s *Screen) parse(text string) line {
	l := line{text: text, cells: make([]cell, 0, len(text))}
	style, sinceLastCell := int32(0), text
	for len(text) > 0 {
		if code := leadingSGR(text); code != "" {
			style, text = s.styleAfter(style, code), text[len(code):]
			continue
		}
		char, size := utf8.DecodeRuneInString(text)
		if !unicode.Is(oneColumn, char) {
			if last := len(l.cells) - 1; last >= 0 { // which a combining mark would change
				l.cells, style, text = l.cells[:last], l.cells[last].style, sinceLastCell
			}
			l.rest = s.styles[style] + text
			return l
		}
		l.cells = append(l.cells, cell{char, style})
		sinceLastCell, text = text, text[size:]
	}
	for len(l.cells) > 0 && l.cells[len(l.cells)-1] == blank {
		l.cells = l.cells[:len(l.cells)-1]
	}
	return l
}

// leadingSGR is the code with which text starts, if that sets a style.
func leadingSGR(text string) string {
	parameters, isCode := strings.CutPrefix(text, "\x1b[")
	if !isCode {
		return ""
	}
	if rest := strings.TrimLeft(parameters, "0123456789;:"); strings.HasPrefix(rest, "m") {
		return text[:len(text)-len(rest)+1]
	}
	return ""
}

func (s *Screen) styleAfter(style int32, code string) int32 {
	if code == reset || code == "\x1b[0m" {
		return 0
	}
	codes := s.styles[style] + code
	if !slices.Contains(s.styles, codes) {
		s.styles = append(s.styles, codes)
	}
	return int32(slices.Index(s.styles, codes))
}
