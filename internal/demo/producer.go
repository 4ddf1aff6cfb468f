package demo

import (
	"context"
	"time"

	"github.com/IBM/sarama"
)

const (
	tick      = 250 * time.Millisecond
	trimEvery = 240 // ticks
	// A partition keeps keptRead records that every group has read, and takes no more while it holds maxRecords. So
	// memory is bounded, and no group loses a record however long the demo runs.
	keptRead   = 3_000
	maxRecords = 20_000
)

// producer writes all the topics.
type producer struct {
	sarama.SyncProducer
	demo *Demo
	shop *shop
}

func producerConfig() *sarama.Config {
	config := clientConfig("shop")
	config.Producer.Return.Successes = true
	config.Producer.Partitioner = sarama.NewManualPartitioner
	config.Producer.Compression = sarama.CompressionSnappy
	config.Producer.Flush.MaxMessages = 200
	config.Net.MaxOpenRequests = 1 // keeps the records in order
	return config
}

func newProducer(d *Demo) (*producer, error) {
	sender, err := sarama.NewSyncProducerFromClient(d.client)
	return &producer{SyncProducer: sender, demo: d, shop: newShop()}, err
}

func (p *producer) message(t *topic, partition int32, at time.Time) *sarama.ProducerMessage {
	key, value := t.write(p.shop)
	return &sarama.ProducerMessage{
		Topic: t.name, Partition: partition, Timestamp: at, Key: sarama.StringEncoder(key), Value: sarama.StringEncoder(value),
		Headers: p.headers(t.source),
	}
}

func (p *producer) headers(source string) []sarama.RecordHeader {
	return []sarama.RecordHeader{
		{Key: []byte("source"), Value: []byte(source)},
		{Key: []byte("trace-id"), Value: []byte(p.shop.traceID())},
	}
}

// seed writes the past.
func (p *producer) seed(now time.Time) error {
	bad := p.demo.story.bad
	for _, t := range p.demo.story.topics {
		for partition := range t.partitions {
			messages := make([]*sarama.ProducerMessage, t.seeded)
			for offset := range t.seeded {
				messages[offset] = p.message(t, partition, now.Add(-t.span/time.Duration(t.seeded)*time.Duration(t.seeded-offset)))
			}
			if t == bad.group.topic && partition == bad.partition {
				key, value := p.shop.malformedOrder()
				m := messages[bad.offset]
				m.Key, m.Value, m.Headers = sarama.StringEncoder(key), sarama.StringEncoder(value), p.headers("legacy-import")
			}
			if err := p.SendMessages(messages); err != nil {
				return err
			}
		}
	}
	return nil
}

// run writes the present, until ctx ends.
func (p *producer) run(ctx context.Context) {
	defer p.Close()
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
			for _, t := range p.demo.story.topics {
				p.demo.trim(t)
			}
		}
	}
}

// write sends the traffic of that much time.
func (p *producer) write(elapsed time.Duration) {
	var messages []*sarama.ProducerMessage
	for _, t := range p.demo.story.topics {
		for _, log := range p.demo.cluster.PartitionInfos(t.name) {
			due := int64(t.perSecond*elapsed.Seconds() + p.shop.Float64())
			for range min(due, maxRecords-(log.HighWatermark-log.LogStartOffset)) {
				messages = append(messages, p.message(t, log.Partition, time.Now()))
			}
		}
	}
	// Only a visitor who changes the topics can make this fail, and the other topics go on.
	_ = p.SendMessages(messages)
}

// trim deletes the records that the story's groups have long read.
func (d *Demo) trim(t *topic) {
	for _, log := range d.cluster.PartitionInfos(t.name) {
		slowest := log.HighWatermark
		for _, g := range d.story.groups {
			if g.topic != t {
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
