package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/IBM/sarama"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// Producer writes records to topics that exist. It is safe for concurrent use; calls take turns.
type Producer struct {
	cluster *conn.Writable
	scope   context.Context

	mu     sync.Mutex
	codec  sarama.CompressionCodec
	client *producerClient
}

// NewProducer connects. The caller must close the producer; ending ctx fails what is under way.
func NewProducer(ctx context.Context, cluster *conn.Writable) (*Producer, error) {
	p := &Producer{cluster: cluster, scope: ctx}
	if err := p.connect(bestCodec); err != nil {
		return nil, err
	}
	return p, nil
}

// connect replaces the client, since sarama's codec is fixed when it starts.
func (p *Producer) connect(codec sarama.CompressionCodec) error {
	ctx, end := context.WithCancel(p.scope)
	producer, err := sarama.NewSyncProducer(producerConfig(ctx, p.cluster, codec))
	if err != nil {
		end()
		return fmt.Errorf("starting a producer: %w", err)
	}
	if p.client != nil {
		p.client.close()
	}
	p.codec, p.client = codec, &producerClient{producer, end}
	return nil
}

func producerConfig(ctx context.Context, cluster *conn.Writable, codec sarama.CompressionCodec) (bootstrap []string, config *sarama.Config) {
	bootstrap, config = cluster.Client(ctx)
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Timeout = cluster.Timeout()
	config.Producer.Return.Successes = true
	config.Producer.Partitioner = sarama.NewManualPartitioner
	config.Producer.Compression = codec
	config.Producer.MaxMessageBytes = int(sarama.MaxRequestSize) - 1<<20
	config.Net.MaxOpenRequests = 1 // so that a retry keeps the order
	return bootstrap, config
}

// Close closes the connections.
func (p *Producer) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.client.close()
}

// SendCounted writes each record to the topic and partition named in it, and returns once every
// in-sync replica has them all. Those of one partition may travel as one batch, which must fit the
// topic. A timestamp of zero means now. After an error, records beyond those acknowledged may have
// been written too. If ctx ends meanwhile, the producer is of no further use.
func (p *Producer) SendCounted(ctx context.Context, records []model.Record) (acknowledged int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	failed, err := p.client.send(ctx, records)
	for canFallBack(p.codec, err) {
		if err = p.connect(fallback(p.codec)); err == nil {
			failed, err = p.client.send(ctx, failed)
		}
	}
	return len(records) - len(failed), err
}

// producerClient is one of sarama's producers, with what closes its sockets.
type producerClient struct {
	sarama.SyncProducer
	end context.CancelFunc
}

func (c *producerClient) close() {
	_ = c.Close() // send has reported every failure
	c.end()
}

// send returns the records that were not acknowledged, in their order. Its error is a
// refusal of the codec only if that is true of them all, so that none was written.
func (c *producerClient) send(ctx context.Context, records []model.Record) (failed []model.Record, err error) {
	if err := context.Cause(ctx); err != nil {
		return records, err
	}
	defer context.AfterFunc(ctx, c.end)()
	messages := make([]*sarama.ProducerMessage, len(records))
	for i := range records {
		messages[i] = message(&records[i])
	}
	err = c.SendMessages(messages)
	if err == nil {
		return nil, nil
	}
	failures, ok := errors.AsType[sarama.ProducerErrors](err)
	if !ok {
		return records, err
	}
	reported, isFailed := failures[0], map[*sarama.ProducerMessage]bool{}
	for _, failure := range failures {
		isFailed[failure.Msg] = true
		if refusesCodec(reported.Err) {
			reported = failure
		}
	}
	for i, m := range messages {
		if isFailed[m] {
			failed = append(failed, records[i])
		}
	}
	return failed, fmt.Errorf("writing to %s: %w", reported.Msg.Topic, cmp.Or(context.Cause(ctx), inWords(reported.Err)))
}

func message(r *model.Record) *sarama.ProducerMessage {
	m := &sarama.ProducerMessage{Topic: r.Topic, Partition: r.Partition, Key: encoder(r.Key), Value: encoder(r.Value), Timestamp: r.Time().Value}
	for _, header := range r.Headers {
		m.Headers = append(m.Headers, sarama.RecordHeader(header))
	}
	return m
}

// encoder keeps null apart from empty.
func encoder(bytes []byte) sarama.Encoder {
	if bytes == nil {
		return nil
	}
	return sarama.ByteEncoder(bytes)
}
