package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"lagtop/internal/decode/jsontext"
	"lagtop/model/format"
)

// Append appends the value that data encodes, which must use all of it.
func (s *Schema) Append(dst, data []byte) ([]byte, error) {
	// Nulls take no input, so a few bytes can announce an array without end.
	r := reader{in: data, out: dst, maxBytes: len(dst) + 1<<20 + min(256*len(data), 256<<20)}
	if s.framed && s.root.kind == "bytes" {
		r.bytes(r.take(int64(len(data))), s.root)
	} else {
		r.value(s.root, 0)
	}
	switch {
	case r.err != nil && r.field != "":
		return dst, fmt.Errorf("in the field %s, %w", r.field, r.err)
	case r.err != nil:
		return dst, r.err
	case len(r.in) > 0:
		return dst, fmt.Errorf("the value ends with %s left over", format.Count(len(r.in), "byte"))
	}
	return r.out, nil
}

// reader keeps its first error, after which it reads zeros.
type reader struct {
	in, out  []byte
	maxBytes int
	err      error
	field    string // the innermost one that holds err
}

var errShort = errors.New("the bytes end too early")

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err, r.in = err, nil
	}
}

func (r *reader) long() int64 {
	value, size := binary.Varint(r.in)
	switch {
	case size == 0:
		r.fail(errShort)
	case size < 0:
		r.fail(errors.New("a number has more than 64 bits"))
	default:
		r.in = r.in[size:]
	}
	return value
}

func (r *reader) take(size int64) (taken []byte) {
	switch {
	case size < 0:
		r.fail(errors.New("a length is negative"))
	case size > int64(len(r.in)):
		r.fail(errShort)
	default:
		taken, r.in = r.in[:size], r.in[size:]
	}
	return taken
}

// index reads which of count branches or symbols follows.
func (r *reader) index(count int, what string) (int, bool) {
	index := r.long()
	if index < 0 || index >= int64(count) {
		r.fail(fmt.Errorf("there is no %s number %d", what, index))
	}
	return int(index), r.err == nil
}

func (r *reader) text() {
	text := r.take(r.long())
	if !utf8.Valid(text) {
		r.fail(errors.New("a string is not UTF-8"))
		return
	}
	r.out = jsontext.String(r.out, text)
}

func (r *reader) value(n *node, depth int) {
	if depth > jsontext.MaxDepth || len(r.out) > r.maxBytes {
		r.fail(errors.New("the value is too deep, or too large for so few bytes"))
		return
	}
	switch n.kind {
	case "null":
		r.out = append(r.out, "null"...)
	case "boolean":
		if b := r.take(1); r.err == nil && b[0] <= 1 {
			r.out = strconv.AppendBool(r.out, b[0] == 1)
		} else {
			r.fail(errors.New("a boolean is neither 0 nor 1"))
		}
	case "int", "long":
		number := r.long()
		if n.kind == "int" && number != int64(int32(number)) {
			r.fail(errors.New("an int has more than 32 bits"))
		}
		r.out = appendInteger(r.out, number, n.logical)
	case "float":
		if b := r.take(4); r.err == nil {
			r.out = jsontext.Float(r.out, float64(math.Float32frombits(binary.LittleEndian.Uint32(b))), 32)
		}
	case "double":
		if b := r.take(8); r.err == nil {
			r.out = jsontext.Float(r.out, math.Float64frombits(binary.LittleEndian.Uint64(b)), 64)
		}
	case "string":
		r.text()
	case "bytes":
		r.bytes(r.take(r.long()), n)
	case "fixed":
		r.bytes(r.take(int64(n.size)), n)
	case "enum":
		if i, ok := r.index(len(n.labels), "symbol"); ok {
			r.out = append(r.out, n.labels[i]...)
		}
	case "union":
		if i, ok := r.index(len(n.parts), "union branch"); ok {
			r.value(n.parts[i], depth)
		}
	case "array":
		r.blocks(n, depth, '[', ']')
	case "map":
		r.blocks(n, depth, '{', '}')
	default:
		r.record(n, depth)
	}
}

func (r *reader) record(n *node, depth int) {
	r.out = append(r.out, '{')
	for i, part := range n.parts {
		if i > 0 {
			r.out = append(r.out, ',')
		}
		r.out = append(append(r.out, n.labels[i]...), ':')
		r.value(part, depth+1)
		if r.err != nil {
			if r.field == "" {
				r.field = strings.Trim(n.labels[i], `"`)
			}
			return
		}
	}
	r.out = append(r.out, '}')
}

func (r *reader) blocks(n *node, depth int, opener, closer byte) {
	r.out = append(r.out, opener)
	start := len(r.out)
	for count := r.long(); count != 0 && r.err == nil; count = r.long() {
		if count < 0 {
			count = -count
			r.long() // the block's size in bytes
		}
		for ; count != 0 && r.err == nil; count-- {
			if len(r.out) > start {
				r.out = append(r.out, ',')
			}
			if n.kind == "map" {
				r.text()
				r.out = append(r.out, ':')
			}
			r.value(n.parts[0], depth+1)
		}
	}
	r.out = append(r.out, closer)
}
