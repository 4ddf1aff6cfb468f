package jsontext

import (
	"encoding/json"
	"strings"
)

// Value reads a document that this package wrote, and so is valid and has no
// space. It gives what encoding/json does with UseNumber, and halves the time of a filter.
func Value(document []byte) any {
	value, _ := readValue(string(document))
	return value
}

func readValue(text string) (value any, rest string) {
	switch text[0] {
	case '"':
		return readString(text)
	case '{':
		object := map[string]any{}
		for text = text[1:]; text[0] != '}'; text = strings.TrimPrefix(text, ",") {
			name, rest := readString(text)
			object[name], text = readValue(rest[len(":"):])
		}
		return object, text[1:]
	case '[':
		list := []any{}
		for text = text[1:]; text[0] != ']'; text = strings.TrimPrefix(text, ",") {
			value, text = readValue(text)
			list = append(list, value)
		}
		return list, text[1:]
	case 't':
		return true, text[len("true"):]
	case 'f':
		return false, text[len("false"):]
	case 'n':
		return nil, text[len("null"):]
	}
	end := 1
	for end < len(text) && !endsNumber(text[end]) {
		end++
	}
	return json.Number(text[:end]), text[end:]
}

func endsNumber(c byte) bool { return c == ',' || c == ']' || c == '}' }

func readString(text string) (value, rest string) {
	end, escaped := 1, false
	for ; text[end] != '"'; end++ {
		if text[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	if !escaped {
		return text[1:end], text[end+1:]
	}
	unescaped := new(string)
	_ = json.Unmarshal([]byte(text[:end+1]), unescaped) // it is valid
	return *unescaped, text[end+1:]
}
