package config

import "strings"

// Topic says how one topic's records are decoded. The texts are as they were written, unchecked.
type Topic struct {
	KeyFormat, ValueFormat string
	ProtoPath              []string
	// Dir is where relative paths start.
	Dir string
}

func readTopics(n node) (map[string]Topic, error) {
	entries, err := n.fields()
	if err != nil {
		return nil, err
	}
	topics := map[string]Topic{}
	for _, entry := range entries {
		fields, err := entry.fields()
		if err != nil {
			return nil, err
		}
		topic := Topic{Dir: n.dir}
		for _, field := range fields {
			switch field.key {
			case "key_format":
				topic.KeyFormat, err = field.text(single)
			case "value_format":
				topic.ValueFormat, err = field.text(single)
			case "proto_path":
				var dirs string
				dirs, err = field.text(list)
				topic.ProtoPath = strings.FieldsFunc(dirs, func(r rune) bool { return r == ',' })
			default:
				err = field.unknown([]string{"key_format", "value_format", "proto_path"})
			}
			if err != nil {
				return nil, err
			}
		}
		topics[entry.key] = topic
	}
	return topics, nil
}
