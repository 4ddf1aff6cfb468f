package admin

import (
	"context"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/IBM/sarama"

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
	Offset model.Offset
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

// indexRange is where one topic's partitions are in a set.
type indexRange struct{ from, until int }

func (s PartitionSet) rangeOf(topic string) indexRange {
	from, _ := s.Index(model.TopicPartition{Topic: topic, Partition: math.MinInt32})
	until := from
	for until < len(s) && s[until].Topic == topic {
		until++
	}
	return indexRange{from, until}
}

func (s PartitionSet) topicCount() (count int) {
	for range s.topics() {
		count++
	}
	return count
}

// topics yields the partitions of each topic, with the index of the first.
func (s PartitionSet) topics() iter.Seq2[int, PartitionSet] {
	return func(yield func(int, PartitionSet) bool) {
		for from, until := 0, 0; from < len(s); from = until {
			for until < len(s) && s[until].Topic == s[from].Topic {
				until++
			}
			if !yield(from, s[from:until]) {
				return
			}
		}
	}
}
