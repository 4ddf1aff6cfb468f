// Package decode turns the bytes of keys and values into text and documents.
//
// [Formats] holds what the user chose, and the schemas. A [Decoder] applies it
// to one record after another. Decoding never fails: a [Field] that does not
// decode keeps its bytes, and says why.
package decode

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"lagtop/internal/decode/registry"
	"lagtop/model"
	"lagtop/model/suggest"
)

// Format is a way to read bytes, under the name that the user types.
type Format string

// The formats. A decoded field never has Auto, and only a field has Null.
const (
	Auto       Format = "auto"
	Null       Format = "null"
	Bytes      Format = "bytes"
	Text       Format = "text"
	JSON       Format = "json"
	Hex        Format = "hex"
	Base64     Format = "base64"
	Short      Format = "short"
	Int        Format = "int"
	Long       Format = "long"
	Float      Format = "float"
	Double     Format = "double"
	UUID       Format = "uuid"
	Avro       Format = "avro"
	Protobuf   Format = "protobuf"
	JSONSchema Format = "json-schema"
)

func (f Format) mayBeFramed() bool { return f == Auto || f == Avro || f == Protobuf || f == JSONSchema }

// Names lists the formats that can be chosen.
func Names() (names []string) {
	for _, format := range []Format{Auto, Text, JSON, Bytes, Hex, Base64, Short, Int, Long, Float, Double, UUID, Avro, Protobuf, JSONSchema} {
		names = append(names, string(format))
	}
	return names
}

// Choice is the user's choice for keys and values: empty, the name of a format,
// or a schema file with an optional type, as in "order.proto#shop.Order".
type Choice struct {
	Key, Value string
	// ProtoPath lists the directories that hold a .proto file's imports.
	ProtoPath []string
	// Dir is where relative paths start, if not in the working directory.
	Dir string
}

// Formats is safe for concurrent use.
type Formats struct {
	fallback topicFormats
	topics   map[string]topicFormats
	schemas  *schemaCache // nil without a registry
}

type topicFormats struct{ key, value fieldFormat }

// fieldFormat is the choice for keys or for values, with its schema file loaded.
type fieldFormat struct {
	format Format
	local  localSchema
	// err is why a topic's choice cannot be used.
	err error
}

// New reads the schema files. flags holds for all topics, and beats a topic's
// own choice. An error in a topic's choice affects only that topic: see [Formats.Check].
// Requests to the registry end with ctx.
func New(ctx context.Context, flags Choice, topics map[string]Choice, settings registry.Settings) (*Formats, error) {
	f := &Formats{topics: map[string]topicFormats{}}
	if len(settings.URLs) > 0 {
		client, err := registry.New(settings)
		if err != nil {
			return nil, err
		}
		f.schemas = newSchemaCache(ctx, client)
	}
	f.fallback = topicFormats{f.prepare(flags.Key, flags, "--key-format"), f.prepare(flags.Value, flags, "--value-format")}
	for topic, choice := range topics {
		chosen := f.fallback
		if flags.Key == "" {
			chosen.key = f.prepare(choice.Key, choice, "the key format of topic "+topic)
		}
		if flags.Value == "" {
			chosen.value = f.prepare(choice.Value, choice, "the value format of topic "+topic)
		}
		f.topics[topic] = chosen
	}
	return f, cmp.Or(f.fallback.key.err, f.fallback.value.err)
}

func (f *Formats) of(topic string) topicFormats {
	if chosen, own := f.topics[topic]; own {
		return chosen
	}
	return f.fallback
}

// Check returns the first error in the choices for these topics.
func (f *Formats) Check(topics []model.Selection) error {
	for _, selection := range topics {
		chosen := f.of(selection.Topic)
		if err := cmp.Or(chosen.key.err, chosen.value.err); err != nil {
			return err
		}
	}
	return nil
}

func (f *Formats) prepare(text string, choice Choice, source string) fieldFormat {
	r, err := f.parse(strings.TrimSpace(text), choice)
	if err != nil {
		return fieldFormat{err: fmt.Errorf("%s: %w", source, err)}
	}
	return r
}

func (f *Formats) parse(text string, choice Choice) (fieldFormat, error) {
	name, file, _ := strings.Cut(text, ":")
	name = strings.ToLower(name)
	format := cmp.Or(map[string]Format{
		"": Auto, "string": Text, "raw": Bytes, "integer": Int, "proto": Protobuf, "jsonschema": JSONSchema,
	}[name], Format(name))
	switch needsSchema := format == Avro || format == Protobuf; {
	case needsSchema && file != "":
		return loadSchema(format, file, choice)
	case needsSchema && f.schemas == nil:
		return fieldFormat{}, fmt.Errorf("%s needs --schema-registry, or the name of a schema file in its place", format)
	case file == "" && slices.Contains(Names(), string(format)):
		return fieldFormat{format: format}, nil
	case strings.ContainsAny(text, "./"):
		return loadSchema(Auto, text, choice)
	}
	hint := cmp.Or(suggest.Hint(name, Names()), "; choose a schema file or one of "+strings.Join(Names(), ", "))
	return fieldFormat{}, fmt.Errorf("%q is not a format%s", text, hint)
}
