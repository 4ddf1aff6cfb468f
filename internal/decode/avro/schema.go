// Package avro turns Avro's binary encoding into JSON for people and for jq.
//
// It is not Avro's own JSON encoding: a union is just its value, bytes are
// base64, and a logical type is what it stands for. The schema is parsed by a
// library; the data is read here, straight into JSON, because Go's maps would
// lose the order of fields and a union's values would lose their decimal scale.
package avro

import (
	"fmt"
	"slices"
	"strings"

	avrolib "github.com/twmb/avro"

	"lagtop/internal/decode/jsontext"
)

// Schema is safe for concurrent use.
type Schema struct {
	root   *node
	framed bool
}

// node is one type of a schema, with its references resolved.
type node struct {
	kind, logical string
	name          string // in full, for a record, enum or fixed
	size          int
	scale         int64
	// labels are a record's field names, or an enum's symbols, as JSON strings.
	labels []string
	// parts are a record's field types, a union's branches, or the one type that an array or map holds.
	parts []*node
}

// Parse compiles a schema that may use the named types of others, which can come in any order.
func Parse(text string, others ...string) (*Schema, error) {
	var cache avrolib.SchemaCache
	var failure error
	for before := -1; len(others) != before; {
		before, failure = len(others), nil
		others = slices.DeleteFunc(slices.Clone(others), func(other string) bool {
			_, err := cache.Parse(forReading(other), avrolib.WithLaxNames(nil))
			if err != nil {
				failure = err
			}
			return err == nil
		})
	}
	parsed, err := cache.Parse(forReading(text), avrolib.WithLaxNames(nil))
	if err != nil && failure != nil {
		return nil, fmt.Errorf("%w (and in a schema that it uses: %w)", err, failure)
	}
	if err != nil {
		return nil, err
	}
	root, err := link(parsed.Root(), "", map[string]*node{})
	return &Schema{root: root}, err
}

func link(from *avrolib.SchemaNode, namespace string, named map[string]*node) (*node, error) {
	n := &node{kind: from.Type, size: from.Size, scale: int64(from.Scale)}
	if from.OkLogicalType() {
		n.logical = from.LogicalType
	}
	var parts []*avrolib.SchemaNode
	switch from.Type {
	case "null", "boolean", "int", "long", "float", "double", "bytes", "string":
	case "array":
		parts = append(parts, from.Items)
	case "map":
		parts = append(parts, from.Values)
	case "union":
		for i := range from.Branches {
			parts = append(parts, &from.Branches[i])
		}
	case "record", "error", "enum", "fixed":
		n.name = fullName(from.Name, from.Namespace)
		namespace = n.name[:max(0, strings.LastIndexByte(n.name, '.'))]
		named[n.name] = n
		labels := from.Symbols
		if from.Type != "enum" {
			labels = nil
			for i := range from.Fields {
				labels, parts = append(labels, from.Fields[i].Name), append(parts, &from.Fields[i].Type)
			}
		}
		for _, label := range labels {
			n.labels = append(n.labels, string(jsontext.String(nil, []byte(label))))
		}
	default:
		for _, name := range []string{fullName(from.Type, namespace), strings.TrimPrefix(from.Type, ".")} {
			if defined := named[name]; defined != nil {
				return defined, nil
			}
		}
		return nil, fmt.Errorf("the type %s is not defined", from.Type)
	}
	for _, part := range parts {
		linked, err := link(part, namespace, named)
		if err != nil {
			return nil, err
		}
		n.parts = append(n.parts, linked)
	}
	return n, nil
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

// Name is the full name of the schema's type, or its kind if it has none.
func (s *Schema) Name() string {
	if s.root.name != "" {
		return s.root.name
	}
	return s.root.kind
}

// Framed is the schema for what follows a Schema Registry's frame. Confluent's
// serializers write a value that is only bytes as it is, without Avro's length before it.
func (s *Schema) Framed() *Schema { return &Schema{root: s.root, framed: true} }

// Select picks a type by name from a schema that lists several, as a union.
func (s *Schema) Select(name string) (*Schema, error) {
	candidates := []*node{s.root}
	if s.root.kind == "union" {
		candidates = s.root.parts
	}
	var names []string
	for _, n := range candidates {
		if n.name == name || strings.HasSuffix(n.name, "."+name) {
			return &Schema{root: n}, nil
		}
		names = append(names, (&Schema{root: n}).Name())
	}
	return nil, fmt.Errorf("it has no type %s, only %s", name, strings.Join(names, ", "))
}
