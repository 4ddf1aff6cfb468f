package fetch

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/model"
)

// ErrCorrupt is the cause of every error about bytes that are not a valid batch.
var ErrCorrupt = errors.New("the record batch is corrupt")

// Batch is the header of a record batch, and its records, still encoded.
type Batch struct {
	// Want is what was asked for. Its offset may lie inside the batch, or before it.
	Want
	// First and Last are the offsets that the batch spans. After compaction
	// neither need hold a record, and Count may even be zero.
	First, Last int64
	Count       int32
	// FirstTimestamp and MaxTimestamp are in milliseconds. FirstTimestamp is the
	// time of the record at First only if [Batch.Whole]. With LogAppendTime
	// every record's time is MaxTimestamp.
	FirstTimestamp, MaxTimestamp int64
	LogAppendTime                bool
	// Kind is that of all the batch's records. It is KindUnreadable for the
	// message formats of before Kafka 0.11, of which only Last is known.
	Kind          model.RecordKind
	Transactional bool
	ProducerID    int64
	LeaderEpoch   int32

	codec codec
	raw   []byte
}

// Size is the batch's length as stored.
func (b *Batch) Size() int { return len(b.raw) }

// Whole reports whether every offset of the batch holds a record, and its first time stamp is a record's.
func (b *Batch) Whole() bool {
	return int64(b.Count) == b.Last-b.First+1 && b.Kind != model.KindUnreadable && b.raw[attributesAt+1]&hasDeleteHorizon == 0
}

// The layout of a batch. The first three places are the same in the old formats.
const (
	lengthAt     = 8
	lengthEnd    = 12
	magicAt      = 16
	checksumAt   = 17
	attributesAt = 21
	recordsAt    = 61

	currentMagic = 2

	codecMask        = 0x07
	hasLogAppendTime = 0x08
	isTransactional  = 0x10
	isControl        = 0x20
	hasDeleteHorizon = 0x40
)

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction

// split cuts a partition's bytes into batches. The broker cuts the last one
// short wherever the byte limit falls; that one is left for the next fetch.
func split(want Want, data []byte, aborted []abortedTransaction) ([]Batch, error) {
	slices.SortFunc(aborted, func(a, b abortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	aborting := map[int64]bool{} // producers inside a transaction that will abort
	batches := slices.Grow([]Batch(nil), countBatches(data))
	for len(data) > magicAt {
		size := storedSize(data)
		if size > int64(len(data)) {
			break
		}
		batch, ok := readHeader(want, data[:size])
		if !ok {
			if len(batches) > 0 {
				break // the next fetch starts here, and reports it
			}
			return nil, ErrCorrupt
		}
		data = data[size:]
		for ; len(aborted) > 0 && aborted[0].FirstOffset <= batch.Last; aborted = aborted[1:] {
			aborting[aborted[0].ProducerID] = true
		}
		switch {
		case batch.Kind == model.KindAbortMarker:
			delete(aborting, batch.ProducerID)
		case batch.Kind == model.KindData && batch.Transactional && aborting[batch.ProducerID]:
			batch.Kind = model.KindAborted
		}
		advances := len(batches) == 0 || batch.Last > batches[len(batches)-1].Last
		if advances && batch.Last >= want.Offset {
			batches = append(batches, batch)
		}
	}
	return batches, nil
}

func storedSize(batch []byte) int64 {
	return lengthEnd + int64(binary.BigEndian.Uint32(batch[lengthAt:]))
}

// countBatches counts the whole ones, up to the first that is too short to be of the current format.
func countBatches(data []byte) (count int) {
	for ; len(data) >= recordsAt; count++ {
		size := storedSize(data)
		if size < recordsAt || size > int64(len(data)) {
			break
		}
		data = data[size:]
	}
	return count
}

func readHeader(want Want, raw []byte) (Batch, bool) {
	if len(raw) <= magicAt {
		return Batch{}, false
	}
	r := kbin.Reader{Src: raw}
	b := Batch{Want: want, First: r.Int64(), raw: raw}
	if raw[magicAt] != currentMagic {
		b.Last, b.Kind, b.LeaderEpoch = b.First, model.KindUnreadable, -1
		return b, b.Last < math.MaxInt64
	}
	r.Int32() // length
	b.LeaderEpoch = r.Int32()
	r.Span(attributesAt - magicAt)
	attributes := r.Int16()
	b.Last = b.First + int64(r.Int32())
	b.FirstTimestamp, b.MaxTimestamp, b.ProducerID = r.Int64(), r.Int64(), r.Int64()
	r.Int16() // producer epoch
	r.Int32() // first sequence number
	b.Count = r.Int32()
	b.codec = codec(attributes & codecMask)
	b.LogAppendTime, b.Transactional = attributes&hasLogAppendTime != 0, attributes&isTransactional != 0
	if attributes&isControl != 0 {
		b.Kind = controlKind(r.Src)
	}
	validOffsets := b.First <= b.Last && b.Last < math.MaxInt64
	return b, r.Ok() && b.Count >= 0 && validOffsets
}

// controlKind reads the type in the key of a control batch's one record, which is never compressed.
func controlKind(records []byte) model.RecordKind {
	var record kmsg.Record
	var key kmsg.ControlRecordKey
	if record.ReadFrom(records) != nil || key.ReadFrom(record.Key) != nil {
		return model.KindControl
	}
	switch key.Type {
	case kmsg.ControlRecordKeyTypeAbort:
		return model.KindAbortMarker
	case kmsg.ControlRecordKeyTypeCommit:
		return model.KindCommitMarker
	}
	return model.KindControl
}
