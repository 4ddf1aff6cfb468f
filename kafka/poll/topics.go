package poll

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/IBM/sarama"

	"lagtop/model"
)

func (r *refresh) readCluster(ctx context.Context) error {
	answer, err := r.pool.Metadata(ctx)
	if err != nil {
		return err
	}
	if len(answer.Brokers) == 0 {
		return errors.New("the cluster lists no brokers, so it may still be starting")
	}
	if answer.ClusterID != nil {
		r.snapshot.ClusterID = *answer.ClusterID
	}
	for _, broker := range answer.Brokers {
		r.snapshot.Brokers = append(r.snapshot.Brokers, model.Broker{ID: broker.ID(), Address: broker.Addr()})
	}
	slices.SortFunc(r.snapshot.Brokers, func(a, b model.Broker) int { return cmp.Compare(a.ID, b.ID) })
	r.learnTopics(answer.Topics)
	return nil
}

// learnTopics adds the topics to the snapshot, in place of any of the same name.
func (r *refresh) learnTopics(described []*sarama.TopicMetadata) {
	topics := make([]model.Topic, 0, len(described)+len(r.snapshot.Topics))
	for _, t := range described {
		if len(t.Partitions) == 0 {
			continue
		}
		leaders := slices.Repeat([]int32{model.NoLeader}, len(t.Partitions))
		for _, p := range t.Partitions {
			if p.ID >= 0 && int(p.ID) < len(leaders) {
				leaders[p.ID] = p.Leader
			}
		}
		topics = append(topics, model.Topic{Name: t.Name, ID: t.Uuid, Internal: t.IsInternal, Leaders: leaders})
	}
	topics = append(topics, r.snapshot.Topics...)
	slices.SortStableFunc(topics, func(a, b model.Topic) int { return strings.Compare(a.Name, b.Name) })
	r.snapshot.Topics = slices.CompactFunc(topics, func(a, b model.Topic) bool { return a.Name == b.Name })
}

// topicNames resolves the ids by which the newer group protocols may refer to topics.
type topicNames map[[16]byte]string

func (r *refresh) topicNames() topicNames {
	names := make(topicNames, len(r.snapshot.Topics))
	for _, topic := range r.snapshot.Topics {
		names[topic.ID] = topic.Name
	}
	return names
}

// leaderFinder is [model.Snapshot.Leader] for rows in order, which mostly repeat a topic.
func (r *refresh) leaderFinder() func(model.TopicPartition) (leader int32, exists bool) {
	var topic *model.Topic
	return func(p model.TopicPartition) (int32, bool) {
		if topic == nil || topic.Name != p.Topic {
			topic = r.snapshot.Topic(p.Topic)
		}
		return topic.Leader(p.Partition)
	}
}

// explainAbsentPartitions asks by name for the topics that groups refer to and
// the list of all topics left out. Only that tells a denied topic from a deleted
// one, or from one just created. An answer stands while the partition stays absent.
func (r *refresh) explainAbsentPartitions(ctx context.Context, groups []*model.Group) {
	absent := map[model.TopicPartition]model.Status{}
	verdicts := map[string]model.Status{}
	leaders := r.leaderFinder()
	for row := range rowsOf(groups) {
		if _, exists := leaders(row.TopicPartition); !exists {
			absent[row.TopicPartition] = r.absent[row.TopicPartition]
			if absent[row.TopicPartition] == "" {
				verdicts[row.Topic] = ""
			}
		}
	}
	r.absent = absent
	if len(verdicts) == 0 {
		return
	}
	answer, err := r.pool.Metadata(ctx, slices.Collect(maps.Keys(verdicts))...)
	if err != nil {
		r.report(err.Error())
		return
	}
	r.learnTopics(answer.Topics)
	for _, topic := range answer.Topics {
		verdicts[topic.Name] = model.StatusTopicMissing
		if topic.Err == sarama.ErrTopicAuthorizationFailed {
			verdicts[topic.Name] = model.StatusDenied
		}
	}
	for partition, known := range absent {
		absent[partition] = cmp.Or(verdicts[partition.Topic], known)
	}
}
