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

// Forwarder copies records to a topic, in one transaction with their commit. It
// is the sink of a run with one worker, and the [consume.CommitWriter] of its feed.
type Forwarder struct {
	to         destination
	transactor *write.Transactor
	timeout    time.Duration
	// alike has the source topics with as many partitions as the destination.
	alike map[string]bool

	// batches are the records of the next commit. The last holds batchSize bytes, and all of them size.
	batches         [][]model.Record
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

// OpenForwarder checks the topic and connects. The caller must close it.
func OpenForwarder(ctx context.Context, cluster *conn.Cluster, source *consume.Options, name string) (*Forwarder, error) {
	to, err := findDestination(ctx, cluster, source, name)
	if err != nil {
		return nil, err
	}
	sources, err := consume.Selected(ctx, cluster, source)
	if err != nil {
		return nil, err
	}
	alike := map[string]bool{}
	for _, topic := range sources {
		alike[topic.Name] = len(topic.Leaders) == len(to.topic.Leaders)
	}
	transactor, err := write.NewTransactor(context.WithoutCancel(ctx), to.cluster, source.Group)
	return &Forwarder{to: to, transactor: transactor, timeout: cluster.Timeout(), alike: alike}, err
}

// Close closes the connections.
func (f *Forwarder) Close() { f.transactor.Close() }

func (*Forwarder) grace() time.Duration { return write.TransactionTimeout }

// Records are copied as bytes.
func (*Forwarder) decoder(*decode.Formats) *decode.Decoder { return nil }

func (f *Forwarder) work(w *worker, first *feed.Batch) error {
	f.batches, f.size = nil, 0
	lots := []*feed.Batch{first}
	more, failure := f.gather(w, first)
	for more {
		lot := w.feed.NextOfMember(first)
		if lot == nil {
			break
		}
		defer lot.Return()
		lots = append(lots, lot)
		more, failure = f.gather(w, lot)
	}
	switch err := w.feed.Transact(lots); {
	case err == nil:
		f.failingSince = time.Time{}
		w.count()
	case errors.Is(err, feed.ErrRewound), write.Fenced(err): // the rebalance settles it
		w.pause(firstBackOff)
	case write.Hopeless(err), errors.Is(err, write.ErrInDoubt), !f.failingSince.IsZero() && time.Since(f.failingSince) > 3*f.timeout:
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

// gather reports whether the transaction may take another lot.
func (f *Forwarder) gather(w *worker, lot *feed.Batch) (more bool, _ error) {
	for record := range lot.Records(&w.batches) {
		if f.size >= transactionBytes {
			return false, nil
		}
		switch v, err := w.choose(record); v {
		case halt:
			return false, err
		case take:
			f.add(record)
			w.pending.Done++
		case pass:
		}
	}
	return true, nil
}

func (f *Forwarder) add(record *model.Record) {
	copied := record.Clone()
	copied.TopicPartition = model.TopicPartition{Topic: f.to.topic.Name, Partition: partitionIn(&f.to.topic, record, f.alike[record.Topic])}
	limit, size := batchBytes, copied.Size()+recordOverhead*(1+len(copied.Headers))
	if f.to.MaxBatch > 0 {
		limit = min(limit, f.to.MaxBatch/2)
	}
	if len(f.batches) == 0 || f.batchSize+size > limit {
		f.batches, f.batchSize = append(f.batches, nil), 0
	}
	last := &f.batches[len(f.batches)-1]
	*last, f.batchSize, f.size = append(*last, copied), f.batchSize+size, f.size+size
}

// partitionIn sends a parked record back where it came from. Any other keeps its
// partition if the topics are alike in their number, whatever partitioner chose it; if not, a key goes where Java would put it.
func partitionIn(to *model.Topic, record *model.Record, alike bool) int32 {
	count := int32(len(to.Leaders))
	if lastHeader(record, "lagtop.topic") == to.Name {
		if number, err := strconv.ParseUint(lastHeader(record, "lagtop.partition"), 10, 31); err == nil && int32(number) < count {
			return int32(number)
		}
	}
	if record.Key != nil && !alike {
		return write.PartitionOf(record.Key, count)
	}
	return record.Partition % count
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
func (f *Forwarder) Commit(ctx context.Context, group string, as write.Member, commits model.Commits) (results []model.WriteResult) {
	err := f.transactor.Transact(ctx, f.batches, group, as, commits)
	for _, p := range commits.Partitions() {
		results = append(results, model.WriteResult{TopicPartition: p, Err: err})
	}
	return results
}

// CommitOnce is [Forwarder.Commit].
func (f *Forwarder) CommitOnce(ctx context.Context, group string, as write.Member, commits model.Commits) []model.WriteResult {
	return f.Commit(ctx, group, as, commits)
}
