package poll

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// readMetadata reads the brokers, and all topics or those that the named groups had in the last refresh.
func (r *refresh) readMetadata(ctx context.Context) (err error) {
	var metadata *admin.Metadata
	if r.focus.AllPartitions {
		metadata, r.snapshot.Partitions, err = r.admin.AllPartitions(ctx)
	} else if r.focus.Only {
		r.askedTopics = topicsOf(r.previous, r.focus.Named)
		if len(r.focus.Named) > 0 && !r.offsetsTopicHidden {
			r.askedTopics[model.OffsetsTopic] = true
		}
		metadata, err = r.admin.Metadata(ctx, slices.Sorted(maps.Keys(r.askedTopics))...)
	} else {
		metadata, err = r.admin.AllMetadata(ctx)
	}
	if err != nil {
		return err
	}
	r.snapshot.ClusterID, r.snapshot.Brokers, r.snapshot.Topics = metadata.ClusterID, metadata.Brokers, metadata.Topics
	return nil
}

// topicsOf returns the topics that some of a snapshot's groups have rows for or subscribe to.
func topicsOf(snapshot *model.Snapshot, groups []string) map[string]bool {
	topics := map[string]bool{}
	for _, name := range groups {
		group := snapshot.Group(name)
		if group == nil {
			continue
		}
		for _, topic := range group.Topics() {
			topics[topic] = true
		}
		for i := range group.Members {
			for _, topic := range group.Members[i].Topics {
				topics[topic] = true
			}
		}
	}
	return topics
}

// readMissingTopics asks by name for the topics that the groups refer to and that readMetadata did not
// bring. Only that tells a denied topic from a deleted one, or from one just created. The reason
// for a partition's absence is kept for as long as it stays absent.
func (r *refresh) readMissingTopics(ctx context.Context, groups []*model.Group) {
	missing := map[string]bool{}
	if r.focus.Only && !r.focus.AllPartitions {
		missing = topicsOf(r.snapshot, r.focus.Named)
		maps.DeleteFunc(missing, func(topic string, _ bool) bool { return r.askedTopics[topic] })
		// An old broker is not asked about the offsets topic until a coordinator has answered.
		if len(groups) > 0 && r.snapshot.Topic(model.OffsetsTopic) == nil && !r.offsetsTopicHidden {
			missing[model.OffsetsTopic] = true
		}
	}
	absent, leaderOf := map[model.TopicPartition]model.Status{}, r.leaderFinder()
	for row := range rowsOf(r.withoutUnchanged(groups)) {
		if _, exists := leaderOf(row.TopicPartition); !exists {
			absent[row.TopicPartition] = r.absent[row.TopicPartition]
			if absent[row.TopicPartition] == model.StatusOK {
				missing[row.Topic] = true
			}
		}
	}
	r.absent = absent
	if len(missing) == 0 {
		return
	}
	metadata, err := r.admin.Metadata(ctx, slices.Sorted(maps.Keys(missing))...)
	if err != nil {
		r.report(err.Error())
		return
	}
	r.snapshot.Topics = mergeTopics(metadata.Topics, r.snapshot.Topics)
	if missing[model.OffsetsTopic] {
		r.offsetsTopicHidden = metadata.Topic(model.OffsetsTopic) == nil
	}
	for p, reason := range absent {
		if _, exists := r.snapshot.Leader(p); exists {
			delete(absent, p)
		} else {
			absent[p] = cmp.Or(reason, metadata.Absence(p.Topic))
		}
	}
}

// withoutUnchanged leaves out the groups with shared rows, if every partition of the last refresh is still there.
func (r *refresh) withoutUnchanged(groups []*model.Group) []*model.Group {
	topics := r.snapshot.WalkTopics()
	for i := range r.previous.Topics {
		was := &r.previous.Topics[i]
		if now := topics.To(was.Name); now == nil || len(now.Leaders) < len(was.Leaders) {
			return groups
		}
	}
	var changed []*model.Group
	for _, group := range groups {
		if !group.SharesRows() {
			changed = append(changed, group)
		}
	}
	return changed
}

// mergeTopics returns a new sorted slice, with the newer of two topics of one name.
func mergeTopics(newer, older []model.Topic) []model.Topic {
	topics := slices.Concat(newer, older)
	slices.SortStableFunc(topics, func(a, b model.Topic) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(topics, func(a, b model.Topic) bool { return a.Name == b.Name })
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
