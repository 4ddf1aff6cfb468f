package kafkatest

import (
	"context"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Partition names one partition of a topic.
type Partition struct {
	Topic string `json:"topic"`
	Index int32  `json:"partition"`
}

// Topic is [Cluster.CreateTopic] under a new name, which it returns.
func (c *Cluster) Topic(t testing.TB, partitions int32, settings ...string) string {
	t.Helper()
	name := Name("t")
	c.CreateTopic(t, name, partitions, settings...)
	return name
}

// CreateTopic returns when every partition is served. Each has one replica. Settings read "cleanup.policy=compact".
func (c *Cluster) CreateTopic(t testing.TB, name string, partitions int32, settings ...string) {
	t.Helper()
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: 1}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	c.createTopic(t, topic, partitions)
}

// CreateTopicOn creates a partition for each list of broker ids. The first broker of a list leads.
func (c *Cluster) CreateTopicOn(t testing.TB, name string, replicas ...[]int32) {
	t.Helper()
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: -1, ReplicationFactor: -1}
	for i, brokers := range replicas {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: brokers})
	}
	c.createTopic(t, topic, int32(len(replicas)))
}

func (c *Cluster) createTopic(t testing.TB, topic kmsg.CreateTopicsRequestTopic, partitions int32) {
	t.Helper()
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = append(req.Topics, topic)
	resp := c.Request(t, req).(*kmsg.CreateTopicsResponse)
	check(t, "create topic "+topic.Topic, kerr.ErrorForCode(resp.Topics[0].ErrorCode))
	c.awaitPartitions(t, topic.Topic, partitions)
}

// AddPartitions grows a topic to a total of partitions.
func (c *Cluster) AddPartitions(t testing.TB, topic string, total int32) {
	t.Helper()
	req := kmsg.NewPtrCreatePartitionsRequest()
	req.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: total}}
	resp := c.Request(t, req).(*kmsg.CreatePartitionsResponse)
	check(t, "add partitions to "+topic, kerr.ErrorForCode(resp.Topics[0].ErrorCode))
	c.awaitPartitions(t, topic, total)
}

func (c *Cluster) awaitPartitions(t testing.TB, topic string, count int32) {
	t.Helper()
	retry(t, "wait for the partitions of "+topic, func(ctx context.Context) error {
		found, err := c.describeTopic(ctx, topic)
		if err == nil && len(found.Partitions) < int(count) {
			return kerr.UnknownTopicOrPartition
		}
		return err
	})
	c.client.PurgeTopicsFromClient(topic)
	for p := range count {
		c.End(t, topic, p)
	}
}

func (c *Cluster) describeTopic(ctx context.Context, topic string) (kmsg.MetadataResponseTopic, error) {
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	resp, err := req.RequestWith(ctx, c.client)
	if err != nil {
		return kmsg.MetadataResponseTopic{}, err
	}
	return resp.Topics[0], kerr.ErrorForCode(resp.Topics[0].ErrorCode)
}

// DeleteTopic returns when the topic is gone from the metadata. It may then be created again.
func (c *Cluster) DeleteTopic(t testing.TB, topic string) {
	t.Helper()
	req := kmsg.NewPtrDeleteTopicsRequest()
	req.TopicNames = []string{topic}
	req.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &topic}}
	resp := c.Request(t, req).(*kmsg.DeleteTopicsResponse)
	check(t, "delete topic "+topic, kerr.ErrorForCode(resp.Topics[0].ErrorCode))
	Until(t, topic+" is deleted", func() bool {
		found, _ := c.describeTopic(context.Background(), topic)
		return found.ErrorCode == kerr.UnknownTopicOrPartition.Code
	})
	c.client.PurgeTopicsFromClient(topic)
}

// Topics lists every topic's name.
func (c *Cluster) Topics(t testing.TB) []string {
	t.Helper()
	var names []string
	for _, topic := range c.Request(t, kmsg.NewPtrMetadataRequest()).(*kmsg.MetadataResponse).Topics {
		names = append(names, *topic.Topic)
	}
	return names
}

// DeleteRecords moves the start of a partition's log up to an offset, as retention does.
func (c *Cluster) DeleteRecords(t testing.TB, topic string, partition int32, before int64) {
	t.Helper()
	req := kmsg.NewPtrDeleteRecordsRequest()
	req.Topics = []kmsg.DeleteRecordsRequestTopic{{
		Topic:      topic,
		Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: partition, Offset: before}},
	}}
	resp := c.Request(t, req).(*kmsg.DeleteRecordsResponse)
	check(t, "delete records of "+topic, kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode))
}

// Start is the first offset in a partition's log.
func (c *Cluster) Start(t testing.TB, topic string, partition int32) int64 {
	t.Helper()
	return c.listOffset(t, topic, partition, -2, false)
}

// Stable is a partition's last stable offset, where read_committed consumers stop.
func (c *Cluster) Stable(t testing.TB, topic string, partition int32) int64 {
	t.Helper()
	return c.listOffset(t, topic, partition, -1, true)
}

// End is the offset that a partition's next record will get.
func (c *Cluster) End(t testing.TB, topic string, partition int32) int64 {
	t.Helper()
	return c.listOffset(t, topic, partition, -1, false)
}

func (c *Cluster) listOffset(t testing.TB, topic string, partition int32, timestamp int64, readCommitted bool) (offset int64) {
	t.Helper()
	req := kmsg.NewPtrListOffsetsRequest()
	if readCommitted {
		req.IsolationLevel = 1
	}
	req.Topics = []kmsg.ListOffsetsRequestTopic{{
		Topic:      topic,
		Partitions: []kmsg.ListOffsetsRequestTopicPartition{{Partition: partition, CurrentLeaderEpoch: -1, Timestamp: timestamp}},
	}}
	retry(t, "list offsets of "+topic, func(ctx context.Context) error {
		resp, err := req.RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		answer := resp.Topics[0].Partitions[0]
		offset = answer.Offset
		return kerr.ErrorForCode(answer.ErrorCode)
	})
	return offset
}

// ConfigureTopic changes settings such as "retention.ms=60000".
func (c *Cluster) ConfigureTopic(t testing.TB, topic string, settings ...string) {
	t.Helper()
	c.configure(t, kmsg.ConfigResourceTypeTopic, topic, settings)
}

func (c *Cluster) configure(t testing.TB, kind kmsg.ConfigResourceType, name string, settings []string) {
	t.Helper()
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kind, ResourceName: name}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		resource.Configs = append(resource.Configs, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Value: &value})
	}
	req := kmsg.NewPtrIncrementalAlterConfigsRequest()
	req.Resources = append(req.Resources, resource)
	resp := c.Request(t, req).(*kmsg.IncrementalAlterConfigsResponse)
	check(t, "configure "+name, kerr.ErrorForCode(resp.Resources[0].ErrorCode))
}
