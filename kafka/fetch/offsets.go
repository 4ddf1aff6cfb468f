package fetch

import (
	"context"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/background/rescue"
	"lagtop/internal/background/wait"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// Query is a question about a partition's offsets, which needs only the right to describe it.
type Query struct {
	timestamp     int64
	readCommitted bool
}

// Start asks for the first offset that is kept.
func Start() Query { return Query{timestamp: sarama.OffsetOldest} }

// End asks for the high watermark.
func End() Query { return Query{timestamp: sarama.OffsetNewest} }

// Stable asks for the last stable offset.
func Stable() Query { return Query{timestamp: sarama.OffsetNewest, readCommitted: true} }

// At asks for the first offset whose time is t or later.
func At(t time.Time) Query { return Query{timestamp: max(0, t.UnixMilli())} }

// Listed is the answer to a [Query].
type Listed struct {
	// Offset is unknown, with no error, when no record is as late as the time asked for.
	Offset model.Maybe[int64]
	// Timestamp is that of the record found by [At], in milliseconds.
	Timestamp int64
	Err       error
}

// listOffsetsVersion is recent enough for all that is asked here.
const listOffsetsVersion = 7

// OffsetsFrom sends one ListOffsets to a leader that the pool knows, and answers for every partition asked.
func OffsetsFrom(ctx context.Context, pool *conn.Pool, leader int32, queries map[model.TopicPartition]Query) map[model.TopicPartition]Listed {
	request := kmsg.NewPtrListOffsetsRequest()
	request.ReplicaID = -1
	topics := map[string][]kmsg.ListOffsetsRequestTopicPartition{}
	for p, query := range queries {
		partition := kmsg.NewListOffsetsRequestTopicPartition()
		partition.Partition, partition.Timestamp = p.Partition, query.timestamp
		topics[p.Topic] = append(topics[p.Topic], partition)
		request.IsolationLevel = max(request.IsolationLevel, isolationLevel(query.readCommitted))
	}
	for topic, partitions := range topics {
		request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: topic, Partitions: partitions})
	}
	var response kmsg.ListOffsetsResponse
	err := pool.Do(ctx, leader, func(c *conn.Conn) error {
		request.Version = listOffsetsVersion
		return c.Request(request, &response)
	})
	if err == nil {
		err = errUnanswered
	} else {
		response.Topics = nil
	}
	answers := make(map[model.TopicPartition]Listed, len(queries))
	for p := range queries {
		answers[p] = Listed{Err: err}
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			answer := Listed{Offset: known(partition.Offset), Timestamp: partition.Timestamp}
			if partition.ErrorCode != 0 {
				answer = Listed{Err: sarama.KError(partition.ErrorCode)}
			}
			answers[model.TopicPartition{Topic: topic.Topic, Partition: partition.Partition}] = answer
		}
	}
	return answers
}

// Offsets puts one query to each partition's leader, and answers for every partition.
func (r *Reader) Offsets(ctx context.Context, partitions []model.TopicPartition, query Query) map[model.TopicPartition]Listed {
	answers := make(map[model.TopicPartition]Listed, len(partitions))
	for attempt := 0; len(partitions) > 0; attempt++ {
		led, unled := r.Route(ctx, partitions)
		for p, err := range unled {
			answers[p] = Listed{Err: err}
		}
		var mu sync.Mutex
		var leaders sync.WaitGroup
		for leader, share := range led {
			leaders.Go(func() {
				defer rescue.Terminal()
				queries := make(map[model.TopicPartition]Query, len(share))
				for _, p := range share {
					queries[p] = query
				}
				listed := OffsetsFrom(ctx, r.pool, leader, queries)
				mu.Lock()
				defer mu.Unlock()
				for _, p := range share {
					answers[p] = listed[p]
				}
			})
		}
		leaders.Wait()
		var again []model.TopicPartition
		for _, p := range partitions {
			if r.worthRetrying(p, answers[p].Err, attempt) {
				again = append(again, p)
			}
		}
		if partitions = again; len(again) > 0 && wait.For(ctx, r.backoff(attempt)) != nil {
			break
		}
	}
	return answers
}
