package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// Producer writes records to topics that exist. It is safe for concurrent use.
type Producer struct {
	producer sarama.SyncProducer
	end      context.CancelFunc
}

// NewProducer connects. The caller must close the producer; ending ctx fails what is under way.
func NewProducer(ctx context.Context, cluster *conn.Writable) (*Producer, error) {
	ctx, end := context.WithCancel(ctx)
	producer, err := sarama.NewSyncProducer(producerConfig(ctx, cluster))
	if err != nil {
		end()
		return nil, fmt.Errorf("starting a producer: %w", err)
	}
	return &Producer{producer, end}, nil
}

func producerConfig(ctx context.Context, cluster *conn.Writable) (bootstrap []string, config *sarama.Config) {
	bootstrap, config = cluster.Client(ctx)
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Timeout = cluster.Timeout()
	config.Producer.Return.Successes = true
	config.Producer.Partitioner = sarama.NewManualPartitioner
	// The broker judges a record by its compressed size, and the original may have fitted only so.
	config.Producer.Compression = sarama.CompressionZSTD
	config.Producer.MaxMessageBytes = int(sarama.MaxRequestSize) - 1<<20
	config.Net.MaxOpenRequests = 1 // so that a retry keeps the order
	return bootstrap, config
}

// Close closes the connections.
func (p *Producer) Close() {
	_ = p.producer.Close() // Send has reported every failure
	p.end()
}

// SendCounted writes each record to the topic and partition named in it, and returns once every
// in-sync replica has them all. Those of one partition may travel as one batch, which must fit the
// topic. A timestamp of zero means now. After an error, records beyond those acknowledged may have
// been written too. If ctx ends meanwhile, the producer is of no further use.
func (p *Producer) SendCounted(ctx context.Context, records []model.Record) (acknowledged int, err error) {
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, p.end)()
	messages := make([]*sarama.ProducerMessage, len(records))
	for i := range records {
		messages[i] = message(&records[i])
	}
	err = p.producer.SendMessages(messages)
	if failures, ok := errors.AsType[sarama.ProducerErrors](err); ok {
		cause := cmp.Or(context.Cause(ctx), inWords(failures[0].Err))
		return len(records) - len(failures), fmt.Errorf("writing to %s: %w", failures[0].Msg.Topic, cause)
	}
	if err != nil {
		return 0, err
	}
	return len(records), nil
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
