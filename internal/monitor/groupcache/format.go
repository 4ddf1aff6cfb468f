package groupcache

import (
	"encoding/binary"
	"hash/crc32"
	"iter"
	"time"

	"lagtop/model"
	"lagtop/model/role"
)

// A file is its version, its entries and a checksum. Numbers and flags are varints, and texts and lists begin with their lengths.
const version = 2

// usualEntryBytes is the size of a group with a backlog on ten partitions.
const usualEntryBytes = 200

// writer makes a file.
type writer struct{ data []byte }

// newWriter has room for about that many entries.
func newWriter(entries int) *writer {
	w := &writer{make([]byte, 0, min(maxBytes, usualEntryBytes*entries))}
	w.numbers(version)
	return w
}

func (w *writer) isEmpty() bool { return len(w.data) == 1 }

func (w *writer) file() []byte {
	return binary.BigEndian.AppendUint32(w.data, crc32.ChecksumIEEE(w.data))
}

// decode yields nothing of a file that fails its checksum or is of another version, and stops at an entry that is malformed.
// Each entry, with its lists, is overwritten by the next.
func decode(data []byte) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		end := len(data) - crc32.Size
		if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
			return
		}
		r := reader{rest: data[:end]}
		if r.number() != version {
			return
		}
		for e := new(entry); len(r.rest) > 0; {
			if r.entry(e); r.failed || !yield(e) {
				return
			}
		}
	}
}

// entry does nothing once the file has maxBytes.
func (w *writer) entry(e *entry) {
	if len(w.data) > maxBytes {
		return
	}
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

func (r *reader) entry(e *entry) {
	e.Group, e.role, e.topic = r.text(e.Group), role.Role(r.text(string(e.role))), r.text(e.topic)
	copy(e.topicID[:], r.bytes())
	e.Activity.ClientID, e.MirroredFrom.Value = r.text(e.Activity.ClientID), r.text(e.MirroredFrom.Value)
	e.MirroredFrom.Known, e.Activity.Complete, e.seenAt, e.commits = r.flag(), r.flag(), r.timestamp(), uint32(r.number())

	e.Activity.Runs = e.Activity.Runs[:0]
	for range r.length() {
		run := model.Run{From: r.timestamp().Time(), To: r.timestamp().Time(), Joined: r.flag(), Moves: int(r.number()), IdleBefore: time.Duration(r.number())}
		e.Activity.Runs = append(e.Activity.Runs, run)
	}

	e.Waits = e.Waits[:0]
	topic := e.topic
	for range r.length() {
		if topicChanges := r.flag(); topicChanges {
			topic = r.text(topic)
		}
		partition := model.TopicPartition{Topic: topic, Partition: int32(r.number())}
		e.Waits = append(e.Waits, model.PastWait{TopicPartition: partition, Offset: r.number(), Since: e.seenAt - r.timestamp()})
	}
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

func (r *reader) bytes() (bytes []byte) {
	n := r.length()
	bytes, r.rest = r.rest[:n], r.rest[n:]
	return bytes
}

// text returns likely itself if it is that.
func (r *reader) text(likely string) string {
	if bytes := r.bytes(); string(bytes) != likely {
		return string(bytes)
	}
	return likely
}
