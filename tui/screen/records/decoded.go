package records

import (
	"bytes"
	"fmt"
	"time"

	"lagtop/internal/decode"
	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/tui/part"
)

const (
	// maxInlineBytes is the most that is decoded between two keys. A larger record is decoded in the background.
	maxInlineBytes = 64 << 10
	// maxCachedRecords and maxCachedBytes bound the decoded records that are remembered.
	maxCachedRecords, maxCachedBytes = 1024, 8 << 20
	// retryDecode is the time before a large record asks again for a schema that has not arrived.
	retryDecode = 250 * time.Millisecond
)

// decoded is a record's key and value, as the pane shows them.
type decoded struct {
	key, value decode.Field
	// provisional means that the bytes stand in until they have been decoded.
	provisional bool
}

func (d *decoded) postponed() bool { return d.key.Postponed() || d.value.Postponed() }

// decodeCache is the one way from a record to its text. It never waits.
type decodeCache struct {
	host    part.Host
	formats *decode.Formats
	decoder *decode.Decoder
	records map[*consumer.Entry]*decoded
	bytes   int
	// busy is set while a large record is being decoded.
	busy bool
}

func newDecodeCache(host part.Host, formats *decode.Formats) *decodeCache {
	return &decodeCache{host: host, formats: formats, decoder: formats.NewDecoder(), records: map[*consumer.Entry]*decoded{}}
}

// of returns the same pointer for as long as there is nothing new to show.
func (c *decodeCache) of(e *consumer.Entry) *decoded {
	d := c.records[e]
	switch {
	case d != nil && !d.provisional && !d.postponed():
		return d
	case e.Size() <= maxInlineBytes:
		d = peek(c.decoder, e)
	case d == nil:
		d = &decoded{key: undecoded(e.Key), value: undecoded(e.Value), provisional: true}
		fallthrough
	default:
		c.decodeInBackground(e)
	}
	c.store(e, d)
	return d
}

func (c *decodeCache) store(e *consumer.Entry, d *decoded) {
	if c.records[e] == nil {
		c.bytes += e.Size()
	}
	c.records[e] = d
}

// prune forgets all but the records on screen, once there are too many.
func (c *decodeCache) prune(visible []*consumer.Entry) {
	if len(c.records) <= maxCachedRecords && c.bytes <= maxCachedBytes {
		return
	}
	all := c.records
	c.records, c.bytes = map[*consumer.Entry]*decoded{}, 0
	for _, e := range visible {
		if d := all[e]; d != nil {
			c.store(e, d)
		}
	}
}

func (c *decodeCache) decodeInBackground(e *consumer.Entry) {
	if c.busy {
		return
	}
	c.busy = true
	decoder := c.formats.NewDecoder()
	c.host.Go(func() func() {
		d := peek(decoder, e)
		return func() {
			c.store(e, d)
			if d.postponed() {
				c.host.After(retryDecode, func() { c.busy = false })
			} else {
				c.busy = false
			}
		}
	})
}

func peek(decoder *decode.Decoder, e *consumer.Entry) *decoded {
	record := decoder.Peek(&e.Record)
	return &decoded{key: cloneField(record.Key), value: cloneField(record.Value)}
}

// cloneField returns a field that outlives its decoder's next call.
func cloneField(field *decode.Field) decode.Field {
	clone := *field
	if bytes.Equal(clone.Data, clone.Raw) {
		clone.Data = clone.Raw
	} else {
		clone.Data = bytes.Clone(clone.Data)
	}
	return clone
}

func undecoded(raw []byte) decode.Field {
	if raw == nil {
		return decode.Field{Format: decode.Null}
	}
	return decode.Field{Format: decode.Text, Data: raw, Raw: raw}
}

// quoteAmbiguous puts quotes round text that would pass for a placeholder, or for nothing.
func quoteAmbiguous(text []byte) []byte {
	if string(text) == consumer.Placeholder(nil) || string(text) == consumer.Placeholder([]byte{}) || len(bytes.Trim(text, " ")) == 0 {
		return fmt.Appendf(nil, `"%s"`, text)
	}
	return text
}

func byteCount(n int) string {
	if n < 10_000 {
		return format.Count(n, "byte")
	}
	compact := format.Compact(n)
	return compact[:len(compact)-1] + " " + compact[len(compact)-1:] + "B"
}
