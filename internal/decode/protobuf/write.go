package protobuf

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"lagtop/internal/decode/jsontext"
)

// maxDepth is the nesting that Protobuf's own Java and C++ libraries accept.
const maxDepth = 100

// Append appends the message that data encodes.
func (m Message) Append(dst, data []byte) ([]byte, error) {
	w := writer{schema: m.schema, out: dst}
	message, err := w.unmarshal(m.descriptor, data)
	if err != nil {
		// The library varies the space after its prefix, so that nobody relies on it.
		return dst, errors.New(strings.TrimLeft(strings.TrimPrefix(err.Error(), "proto:"), " \u00a0"))
	}
	w.message(message)
	return w.out, nil
}

type writer struct {
	schema   *Schema
	out      []byte
	anyDepth int // how many google.protobuf.Any are open
}

func (w *writer) unmarshal(descriptor protoreflect.MessageDescriptor, data []byte) (protoreflect.Message, error) {
	message := dynamicpb.NewMessage(descriptor)
	return message, proto.UnmarshalOptions{Resolver: w.schema.types, RecursionLimit: maxDepth}.Unmarshal(data, message)
}

func (w *writer) message(m protoreflect.Message) {
	if !w.wellKnown(m) {
		w.out = append(w.out, '{')
		w.fields(m)
		w.out = append(w.out, '}')
	}
}

// separate writes the comma that all but the first item of a list need.
func (w *writer) separate() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' {
		w.out = append(w.out, ',')
	}
}

func (w *writer) key(name string) {
	w.separate()
	w.out = append(jsontext.String(w.out, []byte(strings.ToValidUTF8(name, "\ufffd"))), ':')
}

func (w *writer) fields(m protoreflect.Message) {
	var extensions []protoreflect.FieldDescriptor
	if m.Descriptor().ExtensionRanges().Len() > 0 {
		m.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
			if field.IsExtension() {
				extensions = append(extensions, field)
			}
			return true
		})
		slices.SortFunc(extensions, func(a, b protoreflect.FieldDescriptor) int { return cmp.Compare(a.Number(), b.Number()) })
	}
	declared := m.Descriptor().Fields()
	for i := range declared.Len() {
		if field := declared.Get(i); !field.HasPresence() || m.Has(field) {
			w.field(field, m.Get(field))
		}
	}
	for _, field := range extensions {
		w.field(field, m.Get(field))
	}
	if unknown := m.GetUnknown(); len(unknown) > 0 {
		w.key("@unknown")
		w.out = jsontext.Base64(w.out, unknown)
	}
}

func (w *writer) field(field protoreflect.FieldDescriptor, value protoreflect.Value) {
	w.key(field.TextName())
	switch {
	case field.IsMap():
		var keys []protoreflect.MapKey
		value.Map().Range(func(key protoreflect.MapKey, _ protoreflect.Value) bool {
			keys = append(keys, key)
			return true
		})
		slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return cmp.Compare(a.String(), b.String()) })
		w.out = append(w.out, '{')
		for _, key := range keys {
			w.key(key.String())
			w.value(field.MapValue(), value.Map().Get(key))
		}
		w.out = append(w.out, '}')
	case field.IsList():
		w.out = append(w.out, '[')
		for i := range value.List().Len() {
			w.separate()
			w.value(field, value.List().Get(i))
		}
		w.out = append(w.out, ']')
	default:
		w.value(field, value)
	}
}

func (w *writer) value(field protoreflect.FieldDescriptor, value protoreflect.Value) {
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		w.message(value.Message())
	case protoreflect.BoolKind:
		w.out = strconv.AppendBool(w.out, value.Bool())
	case protoreflect.StringKind:
		if text := []byte(value.String()); utf8.Valid(text) {
			w.out = jsontext.String(w.out, text)
		} else { // proto2 allows it
			w.out = jsontext.Base64(w.out, text)
		}
	case protoreflect.BytesKind:
		w.out = jsontext.Base64(w.out, value.Bytes())
	case protoreflect.FloatKind:
		w.out = jsontext.Float(w.out, value.Float(), 32)
	case protoreflect.DoubleKind:
		w.out = jsontext.Float(w.out, value.Float(), 64)
	case protoreflect.EnumKind:
		if symbol := field.Enum().Values().ByNumber(value.Enum()); symbol != nil {
			w.out = jsontext.String(w.out, []byte(symbol.Name()))
		} else {
			w.out = strconv.AppendInt(w.out, int64(value.Enum()), 10)
		}
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind, protoreflect.Fixed32Kind, protoreflect.Fixed64Kind:
		w.out = strconv.AppendUint(w.out, value.Uint(), 10)
	default:
		w.out = strconv.AppendInt(w.out, value.Int(), 10)
	}
}

// wellKnown writes a type that has a form of its own. It returns false for a value that
// does not fit the form, such as a time after the year 9999.
func (w *writer) wellKnown(m protoreflect.Message) bool {
	descriptor := m.Descriptor()
	field := descriptor.Fields().ByNumber
	switch file := descriptor.ParentFile().Path(); file {
	case "google/protobuf/wrappers.proto":
		w.value(field(1), m.Get(field(1)))
		return true
	case "google/protobuf/timestamp.proto", "google/protobuf/duration.proto", "google/protobuf/struct.proto", "google/protobuf/field_mask.proto":
		document, err := protojson.Marshal(m.Interface())
		written := false
		if err == nil {
			w.out, written = jsontext.Compact(w.out, document)
		}
		return written
	case "google/protobuf/any.proto":
		return w.unpackAny(m.Get(field(1)).String(), m.Get(field(2)).Bytes())
	case "confluent/type/decimal.proto":
		unscaled, scale := field(1), field(3)
		isConfluents := isSingular(unscaled, protoreflect.BytesKind) && isSingular(scale, protoreflect.Int32Kind)
		if !isConfluents || len(m.Get(unscaled).Bytes()) > jsontext.MaxDecimalBytes {
			return false
		}
		w.out = jsontext.Decimal(w.out, m.Get(unscaled).Bytes(), m.Get(scale).Int())
		return true
	}
	return false
}

func isSingular(field protoreflect.FieldDescriptor, kind protoreflect.Kind) bool {
	return field != nil && field.Kind() == kind && !field.IsList()
}

// unpackAny writes a google.protobuf.Any, if the schema has its type.
func (w *writer) unpackAny(url string, data []byte) bool {
	const maxAnyDepth = 4
	kind, err := w.schema.types.FindMessageByURL(url)
	if err != nil || w.anyDepth == maxAnyDepth {
		return false
	}
	inner, err := w.unmarshal(kind.Descriptor(), data)
	if err != nil {
		return false
	}
	w.anyDepth++
	w.out = jsontext.String(append(w.out, `{"@type":`...), []byte(url))
	start := len(w.out)
	w.key("value")
	if !w.wellKnown(inner) {
		w.out = w.out[:start]
		w.fields(inner)
	}
	w.out = append(w.out, '}')
	w.anyDepth--
	return true
}
