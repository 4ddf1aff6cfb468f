package avro

import (
	"encoding/json"
	"regexp"

	avrolib "github.com/twmb/avro"
)

var stringOrComment = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/`)

// forReading takes from a schema what has no bearing on reading with it. The library would check all of
// that, but Java's reader does not, and so registries hold schemas with "default": null on a string.
// Text that is not JSON is left for the library to refuse.
func forReading(text string) string {
	if !json.Valid([]byte(text)) {
		text = stringOrComment.ReplaceAllStringFunc(text, func(match string) string {
			if match[0] == '"' {
				return match
			}
			return " "
		})
	}
	var schema any
	if json.Unmarshal([]byte(text), &schema) != nil {
		return text
	}
	dropUnused(schema)
	reduced, _ := json.Marshal(schema) // it was JSON
	return string(reduced)
}

func dropUnused(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropUnused(item)
		}
	case map[string]any:
		for _, attribute := range []string{"default", "aliases", "order", "doc"} {
			delete(value, attribute)
		}
		if value["logicalType"] == "decimal" && !isValidDecimal(value) {
			delete(value, "logicalType") // the specification has readers use the underlying type
		}
		for _, part := range value {
			dropUnused(part)
		}
	}
}

func isValidDecimal(attributes map[string]any) bool {
	decimal := avrolib.SchemaNode{Type: "bytes", LogicalType: "decimal", Props: attributes}
	if size, isFixed := attributes["size"].(float64); isFixed {
		decimal.Type, decimal.Size = "fixed", int(size)
	}
	return decimal.OkLogicalType()
}
