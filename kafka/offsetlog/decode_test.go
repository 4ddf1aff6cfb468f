package offsetlog

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/model"
)

const topicID = "0123456789abcdef"

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

func commitRecord(group string, partition int32, offset int64, version int16) *kgo.Record {
	k := kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "orders", Partition: partition}
	value := kmsg.OffsetCommitValue{Version: version, Offset: offset, Metadata: "note"}
	return &kgo.Record{Key: k.AppendTo(nil), Value: value.AppendTo(nil)}
}

func classicRecord(group string, generation int32, version int16) *kgo.Record {
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{"orders"}}
	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "orders", Partitions: []int32{3}}}}
	k := kmsg.GroupMetadataKey{Version: typeClassic, Group: group}
	value := kmsg.GroupMetadataValue{
		Version: version, ProtocolType: "consumer", Generation: generation, Protocol: new("range"), Leader: new("m1"), CurrentStateTimestamp: noon.UnixMilli(),
		Members: []kmsg.GroupMetadataValueMember{{
			MemberID: "m1", InstanceID: new("seat"), ClientID: "api-7", ClientHost: "/10.0.4.2", RebalanceTimeoutMillis: 300_000,
			SessionTimeoutMillis: 45_000, Subscription: subscription.AppendTo(nil), Assignment: assignment.AppendTo(nil),
		}},
	}
	return &kgo.Record{Key: k.AppendTo(nil), Value: value.AppendTo(nil)}
}

// piece makes a record of a KIP-848 group, for which kmsg has no types.
func piece(kind int16, member, value string) *kgo.Record {
	k := kbin.AppendString(kbin.AppendInt16(nil, kind), "billing")
	if member != "" {
		k = kbin.AppendString(k, member)
	}
	if value == "" {
		return &kgo.Record{Key: k}
	}
	return &kgo.Record{Key: k, Value: []byte(value)}
}

func decodeRecord(r *kgo.Record) (model.GroupRecord, error) {
	var k key
	if err := k.decode(r.Key); err != nil {
		return model.GroupRecord{}, err
	}
	if k.isCommit() {
		_, err := decodeCommit(r.Value)
		return model.GroupRecord{}, err
	}
	return decodeGroup(k, r.Value)
}

func TestCommitsOfEveryVersion(t *testing.T) {
	for version := range int16(newestCommitVersion + 1) {
		record := commitRecord("billing", 3, 1<<40, version)
		var k key
		keyErr := k.decode(record.Key)
		offset, err := decodeCommit(record.Value)
		if err := errors.Join(keyErr, err); err != nil || string(k.group) != "billing" || string(k.name) != "orders" || k.partition != 3 || offset != 1<<40 {
			t.Errorf("version %d: %+v at %d, %v", version, k, offset, err)
		}
	}
}

func TestClassicGroupsOfEveryVersion(t *testing.T) {
	for version := range int16(newestClassicVersion + 1) {
		member := model.LoggedMember{SessionTimeout: 45 * time.Second, Member: model.Member{
			ID: "m1", ClientID: "api-7", Host: "10.0.4.2", Topics: []string{"orders"}, Assigned: []model.TopicPartition{{Topic: "orders", Partition: 3}},
		}}
		want := model.GroupRecord{Kind: model.RecordClassic, Group: "billing", Epoch: 7, Assignor: "range", Leader: "m1"}
		if version >= 1 {
			member.RebalanceTimeout = 5 * time.Minute
		}
		if version >= 2 {
			want.StateAt = noon
		}
		if version >= 3 {
			member.InstanceID = model.Some("seat")
		}
		want.Members = []model.LoggedMember{member}
		got, err := decodeRecord(classicRecord("billing", 7, version))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("version %d: %v (-want +got):\n%s", version, err, diff)
		}
	}
}

const (
	version0 = "\x00\x00"
	seven    = "\x00\x00\x00\x07"
	noTags   = "\x00"
	// partition7 is an array of one topic with one partition, and a tag of two bytes that a later release might add.
	partition7 = "\x02" + topicID + "\x02" + seven + "\x01\x09\x02ab"
)

func pieceCases() map[*kgo.Record]model.GroupRecord {
	owned := []model.TopicPartition{{Topic: topicID, Partition: 7}}
	of := func(m model.LoggedMember) []model.LoggedMember { m.ID = "m1"; return []model.LoggedMember{m} }
	const subscriber = version0 + "\x05seat" + "\x00" + "\x06api-7" + "\x0a/10.0.4.2" + "\x02\x07orders" + "\x04o.*" + seven + "\x00"
	return map[*kgo.Record]model.GroupRecord{
		piece(typeEpoch, "", version0+seven+noTags):         {Kind: model.RecordEpoch, Epoch: 7},
		piece(typeTargetEpoch, "", version0+seven+noTags):   {Kind: model.RecordTargetEpoch, Epoch: 7},
		piece(typeTarget, "m1", version0+partition7+noTags): {Kind: model.RecordTarget, Members: of(model.LoggedMember{Member: model.Member{Target: owned}})},
		piece(typeMember, "m1", ""):                         {Kind: model.RecordMember, Deleted: true, Members: of(model.LoggedMember{})},
		piece(typeMember, "m1", subscriber+noTags): {Kind: model.RecordMember, Members: of(model.LoggedMember{
			Member:           model.Member{InstanceID: model.Some("seat"), ClientID: "api-7", Host: "10.0.4.2", Topics: []string{"orders"}, Pattern: "o.*"},
			RebalanceTimeout: 7 * time.Millisecond,
		})},
		piece(typeAssignment, "m1", version0+seven+"\x00\x00\x00\x06"+"\x01"+partition7+"\x01"+noTags): {Kind: model.RecordAssignment, Members: of(model.LoggedMember{
			Member: model.Member{Epoch: model.Some[int32](7), Assigned: owned}, PreviousEpoch: 6, Reconciling: true,
		})},
	}
}

func TestPiecesOfAConsumerGroup(t *testing.T) {
	for record, want := range pieceCases() {
		want.Group = "billing"
		got, err := decodeRecord(record)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v (-want +got):\n%s", record.Key, err, diff)
		}
	}
}

func undecodable() []*kgo.Record {
	whole := classicRecord("billing", 1, 3)
	return []*kgo.Record{
		piece(99, "", version0),
		piece(typeEpoch, "", "\x00\x09"+seven),
		commitRecord("billing", 0, 1, newestCommitVersion+1),
		classicRecord("billing", 1, newestClassicVersion+1),
		{Key: whole.Key, Value: whole.Value[:len(whole.Value)/2]},
		{Key: []byte{0, typeCommit, 0xff, 0xff}},
	}
}

func TestWhatIsUnknownOrBrokenIsRefused(t *testing.T) {
	for _, record := range undecodable() {
		if got, err := decodeRecord(record); err == nil || errors.Is(err, errUnused) {
			t.Errorf("%q = %q gave %+v, %v", record.Key, record.Value, got, err)
		}
	}
}

func TestUnwantedRecordsDoNotCopyTheEntries(t *testing.T) {
	commit := commitRecord("billing", 3, 7, newestCommitVersion)
	record, wanted := &model.Record{Key: commit.Key, Value: commit.Value}, filter{only: map[string]bool{"other": true}}
	var p parser
	entries := make([]entry, 64)
	allocations := testing.AllocsPerRun(100, func() { entries = p.appendRecord(entries, record, wanted) })
	if allocations > 0 || len(entries) != 64 || p.skipped > 0 {
		t.Errorf("%v allocations a record, %d entries, %d skipped", allocations, len(entries), p.skipped)
	}
}
