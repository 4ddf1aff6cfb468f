package write

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// Appender is an idempotent producer whose caller makes the batches, and knows its producer id.
// Kafka appends a batch whole or not at all, and once however often it is tried. So
// whether one arrived can be read from the log, also by a later process. Its calls must not overlap.
type Appender struct {
	admin *admin.Client
	id    int64
	epoch int16
	// sequences has the number of each partition's next record.
	sequences map[model.TopicPartition]int32
}

// Batch is records for one partition. They get the time of sending.
type Batch struct {
	Records []model.Record
	// Compress is for a batch that may not fit its topic otherwise.
	Compress bool
}

// Appended is a batch's first offset, or an error that [OutcomeOf] explains.
type Appended struct {
	Offset int64
	Err    error
}

// NewAppender gets a producer id through a client of that cluster, whose pool stays the caller's to close.
func NewAppender(ctx context.Context, _ *conn.Writable, client *admin.Client) (*Appender, error) {
	a := &Appender{admin: client, sequences: map[model.TopicPartition]int32{}}
	err := client.Retry(ctx, func() error {
		answer, err := conn.Any(ctx, client.Pool(), func(broker *conn.Conn) (*sarama.InitProducerIDResponse, error) {
			return broker.InitProducerID(&sarama.InitProducerIDRequest{Version: 1})
		})
		if err != nil {
			return err
		}
		a.id, a.epoch = answer.ProducerID, answer.ProducerEpoch
		return admin.Refused(answer.Err)
	})
	switch {
	case errors.Is(err, sarama.ErrClusterAuthorizationFailed):
		return nil, errors.New("this user may not produce: it needs Write on the topic, and before Kafka 2.8 IdempotentWrite on the cluster")
	case err != nil:
		return nil, fmt.Errorf("starting an idempotent producer: %w", err)
	}
	return a, nil
}

// ProducerID is in the header of each of the appender's batches.
func (a *Appender) ProducerID() int64 { return a.id }

// Append returns once every in-sync replica has the batches, retrying until the cluster's timeout.
// It answers for every partition. One that has failed must not be appended to again.
func (a *Appender) Append(ctx context.Context, batches map[model.TopicPartition]Batch) map[model.TopicPartition]Appended {
	const maxBackOff = 4
	results, now := map[model.TopicPartition]Appended{}, time.Now()
	deadline := now.Add(a.admin.Pool().Cluster().Timeout())
	pending := slices.Collect(maps.Keys(batches))
	for attempt := 0; ; attempt++ {
		led, unled := a.admin.Route(ctx, pending)
		for p, err := range unled {
			results[p] = Appended{Err: afterRetry(results[p].Err, notSent{err})}
		}
		for leader, partitions := range led {
			for p, result := range a.produce(ctx, leader, partitions, batches, now) {
				results[p] = Appended{result.Offset, afterRetry(results[p].Err, result.Err)}
			}
		}
		pending = slices.DeleteFunc(pending, func(p model.TopicPartition) bool { return !mayYetAppend(results[p].Err) })
		if len(pending) == 0 || time.Now().After(deadline) || !admin.BackOff(ctx, min(attempt, maxBackOff)) {
			break
		}
		for _, p := range pending {
			a.admin.ForgetLeader(p)
		}
	}
	for p, batch := range batches {
		a.sequences[p] = (a.sequences[p] + int32(len(batch.Records))) & math.MaxInt32
	}
	return results
}

func mayYetAppend(err error) bool {
	return OutcomeOf(err) == model.WriteUnknown || admin.Moved(err) || errors.Is(err, sarama.ErrNotEnoughReplicas)
}

// produce sends one request.
func (a *Appender) produce(ctx context.Context, leader int32, partitions []model.TopicPartition, batches map[model.TopicPartition]Batch, at time.Time) map[model.TopicPartition]Appended {
	pool, sent := a.admin.Pool(), false
	answer, err := conn.Call(ctx, pool, leader, func(broker *conn.Conn) (*sarama.ProduceResponse, error) {
		// The broker gives up on its replicas before we give up on the broker.
		request := &sarama.ProduceRequest{Version: 7, RequiredAcks: sarama.WaitForAll, Timeout: int32(pool.Cluster().Timeout().Milliseconds() / 2)}
		for _, p := range partitions {
			request.AddBatch(p.Topic, p.Partition, a.recordBatch(p, batches[p], at))
		}
		sent = true
		return broker.Produce(request)
	})
	results := map[model.TopicPartition]Appended{}
	for _, p := range partitions {
		switch {
		case err != nil && sent:
			results[p] = Appended{Err: inDoubt{err}}
		case err != nil:
			results[p] = Appended{Err: notSent{err}}
		default:
			results[p] = appended(answer.GetBlock(p.Topic, p.Partition))
		}
	}
	return results
}

func appended(answer *sarama.ProduceResponseBlock) Appended {
	if answer == nil {
		return Appended{Err: inDoubt{admin.ErrLeftOut}}
	}
	err := admin.Refused(answer.Err)
	if err == nil || Hopeless(err) || answer.Err == sarama.ErrNotEnoughReplicas {
		return Appended{answer.Offset, err}
	}
	// Any other code may follow the append, as when the leader changes while it waits for its replicas.
	return Appended{Err: inDoubt{err}}
}

func (a *Appender) recordBatch(p model.TopicPartition, from Batch, at time.Time) *sarama.RecordBatch {
	batch := &sarama.RecordBatch{
		Version: 2, ProducerID: a.id, ProducerEpoch: a.epoch, FirstSequence: a.sequences[p],
		LastOffsetDelta: int32(len(from.Records) - 1), FirstTimestamp: at, MaxTimestamp: at,
	}
	if from.Compress {
		batch.Codec, batch.CompressionLevel = sarama.CompressionGZIP, sarama.CompressionLevelDefault
	}
	for i, r := range from.Records {
		record := &sarama.Record{OffsetDelta: int64(i), Key: r.Key, Value: r.Value}
		for _, header := range r.Headers {
			record.Headers = append(record.Headers, new(sarama.RecordHeader(header)))
		}
		batch.Records = append(batch.Records, record)
	}
	return batch
}
