// Package printable makes text from the cluster safe to show. Anyone who can
// name a group or produce a record chooses that text, so it passes through here
// on its way to a terminal, a spreadsheet or a shell. Requests use the raw value.
package printable

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns s as one line in which control characters, invalid bytes and
// direction overrides are written out: "\t", "\x1b", "\u202e".
func Text(s string) string { return escape(s, hidden) }

// ASCII is [Text] for a terminal that cannot draw anything beyond ASCII.
func ASCII(s string) string {
	return escape(s, func(r rune) bool { return r < ' ' || r > '~' })
}

// Cell is [Text] for a CSV cell: what a spreadsheet would run as a formula gets a leading apostrophe.
func Cell(s string) string {
	s = Text(s)
	if trimmed := strings.TrimSpace(s); trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) {
		return "'" + s
	}
	return s
}

// JSON escapes, in an encoded document, the characters that JSON allows in a
// string and a terminal would act on. The document's value stays the same.
func JSON(encoded []byte) []byte {
	unsafe := func(r rune) bool { return r > '~' && r != utf8.RuneError && hidden(r) }
	var escaped []byte
	for {
		i := bytes.IndexFunc(encoded, unsafe)
		if i < 0 && escaped == nil {
			return encoded
		}
		if i < 0 {
			return append(escaped, encoded...)
		}
		r, size := utf8.DecodeRune(encoded[i:])
		escaped, encoded = fmt.Appendf(append(escaped, encoded[:i]...), `\u%04x`, r), encoded[i+size:]
	}
}

// Argument quotes s as one word of a shell command that the user may paste.
func Argument(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/:,@+", r)
	}
	switch {
	case s != "" && !strings.ContainsFunc(s, special):
		return s
	case Text(s) == s:
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	return "$'" + Text(strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(s)) + "'"
}

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r > '~'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

func escape(s string, unsafe func(rune) bool) string {
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case !unsafe(r):
			b.WriteString(s[:size])
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case r <= 0xffff:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
		s = s[size:]
	}
	return b.String()
}
