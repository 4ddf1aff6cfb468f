package model

import (
	"slices"
	"time"
)

// RecordKind says whether an offset holds something that a consumer is handed.
type RecordKind uint8

const (
	// KindData is a record that a consumer is handed.
	KindData RecordKind = iota
	// KindAborted is a record of an aborted transaction. Only a read-committed fetch can tell.
	KindAborted
	// KindCommitMarker ends a transaction that was committed.
	KindCommitMarker
	// KindAbortMarker ends a transaction that was aborted.
	KindAbortMarker
	// KindControl is any other record that Kafka writes for itself.
	KindControl
	// KindUnreadable stands for a whole batch that could not be decoded. Its
	// offset is the batch's last, and its value is the reason.
	KindUnreadable
)

// String names the kind for the user.
func (k RecordKind) String() string {
	return [...]string{"record", "aborted record", "commit marker", "abort marker", "control record", "unreadable batch"}[k]
}

// Skipped reports whether a consumer passes over such an offset without a word.
func (k RecordKind) Skipped() bool { return k != KindData && k != KindUnreadable }

// Record is what one offset of a partition holds.
type Record struct {
	TopicPartition
	Offset int64
	// Timestamp is in milliseconds since 1970, as stored. See [Record.Time].
	Timestamp int64
	// Key and Value are nil for null, which is not the same as empty.
	Key, Value []byte
	Headers    []Header
	// LeaderEpoch belongs in a commit of the next offset. It is -1 if unknown.
	LeaderEpoch int32
	Kind        RecordKind
}

// Header is one of a record's headers. Keys may repeat, and a nil value is null.
type Header struct {
	Key, Value []byte
}

// Time is unknown where the producer gave none, which it says with -1 or 0.
func (r *Record) Time() Maybe[time.Time] {
	if r.Timestamp <= 0 {
		return Maybe[time.Time]{}
	}
	return Some(time.UnixMilli(r.Timestamp))
}

// Size is the number of bytes in the key, the value and the headers.
func (r *Record) Size() int {
	size := len(r.Key) + len(r.Value)
	for _, header := range r.Headers {
		size += len(header.Key) + len(header.Value)
	}
	return size
}

// Clone returns a record that shares no memory with r, for keeping.
func (r *Record) Clone() Record {
	block := make([]byte, 0, r.Size())
	keep := func(bytes []byte) []byte {
		if bytes == nil {
			return nil
		}
		block = append(block, bytes...)
		return slices.Clip(block[len(block)-len(bytes):])
	}
	clone := *r
	clone.Key, clone.Value, clone.Headers = keep(r.Key), keep(r.Value), nil
	for _, header := range r.Headers {
		clone.Headers = append(clone.Headers, Header{keep(header.Key), keep(header.Value)})
	}
	return clone
}
