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
	// quickBytes is the most that is decoded between two keys. A larger record is decoded on the side.
	quickBytes = 64 << 10
	// keptRecords and keptBytes bound the decoded records that are remembered.
	keptRecords, keptBytes = 1024, 8 << 20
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

// fields is the one way from a record to its text. It never waits.
type fields struct {
	host    part.Host
	formats *decode.Formats
	decoder *decode.Decoder
	kept    map[*consumer.Entry]*decoded
	bytes   int
	// busy is set while a large record is being decoded.
	busy bool
}

func newFields(host part.Host, formats *decode.Formats) *fields {
	return &fields{host: host, formats: formats, decoder: formats.NewDecoder(), kept: map[*consumer.Entry]*decoded{}}
}

// of returns the same pointer for as long as there is nothing new to show.
func (f *fields) of(e *consumer.Entry) *decoded {
	d := f.kept[e]
	switch {
	case d != nil && !d.provisional && !d.postponed():
		return d
	case e.Size() <= quickBytes:
		d = peek(f.decoder, e)
	case d == nil:
		d = &decoded{key: undecoded(e.Key), value: undecoded(e.Value), provisional: true}
		fallthrough
	default:
		f.decodeAside(e)
	}
	f.keep(e, d)
	return d
}

func (f *fields) keep(e *consumer.Entry, d *decoded) {
	if f.kept[e] == nil {
		f.bytes += e.Size()
	}
	f.kept[e] = d
}

// prune forgets all but the records on screen, once there are too many.
func (f *fields) prune(visible []*consumer.Entry) {
	if len(f.kept) <= keptRecords && f.bytes <= keptBytes {
		return
	}
	all := f.kept
	f.kept, f.bytes = map[*consumer.Entry]*decoded{}, 0
	for _, e := range visible {
		if d := all[e]; d != nil {
			f.keep(e, d)
		}
	}
}

func (f *fields) decodeAside(e *consumer.Entry) {
	if f.busy {
		return
	}
	f.busy = true
	decoder := f.formats.NewDecoder()
	f.host.Go(func() func() {
		d := peek(decoder, e)
		return func() {
			f.keep(e, d)
			if d.postponed() {
				f.host.After(retryDecode, func() { f.busy = false })
			} else {
				f.busy = false
			}
		}
	})
}

func peek(decoder *decode.Decoder, e *consumer.Entry) *decoded {
	record := decoder.Peek(&e.Record)
	return &decoded{key: owned(record.Key), value: owned(record.Value)}
}

// owned is a field that outlives its decoder's next call.
func owned(field *decode.Field) decode.Field {
	kept := *field
	if bytes.Equal(kept.Data, kept.Raw) {
		kept.Data = kept.Raw
	} else {
		kept.Data = bytes.Clone(kept.Data)
	}
	return kept
}

func undecoded(raw []byte) decode.Field {
	if raw == nil {
		return decode.Field{Format: decode.Null}
	}
	return decode.Field{Format: decode.Text, Data: raw, Raw: raw}
}

// unmistakable puts quotes round text that would pass for a placeholder, or for nothing.
func unmistakable(text []byte) []byte {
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
