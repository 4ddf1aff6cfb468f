package poll

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"lagtop/model"
)

func (r *refresh) readCluster(ctx context.Context) error {
	metadata, err := r.admin.AllMetadata(ctx)
	if err != nil {
		return err
	}
	r.snapshot.ClusterID, r.snapshot.Brokers, r.snapshot.Topics = metadata.ClusterID, metadata.Brokers, metadata.Topics
	return nil
}

// addTopics adds the topics to the snapshot, in place of any of the same name.
func (r *refresh) addTopics(topics []model.Topic) {
	topics = slices.Concat(topics, r.snapshot.Topics)
	slices.SortStableFunc(topics, func(a, b model.Topic) int { return strings.Compare(a.Name, b.Name) })
	r.snapshot.Topics = slices.CompactFunc(topics, func(a, b model.Topic) bool { return a.Name == b.Name })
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
	answer, err := r.admin.Metadata(ctx, slices.Collect(maps.Keys(verdicts))...)
	if err != nil {
		r.report(err.Error())
		return
	}
	r.addTopics(answer.Topics)
	for topic := range verdicts {
		verdicts[topic] = answer.Absence(topic)
	}
	for partition, known := range absent {
		absent[partition] = cmp.Or(verdicts[partition.Topic], known)
	}
}
