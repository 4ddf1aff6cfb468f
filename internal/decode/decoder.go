package decode

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"lagtop/internal/decode/jsontext"
	"lagtop/internal/decode/registry"
	"lagtop/model"
)

// Field is a key or a value.
type Field struct {
	// Format is what it was read as. It is [Bytes] if Err is set.
	Format Format
	// Data is JSON on one line if Document is set. Otherwise it is text, or for [Bytes] the same as Raw.
	Data     []byte
	Document bool
	Raw      []byte
	// Schema names the schema that it was read with, or that it did not fit.
	Schema string
	// Err is why it is left as bytes.
	Err error
}

// Malformed reports whether the bytes are not what they should be, rather than
// of a kind that nobody has named or of a schema that is out of reach.
func (f *Field) Malformed() bool {
	_, unknown := errors.AsType[unrecognised](f.Err)
	return f.Err != nil && !unknown && !f.Postponed()
}

// Postponed reports whether the field may yet decode, when the registry answers.
func (f *Field) Postponed() bool {
	_, unavailable := errors.AsType[*registry.Unavailable](f.Err)
	return unavailable || errors.Is(f.Err, ErrPending)
}

// unrecognised is why [Auto] made nothing of some bytes.
type unrecognised string

func (u unrecognised) Error() string { return string(u) }

// Record is a record with its key and value decoded.
type Record struct {
	*model.Record
	Key, Value *Field

	stamps stampCache
}

// Decoder serves one goroutine. A record that it returns lasts until its next call.
type Decoder struct {
	formats    *Formats
	verbatim   bool
	key, value side
	record     Record
	// chosen are the formats of topic, the last record's.
	topic  string
	chosen pair
}

// side decodes either keys or values.
type side struct {
	Field
	// header is the one that may hold the schema's id, and flag the one that chooses the format.
	header, flag string
	buffer       []byte
}

// NewDecoder returns a decoder that finds out what each field is.
func (f *Formats) NewDecoder() *Decoder {
	d := &Decoder{formats: f, chosen: f.fallback}
	d.key.header, d.key.flag = "__key_schema_id", "--key-format"
	d.value.header, d.value.flag = "__value_schema_id", "--value-format"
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

// Decode waits for a schema that has yet to be fetched, at most until ctx ends.
func (d *Decoder) Decode(ctx context.Context, r *model.Record) *Record {
	if r.Topic != d.topic {
		d.topic, d.chosen = r.Topic, d.formats.of(r.Topic)
	}
	chosen := &d.chosen
	d.record.Record = r
	if r.Kind != model.KindData && r.Kind != model.KindAborted {
		chosen = &pair{reading{format: Bytes}, reading{format: Bytes}}
		if r.Kind == model.KindUnreadable {
			chosen.value.format = Text
		}
	}
	d.field(ctx, &d.key, r.Key, &chosen.key)
	d.field(ctx, &d.value, r.Value, &chosen.value)
	return &d.record
}

// Peek never waits: a field whose schema has not arrived has [ErrPending] for now.
func (d *Decoder) Peek(r *model.Record) *Record { return d.Decode(impatient{context.Background()}, r) }

// impatient is the context of a caller that does not wait.
type impatient struct{ context.Context }

// keptBufferBytes is the largest buffer that outlives the next record.
const keptBufferBytes = 4 << 20

func (d *Decoder) field(ctx context.Context, s *side, raw []byte, r *reading) {
	s.Format, s.Data, s.Raw, s.Document, s.Schema, s.Err = r.format, raw, raw, false, "", nil
	switch {
	case raw == nil:
		s.Format = Null
		return
	case d.verbatim && r.format == Auto && d.formats.schemas == nil:
		s.Format = Bytes
		return
	}
	if s.buffer = s.buffer[:0]; cap(s.buffer) > keptBufferBytes {
		s.buffer = nil
	}
	if err := d.read(ctx, s, r); err != nil {
		s.Field = Field{Format: Bytes, Data: raw, Raw: raw, Schema: s.Schema, Err: err}
	}
}

func (d *Decoder) read(ctx context.Context, s *side, r *reading) error {
	switch {
	case r.err != nil:
		return unrecognised(r.err.Error())
	case r.local != nil:
		return s.local(*r)
	}
	switch r.format {
	case Auto, Avro, Protobuf, JSONSchema:
		f, framed := findFrame(s.Raw, d.record.Headers, s.header)
		switch {
		case framed && d.formats.schemas != nil:
			return s.registered(ctx, d.formats.schemas, f, r.format)
		case framed && r.format == JSONSchema:
			s.Schema = "schema " + f.id.String()
			return s.json(f.payload(f.rest))
		case r.format != Auto:
			return errUnframed
		case d.verbatim:
			s.Format = Bytes
		case framed:
			return unrecognised(fmt.Sprintf("it seems to be of schema %s; give --schema-registry, or %s", f.id, s.flag))
		default:
			return s.recognise()
		}
	case Bytes:
	case Text:
		if !utf8.Valid(s.Raw) {
			return errors.New("it is not UTF-8")
		}
	case JSON:
		return s.json(s.Raw)
	case Hex:
		s.text(hex.AppendEncode(s.buffer, s.Raw))
	case Base64:
		s.text(base64.StdEncoding.AppendEncode(s.buffer, s.Raw))
	case UUID:
		return s.uuid()
	default:
		return s.number()
	}
	return nil
}

// recognise takes only objects and arrays for JSON, so that the text "null" or "007" stays text.
func (s *side) recognise() error {
	start := s.Raw
	if len(start) > 0 && start[0] <= ' ' {
		start = bytes.TrimLeft(start, " \t\r\n")
	}
	if len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		if document, valid := jsontext.Compact(s.buffer, s.Raw); valid {
			s.Format = JSON
			return s.document(document, nil)
		}
	}
	// Small numbers are valid UTF-8 too, but start with a zero.
	if len(s.Raw) > 0 && s.Raw[0] == 0 || !utf8.Valid(s.Raw) {
		return unrecognised("it is neither text nor JSON; say what it is with " + s.flag)
	}
	s.Format = Text
	return nil
}

func (s *side) text(text []byte) { s.buffer, s.Data = text, text }

func (s *side) document(document []byte, err error) error {
	if err == nil {
		s.buffer, s.Data, s.Document = document, document, true
	}
	return err
}

func (s *side) json(text []byte) error {
	if document, valid := jsontext.Compact(s.buffer, text); valid {
		return s.document(document, nil)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return fmt.Errorf("it is not JSON: %w, at byte %d", syntax, syntax.Offset)
	}
	return fmt.Errorf("it is not JSON in UTF-8 of at most %d levels", jsontext.MaxDepth)
}
