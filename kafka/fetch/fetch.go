// Package fetch is the one reader of records.
//
// [From] is a single Fetch to one leader. It answers with a [Part] for each
// partition, whose [Batch] headers can be read without decompressing anything.
// A [Decoder] turns a batch into records, in buffers that it reuses. A [Reader]
// reads many ranges of offsets at once, and finds leaders, retries and sizes the requests.
//
// Fetch is encoded by kmsg, and batches are split here, because sarama decodes and
// decompresses every record at once, and drops the empty batches that tell the next offset.
//
// Nothing is hidden here. Markers, aborted records and the empty batches that
// compaction leaves are all passed on, marked as what they are.
package fetch

import (
	"cmp"
	"context"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// Want asks for a partition's records from an offset on.
type Want struct {
	model.TopicPartition
	Offset int64
	// MaxBytes, if not zero, replaces [Limits.PartitionBytes] for this partition.
	MaxBytes int32
}

// Limits bound one Fetch, by Kafka's rules: the first partition that has
// anything returns at least one whole batch, however large, and any other whose
// first batch does not fit returns nothing.
type Limits struct {
	MaxBytes, PartitionBytes int32
	// The broker holds its answer until it has MinBytes, for at most MaxWait,
	// which the pool's hold must allow for.
	MinBytes int32
	MaxWait  time.Duration
	// ReadCommitted stops at the last stable offset, and marks aborted batches.
	ReadCommitted bool
	// Recycler, if set, takes back an answer's memory when the lease of each part with batches has ended.
	Recycler *Recycler
	// OnThrottle, if set, is called on any goroutine with each delay that a broker imposes for a quota.
	OnThrottle func(time.Duration)
}

// Part is one partition's share of an answer.
type Part struct {
	Want
	// Err is Kafka's refusal, a [sarama.KError], or [ErrCorrupt]. See [admin.Explain].
	// It is [admin.ErrLeftOut] from servers that stop listing partitions once MaxBytes is reached.
	Err error
	// Log is the partition's extent at the time. It is unknown if Err is set.
	Log model.Log
	// Batches are whole, in order, and end at or after the wanted offset.
	Batches []Batch
	// Next is the offset to fetch after these batches.
	Next int64
	// Bytes is how much the broker sent, a last batch that was cut short included.
	Bytes int
	Lease Lease
}

// Limit is the offset at which a fetch with those limits runs out of records.
func (l Limits) Limit(log model.Log) model.Offset {
	if l.ReadCommitted {
		return log.Stable
	}
	return log.End
}

// lastFetchByName is the last version of Fetch that takes topic names instead of ids.
const lastFetchByName = 12

// From sends one Fetch to a leader that the pool knows, and returns a part for
// each want, in order. No partition may be wanted twice. The broker serves them
// in order too, so callers that fill MaxBytes should rotate them.
//
// A Fetch over its quota comes back empty. From then waits as the broker says and asks again, until ctx ends.
// A part with no batches and no error is never the end of the log: only its offset, against its Log, tells that.
func From(ctx context.Context, pool *conn.Pool, leader int32, wants []Want, limits Limits) ([]Part, error) {
	response, err := send(ctx, pool, leader, wants, limits)
	if err != nil {
		return nil, err
	}
	answers := make(map[model.TopicPartition]*kmsg.FetchResponseTopicPartition, len(wants))
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			answers[model.TopicPartition{Topic: topic.Topic, Partition: topic.Partitions[i].Partition}] = &topic.Partitions[i]
		}
	}
	parts := make([]Part, len(wants))
	for i, want := range wants {
		parts[i] = newPart(want, answers[want.TopicPartition])
		if len(parts[i].Batches) > 0 {
			parts[i].Lease = response.lease()
		}
	}
	return parts, nil
}

// minThrottledBytes is the least to which throttling shrinks a Fetch.
const minThrottledBytes = 16 << 10

// send repeats a Fetch until the quota lets it through. The connection waits out each delay.
// The size halves each time, because the broker withholds a whole answer that would exceed the quota.
func send(ctx context.Context, pool *conn.Pool, leader int32, wants []Want, limits Limits) (*answer, error) {
	for {
		response := &answer{recycler: limits.Recycler}
		err := pool.Do(ctx, leader, func(c *conn.Conn) error { return c.Request(fetchRequest(wants, limits), response) })
		if err != nil {
			return nil, err
		}
		if response.ErrorCode != 0 {
			return nil, sarama.KError(response.ErrorCode)
		}
		throttle := time.Duration(response.ThrottleMillis) * time.Millisecond
		if throttle > 0 && limits.OnThrottle != nil {
			limits.OnThrottle(throttle)
		}
		if throttle <= 0 || len(response.Topics) > 0 {
			return response, nil
		}
		var asked int64
		for _, want := range wants {
			asked += int64(cmp.Or(want.MaxBytes, limits.PartitionBytes))
		}
		limits.MaxBytes = min(limits.MaxBytes, max(minThrottledBytes, int32(min(asked, int64(limits.MaxBytes))/2)))
	}
}

func fetchRequest(wants []Want, limits Limits) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.Version = lastFetchByName
	request.ReplicaID, request.SessionEpoch = -1, -1 // a consumer, with no fetch session
	request.MaxWaitMillis = int32(limits.MaxWait.Milliseconds())
	request.MinBytes, request.MaxBytes = limits.MinBytes, limits.MaxBytes
	request.IsolationLevel = isolationLevel(limits.ReadCommitted)
	for i, want := range wants {
		if i == 0 || want.Topic != wants[i-1].Topic {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: want.Topic})
		}
		partition := kmsg.NewFetchRequestTopicPartition()
		partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = want.Partition, want.Offset, cmp.Or(want.MaxBytes, limits.PartitionBytes)
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, partition)
	}
	return request
}

func isolationLevel(readCommitted bool) int8 {
	if readCommitted {
		return int8(sarama.ReadCommitted)
	}
	return int8(sarama.ReadUncommitted)
}

func newPart(want Want, answer *kmsg.FetchResponseTopicPartition) Part {
	part := Part{Want: want, Next: want.Offset}
	switch {
	case answer == nil:
		part.Err = admin.ErrLeftOut
	case answer.ErrorCode != 0:
		part.Err = sarama.KError(answer.ErrorCode)
	default:
		part.Bytes = len(answer.RecordBatches)
		part.Batches, part.Err = split(want, answer.RecordBatches, answer.AbortedTransactions)
		if part.Err != nil {
			return part
		}
		part.Log = model.Log{Start: model.OffsetOf(answer.LogStartOffset), Stable: model.OffsetOf(answer.LastStableOffset), End: model.OffsetOf(answer.HighWatermark)}
		if len(part.Batches) > 0 {
			part.Next = part.Batches[len(part.Batches)-1].Last + 1
		}
	}
	return part
}
