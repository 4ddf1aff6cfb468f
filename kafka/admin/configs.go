package admin

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// TopicConfig is the settings of a topic that matter to its readers and writers.
type TopicConfig struct {
	// Retention is zero for a topic that deletes nothing by age or size.
	Retention model.Retention
	// Compacted means that a record is dropped once a later one has its key.
	Compacted bool
	// MaxMessageBytes is the size of the largest batch that the topic takes, or 0 if that is unknown.
	MaxMessageBytes int
	// Err is why nothing else is known. Reading settings needs DescribeConfigs on the topic.
	Err error
}

// TopicConfigs reads the topics' settings in one request, and answers for every topic.
func (c *Client) TopicConfigs(ctx context.Context, topics ...string) (map[string]TopicConfig, error) {
	described, err := conn.Any(ctx, c.pool,
		describeConfigs(sarama.TopicResource, topics, "cleanup.policy", "retention.ms", "retention.bytes", "max.message.bytes"))
	if err != nil {
		return nil, err
	}
	configs := make(map[string]TopicConfig, len(topics))
	for topic, settings := range described {
		configs[topic] = TopicConfig{
			Retention:       settings.retention(),
			Compacted:       strings.Contains(settings.values["cleanup.policy"], "compact"),
			MaxMessageBytes: int(settings.positive("max.message.bytes")),
			Err:             settings.err,
		}
	}
	return configs, nil
}

// OffsetsRetention is how long a broker keeps an empty group's commits, or 0 if it does not say.
// It needs DescribeConfigs on the cluster, and a refusal is its error.
func (c *Client) OffsetsRetention(ctx context.Context, broker int32) (time.Duration, error) {
	const setting = "offsets.retention.minutes"
	name := strconv.Itoa(int(broker))
	described, err := conn.Call(ctx, c.pool, broker, describeConfigs(sarama.BrokerResource, []string{name}, setting))
	if err != nil {
		return 0, err
	}
	return time.Duration(described[name].positive(setting)) * time.Minute, described[name].err
}

// groupResource is newer than sarama's list.
const groupResource sarama.ConfigResourceType = 32

// SessionTimeouts asks a broker for the session timeouts of KIP-848 groups, and leaves out those that it does not tell.
func (c *Client) SessionTimeouts(ctx context.Context, broker int32, groups []string) (map[string]time.Duration, error) {
	const setting = "consumer.session.timeout.ms"
	described, err := conn.Call(ctx, c.pool, broker, describeConfigs(groupResource, groups, setting))
	timeouts := map[string]time.Duration{}
	for group, settings := range described {
		if ms := settings.positive(setting); ms > 0 {
			timeouts[group] = time.Duration(ms) * time.Millisecond
		}
	}
	return timeouts, err
}

// settings is what a broker said about one resource.
type settings struct {
	values map[string]string
	err    error
}

// describeConfigs returns a call that answers for each of the resources.
func describeConfigs(kind sarama.ConfigResourceType, resources []string, keys ...string) func(*conn.Conn) (map[string]settings, error) {
	return func(broker *conn.Conn) (map[string]settings, error) {
		request, described := &sarama.DescribeConfigsRequest{Version: 4}, make(map[string]settings, len(resources))
		for _, name := range resources {
			request.Resources = append(request.Resources, &sarama.ConfigResource{Type: kind, Name: name, ConfigNames: keys})
			described[name] = settings{err: ErrLeftOut}
		}
		answer, err := broker.DescribeConfigs(request)
		if err != nil {
			return nil, err
		}
		for _, resource := range answer.Resources {
			values := make(map[string]string, len(resource.Configs))
			for _, config := range resource.Configs {
				values[config.Name] = config.Value
			}
			described[resource.Name] = settings{values, Refused(sarama.KError(resource.ErrorCode))}
		}
		return described, nil
	}
}

// positive is 0 for a setting that is absent, is not a number, or is -1 for no limit.
func (s settings) positive(key string) int64 {
	value, err := strconv.ParseInt(s.values[key], 10, 64)
	if err != nil {
		return 0
	}
	return max(value, 0)
}

func (s settings) retention() (retention model.Retention) {
	const forever = 100 * 365 * 24 * time.Hour
	if policy, known := s.values["cleanup.policy"]; known && !strings.Contains(policy, "delete") {
		return retention
	}
	if ms := s.positive("retention.ms"); ms < forever.Milliseconds() {
		retention.Time = time.Duration(ms) * time.Millisecond
	}
	retention.Bytes = s.positive("retention.bytes")
	return retention
}
