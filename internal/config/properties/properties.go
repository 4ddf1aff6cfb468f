// Package properties has the syntax of Kafka clients' own files: Java
// properties, librdkafka's plainer kind, and JAAS. It gives keys no meaning.
// These files hold passwords, so no error quotes one.
package properties

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"
)

// Entry is one setting. Of two with the same key, the later counts.
type Entry struct {
	Key, Value string
	// Line is where it starts, counting from 1.
	Line int
}

const blank = " \t\f"

var (
	lineBreak = regexp.MustCompile("\r\n|\r|\n")
	// escape is a pair of surrogates, or an escaped backslash, which starts none.
	escape = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
)

// Java reads as java.util.Properties does from a stream: each byte is a
// character of ISO 8859-1, a backslash escapes or continues the line, and
// spaces at the end of a value belong to it.
func Java(data []byte) ([]Entry, error) {
	text, err := charmap.ISO8859_1.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	return JavaUTF8(text)
}

// JavaUTF8 is [Java] for UTF-8, which is how Kafka reads a file that a reference names.
func JavaUTF8(data []byte) ([]Entry, error) {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	var entries []Entry
	// The library gives no line numbers, so it gets one setting at a time.
	for number, line := range logicalLines(escape.ReplaceAllStringFunc(string(data), joinSurrogates)) {
		setting, err := loader.LoadBytes([]byte(line))
		if err != nil {
			return nil, explain(err, number)
		}
		for key, value := range setting.Map() {
			entries = append(entries, Entry{key, value, number})
		}
	}
	return withoutOverridden(entries), nil
}

// logicalLines yields each line that is neither blank nor a comment, with those that continue it, under its first number.
func logicalLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		lines := lineBreak.Split(text, -1)
		for i := 0; i < len(lines); i++ {
			if start := strings.TrimLeft(lines[i], blank); start == "" || start[0] == '#' || start[0] == '!' {
				continue
			}
			first := i
			for isContinued(lines[i]) && i+1 < len(lines) {
				i++
			}
			// The library continues a line only before a bare line feed.
			if !yield(first+1, strings.Join(lines[first:i+1], "\n")+"\n") {
				return
			}
		}
	}
}

func isContinued(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

func withoutOverridden(entries []Entry) []Entry {
	lastLine := map[string]int{}
	for _, e := range entries {
		lastLine[e.Key] = e.Line
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Line != lastLine[e.Key] })
}

// joinSurrogates turns two \u escapes that make one character into it, since the library reads each alone.
func joinSurrogates(escaped string) string {
	var high, low rune
	if _, err := fmt.Sscanf(escaped, `\u%4x\u%4x`, &high, &low); err != nil {
		return escaped
	}
	return string(utf16.DecodeRune(high, low))
}

// explain replaces the library's error, which may quote a value.
func explain(err error, line int) error {
	if strings.HasSuffix(err.Error(), "invalid unicode literal") {
		return fmt.Errorf(`line %d has \u without four hex digits; write a backslash as \\`, line)
	}
	return fmt.Errorf("line %d has a value and no key", line)
}

// Librdkafka reads as kcat does: key=value, with nothing escaped and the spaces around both dropped.
func Librdkafka(data []byte) []Entry {
	var entries []Entry
	for i, line := range lineBreak.Split(string(data), -1) {
		key, value, _ := strings.Cut(strings.Trim(line, blank), "=")
		if key != "" && key[0] != '#' {
			entries = append(entries, Entry{strings.Trim(key, blank), strings.Trim(value, blank), i + 1})
		}
	}
	return entries
}
