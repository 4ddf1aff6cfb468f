package demo

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/model"
)

const offsetsPartitions = 10

// The versions that a Kafka 3 coordinator writes. A key's version is its record's type.
const (
	commitKeyVersion, commitValueVersion = 1, 3
	groupKeyVersion, groupValueVersion   = 2, 3
)

// offsetsRecord is a record of __consumer_offsets. A nil value is a tombstone.
type offsetsRecord struct {
	group      string
	at         time.Time
	key, value []byte
}

// commitRecord is a tombstone if commit is nil.
func commitRecord(group string, p model.TopicPartition, commit *kfake.GroupCommit, at time.Time) offsetsRecord {
	key := kmsg.OffsetCommitKey{Version: commitKeyVersion, Group: group, Topic: p.Topic, Partition: p.Partition}
	record := offsetsRecord{group: group, at: at, key: key.AppendTo(nil)}
	if commit != nil {
		value := kmsg.OffsetCommitValue{
			Version: commitValueVersion, Offset: commit.Offset, LeaderEpoch: commit.LeaderEpoch, Metadata: commit.Metadata, CommitTimestamp: at.UnixMilli(),
		}
		record.value = value.AppendTo(nil)
	}
	return record
}

// protocol is what members say when they join, as far as a coordinator records it.
type protocol struct {
	kind, assignor                   string
	sessionTimeout, rebalanceTimeout int32
}

// groupRecord is a classic group's generation, or a tombstone if that is nil. The first member leads.
func groupRecord(group string, generation *kfake.GroupInfo, p protocol, at time.Time) offsetsRecord {
	key := kmsg.GroupMetadataKey{Version: groupKeyVersion, Group: group}
	record := offsetsRecord{group: group, at: at, key: key.AppendTo(nil)}
	if generation == nil {
		return record
	}
	value := kmsg.GroupMetadataValue{Version: groupValueVersion, ProtocolType: p.kind, Generation: generation.Epoch, CurrentStateTimestamp: at.UnixMilli()}
	if len(generation.Members) > 0 {
		value.Protocol, value.Leader = &p.assignor, &generation.Members[0].MemberID
	}
	for _, m := range generation.Members {
		subscription, assignment := kmsg.ConsumerMemberMetadata{Topics: m.SubscribedTopics}, kmsg.ConsumerMemberAssignment{}
		for _, topic := range slices.Sorted(maps.Keys(m.Assignment)) {
			assignment.Topics = append(assignment.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: topic, Partitions: m.Assignment[topic]})
		}
		value.Members = append(value.Members, kmsg.GroupMetadataValueMember{
			MemberID: m.MemberID, InstanceID: m.InstanceID, ClientID: m.ClientID, ClientHost: m.ClientHost,
			SessionTimeoutMillis: p.sessionTimeout, RebalanceTimeoutMillis: p.rebalanceTimeout,
			Subscription: subscription.AppendTo(nil), Assignment: assignment.AppendTo(nil),
		})
	}
	record.value = value.AppendTo(nil)
	return record
}

// appendToOffsetsTopic writes records in the order of their times, each to the partition in which Kafka keeps its group.
func (d *Demo) appendToOffsetsTopic(records []offsetsRecord) (err error) {
	const batchSize = 24
	slices.SortStableFunc(records, func(a, b offsetsRecord) int { return a.at.Compare(b.at) })
	byPartition := map[int32][]offsetsRecord{}
	for _, r := range records {
		partition := model.PlacementKafka.Partition(r.group, offsetsPartitions)
		byPartition[partition] = append(byPartition[partition], r)
	}
	for partition, records := range byPartition {
		for chunk := range slices.Chunk(records, batchSize) {
			first, batch := chunk[0].at.Truncate(time.Millisecond), make([]*sarama.Record, len(chunk))
			for i, r := range chunk {
				batch[i] = &sarama.Record{Key: r.key, Value: r.value, TimestampDelta: r.at.Sub(first).Truncate(time.Millisecond)}
			}
			err = errors.Join(err, d.send(model.OffsetsTopic, partition, first, batch))
		}
	}
	return err
}
