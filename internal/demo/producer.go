package demo

import (
	"context"
	"errors"
	"time"

	"github.com/IBM/sarama"

	"lagtop/internal/background/rescue"
)

const (
	tick      = 250 * time.Millisecond
	trimEvery = 240 // ticks
	// A partition keeps keptRead records that every group has read, and takes no more while it holds maxRecords. So
	// memory is bounded, and no group loses a record however long the demo runs.
	keptRead   = 10_000
	maxRecords = 30_000
)

// producer writes all the topics. It makes its own batches, which seeds them several times faster than sarama's producer.
type producer struct {
	demo *Demo
	shop *shop
}

// seed writes the backdated records.
func (p *producer) seed(now time.Time) error {
	const batchSize = 100
	for _, t := range p.demo.scenario.topics {
		step := t.span / time.Duration(t.seeded)
		for partition := range t.partitions {
			for first := int64(0); first < t.seeded; first += batchSize {
				records := make([]*sarama.Record, min(batchSize, t.seeded-first))
				for i := range records {
					records[i] = p.seedRecord(t, partition, first+int64(i))
					records[i].TimestampDelta = step * time.Duration(i)
				}
				if err := p.demo.send(t.name, partition, now.Add(step*time.Duration(first)-t.span), records); err != nil {
					return err
				}
			}
		}
	}
	return p.transact()
}

func (p *producer) seedRecord(t *topic, partition int32, offset int64) *sarama.Record {
	for _, g := range p.demo.scenario.groups {
		if bad := g.bad; bad != nil && t == g.topic && partition == bad.partition && offset == bad.offset {
			return p.record(bad.write, "legacy-import")
		}
	}
	record := p.record(t.write, t.source)
	if t.name == sampleTopic {
		makeUnusual(record, partition, offset-t.offsetAt(sampleAge))
	}
	return record
}

func (p *producer) record(write func(*shop) (key, value string), source string) *sarama.Record {
	key, value := write(p.shop)
	return &sarama.Record{Key: []byte(key), Value: []byte(value), Headers: []*sarama.RecordHeader{
		{Key: []byte("source"), Value: []byte(source)},
		{Key: []byte("trace-id"), Value: []byte(p.shop.traceID())},
	}}
}

// send appends one batch. Its records' times count from at.
func (d *Demo) send(topic string, partition int32, at time.Time, records []*sarama.Record) error {
	last := len(records) - 1
	for i, r := range records {
		r.OffsetDelta = int64(i)
	}
	at = at.Truncate(time.Millisecond)
	req := &sarama.ProduceRequest{Version: 7, RequiredAcks: sarama.WaitForAll}
	req.AddBatch(topic, partition, &sarama.RecordBatch{
		Version: 2, Codec: sarama.CompressionSnappy, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, PartitionLeaderEpoch: -1,
		FirstTimestamp: at, MaxTimestamp: at.Add(records[last].TimestampDelta), LastOffsetDelta: int32(last), Records: records,
	})
	leader, err := d.client.Leader(topic, partition)
	if err != nil {
		return err
	}
	resp, err := leader.Produce(req)
	if err != nil {
		return err
	}
	if code := resp.GetBlock(topic, partition).Err; !errors.Is(code, sarama.ErrNoError) {
		return code
	}
	return nil
}

// run writes live traffic until ctx ends.
func (p *producer) run(ctx context.Context) {
	defer rescue.Terminal()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for n := 1; ; n++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		p.write(tick)
		if n%trimEvery == 0 {
			for _, t := range p.demo.scenario.topics {
				p.demo.trim(t)
			}
		}
	}
}

// write sends the traffic of that much time.
func (p *producer) write(elapsed time.Duration) {
	for _, t := range p.demo.scenario.topics {
		for _, log := range p.demo.cluster.PartitionInfos(t.name) {
			due := int64(t.perSecond*elapsed.Seconds() + p.shop.Float64())
			var records []*sarama.Record
			for range min(due, maxRecords-(log.HighWatermark-log.LogStartOffset)) {
				records = append(records, p.record(t.write, t.source))
			}
			if len(records) > 0 {
				// Only a user who changes the topic can make this fail, and the other topics go on.
				_ = p.demo.send(t.name, log.Partition, time.Now(), records)
			}
		}
	}
}

// trim deletes the records that the scenario's groups have long read.
func (d *Demo) trim(t *topic) {
	for _, log := range d.cluster.PartitionInfos(t.name) {
		slowest := log.HighWatermark
		for _, g := range d.scenario.groups {
			if g.topic != t || g.forgotten {
				continue
			}
			if info := d.cluster.GroupInfo(g.name); info != nil {
				slowest = min(slowest, info.Commits[t.name][log.Partition].Offset)
			}
		}
		if start := slowest - keptRead; start > log.LogStartOffset {
			_ = d.cluster.DeleteRecords(t.name, log.Partition, start)
		}
	}
}
