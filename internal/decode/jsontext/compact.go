package jsontext

import (
	"unicode/utf8"

	"lagtop/internal/terminal/printable"
)

// MaxDepth is how deep a document's objects and arrays may nest.
const MaxDepth = 1000

// Compact appends a document without the space between its tokens, and reports
// whether it is valid JSON in UTF-8. If it is not, dst comes back as it was.
// json.Compact takes six times as long, and leaves UTF-8 and control characters unchecked.
func Compact(dst, document []byte) ([]byte, bool) {
	c := compactor{in: document, out: dst}
	end := c.value(c.space(0), 0)
	isOneValue := end != invalid && c.space(end) == len(document)
	if !isOneValue || c.nonASCII && !utf8.Valid(document) {
		return dst, false
	}
	out := append(c.out, document[c.copied:]...)
	if c.nonASCII {
		out = append(out[:len(dst)], printable.JSON(out[len(dst):])...)
	}
	return out, true
}

// compactor's methods take the index at which a token starts, and return the index after it.
type compactor struct {
	in, out  []byte
	copied   int // how much of in has been copied to out, or left out
	nonASCII bool
}

const invalid = -1

// at is the byte at i, or one that starts no token.
func (c *compactor) at(i int) byte {
	if uint(i) < uint(len(c.in)) {
		return c.in[i]
	}
	return 0xff
}

func (c *compactor) space(i int) int {
	if uint(i) < uint(len(c.in)) && c.in[i] > ' ' {
		return i
	}
	return c.dropSpace(i)
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

func (c *compactor) dropSpace(i int) int {
	end := i
	for b := c.at(end); isSpace(b); b = c.at(end) {
		end++
	}
	if end > i {
		c.out, c.copied = append(c.out, c.in[c.copied:i]...), end
	}
	return end
}

func (c *compactor) value(i, depth int) int {
	switch c.at(i) {
	case '"':
		return c.text(i)
	case '{':
		return c.list(i, '}', depth+1)
	case '[':
		return c.list(i, ']', depth+1)
	case 't':
		return c.word(i, "true")
	case 'f':
		return c.word(i, "false")
	case 'n':
		return c.word(i, "null")
	}
	return c.number(i)
}

func (c *compactor) list(i int, closer byte, depth int) int {
	if depth > MaxDepth {
		return invalid
	}
	if i = c.space(i + 1); c.at(i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			if c.at(i) != '"' {
				return invalid
			}
			if i = c.space(c.text(i)); c.at(i) != ':' {
				return invalid
			}
			i = c.space(i + 1)
		}
		switch i = c.space(c.value(i, depth)); c.at(i) {
		case closer:
			return i + 1
		case ',':
			i = c.space(i + 1)
		default:
			return invalid
		}
	}
}

func (c *compactor) text(i int) int {
	for i++; ; i += 2 {
		plain, nonASCII := plainRun(c.in[i:])
		i, c.nonASCII = i+plain, c.nonASCII || nonASCII
		if b := c.at(i); b == '"' {
			return i + 1
		} else if b != '\\' {
			return invalid
		}
		switch c.at(i + 1) {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		case 'u':
			for range 4 {
				if b := c.at(i + 2); b-'0' > 9 && b|0x20-'a' > 5 {
					return invalid
				}
				i++
			}
		default:
			return invalid
		}
	}
}

func (c *compactor) word(i int, word string) int {
	if end := i + len(word); end <= len(c.in) && string(c.in[i:end]) == word {
		return end
	}
	return invalid
}

func (c *compactor) number(i int) int {
	if c.at(i) == '-' {
		i++
	}
	if c.at(i) == '0' {
		i++
	} else {
		i = c.digits(i)
	}
	if c.at(i) == '.' {
		i = c.digits(i + 1)
	}
	if c.at(i)|0x20 == 'e' {
		if i++; c.at(i) == '+' || c.at(i) == '-' {
			i++
		}
		i = c.digits(i)
	}
	return i
}

func (c *compactor) digits(i int) int {
	start := i
	for c.at(i)-'0' <= 9 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}
