package decode

import (
	"encoding/binary"
	"slices"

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

// prefixFrame ignores the id 0, which no registry gives and every small long has.
func prefixFrame(raw []byte) (frame, bool) {
	if len(raw) < idEnd || raw[0] != idMagic {
		return frame{}, false
	}
	id := binary.BigEndian.Uint32(raw[1:])
	return frame{id: registry.ID{Number: id}, rest: raw[idEnd:]}, id != 0
}

// mayBeLong is true for 8 bytes, since Kafka's LongSerializer writes every number from 2^24 up to 2^56 as what looks like a frame.
func (f frame) mayBeLong() bool { return f.body == nil && idEnd+len(f.rest) == 8 }

// payload is the encoded value, given what is left of rest.
func (f frame) payload(rest []byte) []byte {
	if f.body != nil {
		return f.body
	}
	return rest
}
