package fetch

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/model"
)

// packing is a codec, as some client frames it.
type packing struct {
	codec codec
	pack  func([]byte) []byte
}

func packings() map[string]packing {
	through := func(open func(io.Writer) io.WriteCloser) func([]byte) []byte {
		return func(plain []byte) []byte {
			var packed bytes.Buffer
			w := open(&packed)
			_, _ = w.Write(plain)
			_ = w.Close()
			return packed.Bytes()
		}
	}
	return map[string]packing{
		"none":   {codecNone, bytes.Clone},
		"gzip":   {codecGzip, through(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })},
		"lz4":    {codecLZ4, through(func(w io.Writer) io.WriteCloser { return lz4.NewWriter(w) })},
		"snappy": {codecSnappy, func(plain []byte) []byte { return s2.EncodeSnappy(nil, plain) }},
		"zstd": {codecZstd, through(func(w io.Writer) io.WriteCloser {
			encoder, _ := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
			return encoder
		})},
		"xerial": {codecSnappy, func(plain []byte) []byte {
			packed := []byte("\x82SNAPPY\x00" + "\x00\x00\x00\x01\x00\x00\x00\x01")
			for chunk := range slices.Chunk(plain, 1+len(plain)/3) {
				block := s2.EncodeSnappy(nil, chunk)
				packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(block))), block...)
			}
			return packed
		}},
	}
}

// encodeRecords makes a record at each delta, whose value is that delta.
func encodeRecords(deltas ...int32) (encoded []byte) {
	for _, delta := range deltas {
		record := kmsg.Record{OffsetDelta: delta, Value: fmt.Append(nil, delta), Headers: []kmsg.Header{{Key: "h"}}}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		encoded = record.AppendTo(encoded)
	}
	return encoded
}

func encodeBatch(first, last int64, count int32, codec codec, records []byte) []byte {
	batch := kmsg.RecordBatch{FirstOffset: first, Magic: currentMagic, Attributes: int16(codec), LastOffsetDelta: int32(last - first), NumRecords: count, Records: records}
	raw := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[lengthAt:], uint32(len(raw)-lengthEnd))
	binary.BigEndian.PutUint32(raw[checksumAt:], crc32.Checksum(raw[attributesAt:], crc32.MakeTable(crc32.Castagnoli)))
	return raw
}

// read lists what a fetch from an offset yields, and then where the next fetch starts.
func read(from int64, answer ...[]byte) string {
	part := newPart(Want{Offset: from}, &kmsg.FetchResponseTopicPartition{RecordBatches: slices.Concat(answer...)})
	var text strings.Builder
	var decoder Decoder
	for i := range part.Batches {
		for record := range decoder.Records(&part.Batches[i]) {
			fmt.Fprintf(&text, "%d=%s, ", record.Offset, record.Value)
		}
	}
	if part.Err != nil {
		return part.Err.Error()
	}
	return fmt.Sprint(text.String(), "next ", part.Next)
}

func TestEveryCodecIsRead(t *testing.T) {
	for name, p := range packings() {
		if got, want := read(11, encodeBatch(10, 19, 3, p.codec, p.pack(encodeRecords(0, 1, 7)))), "11=1, 17=7, next 20"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestNoBatchStallsTheReaderOrIsPassedUnawares(t *testing.T) {
	good := encodeBatch(10, 11, 2, codecNone, encodeRecords(0, 1))
	flipped, old := bytes.Clone(good), bytes.Clone(good)
	flipped[len(flipped)-1] ^= 1
	old[magicAt] = 1
	for name, c := range map[string]struct {
		answer [][]byte
		want   string
	}{
		"an empty batch":          {[][]byte{encodeBatch(0, 9, 0, codecNone, nil)}, "next 10"},
		"an empty, packed batch":  {[][]byte{encodeBatch(0, 9, 0, codecZstd, nil), good}, "10=0, 11=1, next 12"},
		"a batch that was cut":    {[][]byte{good, encodeBatch(12, 12, 1, codecNone, encodeRecords(0))[:recordsAt]}, "10=0, 11=1, next 12"},
		"a wrong checksum":        {[][]byte{flipped}, "11=offsets 10 to 11 cannot be read: the record batch is corrupt: its checksum is wrong, next 12"},
		"fewer records than told": {[][]byte{encodeBatch(0, 2, 3, codecNone, encodeRecords(0))}, "0=0, 2=offsets 0 to 2 cannot be read: the record batch is corrupt, next 3"},
		"an unknown codec":        {[][]byte{encodeBatch(0, 0, 1, 7, nil)}, "0=offsets 0 to 0 cannot be read: compression type 7 is unknown, next 1"},
		"offsets that run back":   {[][]byte{encodeBatch(5, 2, 0, codecNone, nil)}, "the record batch is corrupt"},
		"an old format": {
			[][]byte{old}, "10=offsets 10 to 10 cannot be read: they are in message format 1, and lagtop reads format 2 (Kafka 0.11 and later), next 11",
		},
	} {
		if got := read(0, c.answer...); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestABatchThatDecompressesPastTheLimitIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("compresses 128 MB in every codec")
	}
	zeros := make([]byte, MaxBatchBytes+1)
	for name, p := range packings() {
		if p.codec == codecNone {
			continue
		}
		if got := read(0, encodeBatch(0, 0, 1, p.codec, p.pack(zeros))); !strings.Contains(got, "more than the limit of 128 MB") {
			t.Errorf("%s: %.200s", name, got)
		}
	}
}

// FuzzBatches takes any bytes as an answer, and again as the records of a batch whose checksum is right.
func FuzzBatches(f *testing.F) {
	for _, p := range packings() {
		records := p.pack(encodeRecords(0, 2))
		f.Add(records, uint8(p.codec))
		f.Add(encodeBatch(3, 5, 2, p.codec, records), uint8(0))
	}
	var decoder Decoder
	f.Fuzz(func(t *testing.T, data []byte, packed uint8) {
		for _, answer := range [][]byte{data, encodeBatch(3, 99, 2, codec(packed), data)} {
			part := newPart(Want{Offset: 4}, &kmsg.FetchResponseTopicPartition{RecordBatches: answer})
			for i := range part.Batches {
				previous := part.Offset - 1
				for record := range decoder.Records(&part.Batches[i]) {
					if record.Offset <= previous || record.Offset >= part.Next || record.Kind > model.KindUnreadable {
						t.Fatalf("%+v follows %d, and the next fetch is from %d", record, previous, part.Next)
					}
					previous = record.Offset
				}
			}
		}
	})
}
