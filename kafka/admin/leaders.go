package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"lagtop/internal/background/rescue"
	"lagtop/internal/background/wait"
	"lagtop/model"
)

// Route sorts partitions by leader, in their order, and says why the others
// have none. It asks the cluster only if it does not know some leader.
func (c *Client) Route(ctx context.Context, partitions []model.TopicPartition) (led map[int32][]model.TopicPartition, unled map[model.TopicPartition]error) {
	unknown := map[string]bool{}
	for _, p := range partitions {
		if _, err := c.Leader(p); err != nil {
			unknown[p.Topic] = true
		}
	}
	var refused map[string]error
	var failure error
	if len(unknown) > 0 {
		var metadata *Metadata
		if metadata, failure = c.Metadata(ctx, slices.Sorted(maps.Keys(unknown))...); failure == nil {
			refused = metadata.Errors
		}
	}
	led, unled = map[int32][]model.TopicPartition{}, map[model.TopicPartition]error{}
	for _, p := range partitions {
		if leader, err := c.Leader(p); err == nil {
			led[leader] = append(led[leader], p)
		} else {
			unled[p] = cmp.Or(failure, refused[p.Topic], err)
		}
	}
	return led, unled
}

// Leader is a partition's leader as last heard of. It never asks the cluster.
func (c *Client) Leader(p model.TopicPartition) (int32, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	topic, described := c.topics[p.Topic]
	switch leader, exists := topic.Leader(p.Partition); {
	case described && !exists:
		return 0, sarama.ErrUnknownTopicOrPartition
	case leader == model.NoLeader:
		return 0, sarama.ErrLeaderNotAvailable
	default:
		return leader, nil
	}
}

// ForgetLeader makes the next [Client.Route] ask who leads a partition.
func (c *Client) ForgetLeader(p model.TopicPartition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	topic := c.topics[p.Topic]
	if leader, _ := topic.Leader(p.Partition); leader != model.NoLeader {
		topic.Leaders = slices.Clone(topic.Leaders) // callers hold the old slice
		topic.Leaders[p.Partition] = model.NoLeader
		c.topics[p.Topic] = topic
	}
}

// maxLeaderRetries is how often a call follows a leader before it gives up.
const maxLeaderRetries = 3

// RetryLeader reports whether to ask for a partition again after err, and forgets a leader that has
// moved. attempt counts from 0. A broker that gave no answer may have cost a whole timeout, so it gets one retry.
func (c *Client) RetryLeader(p model.TopicPartition, err error, attempt int) bool {
	if !Moved(err) {
		return false
	}
	c.ForgetLeader(p)
	if Unreachable(err) {
		return attempt == 0
	}
	return attempt < maxLeaderRetries
}

// BackOff pauses before the retry of that attempt, and is false if ctx ends first.
func BackOff(ctx context.Context, attempt int) bool {
	return wait.For(ctx, 50*time.Millisecond<<attempt) == nil
}

// askLeaders puts a question to all the partitions' leaders at once, and follows those that
// move. ask answers for a leader's partitions in their order. Each partition is in one of the maps.
func askLeaders[T any](ctx context.Context, c *Client, partitions []model.TopicPartition,
	ask func(leader int32, partitions PartitionSet) ([]T, error), errOf func(T) error,
) (answers map[model.TopicPartition]T, errs map[model.TopicPartition]error) {
	answers, errs = make(map[model.TopicPartition]T, len(partitions)), map[model.TopicPartition]error{}
	for attempt := 0; ; attempt++ {
		led, failed := c.Route(ctx, partitions)
		var mu sync.Mutex
		var leaders sync.WaitGroup
		for leader, share := range led {
			leaders.Go(func() {
				defer rescue.Terminal()
				set := NewPartitionSet(share...)
				got, err := ask(leader, set)
				mu.Lock()
				defer mu.Unlock()
				for i, p := range set {
					switch {
					case err != nil:
						failed[p] = err
					case errOf(got[i]) != nil:
						failed[p] = errOf(got[i])
					default:
						answers[p] = got[i]
						delete(errs, p)
					}
				}
			})
		}
		leaders.Wait()
		maps.Copy(errs, failed)
		maps.DeleteFunc(failed, func(p model.TopicPartition, err error) bool { return !c.RetryLeader(p, err, attempt) })
		partitions = slices.Collect(maps.Keys(failed))
		if len(partitions) == 0 || !BackOff(ctx, attempt) {
			return answers, errs
		}
	}
}
