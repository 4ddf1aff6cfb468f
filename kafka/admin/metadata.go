package admin

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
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
	metadata, _, err := c.askMetadata(ctx, append([]string{}, topics...))
	return metadata, err
}

// AllPartitions is [Client.AllMetadata] with each partition's replicas. It leaves the logs unknown.
func (c *Client) AllPartitions(ctx context.Context) (*Metadata, []model.PartitionState, error) {
	metadata, answer, err := c.askMetadata(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	var partitions []model.PartitionState
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			partitions = append(partitions, model.PartitionState{
				TopicPartition: model.TopicPartition{Topic: NullableString(topic.Topic).Value, Partition: p.Partition}, Leader: p.Leader,
				Replicas: int32(len(p.Replicas)), InSync: int32(len(p.ISR)), PreferredLeads: len(p.Replicas) > 0 && p.Replicas[0] == p.Leader,
			})
		}
	}
	slices.SortFunc(partitions, func(a, b model.PartitionState) int { return a.Compare(b.TopicPartition) })
	return metadata, partitions, nil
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

// askMetadata asks for all topics if names is nil, and remembers the answer.
func (c *Client) askMetadata(ctx context.Context, names []string) (*Metadata, *kmsg.MetadataResponse, error) {
	answer, err := conn.Any(ctx, c.pool, func(broker *conn.Conn) (*kmsg.MetadataResponse, error) {
		var answer kmsg.MetadataResponse
		return &answer, broker.Request(c.metadataRequest(broker, names), &answer)
	})
	if err != nil {
		return nil, nil, err
	}
	metadata, err := metadataOf(answer, names)
	if err == nil {
		c.remember(metadata, names == nil)
	}
	return metadata, answer, err
}

// remember keeps the brokers and the leaders. An answer that has all topics replaces those that were known.
func (c *Client) remember(metadata *Metadata, hasAllTopics bool) {
	c.pool.SetBrokers(metadata.Brokers)

	c.mu.Lock()
	defer c.mu.Unlock()
	if hasAllTopics {
		clear(c.topics)
		clear(c.topicNames)
	}
	for name := range metadata.Errors {
		delete(c.topics, name)
	}
	for _, topic := range metadata.Topics {
		c.topics[topic.Name], c.topicNames[topic.ID] = topic, topic.Name
	}
}

// metadataRequest names no topic that the broker would create: before Kafka 2.8 the offsets topic is
// created whatever the request says. names is nil for all topics.
func (c *Client) metadataRequest(broker *conn.Conn, names []string) *kmsg.MetadataRequest {
	const sinceKafka28 = 11
	request, version := &kmsg.MetadataRequest{Version: sinceKafka28}, broker.MaxVersion(kmsg.Metadata)
	if mayCreateAny := version < 4 && len(names) > 0; mayCreateAny || names == nil {
		return request // for all topics
	}
	request.Topics = make([]kmsg.MetadataRequestTopic, 0, len(names))
	for _, name := range names {
		if wouldCreate := name == model.OffsetsTopic && version < sinceKafka28 && !c.hasOffsetsTopic.Load(); !wouldCreate {
			request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
		}
	}
	return request
}

func metadataOf(answer *kmsg.MetadataResponse, asked []string) (*Metadata, error) {
	if len(answer.Brokers) == 0 {
		return nil, errNoBrokers
	}
	m := &Metadata{ClusterID: NullableString(answer.ClusterID).Value, Topics: make([]model.Topic, 0, len(answer.Topics)), Errors: map[string]error{}}
	for _, broker := range answer.Brokers {
		m.Brokers = append(m.Brokers, model.Broker{ID: broker.NodeID, Address: net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))})
	}
	for _, name := range asked {
		m.Errors[name] = sarama.ErrUnknownTopicOrPartition
	}
	for _, topic := range answer.Topics {
		name := NullableString(topic.Topic).Value
		if len(topic.Partitions) == 0 {
			m.Errors[name] = cmp.Or(sarama.KError(topic.ErrorCode), sarama.ErrUnknownTopicOrPartition)
			continue
		}
		leaders := slices.Repeat([]int32{model.NoLeader}, len(topic.Partitions))
		for _, p := range topic.Partitions {
			if p.Partition >= 0 && int(p.Partition) < len(leaders) {
				leaders[p.Partition] = p.Leader
			}
		}
		delete(m.Errors, name)
		m.Topics = append(m.Topics, model.Topic{Name: name, ID: topic.TopicID, Internal: topic.IsInternal, Leaders: leaders})
	}
	slices.SortFunc(m.Brokers, func(a, b model.Broker) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(m.Topics, func(a, b model.Topic) int { return strings.Compare(a.Name, b.Name) })
	m.Topics = slices.CompactFunc(m.Topics, func(a, b model.Topic) bool { return a.Name == b.Name })
	return m, nil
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
