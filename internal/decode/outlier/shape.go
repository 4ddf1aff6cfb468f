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
	// A larger document would take too long to compare between two key presses.
	maxShapeBytes = 16 << 10
	maxShapeDepth = 3
	missing       = "missing"
)

func shapeOf(document []byte) shape {
	if len(document) > maxShapeBytes {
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
		s[path] = "an object"
		if depth < maxShapeDepth {
			for name, inner := range value {
				s.add(path+"."+name, inner, depth+1)
			}
		}
	}
}

func (s shape) at(path string) string { return cmp.Or(s[path], missing) }

// shapeDifference names the first field whose type is not the neighbours'.
func (t *features) shapeDifference(others []*features) string {
	if t.shape == nil {
		return ""
	}
	var shaped []*features
	alike := 0
	for _, other := range others {
		if other.shape == nil {
			continue
		}
		shaped = append(shaped, other)
		if maps.Equal(other.shape, t.shape) {
			alike++
		}
		if alike > 1 {
			return ""
		}
	}
	if len(shaped) < minNeighbours {
		return ""
	}
	recordsWith := map[string]int{}
	for _, other := range shaped {
		for path := range other.shape {
			recordsWith[path]++
		}
	}
	// Where names are data, as in an object keyed by ids, every record has fields of its own.
	uniquePaths := 0
	for _, count := range recordsWith {
		if count == 1 {
			uniquePaths++
		}
	}
	namesAreData := uniquePaths >= len(shaped)/2
	if !namesAreData {
		for path := range t.shape {
			recordsWith[path]++
		}
	}
	for _, path := range slices.Sorted(maps.Keys(recordsWith)) {
		own := t.shape.at(path)
		kind, differs := usual(own, shaped, func(o *features) string { return o.shape.at(path) })
		if differs && (kind != missing || !namesAreData) {
			return fmt.Sprintf(".value%s is %s, and in its neighbours %s", path, own, kind)
		}
	}
	return ""
}
