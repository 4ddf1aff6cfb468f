// Package properties has the syntax of Kafka clients' own files: Java
// properties, librdkafka's plainer kind, and JAAS. It gives keys no meaning.
// These files hold passwords, so no error quotes one.
package properties

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"
)

// Entry is one setting. Of two with the same key, the later counts.
type Entry struct {
	Key, Value string
	// Line is where it starts, counting from 1. It is 0 for a key that is written with escapes.
	Line int
}

const blank = " \t\f"

var (
	lineBreak = regexp.MustCompile("\r\n|\r|\n")
	firstKey  = regexp.MustCompile(`^\s*([^\s:=]*)`)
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
	lines := lineBreak.Split(escape.ReplaceAllStringFunc(string(data), joinSurrogates), -1)
	// The library continues a line only before a bare line feed.
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	file, err := loader.LoadBytes([]byte(strings.Join(lines, "\n") + "\n"))
	if err != nil {
		return nil, explain(err)
	}
	starts := map[string]int{}
	for i, line := range lines {
		starts[firstKey.FindStringSubmatch(line)[1]] = i + 1
	}
	var entries []Entry
	for _, key := range file.Keys() {
		value, _ := file.Get(key)
		entries = append(entries, Entry{key, value, starts[key]})
	}
	return entries, nil
}

// joinSurrogates turns two \u escapes that make one character into it, since the library reads each alone.
func joinSurrogates(escaped string) string {
	var high, low rune
	if _, err := fmt.Sscanf(escaped, `\u%4x\u%4x`, &high, &low); err != nil {
		return escaped
	}
	return string(utf16.DecodeRune(high, low))
}

// explain keeps only the line of the library's error, which may quote a value.
func explain(err error) error {
	var line int
	_, _ = fmt.Sscanf(err.Error(), "properties: Line %d:", &line) // every error of the parser starts so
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
