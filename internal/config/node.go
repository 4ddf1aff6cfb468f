package config

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// node is a value in config.yaml, with the place of its key.
type node struct {
	*yaml.Node
	origin
	key string
}

func (n node) child(key string, line int, content *yaml.Node) node {
	if content.Kind == yaml.AliasNode {
		content = content.Alias
	}
	at := n.origin
	at.line, at.name = line, strings.Trim(at.name+"."+key, ".")
	return node{Node: content, origin: at, key: key}
}

func (n node) isNull() bool { return n.Tag == "!!null" }

// fields lists a mapping in the file's order. One level of "<<" is merged in.
func (n node) fields() ([]node, error) {
	own, err := n.ownFields()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(own, func(field node) bool { return field.key == "<<" })
	if i < 0 {
		return own, nil
	}
	inherited, err := node{Node: own[i].Node, origin: n.origin}.ownFields()
	inherited = slices.DeleteFunc(inherited, func(a node) bool {
		return slices.ContainsFunc(own, func(b node) bool { return a.key == b.key })
	})
	return slices.Replace(own, i, i+1, inherited...), err
}

func (n node) ownFields() ([]node, error) {
	if n.isNull() {
		return nil, nil
	}
	if n.Kind != yaml.MappingNode {
		return nil, n.errorf(`it should hold lines of "key: value"`)
	}
	var fields []node
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		field := n.child(pair[0].Value, pair[0].Line, pair[1])
		if first, twice := lines[field.key]; twice {
			return nil, field.errorf("it is already set on line %d", first)
		}
		lines[field.key] = field.line
		fields = append(fields, field)
	}
	return fields, nil
}

// text is the value as a flag would spell it. A scalar is taken as written, so 007 stays 007.
func (n node) text(shape shape) (string, error) {
	var parts []string
	switch {
	case n.isNull():
	case !strings.HasPrefix(n.Tag, "!!"):
		return "", n.errorf("put a value that starts with ! in quotes")
	case n.Kind == yaml.ScalarNode:
		return n.Value, nil
	case n.Kind == yaml.SequenceNode && shape == list:
		for _, item := range n.Content {
			text, err := n.child("", item.Line, item).text(single)
			if err != nil {
				return "", err
			}
			parts = append(parts, text)
		}
	case n.Kind == yaml.MappingNode && shape == pairs:
		texts, err := n.texts()
		if err != nil {
			return "", err
		}
		for _, key := range slices.Sorted(maps.Keys(texts)) {
			parts = append(parts, key+"="+texts[key])
		}
	case shape == pairs:
		return "", n.errorf(`it should be lines of "key: value"`)
	default:
		return "", n.errorf("it should be one value, in quotes if it starts with [ or {")
	}
	return strings.Join(parts, ","), nil
}

// texts reads a mapping of single values, and leaves out those that are empty.
func (n node) texts() (map[string]string, error) {
	fields, err := n.fields()
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for _, field := range fields {
		text, err := field.text(single)
		if err != nil {
			return nil, err
		}
		if text != "" {
			texts[field.key] = text
		}
	}
	return texts, nil
}
