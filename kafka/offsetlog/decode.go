package offsetlog

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"lagtop/kafka/wire"
	"lagtop/model"
)

// A key begins with its record's type, and a value with its version.
const (
	typeOldCommit      = 0
	typeCommit         = 1
	typeClassic        = 2
	typeEpoch          = 3
	typeTopics         = 4
	typeMember         = 5
	typeTargetEpoch    = 6
	typeTarget         = 7
	typeAssignment     = 8
	typeFirstOtherKind = 10 // share groups, matched patterns and streams groups
	typeLastOtherKind  = 23

	newestCommitVersion  = 4
	newestClassicVersion = 4
)

var (
	errUnknown = errors.New("unknown type or version")
	// errUnused is for a known type of record that says nothing that we use.
	errUnused = errors.New("unused type")
)

// key is a decoded key, whose bytes belong to the record.
type key struct {
	kind  int16
	group []byte
	// name is a commit's topic, or a member's id.
	name      []byte
	partition int32
}

func (k *key) isCommit() bool { return k.kind == typeOldCommit || k.kind == typeCommit }

// decodeKey allocates nothing, since nearly every record is a commit.
func decodeKey(encoded []byte) (k key, err error) {
	r := kbin.Reader{Src: encoded}
	text := func() []byte { return r.Span(int(r.Int16())) }
	switch k.kind = r.Int16(); {
	case k.isCommit():
		k.group, k.name, k.partition = text(), text(), r.Int32()
	case k.kind == typeClassic, k.kind == typeEpoch, k.kind == typeTargetEpoch:
		k.group = text()
	case k.kind == typeMember, k.kind == typeTarget, k.kind == typeAssignment:
		k.group, k.name = text(), text()
	case k.kind == typeTopics, k.kind >= typeFirstOtherKind && k.kind <= typeLastOtherKind:
		return k, errUnused
	default:
		return k, errUnknown
	}
	return k, r.Complete()
}

func decodeCommit(value []byte) (offset int64, err error) {
	r := kbin.Reader{Src: value}
	if version := r.Int16(); version < 0 || version > newestCommitVersion {
		return 0, errUnknown
	}
	offset = r.Int64()
	return offset, r.Complete()
}

// decodeGroup decodes any record but a commit. A KIP-848 record names topics by
// id, which is left in place of the name as a string of 16 bytes.
func decodeGroup(k key, value []byte) (model.GroupRecord, error) {
	record := model.GroupRecord{Group: string(k.group), Deleted: value == nil}
	if k.kind == typeClassic {
		record.Kind = model.RecordClassic
		if record.Deleted {
			return record, nil
		}
		return record, decodeClassic(value, &record)
	}

	r := kbin.Reader{Src: value}
	if version := r.Int16(); version != 0 {
		return record, errUnknown
	}
	member := model.LoggedMember{Member: model.Member{ID: string(k.name)}}
	switch k.kind {
	case typeEpoch:
		record.Kind, record.Epoch = model.RecordEpoch, r.Int32()
	case typeTargetEpoch:
		record.Kind, record.Epoch = model.RecordTargetEpoch, r.Int32()
	case typeMember:
		record.Kind = model.RecordMember
		decodeMember(&r, &member)
	case typeTarget:
		record.Kind, member.Target = model.RecordTarget, decodePartitions(&r)
	case typeAssignment:
		record.Kind, member.Epoch, member.PreviousEpoch = model.RecordAssignment, model.Some(r.Int32()), r.Int32()
		const stable = 0
		member.Reconciling = r.Int8() != stable
		member.Assigned = decodePartitions(&r)
	}
	if k.kind != typeEpoch && k.kind != typeTargetEpoch {
		record.Members = []model.LoggedMember{member}
	}
	if record.Deleted { // every field has read as zero
		return record, nil
	}
	return record, r.Complete()
}

func decodeClassic(value []byte, record *model.GroupRecord) error {
	if version := (&kbin.Reader{Src: value}).Int16(); version < 0 || version > newestClassicVersion {
		return errUnknown
	}
	r := classicReader{Reader: kbin.Reader{Src: value}}
	version := r.Int16()
	r.flexible = version >= 4
	protocolType := r.text().Value
	record.Epoch, record.Assignor, record.Leader = r.Int32(), r.text().Value, r.text().Value
	if version >= 2 {
		if at := r.Int64(); at > 0 {
			record.StateAt = time.UnixMilli(at)
		}
	}
	for n := r.count(); n > 0 && r.Ok(); n-- {
		var m model.LoggedMember
		if m.ID = r.text().Value; version >= 3 {
			m.InstanceID = r.text()
		}
		if m.ClientID, m.Host = r.text().Value, wire.Host(r.text().Value); version >= 1 {
			m.RebalanceTimeout = milliseconds(r.Int32())
		}
		m.SessionTimeout = milliseconds(r.Int32())
		if subscription, assignment := r.bytes(), r.bytes(); protocolType == model.ProtocolConsumer {
			wire.DecodeConsumer(&m.Member, subscription, assignment)
		}
		if r.flexible {
			skipTags(&r.Reader)
		}
		record.Members = append(record.Members, m)
	}
	slices.SortFunc(record.Members, func(a, b model.LoggedMember) int { return strings.Compare(a.ID, b.ID) })
	return r.Complete()
}

// classicReader reads either of the encodings that a classic group's record has had.
type classicReader struct {
	kbin.Reader
	flexible bool
}

func (r *classicReader) text() model.Maybe[string] {
	if r.flexible {
		return wire.Maybe(r.CompactNullableString())
	}
	return wire.Maybe(r.NullableString())
}

func (r *classicReader) bytes() []byte {
	if r.flexible {
		return r.CompactBytes()
	}
	return r.Bytes()
}

func (r *classicReader) count() int32 {
	if r.flexible {
		return r.CompactArrayLen()
	}
	return r.ArrayLen()
}

func decodeMember(r *kbin.Reader, m *model.LoggedMember) {
	m.InstanceID = wire.Maybe(r.CompactNullableString())
	r.CompactNullableString() // the rack
	m.ClientID, m.Host = r.CompactString(), wire.Host(r.CompactString())
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		m.Topics = append(m.Topics, r.CompactString())
	}
	slices.Sort(m.Topics)
	m.Pattern, m.RebalanceTimeout = wire.Maybe(r.CompactNullableString()).Value, milliseconds(r.Int32())
	r.CompactNullableString() // the assignor that it would like
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		const classicMemberTag, present = 0, 1
		tag, field := r.Uvarint(), kbin.Reader{Src: r.Span(int(r.Uvarint()))}
		if tag == classicMemberTag && field.Int8() == present {
			m.SessionTimeout = milliseconds(field.Int32())
		}
	}
}

func decodePartitions(r *kbin.Reader) (partitions []model.TopicPartition) {
	for topics := r.CompactArrayLen(); topics > 0 && r.Ok(); topics-- {
		id := string(r.Span(16))
		for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
			partitions = append(partitions, model.TopicPartition{Topic: id, Partition: r.Int32()})
		}
		skipTags(r)
	}
	return partitions
}

// skipTags stops at the first fault, where kmsg would count through billions of tags that are not there.
func skipTags(r *kbin.Reader) {
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		r.Uvarint()
		r.Span(int(r.Uvarint()))
	}
}

func milliseconds(ms int32) time.Duration { return time.Duration(max(0, ms)) * time.Millisecond }
