package find

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/internal/decode/jsontext"
	"lagtop/model"
)

// Query is what a record must have: all that is set.
type Query struct {
	// Key is the whole key, as it is decoded.
	Key     model.Maybe[string]
	Headers []model.Header
	// Contains is text in the key, the value or a header's value, as stored or as decoded.
	Contains string
	Filter   *filter.Filter
}

// ParseHeader reads NAME=VALUE.
func ParseHeader(text string) (model.Header, error) {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return model.Header{}, fmt.Errorf("%q is no header; write NAME=VALUE", text)
	}
	return model.Header{Key: []byte(name), Value: []byte(value)}, nil
}

// QuerySyntax describes what [ParseQuery] reads.
const QuerySyntax = "A whole key, or header:NAME=VALUE, contains:TEXT or filter:JQ."

// ParseQuery reads one condition from a line. Anything without one of the prefixes is a key, as is what follows "key:".
func ParseQuery(text string) (Query, error) {
	kind, rest, _ := strings.Cut(text, ":")
	switch {
	case text == "" || text == "contains:":
		return Query{}, errors.New("give a key, or what else to find")
	case kind == text:
	case kind == "key":
		text = rest
	case kind == "contains":
		return Query{Contains: rest}, nil
	case kind == "header":
		header, err := ParseHeader(rest)
		return Query{Headers: []model.Header{header}}, err
	case kind == "filter":
		parsed, err := filter.Parse(rest)
		return Query{Filter: parsed}, err
	}
	return Query{Key: model.Some(text)}, nil
}

// wantedKey is a key as the user typed it, in the forms that a record may have it.
type wantedKey struct {
	text []byte
	// documents are the text as JSON: a string, and the value that it spells, if it does.
	documents [][]byte
	// binary are the bytes that it may stand for: Java's integers, a UUID, and the base64 in which lagtop prints a key that it cannot decode.
	binary [][]byte
}

func newWantedKey(text string) *wantedKey {
	k := &wantedKey{text: []byte(text), documents: [][]byte{jsontext.String(nil, []byte(text))}}
	if document, valid := jsontext.Compact(nil, k.text); valid {
		k.documents = append(k.documents, document)
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		long := binary.BigEndian.AppendUint64(nil, uint64(n))
		k.binary = append(k.binary, long)
		if n == int64(int32(n)) {
			k.binary = append(k.binary, long[4:])
		}
	}
	if uuid, err := hex.DecodeString(strings.ReplaceAll(text, "-", "")); err == nil && len(uuid) == 16 {
		k.binary = append(k.binary, uuid)
	}
	if raw, err := base64.StdEncoding.DecodeString(text); err == nil && len(raw) > 0 {
		k.binary = append(k.binary, raw)
	}
	return k
}

func (k *wantedKey) matches(key *decode.Field) bool {
	switch {
	case key.Format == decode.Null:
		return false
	case bytes.Equal(key.Data, k.text):
		return true
	case key.Document:
		return hasBytes(k.documents, key.Data)
	}
	return key.Format == decode.Bytes && hasBytes(k.binary, key.Raw)
}

func hasBytes(list [][]byte, wanted []byte) bool {
	return slices.ContainsFunc(list, func(b []byte) bool { return bytes.Equal(b, wanted) })
}

// likelyBytes are the forms that a topic's format decodes to the key, or else its text. A registry's
// format is not among them, since the bytes begin with the id of a schema that only a record names.
func (k *wantedKey) likelyBytes(decoder *decode.Decoder, topic string) (likely [][]byte) {
	for _, raw := range append([][]byte{k.text}, k.binary...) {
		key := decoder.Peek(&model.Record{TopicPartition: model.TopicPartition{Topic: topic}, Key: raw}).Key
		if key.Err == nil && k.matches(key) {
			likely = append(likely, raw)
		}
	}
	if likely == nil {
		return [][]byte{k.text}
	}
	return likely
}

// hasHeaders reports whether each wanted header is among a record's.
func hasHeaders(record *model.Record, wanted []model.Header) bool {
	for _, w := range wanted {
		same := func(h model.Header) bool {
			return h.Value != nil && bytes.Equal(h.Key, w.Key) && bytes.Equal(h.Value, w.Value)
		}
		if !slices.ContainsFunc(record.Headers, same) {
			return false
		}
	}
	return true
}

func containsText(r *decode.Record, text []byte) bool {
	inField := func(f *decode.Field) bool { return bytes.Contains(f.Raw, text) || bytes.Contains(f.Data, text) }
	return inField(r.Value) || inField(r.Key) || slices.ContainsFunc(r.Headers, func(h model.Header) bool { return bytes.Contains(h.Value, text) })
}
