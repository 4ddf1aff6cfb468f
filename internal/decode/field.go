package decode

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"lagtop/internal/decode/jsontext"
	"lagtop/internal/decode/registry"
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
// of an unknown format or of a schema that the registry has yet to send.
func (f *Field) Malformed() bool {
	_, unknown := errors.AsType[unrecognised](f.Err)
	return f.Err != nil && !unknown && !f.Postponed()
}

// Postponed reports whether the field may yet decode, when the registry answers.
func (f *Field) Postponed() bool {
	_, unavailable := errors.AsType[*registry.UnavailableError](f.Err)
	return unavailable || errors.Is(f.Err, ErrPending)
}

// unrecognised is why [Auto] could not tell what some bytes are.
type unrecognised string

func (u unrecognised) Error() string { return string(u) }

// fieldDecoder decodes either keys or values, into its Field.
type fieldDecoder struct {
	Field
	// name is "key" or "value".
	name string
	// idHeader is the header that may hold the schema's id, and flag the flag that chooses the format.
	idHeader, flag string
	// subject is the registry's subject for this field in subjectTopic.
	subject, subjectTopic string
	buffer                []byte
}

func newFieldDecoder(name string) fieldDecoder {
	return fieldDecoder{name: name, idHeader: "__" + name + "_schema_id", flag: "--" + name + "-format"}
}

// readPlain decodes by a format that has no schema.
func (d *fieldDecoder) readPlain() error {
	switch d.Format {
	case Bytes:
	case Text:
		if !utf8.Valid(d.Raw) {
			return errors.New("it is not UTF-8")
		}
	case JSON:
		return d.readJSON(d.Raw)
	case Hex:
		d.setText(hex.AppendEncode(d.buffer, d.Raw))
	case Base64:
		d.setText(base64.StdEncoding.AppendEncode(d.buffer, d.Raw))
	case UUID:
		return d.readUUID()
	default:
		return d.readNumber()
	}
	return nil
}

// detect takes only objects and arrays for JSON, so that the text "null" or "007" stays text.
func (d *fieldDecoder) detect() error {
	start := d.Raw
	if len(start) > 0 && start[0] <= ' ' {
		start = bytes.TrimLeft(start, " \t\r\n")
	}
	if len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		if document, valid := jsontext.Compact(d.buffer, d.Raw); valid {
			d.Format = JSON
			return d.setDocument(document, nil)
		}
	}
	// Small numbers are valid UTF-8 too, but start with a zero.
	if len(d.Raw) > 0 && d.Raw[0] == 0 || !utf8.Valid(d.Raw) {
		return unrecognised("it is neither text nor JSON; say what it is with " + d.flag)
	}
	d.Format = Text
	return nil
}

func (d *fieldDecoder) readJSON(text []byte) error {
	if document, valid := jsontext.Compact(d.buffer, text); valid {
		return d.setDocument(document, nil)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return fmt.Errorf("it is not JSON: %w, at byte %d", syntax, syntax.Offset)
	}
	return fmt.Errorf("it is not JSON in UTF-8 of at most %d levels", jsontext.MaxDepth)
}

func (d *fieldDecoder) setText(text []byte) { d.buffer, d.Data = text, text }

func (d *fieldDecoder) setDocument(document []byte, err error) error {
	if err == nil {
		d.buffer, d.Data, d.Document = document, document, true
	}
	return err
}
