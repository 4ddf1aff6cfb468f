package offsetlog

import (
	"errors"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/model"
)

// chunk is the batches that cover a partition's offsets from one up to another.
type chunk struct {
	from, until int64
	batches     []fetch.Batch
}

func (c *chunk) bytes() (total int64) {
	for i := range c.batches {
		total += int64(c.batches[i].Size())
	}
	return total
}

type entryKind uint8

const (
	// entryTime only dates its offset. A chunk's first record gives one.
	entryTime entryKind = iota
	// entryGap means that the offsets just before this one were removed by compaction.
	entryGap
	entryCommit
	entryCommitDeleted
	entryGroup
)

// entry is one thing that the offsets topic says.
type entry struct {
	kind entryKind
	// valueBytes is the encoded size of group.
	valueBytes int32
	// timestamp is in milliseconds, and not positive if unknown.
	offset, timestamp int64
	// key is set for commits.
	key       commitKey
	committed int64
	group     *model.GroupRecord
}

func (e *entry) isCommit() bool { return e.key.groupTopic != nil }

func (e *entry) time() time.Time { return time.UnixMilli(e.timestamp) }

// commitKey says whose commit a record is.
type commitKey struct {
	*groupTopic
	partition int32
}

// groupTopic is shared by all the commits of one group on one topic.
type groupTopic struct {
	group, topic string
	// encoded is their keys without the partition.
	encoded string
}

func (k commitKey) topicPartition() model.TopicPartition {
	return model.TopicPartition{Topic: k.topic, Partition: k.partition}
}

// filter says which records are worth handing over.
type filter struct {
	horizon time.Time
	// only has the groups that matter, or is nil if all do.
	only map[string]bool
}

// needsTrails reports whether an entry can show that a member left, so that the commits before it are evidence.
func (f filter) needsTrails(e *entry) bool {
	r := e.group
	mayShowDeparture := r.Kind == model.RecordClassic && !r.Deleted || r.Kind == model.RecordMember && r.Deleted
	return mayShowDeparture && !e.time().Before(f.horizon)
}

// maxSampledGroups is how many groups' names are enough to tell how a partition's groups were placed.
const maxSampledGroups = 16

// parser turns one partition's chunks into entries. Chunks may come in any order. The zero parser is ready.
type parser struct {
	// keys is by their encoding, and lastKey that of the last commit.
	keys    map[string]*groupTopic
	lastKey *groupTopic
	// sampled has some of the groups that have records here, and newlySampled those not yet handed over.
	sampled      map[string]bool
	newlySampled []string
	// skipped counts the records that were not understood, since it was last reset.
	skipped int64
	// transactional means that it has met a transaction.
	transactional bool
}

// parse appends a chunk's entries, in the order of the log.
func (p *parser) parse(entries []entry, c *chunk, decoder *fetch.Decoder, wanted filter) []entry {
	next := c.from
	for i := range c.batches {
		batch := &c.batches[i]
		batch.Offset, p.transactional = c.from, p.transactional || batch.Transactional
		for record := range decoder.Records(batch) {
			if record.Offset != next {
				entries = append(entries, entry{kind: entryGap, offset: record.Offset, timestamp: record.Timestamp})
			} else if next == c.from {
				entries = append(entries, entry{kind: entryTime, offset: record.Offset, timestamp: record.Timestamp})
			}
			next = record.Offset + 1
			switch record.Kind {
			case model.KindUnreadable:
				p.skipped += max(1, int64(batch.Count))
			case model.KindData:
				entries = p.appendRecord(entries, record, wanted)
			}
		}
	}
	if next != c.until {
		entries = append(entries, entry{kind: entryGap, offset: c.until})
	}
	return entries
}

// appendRecord adds nothing for a record that is not wanted, or not understood.
func (p *parser) appendRecord(entries []entry, record *model.Record, wanted filter) []entry {
	more := append(entries, entry{})
	err := p.parseRecord(&more[len(entries)], record, wanted)
	if err == nil {
		return more
	}
	if !errors.Is(err, errUnused) {
		p.skipped++
	}
	return more[:len(entries)] // with its room, or each such record would copy a full slice
}

// parseRecord fills in a zero entry, which is quicker than returning one. It returns errUnused for a record that is not wanted.
func (p *parser) parseRecord(e *entry, record *model.Record, wanted filter) (err error) {
	e.offset, e.timestamp = record.Offset, record.Timestamp
	var k key
	if err := k.decode(record.Key); err != nil {
		return err
	}
	named := wanted.only[string(k.group)]
	if named || len(p.sampled) < maxSampledGroups {
		p.sample(k.group)
	}
	switch {
	case wanted.only != nil && !named:
		return errUnused
	case k.isCommit() && record.Value == nil:
		e.kind, e.key = entryCommitDeleted, p.intern(&k)
	case k.isCommit():
		e.kind, e.key = entryCommit, p.intern(&k)
		e.committed, err = decodeCommit(record.Value)
	default:
		var group model.GroupRecord
		group, err = decodeGroup(k, record.Value)
		e.kind, e.group, e.valueBytes = entryGroup, &group, int32(len(record.Value))
	}
	return err
}

func (p *parser) sample(group []byte) {
	if p.sampled[string(group)] {
		return
	}
	if p.sampled == nil {
		p.sampled = map[string]bool{}
	}
	p.sampled[string(group)] = true
	p.newlySampled = append(p.newlySampled, string(group))
}

// intern allocates only for a new group or topic, since nearly every record repeats those of the one before.
func (p *parser) intern(k *key) commitKey {
	if p.lastKey == nil || p.lastKey.encoded != string(k.withoutPartition) {
		p.lastKey = p.keys[string(k.withoutPartition)]
	}
	if p.lastKey == nil {
		if p.keys == nil {
			p.keys = map[string]*groupTopic{}
		}
		p.lastKey = &groupTopic{string(k.group), string(k.name), string(k.withoutPartition)}
		p.keys[p.lastKey.encoded] = p.lastKey
	}
	return commitKey{p.lastKey, k.partition}
}

// forgetKeys must not be called during a backfill, which tells keys apart by their pointers.
func (p *parser) forgetKeys() { p.keys, p.lastKey = nil, nil }
