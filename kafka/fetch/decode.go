package fetch

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"

	"lagtop/model"
)

// Decoder turns batches into records. The zero Decoder is ready, and serves one goroutine.
type Decoder struct {
	decompressor decompressor
	record       model.Record
	headers      []model.Header
}

// Records yields the batch's records from the wanted offset on. A record and
// its bytes last only until the next is yielded: [model.Record.Clone] keeps one.
//
// A batch that cannot be decoded, or the rest of one, is yielded as a single
// record of [model.KindUnreadable], so that no reader skips it without knowing.
func (d *Decoder) Records(b *Batch) iter.Seq[*model.Record] {
	return func(yield func(*model.Record) bool) {
		if err := d.decode(b, yield); err != nil {
			reason := fmt.Sprintf("offsets %d to %d cannot be read: %v", max(b.First, b.Offset), b.Last, err)
			yield(&model.Record{
				TopicPartition: b.TopicPartition, Offset: b.Last, Timestamp: b.MaxTimestamp,
				LeaderEpoch: b.LeaderEpoch, Kind: model.KindUnreadable, Value: []byte(reason),
			})
		}
	}
}

func (d *Decoder) decode(b *Batch, yield func(*model.Record) bool) error {
	if b.Kind == model.KindUnreadable {
		return fmt.Errorf("they are in message format %d, and lagtop reads format 2 (Kafka 0.11 and later)", b.raw[magicAt])
	}
	if crc32.Checksum(b.raw[attributesAt:], crc32.MakeTable(crc32.Castagnoli)) != binary.BigEndian.Uint32(b.raw[checksumAt:]) {
		return fmt.Errorf("%w: its checksum is wrong", ErrCorrupt)
	}
	if b.Count == 0 {
		return nil
	}
	plain, err := d.decompressor.decompress(b.codec, b.raw[recordsAt:])
	if err != nil {
		return err
	}
	records := cursor{data: plain}
	for previous, left := b.First-1, b.Count; left > 0; left-- {
		if !d.read(b, records.bytes()) || d.record.Offset <= previous || d.record.Offset > b.Last {
			return ErrCorrupt
		}
		previous = d.record.Offset
		if previous >= b.Offset && !yield(&d.record) || previous == b.Last {
			break
		}
	}
	return nil
}

// read decodes one record into d.record. kmsg's own decoder allocates for every header.
func (d *Decoder) read(b *Batch, encoded []byte) bool {
	r := cursor{data: encoded, at: 1} // after the attributes, which are unused
	record := &d.record
	record.TopicPartition, record.LeaderEpoch, record.Kind = b.TopicPartition, b.LeaderEpoch, b.Kind
	record.Timestamp = b.FirstTimestamp + r.number()
	if b.LogAppendTime {
		record.Timestamp = b.MaxTimestamp
	}
	record.Offset = b.First + r.number()
	record.Key, record.Value, record.Headers = r.bytes(), r.bytes(), nil
	if count := r.number(); count > 0 {
		if count > maxHeaders {
			return false
		}
		d.headers = d.headers[:0]
		for ; count > 0 && r.ok(); count-- {
			d.headers = append(d.headers, model.Header{Key: r.bytes(), Value: r.bytes()})
		}
		record.Headers = slices.Clip(d.headers)
	}
	return r.ok()
}

// maxHeaders bounds the memory of a malformed record, in which two bytes can stand for a header of 48.
const maxHeaders = 1 << 19

// cursor reads a record's fields. kbin's reader would take a fifth of a stream's time.
type cursor struct {
	data []byte
	// at is past the end once anything was missing.
	at int
}

func (c *cursor) ok() bool { return c.at <= len(c.data) }

func (c *cursor) number() int64 {
	var zigzag uint64
	for at, shift := c.at, 0; at < len(c.data) && shift < 64; at, shift = at+1, shift+7 {
		b := c.data[at]
		if zigzag |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			c.at = at + 1
			return int64(zigzag>>1) ^ -int64(zigzag&1)
		}
	}
	c.at = len(c.data) + 1
	return 0
}

// bytes is nil for null.
func (c *cursor) bytes() []byte {
	size := c.number()
	if size < 0 {
		return nil
	}
	if size > int64(len(c.data)-c.at) {
		c.at = len(c.data) + 1
		return nil
	}
	c.at += int(size)
	return c.data[c.at-int(size) : c.at : c.at]
}
