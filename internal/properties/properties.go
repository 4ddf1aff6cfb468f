// Package properties has the syntax of Kafka clients' own files: Java
// properties, librdkafka's plainer kind, and JAAS. It gives keys no meaning.
// These files hold passwords, so no error quotes one.
package properties

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

// Entry is one setting. Of two with the same key, the later counts.
type Entry struct {
	Key, Value string
	// Line is where it starts, counting from 1.
	Line int
}

const blank = " \t\f"

var lineBreak = regexp.MustCompile("\r\n|\r|\n")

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
	var entries []Entry
	lines := lineBreak.Split(string(data), -1)
	for i := 0; i < len(lines); i++ {
		line, start := strings.TrimLeft(lines[i], blank), i+1
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		var whole strings.Builder
		for continues(line) {
			whole.WriteString(line[:len(line)-1])
			if line, i = "", i+1; i < len(lines) {
				line = strings.TrimLeft(lines[i], blank)
			}
		}
		whole.WriteString(line)
		rawKey, rawValue := split(whole.String())
		key, keyOK := unescape(rawKey)
		value, valueOK := unescape(rawValue)
		if !keyOK || !valueOK {
			return nil, fmt.Errorf(`line %d has \u without four hex digits; write a backslash as \\`, start)
		}
		entries = append(entries, Entry{key, value, start})
	}
	return entries, nil
}

func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

// split ends the key at the first space, colon or equals sign that is not escaped.
func split(line string) (key, value string) {
	end := 0
	for ; end < len(line) && !strings.ContainsRune(blank+":=", rune(line[end])); end++ {
		if line[end] == '\\' {
			end++
		}
	}
	value = strings.TrimLeft(line[end:], blank)
	if value != "" && (value[0] == ':' || value[0] == '=') {
		value = strings.TrimLeft(value[1:], blank)
	}
	return line[:end], value
}

// unescape works in UTF-16, where two \u escapes can make one character.
func unescape(text string) (_ string, ok bool) {
	raw := utf16.Encode([]rune(text))
	var units []uint16
	for i := 0; i < len(raw); i++ {
		unit := raw[i]
		if unit == '\\' {
			i++
			unit = raw[i]
			if control := strings.IndexRune("tnrf", rune(unit)); control >= 0 {
				unit = uint16("\t\n\r\f"[control])
			} else if unit == 'u' {
				digits := string(utf16.Decode(raw[i+1 : min(i+5, len(raw))]))
				code, err := strconv.ParseUint(digits, 16, 16)
				if err != nil || len(digits) < 4 {
					return "", false
				}
				unit, i = uint16(code), i+4
			}
		}
		units = append(units, unit)
	}
	return string(utf16.Decode(units)), true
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
