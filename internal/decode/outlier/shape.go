package outlier

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"lagtop/internal/decode/jsontext"
)

// shape gives the type of each field of a JSON value, by its path. It is nil if unknown.
type shape map[string]string

const (
	// A larger document would take too long to go through between two keys.
	largestShaped = 16 << 10
	deepestField  = 3
	missing       = "missing"
)

func shapeOf(document []byte) shape {
	if len(document) > largestShaped {
		return nil
	}
	s := shape{}
	s.add("", jsontext.Value(document), 0)
	return s
}

func (s shape) add(path string, value any, depth int) {
	switch value := value.(type) {
	case nil:
		s[path] = "null"
	case bool:
		s[path] = "true or false"
	case json.Number:
		s[path] = "a number"
	case string:
		s[path] = "a string"
	case []any:
		s[path] = "a list"
	case map[string]any:
		if s[path] = "an object"; depth < deepestField {
			for name, inner := range value {
				s.add(path+"."+name, inner, depth+1)
			}
		}
	}
}

func (s shape) at(path string) string { return cmp.Or(s[path], missing) }

// oddShape names the first field whose type is not the neighbours'.
func (t *traits) oddShape(others []*traits) string {
	if t.shape == nil {
		return ""
	}
	var shaped []*traits
	alike := 0
	for _, other := range others {
		if other.shape == nil {
			continue
		}
		if shaped = append(shaped, other); maps.Equal(other.shape, t.shape) {
			if alike++; alike > 1 {
				return ""
			}
		}
	}
	if len(shaped) < leastNeighbours {
		return ""
	}
	holders := map[string]int{}
	for _, other := range shaped {
		for path := range other.shape {
			holders[path]++
		}
	}
	// Where names are data, as in an object keyed by ids, every record has fields of its own.
	lone := 0
	for _, count := range holders {
		if count == 1 {
			lone++
		}
	}
	if lone < len(shaped)/2 {
		for path := range t.shape {
			holders[path]++
		}
	}
	for _, path := range slices.Sorted(maps.Keys(holders)) {
		own := t.shape.at(path)
		if kind, odd := usual(own, shaped, func(o *traits) string { return o.shape.at(path) }); odd && (kind != missing || lone < len(shaped)/2) {
			return fmt.Sprintf(".value%s is %s, and in its neighbours %s", path, own, kind)
		}
	}
	return ""
}
