package consume

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/consumer"
)

// topics is what a session knows of the topics that it reads.
type topics struct {
	known map[string]model.Topic
	// atStart has each topic's partition count in the first listing, or zero
	// once it has been deleted. It is nil before that listing.
	atStart map[string]int
	// checks counts the answers of [Loop.UnlessDeleted], which outdate any listing that is on its way.
	checks int
}

func (t *topics) existedAtStart(p model.TopicPartition) bool {
	return t.atStart == nil || int(p.Partition) < t.atStart[p.Topic]
}

func (t *topics) wasDeleted(name string) bool {
	count, existed := t.atStart[name]
	return existed && count == 0
}

// KnowsPartitions is false until the topics have been listed or, for a member, while the group rebalances.
func (l *Loop) KnowsPartitions() bool {
	if l.membership != nil {
		return l.membership.Settled
	}
	return l.topics.atStart != nil
}

// expectTopics is called before the topics are listed, and returns what takes in the answer.
func (l *Loop) expectTopics() func(listing, error) {
	checks := l.topics.checks
	return func(list listing, err error) {
		l.topicsErr = err
		for _, name := range l.options.namedTopics() {
			if refusal := list.refused[name]; refusal != nil {
				l.topicsErr = fmt.Errorf("topic %s: %s", name, admin.Explain(refusal))
			}
		}
		if err == nil && checks == l.topics.checks {
			l.takeListing(list)
		}
	}
}

func (l *Loop) takeListing(list listing) {
	if l.topics.atStart == nil {
		l.topics.known, l.topics.atStart = map[string]model.Topic{}, map[string]int{}
		for _, topic := range list.topics {
			l.topics.known[topic.Name], l.topics.atStart[topic.Name] = topic, len(topic.Leaders)
		}
	}
	gone := maps.Clone(l.topics.known)
	for _, topic := range list.topics {
		delete(gone, topic.Name)
		l.updateTopic(topic)
	}
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		if err := list.refused[name]; !l.options.isNamed(name) && (err == nil || admin.Missing(err)) {
			l.removeTopic(name)
		}
	}
	l.grantAll()
}

func (l *Loop) updateTopic(topic model.Topic) {
	before, known := l.topics.known[topic.Name]
	l.topics.known[topic.Name] = topic
	switch {
	case !known:
		l.Note(consumer.Info, "new topic "+topic.Name)
	case before.ID != topic.ID:
		l.Note(consumer.Warning, topic.Name+" was deleted and created again, so it is read anew")
		for _, p := range l.partitionsOf(topic.Name) {
			l.replace(p)
		}
	}
}

// removeTopic forgets a deleted topic that only the pattern selected. One that
// the user named is kept, and is a trouble until it comes back.
func (l *Loop) removeTopic(name string) {
	if _, known := l.topics.known[name]; known {
		l.Note(consumer.Warning, "topic "+name+" is gone, so it is no longer read")
		delete(l.topics.known, name)
	}
	if l.topics.atStart[name] > 0 {
		l.topics.atStart[name] = 0
	}
	partitions := l.partitionsOf(name)
	l.revoke(partitions)
	for _, p := range partitions {
		l.Rewind(p)
		l.output.Removed(p)
	}
	l.partitions = slices.DeleteFunc(slices.Clone(l.partitions), func(p *Partition) bool { return p.Topic == name })
}

func (l *Loop) partitionsOf(topic string) []*Partition {
	return slices.DeleteFunc(slices.Clone(l.partitions), func(p *Partition) bool { return p.Topic != topic })
}

// grantAll grants what the session is to read of the topics that exist: a
// member's assignment, or else all that the options select.
func (l *Loop) grantAll() {
	if l.membership != nil {
		for p := range l.membership.assignment {
			if _, exists := l.topics.known[p.Topic]; exists {
				l.grant(p)
			}
		}
		return
	}
	for _, topic := range l.topics.known {
		for _, p := range l.options.partitionsOf(&topic) {
			l.grant(p)
		}
	}
}

// UnlessDeleted finds out whether a failure of some partitions has a plain cause:
// Kafka drops a deleted topic's commits, and refuses new ones. It deals with the
// topics that were deleted, and calls then with the other partitions, which may
// be none. Nothing is committed automatically meanwhile.
func (l *Loop) UnlessDeleted(partitions []*Partition, then func(others []*Partition)) {
	ids, incarnations := map[string][16]byte{}, map[*Partition]int{}
	for _, p := range partitions {
		ids[p.Topic], incarnations[p] = l.topics.known[p.Topic].ID, p.Incarnation
	}
	l.commits.holds++
	l.Go(func(ctx context.Context) func() {
		deleted, recreated := l.client.deletedTopics(ctx, ids)
		return func() {
			l.commits.holds--
			if len(deleted)+len(recreated) > 0 {
				l.topics.checks++
			}
			for _, topic := range recreated {
				if _, known := l.topics.known[topic.Name]; known {
					l.updateTopic(topic)
				}
			}
			for _, name := range deleted {
				if l.options.isNamed(name) {
					l.SwitchToManual(fmt.Errorf("topic %s was deleted", name))
				} else {
					l.removeTopic(name)
				}
			}
			then(slices.DeleteFunc(slices.Clone(partitions), func(p *Partition) bool {
				return l.Partition(p.TopicPartition) != p || p.Incarnation != incarnations[p] || slices.Contains(deleted, p.Topic)
			}))
		}
	})
}

// expectLogs returns the partitions whose ends no fetch is about to tell, and what takes in their logs.
func (l *Loop) expectLogs() ([]model.TopicPartition, func(map[model.TopicPartition]model.Log)) {
	var idle []*Partition
	var versions []int
	for _, p := range l.partitions {
		if p.Granted && !p.busy && p.Problem == nil {
			idle, versions = append(idle, p), append(versions, p.version)
		}
	}
	return namesOf(idle), func(logs map[model.TopicPartition]model.Log) {
		for i, p := range idle {
			if log, ok := logs[p.TopicPartition]; ok && p.version == versions[i] && log.End.Value() >= p.Log.End.Value() {
				p.Log = log
			}
		}
	}
}
