package kafkatest

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Records makes n records for a partition, with the values "record-0" and up. Change them before producing at will.
func Records(topic string, partition int32, n int) []*kgo.Record {
	records := make([]*kgo.Record, n)
	for i := range records {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: fmt.Appendf(nil, "record-%d", i)}
	}
	return records
}

// Fill appends n [Records] to a partition.
func (c *Cluster) Fill(t testing.TB, topic string, partition int32, n int) {
	t.Helper()
	c.Produce(t, Records(topic, partition, n)...)
}

// FillAt is [Cluster.Fill] with a timestamp other than now.
func (c *Cluster) FillAt(t testing.TB, topic string, partition int32, n int, at time.Time) {
	t.Helper()
	records := Records(topic, partition, n)
	for _, r := range records {
		r.Timestamp = at
	}
	c.Produce(t, records...)
}

// Produce writes each record to the partition named in it, and sets its Offset. A zero Timestamp means now.
func (c *Cluster) Produce(t testing.TB, records ...*kgo.Record) {
	t.Helper()
	produce(t, c.client, records)
}

// ProduceWith is [Cluster.Produce] with a producer's options, such as kgo.ProducerBatchCompression. The records of one
// partition go into as few batches as will hold them.
func (c *Cluster) ProduceWith(t testing.TB, opts []kgo.Opt, records ...*kgo.Record) {
	t.Helper()
	client := c.Client(t, append([]kgo.Opt{kgo.ProducerLinger(time.Second)}, opts...)...)
	defer client.Close()
	produce(t, client, records)
}

func produce(t testing.TB, client *kgo.Client, records []*kgo.Record) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	check(t, "produce", client.ProduceSync(ctx, records...).FirstErr())
}

// Traffic writes perSecond records to each of the partitions, until stop is called or the test ends.
func (c *Cluster) Traffic(t testing.TB, topic string, perSecond float64, partitions ...int32) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		began, sent := time.Now(), 0
		for ctx.Err() == nil {
			due := int(time.Since(began).Seconds()*perSecond) - sent
			sent += due
			var records []*kgo.Record
			for _, p := range partitions {
				records = append(records, Records(topic, p, due)...)
			}
			// Not ctx: a cancelled record fails its whole partition's queue, which other calls share.
			timeout, release := context.WithTimeout(context.Background(), Timeout)
			err := c.client.ProduceSync(timeout, records...).FirstErr()
			release()
			if err != nil {
				t.Errorf("produce traffic to %s: %v", topic, err)
				return
			}
			time.Sleep(100 * time.Millisecond)
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

// Transaction is a producer's open transaction. It stays open until it is ended or the test is over.
type Transaction struct {
	client  *kgo.Client
	cluster *Cluster
	touched map[Partition]bool
}

// Begin opens a transaction and writes records in it.
func (c *Cluster) Begin(t testing.TB, records ...*kgo.Record) *Transaction {
	t.Helper()
	client := c.Client(t, kgo.TransactionalID(Name("txn")), kgo.TransactionTimeout(10*time.Minute))
	retry(t, "get a producer id", func(ctx context.Context) error {
		_, _, err := client.ProducerID(ctx)
		return err
	})
	check(t, "begin a transaction", client.BeginTransaction())
	tx := &Transaction{client: client, cluster: c, touched: map[Partition]bool{}}
	tx.Produce(t, records...)
	return tx
}

// Produce writes more records in the transaction.
func (tx *Transaction) Produce(t testing.TB, records ...*kgo.Record) {
	t.Helper()
	produce(t, tx.client, records)
	for _, r := range records {
		tx.touched[Partition{r.Topic, r.Partition}] = true
	}
}

// Commit ends the transaction, and returns when its markers are in the logs.
func (tx *Transaction) Commit(t testing.TB) { t.Helper(); tx.end(t, kgo.TryCommit) }

// Abort ends the transaction, and returns when its markers are in the logs.
func (tx *Transaction) Abort(t testing.TB) { t.Helper(); tx.end(t, kgo.TryAbort) }

func (tx *Transaction) end(t testing.TB, how kgo.TransactionEndTry) {
	t.Helper()
	ends := map[Partition]int64{}
	for p := range tx.touched {
		ends[p] = tx.cluster.End(t, p.Topic, p.Index)
	}
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	check(t, "end a transaction", tx.client.EndTransaction(ctx, how))
	for p, end := range ends {
		Until(t, "the marker is written", func() bool { return tx.cluster.End(t, p.Topic, p.Index) > end })
	}
	tx.client.Close()
}

// Read returns a partition's records, aborted ones included and markers left out.
func (c *Cluster) Read(t testing.TB, topic string, partition int32) []*kgo.Record {
	t.Helper()
	next, end := c.Start(t, topic, partition), c.End(t, topic, partition)
	client := c.Client(t, kgo.KeepControlRecords(),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {partition: kgo.NewOffset().At(next)}}))
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	var records []*kgo.Record
	for next < end {
		fetches := client.PollFetches(ctx)
		check(t, "read "+topic, fetches.Err())
		for _, r := range fetches.Records() {
			if next = r.Offset + 1; !r.Attrs.IsControl() {
				records = append(records, r)
			}
		}
	}
	return records
}
