package admin

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// Query is a question about a partition's offsets, which needs only the right to describe it.
type Query struct {
	timestamp int64
	isolation sarama.IsolationLevel
}

// Start asks for the first offset that is kept.
func Start() Query { return Query{timestamp: sarama.OffsetOldest} }

// End asks for the high watermark.
func End() Query { return Query{timestamp: sarama.OffsetNewest} }

// Stable asks for the last stable offset.
func Stable() Query { return Query{timestamp: sarama.OffsetNewest, isolation: sarama.ReadCommitted} }

// Latest asks for the record with the latest time. It needs Kafka 3.0.
func Latest() Query { return Query{timestamp: maxTimestamp} }

const maxTimestamp = -3

// At asks for the first offset whose time is t or later.
func At(t time.Time) Query { return Query{timestamp: max(0, t.UnixMilli())} }

// Listed is the answer to a [Query].
type Listed struct {
	// Offset is unknown, with no error, when no record is as late as the time asked for.
	Offset model.Maybe[int64]
	// Timestamp is that of the record found by [At] or [Latest], in milliseconds.
	Timestamp int64
	Err       error
}

// ListOffsets puts one query to each partition's leader, and answers for every partition.
func (c *Client) ListOffsets(ctx context.Context, partitions []model.TopicPartition, query Query) map[model.TopicPartition]Listed {
	answers, errs := askLeaders(ctx, c, partitions, func(leader int32, set *PartitionSet) ([]Listed, error) {
		return c.listOffsets(ctx, leader, set, query.forAll)
	}, func(listed Listed) error { return listed.Err })
	for p, err := range errs {
		answers[p] = Listed{Err: err}
	}
	return answers
}

// ListOffsetsAt sends one request to one leader, with no retry, and answers for every partition.
// The isolation level is the request's, so [Stable] and [End] cannot be mixed.
func (c *Client) ListOffsetsAt(ctx context.Context, leader int32, queries map[model.TopicPartition]Query) map[model.TopicPartition]Listed {
	set := NewPartitionSet(slices.Collect(maps.Keys(queries))...)
	listed, err := c.listOffsets(ctx, leader, set, func(p model.TopicPartition) Query { return queries[p] })
	answers := make(map[model.TopicPartition]Listed, len(queries))
	for i, p := range set.all {
		if err != nil {
			answers[p] = Listed{Err: err}
		} else {
			answers[p] = listed[i]
		}
	}
	return answers
}

func (q Query) forAll(model.TopicPartition) Query { return q }

// listOffsetsVersion is recent enough for every [Query].
const listOffsetsVersion = 7

// listOffsets answers by index in the set.
func (c *Client) listOffsets(ctx context.Context, leader int32, set *PartitionSet, query func(model.TopicPartition) Query) ([]Listed, error) {
	request := &kmsg.ListOffsetsRequest{ReplicaID: -1}
	sorted := slices.Clone(set.all)
	slices.SortFunc(sorted, model.TopicPartition.Compare)
	asked, first := make([]kmsg.ListOffsetsRequestTopicPartition, len(sorted)), 0
	for i, p := range sorted {
		q := query(p)
		request.IsolationLevel = max(request.IsolationLevel, int8(q.isolation))
		asked[i] = kmsg.ListOffsetsRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: -1, Timestamp: q.timestamp}
		if i+1 == len(sorted) || sorted[i+1].Topic != p.Topic {
			request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: p.Topic, Partitions: asked[first : i+1]})
			first = i + 1
		}
	}
	var answer kmsg.ListOffsetsResponse
	err := c.pool.Do(ctx, leader, func(broker *conn.Conn) error {
		request.Version = listOffsetsVersion
		return broker.Request(request, &answer)
	})
	if err != nil {
		return nil, err
	}
	listed := slices.Repeat([]Listed{{Err: ErrLeftOut}}, len(set.all))
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			switch i, asked := set.index[model.TopicPartition{Topic: topic.Topic, Partition: p.Partition}]; {
			case asked && answer.Version < listOffsetsVersion && query(set.all[i]) == Latest():
				listed[i].Err = sarama.ErrUnsupportedVersion // an older broker takes it for a time
			case asked && p.ErrorCode == 0:
				listed[i] = Listed{Offset: nonNegative(p.Offset), Timestamp: p.Timestamp}
			case asked:
				listed[i].Err = sarama.KError(p.ErrorCode)
			}
		}
	}
	return listed, nil
}

// PartitionSet numbers partitions from zero, so that the answers about them can be a slice.
type PartitionSet struct {
	index map[model.TopicPartition]int
	all   []model.TopicPartition
}

// NewPartitionSet numbers the partitions in their order, without repeats.
func NewPartitionSet(partitions ...model.TopicPartition) *PartitionSet {
	set := &PartitionSet{index: make(map[model.TopicPartition]int, len(partitions))}
	for _, p := range partitions {
		set.Add(p)
	}
	return set
}

// Add returns a partition's index, which is new if the set did not have it.
func (s *PartitionSet) Add(p model.TopicPartition) int {
	i, known := s.index[p]
	if !known {
		i = len(s.all)
		s.index[p], s.all = i, append(s.all, p)
	}
	return i
}
