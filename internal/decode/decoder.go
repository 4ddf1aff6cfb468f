package decode

import (
	"context"
	"errors"
	"fmt"

	"lagtop/model"
)

// Record is a record with its key and value decoded.
type Record struct {
	*model.Record
	Key, Value *Field

	jsonCache jsonCache
}

// Undecoded is the value or else the key if it did not decode, or nil. A key of an unknown format is too common to count.
func (r *Record) Undecoded() *Field {
	switch {
	case r.Value.Err != nil:
		return r.Value
	case r.Key.Err != nil && (r.Key.Malformed() || r.Key.Postponed()):
		return r.Key
	}
	return nil
}

// Fields is a set of a record's key and value.
type Fields uint8

// The sets.
const (
	Key Fields = 1 << iota
	Value
	KeyAndValue = Key | Value
)

// Decoder serves one goroutine. A record that it returns lasts until its next call.
type Decoder struct {
	formats    *Formats
	wanted     Fields
	verbatim   bool
	peeking    bool
	key, value fieldDecoder
	record     Record
	// chosen are the formats of topic, the last record's.
	topic  string
	chosen topicFormats
}

// NewDecoder returns a decoder that finds out what each field is.
func (f *Formats) NewDecoder() *Decoder {
	d := &Decoder{formats: f, wanted: KeyAndValue, chosen: f.fallback, key: newFieldDecoder("key"), value: newFieldDecoder("value")}
	d.record.Key, d.record.Value = &d.key.Field, &d.value.Field
	return d
}

// NewVerbatimDecoder returns a decoder for passing fields on. Where no format was
// chosen, it leaves them exactly as they are, unless they name a schema of the registry.
func (f *Formats) NewVerbatimDecoder() *Decoder {
	d := f.NewDecoder()
	d.verbatim = true
	return d
}

// Only has d leave any other field as [Bytes], with no error and no request to the registry. It returns d.
func (d *Decoder) Only(wanted Fields) *Decoder {
	d.wanted = wanted
	return d
}

// Decode waits for a schema that has yet to be fetched, at most until ctx ends.
func (d *Decoder) Decode(ctx context.Context, r *model.Record) *Record {
	if r.Topic != d.topic {
		d.topic, d.chosen = r.Topic, d.formats.of(r.Topic)
	}
	key, value := &d.chosen.key, &d.chosen.value
	hasData := r.Kind == model.KindData || r.Kind == model.KindAborted
	if !hasData || d.wanted&Key == 0 {
		key = &fieldFormat{format: Bytes}
	}
	if r.Kind == model.KindUnreadable {
		value = &fieldFormat{format: Text} // the reason
	} else if !hasData || d.wanted&Value == 0 {
		value = &fieldFormat{format: Bytes}
	}
	d.record.Record = r
	d.decodeField(ctx, &d.key, r.Key, key)
	d.decodeField(ctx, &d.value, r.Value, value)
	return &d.record
}

// Peek never waits: a field whose schema has not arrived has [ErrPending] for now.
func (d *Decoder) Peek(r *model.Record) *Record {
	d.peeking = true
	defer func() { d.peeking = false }()
	return d.Decode(context.Background(), r)
}

// maxKeptBufferBytes is the largest buffer that is used again for the next record.
const maxKeptBufferBytes = 4 << 20

func (d *Decoder) decodeField(ctx context.Context, field *fieldDecoder, raw []byte, as *fieldFormat) {
	field.Format, field.Data, field.Raw, field.Document, field.Schema, field.Err = as.format, raw, raw, false, "", nil
	switch {
	case raw == nil:
		field.Format = Null
		return
	case d.verbatim && as.format == Auto && d.formats.schemas == nil:
		field.Format = Bytes
		return
	}
	field.buffer = field.buffer[:0]
	if cap(field.buffer) > maxKeptBufferBytes {
		field.buffer = nil
	}
	if err := d.read(ctx, field, as); err != nil {
		field.Field = Field{Format: Bytes, Data: raw, Raw: raw, Schema: field.Schema, Err: err}
	}
}

func (d *Decoder) read(ctx context.Context, field *fieldDecoder, as *fieldFormat) error {
	switch {
	case as.err != nil:
		return unrecognised(as.err.Error())
	case as.local != nil:
		return field.readLocal(as.local)
	case !as.format.mayBeFramed():
		return field.readPlain()
	}
	f, framed := findFrame(field.Raw, d.record.Headers, field.idHeader)
	switch {
	case framed && d.formats.schemas != nil:
		return d.readFramed(ctx, field, f, as.format)
	case framed && as.format == JSONSchema:
		field.Schema = "schema " + f.id.String()
		return field.readJSON(f.payload(f.rest))
	case as.format != Auto:
		return errors.New("it does not start with the Schema Registry's zero byte and schema id")
	case d.verbatim:
		field.Format = Bytes
		return nil
	case framed:
		return unrecognised(fmt.Sprintf("it seems to be of schema %s; give --schema-registry, or %s", f.id, field.flag))
	}
	return field.detect()
}
