package decode

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"lagtop/internal/decode/protobuf"
	"lagtop/internal/decode/registry"
	"lagtop/model"
)

// frame is what the registry's serializers add to a key or value: the schema's
// id, and for Protobuf the message's index. It comes first, or is in a header.
type frame struct {
	id registry.ID
	// rest follows the id, wherever that was.
	rest []byte
	// body is set if the frame was in a header.
	body []byte
}

const (
	idMagic, idEnd     = 0, 5
	guidMagic, guidEnd = 1, 17
)

func findFrame(raw []byte, headers []model.Header, headerName string) (frame, bool) {
	for _, header := range slices.Backward(headers) {
		if string(header.Key) != headerName {
			continue
		}
		if b := header.Value; len(b) >= guidEnd && b[0] == guidMagic {
			return frame{registry.ID{GUID: string(appendUUID(nil, b[1:guidEnd]))}, b[guidEnd:], raw}, true
		}
		if f, ok := prefixFrame(header.Value); ok {
			return frame{f.id, f.rest, raw}, true
		}
	}
	return prefixFrame(raw)
}

// prefixFrame passes over the id 0, which no registry gives and every small long has.
func prefixFrame(raw []byte) (frame, bool) {
	if len(raw) < idEnd || raw[0] != idMagic {
		return frame{}, false
	}
	id := binary.BigEndian.Uint32(raw[1:])
	return frame{id: registry.ID{Number: id}, rest: raw[idEnd:]}, id != 0
}

// payload is the encoded value, given what is left of rest.
func (f frame) payload(rest []byte) []byte {
	if f.body != nil {
		return f.body
	}
	return rest
}

var errUnframed = errors.New("it does not start with the Schema Registry's zero byte and schema id")

// registered decodes with the schema that a frame names. wanted may be [Auto].
func (s *side) registered(ctx context.Context, from *schemas, f frame, wanted Format) error {
	var schema *compiled
	var err error
	if _, peeking := ctx.(impatient); peeking {
		schema, _, err = from.peek(f.id)
	} else {
		schema, err = from.await(ctx, f.id)
	}
	if err != nil {
		return err
	}
	if wanted != Auto && wanted != schema.format {
		return fmt.Errorf("%s is %s, not %s", schema.label, schema.format, wanted)
	}
	s.Format, s.Schema = schema.format, schema.label
	switch schema.format {
	case Avro:
		err = s.document(schema.avro.Append(s.buffer, f.payload(f.rest)))
	case Protobuf:
		err = s.indexed(schema.proto, f)
	default:
		err = s.json(f.payload(f.rest))
	}
	if err != nil {
		return fmt.Errorf("it does not fit %s: %w", s.Schema, err)
	}
	return nil
}

func (s *side) indexed(schema *protobuf.Schema, f frame) error {
	path, rest, err := protobuf.Indexes(f.rest)
	if err != nil {
		return err
	}
	message, err := schema.At(path)
	if err != nil {
		return err
	}
	s.Schema += ", " + message.Name()
	return s.document(message.Append(s.buffer, f.payload(rest)))
}

// local decodes with a schema file, whether or not the bytes have the registry's frame.
func (s *side) local(r reading) error {
	s.Schema = r.local.Name()
	err := s.document(r.local.Append(s.buffer, s.Raw))
	if f, framed := prefixFrame(s.Raw); err != nil && framed {
		body, indexErr := f.rest, error(nil)
		if r.format == Protobuf {
			_, body, indexErr = protobuf.Indexes(body)
		}
		if indexErr == nil && s.document(r.local.Append(s.buffer, body)) == nil {
			return nil
		}
	}
	if err != nil {
		return fmt.Errorf("it does not fit %s: %w", s.Schema, err)
	}
	return nil
}
