package repaint

import (
	"fmt"
	"unicode/utf8"
)

const (
	reset      = "\x1b[m"
	eraseAll   = "\x1b[H\x1b[J"
	eraseRight = "\x1b[K"
	// moveCost is about the bytes of a move along a row.
	moveCost = 4
)

// output collects escape codes and text, and leaves out the moves and styles that are in effect.
type output struct {
	bytes       []byte
	row, column int // row is -1 where the cursor's place is not known
	style       string
}

func (o *output) moveTo(row, column int) {
	switch {
	case row == o.row && column == o.column:
	case row == o.row && column > o.column:
		o.bytes = fmt.Appendf(o.bytes, "\x1b[%dC", column-o.column)
	case column == 0:
		o.bytes = fmt.Appendf(o.bytes, "\x1b[%dH", row+1)
	default:
		o.bytes = fmt.Appendf(o.bytes, "\x1b[%d;%dH", row+1, column+1)
	}
	o.row, o.column = row, column
}

func (o *output) setStyle(codes string) {
	if codes == o.style {
		return
	}
	if o.style != "" {
		o.bytes = append(o.bytes, reset...)
	}
	o.bytes, o.style = append(o.bytes, codes...), codes
}

func (o *output) put(char rune, style string) {
	o.setStyle(style)
	o.bytes = utf8.AppendRune(o.bytes, char)
	o.column++
}

// putUnmeasured turns wrapping off, so that text which a terminal takes for wider spoils no other row.
func (o *output) putUnmeasured(text string) {
	o.setStyle("")
	o.bytes = append(o.bytes, "\x1b[?7l"+text+reset+"\x1b[?7h"...)
	o.row = -1
}

// eraseFrom first ends the style, with which some terminals would fill.
func (o *output) eraseFrom(row, column int) {
	o.moveTo(row, column)
	o.setStyle("")
	o.bytes = append(o.bytes, eraseRight...)
}

func (o *output) deleteLines(row, count int) {
	o.moveTo(row, 0)
	o.bytes = fmt.Appendf(o.bytes, "\x1b[%dM", count)
}

func (o *output) insertLines(row, count int) {
	o.moveTo(row, 0)
	o.bytes = fmt.Appendf(o.bytes, "\x1b[%dL", count)
}
