package offsetlog

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/admin"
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
	// withoutPartition is the rest of a commit's key.
	withoutPartition []byte
}

func (k *key) isCommit() bool { return k.kind == typeOldCommit || k.kind == typeCommit }

// decode fills in a zero key. It allocates nothing, since nearly every record is a commit.
func (k *key) decode(encoded []byte) error {
	r := kbin.Reader{Src: encoded}
	text := func() []byte { return r.Span(int(r.Int16())) }
	k.kind = r.Int16()
	switch {
	case k.isCommit():
		k.group, k.name = text(), text()
		k.withoutPartition = encoded[:len(encoded)-len(r.Src)]
		k.partition = r.Int32()
	case k.kind == typeClassic, k.kind == typeEpoch, k.kind == typeTargetEpoch:
		k.group = text()
	case k.kind == typeMember, k.kind == typeTarget, k.kind == typeAssignment:
		k.group, k.name = text(), text()
	case k.kind == typeTopics, k.kind >= typeFirstOtherKind && k.kind <= typeLastOtherKind:
		return errUnused
	default:
		return errUnknown
	}
	return r.Complete()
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
	var group kmsg.GroupMetadataValue
	if err := group.ReadFrom(value); err != nil {
		return err
	}
	record.Epoch, record.Assignor, record.Leader = group.Generation, admin.NullableString(group.Protocol).Value, admin.NullableString(group.Leader).Value
	if group.CurrentStateTimestamp > 0 {
		record.StateAt = time.UnixMilli(group.CurrentStateTimestamp)
	}
	for _, m := range group.Members {
		member := model.LoggedMember{
			Member:         model.Member{ID: m.MemberID, InstanceID: admin.NullableString(m.InstanceID), ClientID: m.ClientID, Host: admin.Host(m.ClientHost)},
			SessionTimeout: milliseconds(m.SessionTimeoutMillis), RebalanceTimeout: milliseconds(m.RebalanceTimeoutMillis),
		}
		if group.ProtocolType == model.ProtocolConsumer {
			admin.DecodeConsumer(&member.Member, m.Subscription, m.Assignment)
		}
		record.Members = append(record.Members, member)
	}
	slices.SortFunc(record.Members, func(a, b model.LoggedMember) int { return strings.Compare(a.ID, b.ID) })
	return nil
}

// decodeMember reads a KIP-848 member's record. kmsg has no types for that protocol's records.
func decodeMember(r *kbin.Reader, m *model.LoggedMember) {
	m.InstanceID = admin.NullableString(r.CompactNullableString())
	r.CompactNullableString() // the rack
	m.ClientID, m.Host = r.CompactString(), admin.Host(r.CompactString())
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		m.Topics = append(m.Topics, r.CompactString())
	}
	slices.Sort(m.Topics)
	m.Pattern, m.RebalanceTimeout = admin.NullableString(r.CompactNullableString()).Value, milliseconds(r.Int32())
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
		kmsg.SkipTags(r)
	}
	return partitions
}

func milliseconds(ms int32) time.Duration { return time.Duration(max(0, ms)) * time.Millisecond }
