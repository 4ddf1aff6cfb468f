package groupcache

import (
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"lagtop/model"
	"lagtop/model/role"
)

// A file is its version, its entries and a checksum, in the primitive types of Kafka's protocol.
const version = 2

// usualEntryBytes is the size of a group with a backlog on ten partitions.
const usualEntryBytes = 200

// encode leaves out the entries that come after maxBytes.
func encode(entries []*entry) []byte {
	data := kbin.AppendInt16(make([]byte, 0, min(maxBytes, usualEntryBytes*len(entries))), version)
	for i := 0; i < len(entries) && len(data) <= maxBytes; i++ {
		data = entries[i].appendTo(data)
	}
	return kbin.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// decode returns nothing for a file that is damaged or of another version.
func decode(data []byte) (entries []*entry) {
	end := max(0, len(data)-crc32.Size)
	r, checksum := kbin.Reader{Src: data[:end]}, kbin.Reader{Src: data[end:]}
	if checksum.Uint32() != crc32.ChecksumIEEE(r.Src) || r.Int16() != version {
		return nil
	}
	for len(r.Src) > 0 {
		entries = append(entries, readEntry(&r))
	}
	if !r.Ok() {
		return nil
	}
	return entries
}

func (e *entry) appendTo(b []byte) []byte {
	for _, text := range [...]string{e.Group, string(e.role), e.topic, e.Activity.ClientID, e.MirroredFrom.Value} {
		b = kbin.AppendCompactString(b, text)
	}
	b = kbin.AppendBool(kbin.AppendBool(b, e.MirroredFrom.Known), e.Activity.Complete)
	b = kbin.AppendUuid(kbin.AppendUint32(kbin.AppendInt64(b, int64(e.seenAt)), e.commits), e.topicID)

	b = kbin.AppendCompactArrayLen(b, len(e.Activity.Runs))
	for _, run := range e.Activity.Runs {
		for _, n := range [...]int64{int64(model.TimestampOf(run.From)), int64(model.TimestampOf(run.To)), int64(run.Moves), int64(run.IdleBefore)} {
			b = kbin.AppendVarlong(b, n)
		}
		b = kbin.AppendBool(b, run.Joined)
	}

	b = kbin.AppendCompactArrayLen(b, len(e.Waits))
	topic := e.topic
	for _, wait := range e.Waits {
		if b = kbin.AppendBool(b, wait.Topic != topic); wait.Topic != topic {
			b, topic = kbin.AppendCompactString(b, wait.Topic), wait.Topic
		}
		b = kbin.AppendVarlong(kbin.AppendVarlong(kbin.AppendVarint(b, wait.Partition), wait.Offset), int64(e.seenAt-wait.Since))
	}
	return b
}

func readEntry(r *kbin.Reader) *entry {
	e := new(entry)
	e.Group, e.role, e.topic = r.CompactString(), role.Role(r.CompactString()), r.CompactString()
	e.Activity.ClientID, e.MirroredFrom.Value, e.MirroredFrom.Known, e.Activity.Complete = r.CompactString(), r.CompactString(), r.Bool(), r.Bool()
	e.seenAt, e.commits, e.topicID = model.Timestamp(r.Int64()), r.Uint32(), r.Uuid()

	e.Activity.Runs = readArray(r, func() model.Run {
		return model.Run{
			From: model.Timestamp(r.Varlong()).Time(), To: model.Timestamp(r.Varlong()).Time(),
			Moves: int(r.Varlong()), IdleBefore: time.Duration(r.Varlong()), Joined: r.Bool(),
		}
	})

	topic := e.topic
	e.Waits = readArray(r, func() model.PastWait {
		if topicChanges := r.Bool(); topicChanges {
			topic = r.CompactString()
		}
		partition := model.TopicPartition{Topic: topic, Partition: r.Varint()}
		return model.PastWait{TopicPartition: partition, Offset: r.Varlong(), Since: e.seenAt - model.Timestamp(r.Varlong())}
	})
	return e
}

// readArray returns nil for an empty one.
func readArray[T any](r *kbin.Reader, read func() T) (items []T) {
	if n := r.CompactArrayLen(); n > 0 {
		items = make([]T, n)
	}
	for i := range items {
		items[i] = read()
	}
	return items
}
