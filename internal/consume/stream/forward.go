package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"lagtop/internal/consume"
	"lagtop/internal/consume/feed"
	"lagtop/internal/decode"
	"lagtop/kafka/conn"
	"lagtop/kafka/write"
	"lagtop/model"
)

// forwarder copies records to a topic, in one transaction with their commit. It
// is the sink of a run with one worker, and the [consume.CommitWriter] of its feed.
type forwarder struct {
	to         destination
	transactor *write.Transactor
	timeout    time.Duration
	// samePartitionCount has the source topics with as many partitions as the destination.
	samePartitionCount map[string]bool

	// pending has the records of the next commit, in produce batches. The last holds batchSize bytes, and all of them size.
	pending         [][]model.Record
	batchSize, size int
	failingSince    time.Time
}

const (
	// transactionBytes keeps a transaction well inside its timeout, on a slow link too.
	transactionBytes = 2 << 20
	// batchBytes is the most that is sent at once, unless the topic takes less or one record has more.
	batchBytes = 512 << 10
	// recordOverhead is above what Kafka adds to a record or a header.
	recordOverhead = 32
)

// openForwarder checks the topic and connects. The caller must close it.
func openForwarder(ctx context.Context, cluster *conn.Cluster, source *consume.Options, name string) (*forwarder, error) {
	to, err := findDestination(ctx, cluster, source, name)
	if err != nil {
		return nil, err
	}
	sources, err := consume.Selected(ctx, cluster, source)
	if err != nil {
		return nil, err
	}
	samePartitionCount := map[string]bool{}
	for _, topic := range sources {
		samePartitionCount[topic.Name] = len(topic.Leaders) == len(to.topic.Leaders)
	}
	transactor, err := write.NewTransactor(context.WithoutCancel(ctx), to.cluster, source.Group)
	return &forwarder{to: to, transactor: transactor, timeout: cluster.Timeout(), samePartitionCount: samePartitionCount}, err
}

// Close closes the connections.
func (f *forwarder) Close() { f.transactor.Close() }

func (*forwarder) grace() time.Duration { return write.TransactionTimeout }

// Records are copied as bytes.
func (*forwarder) decoder(*decode.Formats) *decode.Decoder { return nil }

func (f *forwarder) work(w *worker, first *feed.Batch) error {
	f.pending, f.size = nil, 0
	batches := []*feed.Batch{first}
	more, failure := f.gather(w, first)
	for more {
		batch := w.feed.NextOfMember(first)
		if batch == nil {
			break
		}
		defer batch.Return()
		batches = append(batches, batch)
		more, failure = f.gather(w, batch)
	}
	switch err := w.feed.Transact(batches); {
	case err == nil:
		f.failingSince = time.Time{}
		w.settle()
	case errors.Is(err, feed.ErrRewound), write.Fenced(err): // the rebalance settles it
		w.pause(minBackOff)
	case write.Hopeless(err), errors.Is(err, write.ErrInDoubt), f.keepsFailing():
		return fmt.Errorf("forwarding to %s: %w; a new run goes on from the commit, and repeats nothing", f.to.topic.Name, err)
	default:
		if f.failingSince.IsZero() {
			f.failingSince = time.Now()
		}
		w.Console.Say(fmt.Sprintf("the transaction was aborted, and will be made again: %v", err))
		w.pause(time.Second)
	}
	return failure
}

func (f *forwarder) keepsFailing() bool {
	return !f.failingSince.IsZero() && time.Since(f.failingSince) > 3*f.timeout
}

// gather reports whether the transaction may take another batch.
func (f *forwarder) gather(w *worker, batch *feed.Batch) (more bool, _ error) {
	for record := range batch.Records(&w.batchDecoder) {
		if f.size >= transactionBytes {
			return false, nil
		}
		switch next, err := w.choose(record); next {
		case stopBefore:
			return false, err
		case process:
			f.add(record)
			w.pending.Done++
		case skip:
		}
	}
	return true, nil
}

func (f *forwarder) add(record *model.Record) {
	copied := record.Clone()
	copied.TopicPartition = model.TopicPartition{Topic: f.to.topic.Name, Partition: partitionIn(&f.to.topic, record, f.samePartitionCount[record.Topic])}
	limit, size := batchBytes, copied.Size()+recordOverhead*(1+len(copied.Headers))
	if f.to.maxBatchBytes > 0 {
		limit = min(limit, f.to.maxBatchBytes/2)
	}
	if len(f.pending) == 0 || f.batchSize+size > limit {
		f.pending, f.batchSize = append(f.pending, nil), 0
	}
	last := &f.pending[len(f.pending)-1]
	*last, f.batchSize, f.size = append(*last, copied), f.batchSize+size, f.size+size
}

// partitionIn sends a parked record back where it came from.
func partitionIn(to *model.Topic, record *model.Record, samePartitionCount bool) int32 {
	count := int32(len(to.Leaders))
	if lastHeader(record, "lagtop.topic") == to.Name {
		if number, err := strconv.ParseUint(lastHeader(record, "lagtop.partition"), 10, 31); err == nil && int32(number) < count {
			return int32(number)
		}
	}
	return write.PartitionOfCopy(record, to, samePartitionCount)
}

func lastHeader(record *model.Record, key string) string {
	for _, header := range slices.Backward(record.Headers) {
		if string(header.Key) == key {
			return string(header.Value)
		}
	}
	return ""
}

// Commit makes the transaction.
func (f *forwarder) Commit(ctx context.Context, group string, as write.Member, commits model.Commits) (results []model.WriteResult) {
	err := f.transactor.Transact(ctx, f.pending, group, as, commits)
	for _, p := range commits.Partitions() {
		results = append(results, model.WriteResult{TopicPartition: p, Outcome: write.OutcomeOf(err), Err: err})
	}
	return results
}

// CommitOnce is [forwarder.Commit].
func (f *forwarder) CommitOnce(ctx context.Context, group string, as write.Member, commits model.Commits) []model.WriteResult {
	return f.Commit(ctx, group, as, commits)
}
