package decode

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"lagtop/internal/decode/avro"
	"lagtop/internal/decode/protobuf"
	"lagtop/internal/decode/registry"
	"lagtop/model"
)

// registeredSchema is a schema from the registry, compiled.
type registeredSchema struct {
	format Format
	label  string // "schema 7"
	avro   *avro.Schema
	proto  *protobuf.Schema
}

func compile(id registry.ID, source registry.Schema) (_ *registeredSchema, err error) {
	schema := &registeredSchema{label: "schema " + id.String()}
	switch source.Type {
	case registry.JSON:
		schema.format = JSONSchema
	case registry.Avro:
		var used []string
		for _, reference := range source.References {
			used = append(used, reference.Text)
		}
		schema.format = Avro
		schema.avro, err = avro.Parse(source.Text, used...)
		if err == nil {
			schema.label += ", " + schema.avro.Name()
		}
	case registry.Protobuf:
		main := "schema-" + id.String() + ".proto"
		files := map[string]string{main: source.Text}
		for _, reference := range source.References {
			files[reference.Name] = reference.Text
		}
		schema.format = Protobuf
		schema.proto, err = protobuf.Compile(main, func(name string) (string, error) {
			if text, listed := files[name]; listed {
				return text, nil
			}
			return "", fs.ErrNotExist
		})
	default:
		err = fmt.Errorf("its type, %s, is unknown", source.Type)
	}
	return schema, err
}

// originHeader names the topic from which lagtop parked a record.
const originHeader = "lagtop.topic"

// subjectTopic is the topic for which a record was serialized.
func subjectTopic(r *model.Record) string {
	for _, header := range slices.Backward(r.Headers) {
		if string(header.Key) == originHeader {
			return string(header.Value)
		}
	}
	return r.Topic
}

// schemaOf looks a frame's id up under the subject that Confluent's serializers use by default.
func (d *Decoder) schemaOf(ctx context.Context, field *fieldDecoder, id registry.ID) (*registeredSchema, error) {
	if topic := subjectTopic(d.record.Record); topic != field.subjectTopic {
		field.subjectTopic, field.subject = topic, topic+"-"+field.name
	}
	key := schemaKey{id, field.subject}
	if d.peeking {
		schema, _, err := d.formats.schemas.peek(key)
		return schema, err
	}
	return d.formats.schemas.await(ctx, key)
}

// readFramed decodes with the schema that a frame names. wanted may be [Auto].
func (d *Decoder) readFramed(ctx context.Context, field *fieldDecoder, f frame, wanted Format) error {
	schema, err := d.schemaOf(ctx, field, f.id)
	if err == nil {
		err = field.readRegistered(schema, f, wanted)
	}
	isAutoKey := field == &d.key && wanted == Auto
	if isAutoKey && f.mayBeLong() && rulesOutSchema(err) {
		return unrecognised(fmt.Sprintf("%v; if it is a long, give --key-format long", err))
	}
	return err
}

// rulesOutSchema reports whether err is how a registry that works answers bytes that only look framed.
func rulesOutSchema(err error) bool {
	if unavailable, ok := errors.AsType[*registry.UnavailableError](err); ok {
		return unavailable.Forbidden
	}
	return err != nil && !errors.Is(err, ErrPending)
}

func (d *fieldDecoder) readRegistered(schema *registeredSchema, f frame, wanted Format) (err error) {
	if wanted != Auto && wanted != schema.format {
		return fmt.Errorf("%s is %s, not %s", schema.label, schema.format, wanted)
	}
	d.Format, d.Schema = schema.format, schema.label
	switch schema.format {
	case Avro:
		err = d.setDocument(schema.avro.Framed().Append(d.buffer, f.payload(f.rest)))
	case Protobuf:
		err = d.readIndexedMessage(schema.proto, f)
	default:
		err = d.readJSON(f.payload(f.rest))
	}
	if err != nil {
		return fmt.Errorf("it does not fit %s: %w", d.Schema, err)
	}
	return nil
}

func (d *fieldDecoder) readIndexedMessage(schema *protobuf.Schema, f frame) error {
	path, rest, err := protobuf.Indexes(f.rest)
	if err != nil {
		return err
	}
	message, err := schema.At(path)
	if err != nil {
		return err
	}
	d.Schema += ", " + message.Name()
	return d.setDocument(message.Append(d.buffer, f.payload(rest)))
}
