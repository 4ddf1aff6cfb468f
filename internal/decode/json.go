package decode

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"lagtop/internal/decode/jsontext"
	"lagtop/model"
)

// AppendJSON appends the record as one object. It is what -o json prints, and what a filter sees.
func (r *Record) AppendJSON(dst []byte) []byte {
	dst = append(dst, r.jsonCache.prefix(r.TopicPartition)...)
	dst = strconv.AppendInt(dst, r.Offset, 10)
	dst = append(dst, r.jsonCache.time(r.Record)...)
	dst = r.Key.appendJSON(dst, `,"key`)
	dst = r.Value.appendJSON(dst, `,"value`)
	dst = AppendHeaders(append(dst, `,"headers":`...), r.Headers)
	return append(dst, '}')
}

// appendJSON appends the field and those that describe it. name lacks its closing quote.
func (f *Field) appendJSON(dst []byte, name string) []byte {
	dst = append(append(dst, name...), `":`...)
	format := f.Format
	switch {
	case f.Document:
		dst = append(dst, f.Data...)
	case format == Null:
		dst = append(dst, "null"...)
	case format == Bytes:
		dst, format = jsontext.Base64(dst, f.Raw), Base64
	default:
		dst = jsontext.String(dst, f.Data)
	}
	dst = append(append(append(append(dst, name...), `_format":"`...), format...), '"')
	if f.Schema != "" {
		dst = appendString(append(append(dst, name...), `_schema":`...), f.Schema)
	}
	if f.Err != nil {
		dst = appendString(append(append(dst, name...), `_error":`...), f.Err.Error())
	}
	return dst
}

func appendString(dst []byte, text string) []byte {
	return jsontext.String(dst, []byte(strings.ToValidUTF8(text, "\ufffd")))
}

// AppendHeaders appends headers as a list, since their keys may repeat.
func AppendHeaders(dst []byte, headers []model.Header) []byte {
	dst = append(dst, '[')
	for i, header := range headers {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendHeaderPart(dst, `{"key":`, header.Key, `,"key_format":"base64"`)
		dst = appendHeaderPart(dst, `,"value":`, header.Value, `,"value_format":"base64"`)
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

func appendHeaderPart(dst []byte, name string, part []byte, ifBinary string) []byte {
	dst = append(dst, name...)
	switch {
	case part == nil:
		return append(dst, "null"...)
	case utf8.Valid(part):
		return jsontext.String(dst, part)
	}
	return append(jsontext.Base64(dst, part), ifBinary...)
}

// jsonCache keeps the parts of the JSON that neighbouring records share.
type jsonCache struct {
	partition            model.TopicPartition
	timestamp            int64
	prefixText, timeText []byte
}

func (c *jsonCache) prefix(p model.TopicPartition) []byte {
	if c.prefixText == nil || p != c.partition {
		text := appendString(append(c.prefixText[:0], `{"topic":`...), p.Topic)
		text = strconv.AppendInt(append(text, `,"partition":`...), int64(p.Partition), 10)
		c.partition, c.prefixText = p, append(text, `,"offset":`...)
	}
	return c.prefixText
}

func (c *jsonCache) time(r *model.Record) []byte {
	if c.timeText == nil || r.Timestamp != c.timestamp {
		text := append(c.timeText[:0], `,"timestamp":`...)
		if at, known := r.Time().Get(); known {
			text = append(strconv.AppendInt(text, r.Timestamp, 10), `,"time":"`...)
			text = at.UTC().AppendFormat(text, time.RFC3339)
			millis := r.Timestamp % 1000
			text = append(text[:len(text)-len("Z")], '.', byte('0'+millis/100), byte('0'+millis/10%10), byte('0'+millis%10), 'Z', '"')
		} else {
			text = append(text, `null,"time":null`...)
		}
		c.timestamp, c.timeText = r.Timestamp, text
	}
	return c.timeText
}
