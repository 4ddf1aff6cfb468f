package admin

import (
	"slices"
	"testing"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/model"
)

func TestListOffsetsIsDecodedAsKmsgEncodesIt(t *testing.T) {
	type partition = kmsg.ListOffsetsResponseTopicPartition
	tagged := partition{Partition: 0, ErrorCode: 6}
	tagged.UnknownTags.Set(7, []byte("later"))
	set := PartitionSet{{Topic: "orders"}, {Topic: "orders", Partition: 1}, {Topic: "orders", Partition: 3}, {Topic: "refunds"}}
	want := []Listed{{Err: sarama.ErrNotLeaderForPartition}, {Err: ErrLeftOut}, {Offset: model.OffsetOf(837), Timestamp: 99}, {Timestamp: -1}}
	for version := int16(1); version <= listOffsetsVersion; version++ {
		encoded := (&kmsg.ListOffsetsResponse{Version: version, Topics: []kmsg.ListOffsetsResponseTopic{
			{Topic: "refunds", Partitions: []partition{{Offset: -1, Timestamp: -1}}},
			{Topic: "unasked", Partitions: []partition{{Offset: 5}}},
			{Topic: "orders", Partitions: []partition{{Partition: 3, Offset: 837, Timestamp: 99, LeaderEpoch: 4}, {Partition: 2}, tagged}},
		}}).AppendTo(nil)
		answer := listOffsetsAnswer{listOffsetsMemory: new(listOffsetsMemory), set: set}
		answer.Version = version
		if err := answer.ReadFrom(encoded); err != nil || !slices.Equal(answer.listed, want) {
			t.Errorf("version %d: got %+v, %v", version, answer.listed, err)
		}
		for length := range len(encoded) - 1 { // the last byte is the answer's own tags
			if answer.ReadFrom(encoded[:length]) == nil {
				t.Errorf("version %d: the first %d bytes decoded", version, length)
			}
		}
	}
}

func TestListOffsetsIsEncodedAsKmsgDoes(t *testing.T) {
	t.Parallel()
	set := PartitionSet{{Topic: "a", Partition: 0}, {Topic: "a", Partition: 7}, {Topic: "orders", Partition: 3}}
	query := func(p model.TopicPartition) Query {
		return Query{timestamp: 1000 + int64(p.Partition), isolation: sarama.ReadCommitted}
	}
	partition := func(n int32) kmsg.ListOffsetsRequestTopicPartition {
		return kmsg.ListOffsetsRequestTopicPartition{Partition: n, CurrentLeaderEpoch: -1, Timestamp: 1000 + int64(n)}
	}
	for version := int16(1); version <= listOffsetsVersion; version++ {
		want := kmsg.ListOffsetsRequest{Version: version, ReplicaID: -1, IsolationLevel: 1, Topics: []kmsg.ListOffsetsRequestTopic{
			{Topic: "a", Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition(0), partition(7)}},
			{Topic: "orders", Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition(3)}},
		}}
		request := listOffsetsRequest{kmsg.ListOffsetsRequest{Version: version}, set, query}
		if got := request.AppendTo(nil); !slices.Equal(got, want.AppendTo(nil)) {
			t.Errorf("version %d: got %x, want %x", version, got, want.AppendTo(nil))
		}
	}
}
