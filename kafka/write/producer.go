package write

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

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

// Send writes each record to the topic and partition named in it, and returns
// once every in-sync replica has them all. Those of one partition may travel as
// one batch, which must fit the topic. A timestamp of zero means now. After an
// error, any of them may have been written.
func (p *Producer) Send(records []model.Record) error {
	messages := make([]*sarama.ProducerMessage, len(records))
	for i := range records {
		messages[i] = message(&records[i])
	}
	err := p.producer.SendMessages(messages)
	if failures, ok := errors.AsType[sarama.ProducerErrors](err); ok {
		return fmt.Errorf("writing to %s: %w", failures[0].Msg.Topic, inWords(failures[0].Err))
	}
	return err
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

// Destination is what a topic's settings mean for records that are sent to it.
type Destination struct {
	// Compacted means that a record is dropped once a later one has its key.
	Compacted bool
	// MaxBatch is the largest batch that the topic takes, in bytes.
	MaxBatch int
}

// Destination reads a topic's settings, which needs the right to describe its configs.
func (r *Reader) Destination(ctx context.Context, topic string) (Destination, error) {
	answer, err := conn.Any(ctx, r.pool, func(c *conn.Conn) (answer kmsg.DescribeConfigsResponse, err error) {
		err = c.Request(&kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{"cleanup.policy", "max.message.bytes"},
		}}}, &answer)
		return answer, err
	})
	var destination Destination
	for _, resource := range answer.Resources {
		err = refusal(resource.ErrorCode, true)
		for _, setting := range resource.Configs {
			switch {
			case setting.Value == nil:
			case setting.Name == "cleanup.policy":
				destination.Compacted = strings.Contains(*setting.Value, "compact")
			case setting.Name == "max.message.bytes":
				destination.MaxBatch, _ = strconv.Atoi(*setting.Value) // zero if unknown
			}
		}
	}
	return destination, err
}
