package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// Metadata is the cluster's brokers, and some of its topics.
type Metadata struct {
	ClusterID string
	Brokers   []model.Broker // by id
	Topics    []model.Topic  // by name
	// Errors has the reason for each topic that was asked for and is left out. See [Denied] and [Missing].
	Errors map[string]error
}

// Topic returns the topic with exactly that name, or nil.
func (m *Metadata) Topic(name string) *model.Topic {
	return (&model.Snapshot{Topics: m.Topics}).Topic(name)
}

// Metadata describes the brokers and the named topics. With no names it describes no topic.
func (c *Client) Metadata(ctx context.Context, topics ...string) (*Metadata, error) {
	return c.metadata(ctx, append([]string{}, topics...))
}

// AllMetadata describes every topic that this user may describe, which on a large cluster is megabytes.
func (c *Client) AllMetadata(ctx context.Context) (*Metadata, error) { return c.metadata(ctx, nil) }

// AllPartitions is [Client.AllMetadata] with each partition's replicas. It leaves the logs unknown.
func (c *Client) AllPartitions(ctx context.Context) (*Metadata, []model.PartitionState, error) {
	answer, err := c.askMetadata(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	var partitions []model.PartitionState
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			partitions = append(partitions, model.PartitionState{
				TopicPartition: model.TopicPartition{Topic: topic.Name, Partition: p.ID}, Leader: p.Leader,
				Replicas: int32(len(p.Replicas)), InSync: int32(len(p.Isr)), PreferredLeads: len(p.Replicas) > 0 && p.Replicas[0] == p.Leader,
			})
		}
	}
	slices.SortFunc(partitions, func(a, b model.PartitionState) int { return a.Compare(b.TopicPartition) })
	return c.rememberMetadata(answer, nil), partitions, nil
}

// ClusterID is empty if the brokers give none.
func (c *Client) ClusterID(ctx context.Context) (string, error) {
	metadata, err := c.Metadata(ctx)
	if err != nil {
		return "", err
	}
	return metadata.ClusterID, nil
}

// TopicNames lists the topics, sorted. Kafka has no request for the names alone, so it costs [Client.AllMetadata].
func (c *Client) TopicNames(ctx context.Context) ([]string, error) {
	metadata, err := c.AllMetadata(ctx)
	if err != nil {
		return nil, err
	}
	return (&model.Snapshot{Topics: metadata.Topics}).TopicNames(), nil
}

var errNoBrokers = errors.New("the cluster lists no brokers, so it may still be starting")

// metadata asks for all topics if names is nil.
func (c *Client) metadata(ctx context.Context, names []string) (*Metadata, error) {
	answer, err := c.askMetadata(ctx, names)
	if err != nil {
		return nil, err
	}
	return c.rememberMetadata(answer, names), nil
}

func (c *Client) askMetadata(ctx context.Context, names []string) (*sarama.MetadataResponse, error) {
	answer, err := conn.Any(ctx, c.pool, func(broker *conn.Conn) (*sarama.MetadataResponse, error) {
		return broker.GetMetadata(c.metadataRequest(broker, names))
	})
	if err != nil {
		return nil, err
	}
	if len(answer.Brokers) == 0 {
		return nil, errNoBrokers
	}
	return answer, nil
}

func (c *Client) rememberMetadata(answer *sarama.MetadataResponse, names []string) *Metadata {
	metadata := metadataOf(answer, names)
	c.pool.SetBrokers(metadata.Brokers)

	c.mu.Lock()
	defer c.mu.Unlock()
	if names == nil {
		clear(c.topics)
		clear(c.topicNames)
	}
	for name := range metadata.Errors {
		delete(c.topics, name)
	}
	for _, topic := range metadata.Topics {
		c.topics[topic.Name], c.topicNames[topic.ID] = topic, topic.Name
	}
	return metadata
}

// metadataRequest names no topic that the broker would create: before Kafka 2.8 the offsets topic is
// created whatever the request says. names is nil for all topics.
func (c *Client) metadataRequest(broker *conn.Conn, names []string) *sarama.MetadataRequest {
	const sinceKafka28 = 11
	request := &sarama.MetadataRequest{Version: sinceKafka28, Topics: names}
	switch version := broker.MaxVersion(kmsg.Metadata); {
	case version < 4 && len(names) > 0: // cannot forbid creating any topic, so all are asked for
		request.Topics = nil
	case version < sinceKafka28 && !c.hasOffsetsTopic.Load():
		request.Topics = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == model.OffsetsTopic })
	}
	return request
}

func metadataOf(answer *sarama.MetadataResponse, asked []string) *Metadata {
	m := &Metadata{ClusterID: NullableString(answer.ClusterID).Value, Topics: make([]model.Topic, 0, len(answer.Topics)), Errors: map[string]error{}}
	for _, broker := range answer.Brokers {
		m.Brokers = append(m.Brokers, model.Broker{ID: broker.ID(), Address: broker.Addr()})
	}
	for _, name := range asked {
		m.Errors[name] = sarama.ErrUnknownTopicOrPartition
	}
	for _, topic := range answer.Topics {
		if len(topic.Partitions) == 0 {
			m.Errors[topic.Name] = cmp.Or(topic.Err, sarama.ErrUnknownTopicOrPartition)
			continue
		}
		leaders := slices.Repeat([]int32{model.NoLeader}, len(topic.Partitions))
		for _, p := range topic.Partitions {
			if p.ID >= 0 && int(p.ID) < len(leaders) {
				leaders[p.ID] = p.Leader
			}
		}
		delete(m.Errors, topic.Name)
		m.Topics = append(m.Topics, model.Topic{Name: topic.Name, ID: topic.Uuid, Internal: topic.IsInternal, Leaders: leaders})
	}
	slices.SortFunc(m.Brokers, func(a, b model.Broker) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(m.Topics, func(a, b model.Topic) int { return strings.Compare(a.Name, b.Name) })
	m.Topics = slices.CompactFunc(m.Topics, func(a, b model.Topic) bool { return a.Name == b.Name })
	return m
}

// Absence says why a partition of a topic that was asked for by name is not in the answer.
func (m *Metadata) Absence(topic string) model.Status {
	if Denied(m.Errors[topic]) {
		return model.StatusDenied
	}
	return model.StatusTopicMissing
}

// topicWithID is the name of a topic that Metadata has described, or empty.
func (c *Client) topicWithID(id [16]byte) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.topicNames[id]
}
