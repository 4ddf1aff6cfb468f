package stream

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"lagtop/internal/decode"
	"lagtop/internal/terminal/printable"
)

// Tokens explains a layout's tokens, which are kcat's.
const Tokens = `%s value, %k key, %S and %K their lengths, %R the value's as 4 bytes, %h headers, %t topic, %p partition, %o offset, %T timestamp`

// Layout is the text to print for each record.
type Layout struct {
	parts []layoutPart
}

// layoutPart is fixed text, and then a token unless that is zero.
type layoutPart struct {
	text  string
	token byte
}

// Raw is a value on each line.
func Raw() *Layout { return &Layout{[]layoutPart{{token: 's'}, {text: "\n"}}} }

// ParseLayout reads [Tokens], %%, and the escapes \n, \r, \t, \\ and \xNN.
func ParseLayout(text string) (*Layout, error) {
	if text == "" {
		return nil, errors.New("it is empty")
	}
	var layout Layout
	var fixed []byte
	for ; text != ""; text = text[1:] {
		switch c := text[0]; {
		case c != '%' && c != '\\':
			fixed = append(fixed, c)
			continue
		case len(text) == 1:
			return nil, fmt.Errorf("it ends in a lone %c; write %[1]c%[1]c for that character", c)
		case text[1] == c:
			fixed = append(fixed, c)
		case c == '%' && strings.IndexByte("skSKRhtpoT", text[1]) >= 0:
			layout.parts, fixed = append(layout.parts, layoutPart{string(fixed), text[1]}), nil
		case c == '%':
			return nil, fmt.Errorf("%.2s is not a token; there are %s", text, Tokens)
		case strings.IndexByte("nrt", text[1]) >= 0:
			fixed = append(fixed, "\n\r\t"[strings.IndexByte("nrt", text[1])])
		default:
			code, err := strconv.ParseUint(text[2:min(4, len(text))], 16, 8)
			if text[1] != 'x' || len(text) < 4 || err != nil {
				return nil, fmt.Errorf(`%.2s is not an escape; there are \n, \r, \t, \\ and \xNN`, text)
			}
			fixed, text = append(fixed, byte(code)), text[2:]
		}
		text = text[1:]
	}
	layout.parts = append(layout.parts, layoutPart{text: string(fixed)})
	return &layout, nil
}

// fields are those that the layout prints, or prints the length of.
func (l *Layout) fields() (fields decode.Fields) {
	for _, part := range l.parts {
		switch part.token {
		case 'k', 'K':
			fields |= decode.Key
		case 's', 'S', 'R':
			fields |= decode.Value
		}
	}
	return fields
}

// append writes the record's bytes as they are, unless they are for a terminal.
func (l *Layout) append(dst []byte, r *decode.Record, terminal bool) []byte {
	for _, part := range l.parts {
		dst = append(dst, part.text...)
		start := len(dst)
		switch part.token {
		case 's':
			dst = append(dst, r.Value.Data...)
		case 'k':
			dst = append(dst, r.Key.Data...)
		case 'S':
			dst = strconv.AppendInt(dst, length(r.Value), 10)
		case 'K':
			dst = strconv.AppendInt(dst, length(r.Key), 10)
		case 'R':
			dst = binary.BigEndian.AppendUint32(dst, uint32(length(r.Value)))
		case 'h':
			dst = appendHeaders(dst, r)
		case 't':
			dst = append(dst, r.Topic...)
		case 'p':
			dst = strconv.AppendInt(dst, int64(r.Partition), 10)
		case 'o':
			dst = strconv.AppendInt(dst, r.Offset, 10)
		case 'T':
			dst = strconv.AppendInt(dst, r.Timestamp, 10)
		}
		if terminal {
			dst = append(dst[:start], printable.Text(string(dst[start:]))...)
		}
	}
	return dst
}

func length(f *decode.Field) int64 {
	if f.Raw == nil {
		return -1
	}
	return int64(len(f.Data))
}

func appendHeaders(dst []byte, r *decode.Record) []byte {
	for i, header := range r.Headers {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, header.Key...), '='), header.Value...)
		if header.Value == nil {
			dst = append(dst, "NULL"...)
		}
	}
	return dst
}
