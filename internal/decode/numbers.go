package decode

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"lagtop/internal/decode/jsontext"
	"lagtop/model/format"
)

// number reads what Kafka's serializers for Java's number types write, which is big-endian.
func (s *side) number() error {
	size := 8
	switch s.Format {
	case Short:
		size = 2
	case Int, Float:
		size = 4
	}
	if len(s.Raw) != size {
		return fmt.Errorf("it has %s, but the format %s takes %d", format.Count(len(s.Raw), "byte"), s.Format, size)
	}
	var padded [8]byte
	copy(padded[:], s.Raw)
	bits := binary.BigEndian.Uint64(padded[:])
	switch s.Format {
	case Float:
		return s.document(jsontext.Float(s.buffer, float64(math.Float32frombits(uint32(bits>>32))), 32), nil)
	case Double:
		return s.document(jsontext.Float(s.buffer, math.Float64frombits(bits), 64), nil)
	}
	return s.document(strconv.AppendInt(s.buffer, int64(bits)>>(64-8*size), 10), nil)
}

// uuid reads the text that Kafka's UUIDSerializer writes, or the 16 bytes that others do.
func (s *side) uuid() error {
	if len(s.Raw) == 16 {
		s.text(appendUUID(s.buffer, s.Raw))
		return nil
	}
	const pattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	valid := len(s.Raw) == len(pattern)
	for i := 0; valid && i < len(pattern); i++ {
		c := s.Raw[i]
		valid = pattern[i] == '-' && c == '-' || pattern[i] == 'x' && (c-'0' <= 9 || c|0x20-'a' <= 5)
	}
	if !valid {
		return fmt.Errorf("it is not a UUID, which has 16 bytes or the form %s", pattern)
	}
	return nil
}

func appendUUID(dst, b []byte) []byte {
	return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
