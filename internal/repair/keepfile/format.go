package keepfile

import (
	"encoding/base64"
	"unicode/utf8"

	"lagtop/model"
)

// version changes when a reader of the old lines would misread the new.
const version = 1

// line is one line of a file of skipped records. Bytes are a string if they
// are UTF-8, and otherwise base64, as their format says; null stays null.
type line struct {
	Version     int      `json:"version"`
	Group       string   `json:"group"`
	Topic       string   `json:"topic"`
	Partition   int32    `json:"partition"`
	Offset      int64    `json:"offset"`
	Timestamp   int64    `json:"timestamp"`
	Key         *string  `json:"key"`
	KeyFormat   string   `json:"key_format,omitempty"`
	Value       *string  `json:"value"`
	ValueFormat string   `json:"value_format,omitempty"`
	Headers     []header `json:"headers"`
}

type header struct {
	Key         *string `json:"key"`
	KeyFormat   string  `json:"key_format,omitempty"`
	Value       *string `json:"value"`
	ValueFormat string  `json:"value_format,omitempty"`
}

func encodeBytes(bytes []byte) (text *string, format string) {
	switch {
	case bytes == nil:
		return nil, ""
	case utf8.Valid(bytes):
		return new(string(bytes)), "text"
	}
	return new(base64.StdEncoding.EncodeToString(bytes)), "base64"
}

func lineOf(group string, r *model.Record) line {
	l := line{
		Version: version, Group: group, Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Timestamp: r.Timestamp,
		Headers: make([]header, len(r.Headers)),
	}
	l.Key, l.KeyFormat = encodeBytes(r.Key)
	l.Value, l.ValueFormat = encodeBytes(r.Value)
	for i, original := range r.Headers {
		h := &l.Headers[i]
		h.Key, h.KeyFormat = encodeBytes(original.Key)
		h.Value, h.ValueFormat = encodeBytes(original.Value)
	}
	return l
}
