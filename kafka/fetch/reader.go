package fetch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// Reader finds leaders, and follows them when they move. It is safe for concurrent use.
type Reader struct {
	pool         *conn.Pool
	firstBackoff time.Duration

	mu     sync.Mutex
	topics map[string]model.Topic
}

// NewReader reads through a pool, which stays the caller's to close.
func NewReader(pool *conn.Pool) *Reader {
	return &Reader{pool: pool, firstBackoff: 50 * time.Millisecond, topics: map[string]model.Topic{}}
}

// Topics asks the cluster about the named topics, or all that we may describe
// if none is named. refused has the reason for each that is left out.
func (r *Reader) Topics(ctx context.Context, names ...string) (topics []model.Topic, refused map[string]error, err error) {
	answer, err := r.pool.Metadata(ctx, names...)
	if err != nil {
		return nil, nil, err
	}
	refused = map[string]error{}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, described := range answer.Topics {
		if described.Err != sarama.ErrNoError {
			refused[described.Name] = described.Err
			delete(r.topics, described.Name)
			continue
		}
		topic := model.Topic{Name: described.Name, ID: described.Uuid, Internal: described.IsInternal}
		topic.Leaders = slices.Repeat([]int32{model.NoLeader}, len(described.Partitions))
		for _, partition := range described.Partitions {
			if partition.ID >= 0 && int(partition.ID) < len(topic.Leaders) {
				topic.Leaders[partition.ID] = partition.Leader
			}
		}
		r.topics[topic.Name] = topic
		topics = append(topics, topic)
	}
	return topics, refused, nil
}

// Route sorts partitions by leader, in their order, and says why the others
// have none. It asks the cluster only if it does not know some leader.
func (r *Reader) Route(ctx context.Context, partitions []model.TopicPartition) (led map[int32][]model.TopicPartition, unled map[model.TopicPartition]error) {
	var unknown []string
	for _, p := range partitions {
		if _, err := r.Leader(p); err != nil && !slices.Contains(unknown, p.Topic) {
			unknown = append(unknown, p.Topic)
		}
	}
	var refused map[string]error
	var failure error
	if len(unknown) > 0 {
		_, refused, failure = r.Topics(ctx, unknown...)
	}
	led, unled = map[int32][]model.TopicPartition{}, map[model.TopicPartition]error{}
	for _, p := range partitions {
		leader, err := r.Leader(p)
		switch {
		case err == nil:
			led[leader] = append(led[leader], p)
		case failure != nil:
			unled[p] = failure
		case refused[p.Topic] != nil:
			unled[p] = refused[p.Topic]
		default:
			unled[p] = err
		}
	}
	return led, unled
}

// Leader is a partition's leader as last heard of. It never asks the cluster.
func (r *Reader) Leader(p model.TopicPartition) (int32, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	topic, described := r.topics[p.Topic]
	switch {
	case described && (p.Partition < 0 || int(p.Partition) >= len(topic.Leaders)):
		return 0, sarama.ErrUnknownTopicOrPartition
	case !described || topic.Leaders[p.Partition] == model.NoLeader:
		return 0, sarama.ErrLeaderNotAvailable
	}
	return topic.Leaders[p.Partition], nil
}

// Forget makes the next [Reader.Route] ask who leads a partition.
func (r *Reader) Forget(p model.TopicPartition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if topic := r.topics[p.Topic]; p.Partition >= 0 && int(p.Partition) < len(topic.Leaders) {
		topic.Leaders = slices.Clone(topic.Leaders)
		topic.Leaders[p.Partition] = model.NoLeader
		r.topics[p.Topic] = topic
	}
}

// retries is how often a call follows a leader before it gives up.
const retries = 3

// worthRetrying also forgets a leader that has moved. A broker that cannot be
// reached may have cost a whole timeout, so it is given up sooner.
func (r *Reader) worthRetrying(p model.TopicPartition, err error, attempt int) bool {
	if !Moved(err) {
		return false
	}
	r.Forget(p)
	if _, unreachable := errors.AsType[*conn.Error](err); unreachable {
		return attempt == 0
	}
	return attempt < retries
}

// backoff is the pause before a retry, which doubles up to a limit.
func (r *Reader) backoff(attempt int) time.Duration { return r.firstBackoff << min(attempt, 5) }
