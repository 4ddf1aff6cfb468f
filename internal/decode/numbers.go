package decode

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"lagtop/internal/decode/jsontext"
	"lagtop/model/format"
)

// readNumber reads what Kafka's serializers for Java's number types write, which is big-endian.
func (d *fieldDecoder) readNumber() error {
	size := 8
	switch d.Format {
	case Short:
		size = 2
	case Int, Float:
		size = 4
	}
	if len(d.Raw) != size {
		return fmt.Errorf("it has %s, but the format %s takes %d", format.Count(len(d.Raw), "byte"), d.Format, size)
	}
	var padded [8]byte
	copy(padded[:], d.Raw)
	bits := binary.BigEndian.Uint64(padded[:])
	switch d.Format {
	case Float:
		return d.setDocument(jsontext.Float(d.buffer, float64(math.Float32frombits(uint32(bits>>32))), 32), nil)
	case Double:
		return d.setDocument(jsontext.Float(d.buffer, math.Float64frombits(bits), 64), nil)
	}
	return d.setDocument(strconv.AppendInt(d.buffer, int64(bits)>>(64-8*size), 10), nil)
}

// readUUID reads the text that Kafka's UUIDSerializer writes, or the 16 bytes that others do.
func (d *fieldDecoder) readUUID() error {
	if len(d.Raw) == 16 {
		d.setText(appendUUID(d.buffer, d.Raw))
		return nil
	}
	if !uuidText.Match(d.Raw) {
		return errors.New("it is not a UUID, which has 16 bytes or the form xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx")
	}
	return nil
}

var uuidText = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

func appendUUID(dst, b []byte) []byte {
	return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
