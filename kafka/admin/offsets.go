package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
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
	answers, errs := askLeaders(ctx, c, partitions, func(leader int32, set PartitionSet) ([]Listed, error) {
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
	for i, p := range set {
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
func (c *Client) listOffsets(ctx context.Context, leader int32, set PartitionSet, query func(model.TopicPartition) Query) ([]Listed, error) {
	request := &kmsg.ListOffsetsRequest{ReplicaID: -1}
	asked, first := make([]kmsg.ListOffsetsRequestTopicPartition, len(set)), 0
	for i, p := range set {
		q := query(p)
		request.IsolationLevel = max(request.IsolationLevel, int8(q.isolation))
		asked[i] = kmsg.ListOffsetsRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: -1, Timestamp: q.timestamp}
		if i+1 == len(set) || set[i+1].Topic != p.Topic {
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
	listed := slices.Repeat([]Listed{{Err: ErrLeftOut}}, len(set))
	for _, topic := range answer.Topics {
		from, until := set.ofTopic(topic.Topic)
		for _, p := range topic.Partitions {
			i, asked := slices.BinarySearchFunc(set[from:until], p.Partition, func(a model.TopicPartition, b int32) int { return cmp.Compare(a.Partition, b) })
			switch i += from; {
			case asked && answer.Version < listOffsetsVersion && query(set[i]) == Latest():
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

// PartitionSet is sorted partitions without repeats. The answers about them are a slice in the same order.
type PartitionSet []model.TopicPartition

// NewPartitionSet sorts a copy of the partitions.
func NewPartitionSet(partitions ...model.TopicPartition) PartitionSet {
	sorted := slices.Clone(partitions)
	slices.SortFunc(sorted, model.TopicPartition.Compare)
	return slices.Compact(sorted)
}

// Index finds a partition.
func (s PartitionSet) Index(p model.TopicPartition) (int, bool) {
	return slices.BinarySearchFunc(s, p, model.TopicPartition.Compare)
}

// ofTopic gives the range of one topic's partitions.
func (s PartitionSet) ofTopic(topic string) (from, until int) {
	from = sort.Search(len(s), func(i int) bool { return s[i].Topic >= topic })
	for until = from; until < len(s) && s[until].Topic == topic; {
		until++
	}
	return from, until
}
