package fetch

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"lagtop/model"
)

// Decoder turns batches into records. The zero Decoder is ready, and serves one goroutine.
type Decoder struct {
	inflater inflater
	record   model.Record
	headers  []model.Header
}

// Records yields the batch's records from the wanted offset on. A record and
// its bytes last only until the next is yielded: [model.Record.Clone] keeps one.
//
// A batch that cannot be decoded, or the rest of one, is yielded as a single
// record of [model.KindUnreadable], so that no reader passes it unawares.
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
	plain, err := d.inflater.inflate(b.codec, b.raw[recordsAt:])
	if err != nil {
		return err
	}
	records := kbin.Reader{Src: plain}
	for previous, left := b.First-1, b.Count; left > 0; left-- {
		if !d.read(b, records.VarintBytes()) || d.record.Offset <= previous || d.record.Offset > b.Last {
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
	r := kbin.Reader{Src: encoded}
	r.Int8() // attributes, unused
	record := &d.record
	record.TopicPartition, record.LeaderEpoch, record.Kind = b.TopicPartition, b.LeaderEpoch, b.Kind
	record.Timestamp = b.FirstTimestamp + r.Varlong()
	if b.LogAppendTime {
		record.Timestamp = b.MaxTimestamp
	}
	record.Offset = b.First + int64(r.Varint())
	record.Key, record.Value, record.Headers = r.VarintBytes(), r.VarintBytes(), nil
	if count := r.Varint(); count > 0 {
		if count > maxHeaders {
			return false
		}
		d.headers = d.headers[:0]
		for ; count > 0 && r.Ok(); count-- {
			d.headers = append(d.headers, model.Header{Key: r.VarintBytes(), Value: r.VarintBytes()})
		}
		record.Headers = slices.Clip(d.headers)
	}
	return r.Ok()
}

// maxHeaders keeps two bytes of a hostile record from becoming 48 in memory, without end.
const maxHeaders = 1 << 19
