package groupcache

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"lagtop/model"
	"lagtop/model/role"
)

// A file is its version, its entries and a checksum. Numbers and flags are varints, and texts and lists begin with their lengths.
const version = 2

// usualEntryBytes is the size of a group with a backlog on ten partitions.
const usualEntryBytes = 200

// encode leaves out the entries that come after maxBytes.
func encode(entries []*entry) []byte {
	w := writer{make([]byte, 0, min(maxBytes, usualEntryBytes*len(entries)))}
	w.numbers(version)
	for i := 0; i < len(entries) && len(w.data) <= maxBytes; i++ {
		w.entry(entries[i])
	}
	return binary.BigEndian.AppendUint32(w.data, crc32.ChecksumIEEE(w.data))
}

// decode returns nothing for a file that is damaged or of another version.
func decode(data []byte) (entries []*entry) {
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	r := reader{rest: data[:end]}
	if r.number() != version {
		return nil
	}
	for len(r.rest) > 0 {
		entries = append(entries, r.entry())
	}
	if r.failed {
		return nil
	}
	return entries
}

type writer struct{ data []byte }

func (w *writer) entry(e *entry) {
	w.texts(e.Group, string(e.role), e.topic, string(e.topicID[:]), e.Activity.ClientID, e.MirroredFrom.Value)
	w.numbers(flag(e.MirroredFrom.Known), flag(e.Activity.Complete), int64(e.seenAt), int64(e.commits))

	w.numbers(int64(len(e.Activity.Runs)))
	for _, run := range e.Activity.Runs {
		w.numbers(int64(model.TimestampOf(run.From)), int64(model.TimestampOf(run.To)), flag(run.Joined), int64(run.Moves), int64(run.IdleBefore))
	}

	w.numbers(int64(len(e.Waits)))
	topic := e.topic
	for _, wait := range e.Waits {
		topicChanges := wait.Topic != topic
		if w.numbers(flag(topicChanges)); topicChanges {
			topic = wait.Topic
			w.texts(topic)
		}
		w.numbers(int64(wait.Partition), wait.Offset, int64(e.seenAt-wait.Since))
	}
}

func (w *writer) numbers(numbers ...int64) {
	for _, n := range numbers {
		w.data = binary.AppendVarint(w.data, n)
	}
}

func (w *writer) texts(texts ...string) {
	for _, text := range texts {
		w.data = append(binary.AppendVarint(w.data, int64(len(text))), text...)
	}
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// reader gives zeros once it has failed.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) entry() *entry {
	e := new(entry)
	e.Group, e.role, e.topic = r.text(), role.Role(r.text()), r.text()
	copy(e.topicID[:], r.text())
	e.Activity.ClientID, e.MirroredFrom.Value = r.text(), r.text()
	e.MirroredFrom.Known, e.Activity.Complete, e.seenAt, e.commits = r.flag(), r.flag(), r.timestamp(), uint32(r.number())

	e.Activity.Runs = readList(r, func() model.Run {
		return model.Run{From: r.timestamp().Time(), To: r.timestamp().Time(), Joined: r.flag(), Moves: int(r.number()), IdleBefore: time.Duration(r.number())}
	})

	topic := e.topic
	e.Waits = readList(r, func() model.PastWait {
		if topicChanges := r.flag(); topicChanges {
			topic = r.text()
		}
		partition := model.TopicPartition{Topic: topic, Partition: int32(r.number())}
		return model.PastWait{TopicPartition: partition, Offset: r.number(), Since: e.seenAt - r.timestamp()}
	})
	return e
}

// readList returns nil for an empty one.
func readList[T any](r *reader, read func() T) (items []T) {
	if n := r.length(); n > 0 {
		items = make([]T, n)
	}
	for i := range items {
		items[i] = read()
	}
	return items
}

func (r *reader) number() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		return r.fail()
	}
	r.rest = r.rest[size:]
	return n
}

// length is of something that takes at least a byte for each element.
func (r *reader) length() int64 {
	if n := r.number(); n >= 0 && n <= int64(len(r.rest)) {
		return n
	}
	return r.fail()
}

func (r *reader) fail() int64 {
	r.rest, r.failed = nil, true
	return 0
}

func (r *reader) flag() bool                 { return r.number() != 0 }
func (r *reader) timestamp() model.Timestamp { return model.Timestamp(r.number()) }

func (r *reader) text() string {
	n := r.length()
	text := string(r.rest[:n])
	r.rest = r.rest[n:]
	return text
}
