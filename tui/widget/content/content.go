package content

import (
	"bytes"
	"fmt"

	"lagtop/theme"
	"lagtop/tui/widget/layout"
)

// Text keeps the line breaks, and writes out every other control character. whole is false if some did not fit.
func (b Box) Text(raw []byte) (lines []string, whole bool) {
	p := newPage(b)
	for more := true; more && !p.cut; {
		var line []byte
		line, raw, more = bytes.Cut(raw, []byte("\n"))
		p.write(theme.Plain, line)
		if more {
			p.newline(0)
		}
	}
	return p.finish()
}

// Hex is a dump with offsets and characters, of as many bytes a line as the width allows.
func (b Box) Hex(raw []byte) (lines []string, whole bool) {
	const offsetCells, byteCells = len("000000  ") + len(" "), len("00 ") + len(".")
	perLine := 32
	for perLine > 2 && offsetCells+perLine*byteCells > b.Width {
		perLine /= 2
	}
	at := 0
	for ; at < len(raw) && len(lines) < b.Height; at += perLine {
		row := raw[at:min(at+perLine, len(raw))]
		characters := bytes.Clone(row)
		for i, c := range characters {
			if c < ' ' || c > '~' {
				characters[i] = '.'
			}
		}
		line := b.Theme.Paint(theme.Muted, fmt.Sprintf("%06x  ", at)) + fmt.Sprintf("%-*s ", 3*perLine, fmt.Sprintf("% x", row))
		lines = append(lines, layout.Cut(b.Theme, line+b.Theme.Paint(theme.String, string(characters)), b.Width))
	}
	return lines, at >= len(raw)
}

// JSON draws a document that has no white space, with a line for each member.
func (b Box) JSON(document []byte) (lines []string, whole bool) { return b.json(document, true) }

// PackedJSON is [Box.JSON] in as few lines as possible.
func (b Box) PackedJSON(document []byte) (lines []string, whole bool) { return b.json(document, false) }

func (b Box) json(document []byte, indented bool) ([]string, bool) {
	const step = 2
	p, depth := newPage(b), 0
	descend := func(by int) {
		depth = max(0, depth+by)
		if indented {
			p.newline(depth * step)
			p.hang = (depth + 1) * step
		}
	}
	for len(document) > 0 && !p.cut {
		var token []byte
		token, document = nextToken(document)
		switch c := token[0]; {
		case c == '}' || c == ']':
			descend(-1)
			p.write(theme.Plain, token)
		case c == '{' || c == '[':
			p.write(theme.Plain, token)
			if len(token) == 1 {
				descend(1)
			}
		case c == ',' && indented:
			p.write(theme.Plain, token)
			descend(0)
		case c == ',' || c == ':':
			p.write(theme.Plain, token)
			if p.used < p.Width {
				p.write(theme.Plain, []byte(" "))
			}
		case c == '"' && bytes.HasPrefix(document, []byte(":")):
			p.word(theme.Key, token)
		case c == '"':
			p.word(theme.String, token)
		case c == 't' || c == 'f' || c == 'n':
			p.word(theme.Literal, token)
		default:
			p.word(theme.Number, token)
		}
	}
	return p.finish()
}

// nextToken takes at least one byte, whatever the document holds. An empty object or array is one token.
func nextToken(document []byte) (token, rest []byte) {
	n := 1
	switch document[0] {
	case '{', '[':
		if bytes.HasPrefix(document, []byte("{}")) || bytes.HasPrefix(document, []byte("[]")) {
			n++
		}
	case '}', ']', ',', ':':
	case '"':
		n = stringEnd(document)
	default:
		if n = bytes.IndexAny(document, ",:]}"); n < 0 {
			n = len(document)
		}
	}
	return document[:n], document[n:]
}

func stringEnd(document []byte) int {
	for at := 1; ; {
		quote := bytes.IndexByte(document[at:], '"')
		if quote < 0 {
			return len(document)
		}
		before := document[at : at+quote]
		at += quote + 1
		if backslashes := len(before) - len(bytes.TrimRight(before, `\`)); backslashes%2 == 0 {
			return at
		}
	}
}
