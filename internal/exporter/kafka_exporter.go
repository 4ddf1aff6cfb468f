package exporter

import (
	"slices"

	"lagtop/internal/monitor"
	"lagtop/model"
)

// kafkaExporterFamilies are the metrics of github.com/danielqsj/kafka_exporter, with its default flags.
func kafkaExporterFamilies() []family {
	whileUp := func(m metric, series func(*model.Snapshot, *textWriter)) family {
		return family{m, func(v *view, w *textWriter) {
			if v.isUp() {
				series(v.Snapshot, w)
			}
		}}
	}
	eachPartition := func(name, help string, value func(*model.PartitionState) sample) family {
		return whileUp(gauge("kafka_topic_partition_"+name, help, "topic", "partition"), func(s *model.Snapshot, w *textWriter) {
			for i := range s.Partitions {
				p := &s.Partitions[i]
				w.addKnown(value(p), labelText(p.Topic), decimal(p.Partition))
			}
		})
	}
	return slices.Concat([]family{
		whileUp(gauge("kafka_brokers", "The brokers of the cluster."), func(s *model.Snapshot, w *textWriter) { w.add(float64(len(s.Brokers))) }),
		whileUp(gauge("kafka_broker_info", "1 for each broker.", "id", "address"), func(s *model.Snapshot, w *textWriter) {
			for _, b := range s.Brokers {
				w.add(1, decimal(b.ID), labelText(b.Address))
			}
		}),
		whileUp(gauge("kafka_topic_partitions", "The topic's partitions.", "topic"), func(s *model.Snapshot, w *textWriter) {
			for i := range s.Topics {
				w.add(float64(len(s.Topics[i].Leaders)), labelText(s.Topics[i].Name))
			}
		}),
		eachPartition("current_offset", "The end of the log.", func(p *model.PartitionState) sample { return number(p.End.Maybe()) }),
		eachPartition("oldest_offset", "The start of the log.", func(p *model.PartitionState) sample { return number(p.Start.Maybe()) }),
		eachPartition("leader", "The leader's id.", func(p *model.PartitionState) sample {
			return sample{Value: float64(p.Leader), Known: p.Leader != model.NoLeader}
		}),
		eachPartition("replicas", "The replicas.", func(p *model.PartitionState) sample { return model.Some(float64(p.Replicas)) }),
		eachPartition("in_sync_replica", "The replicas that are in sync.", func(p *model.PartitionState) sample { return model.Some(float64(p.InSync)) }),
		eachPartition("leader_is_preferred", "1 if the first replica leads.", func(p *model.PartitionState) sample { return model.Some(flag(p.PreferredLeads)) }),
		eachPartition("under_replicated_partition", "1 if a replica is not in sync.", func(p *model.PartitionState) sample {
			return model.Some(flag(p.InSync < p.Replicas))
		}),
		{gauge("kafka_consumergroup_members", "The group's members.", "consumergroup"), func(v *view, w *textWriter) {
			for g, group := range v.currentGroups() {
				w.addKnown(members(v, g), group)
			}
		}},
	},
		kafkaExporterCommits("kafka_consumergroup_current_offset", "The committed offset", func(r *model.Row) sample { return number(r.Committed.Maybe()) }, noCommit),
		kafkaExporterCommits("kafka_consumergroup_lag", "The log's end minus the committed offset", func(r *model.Row) sample { return number(r.OffsetLag()) }, 0),
	)
}

// noCommit is what kafka_exporter gives for a partition without a commit, in a topic that has some.
const noCommit = -1

// kafkaExporterCommits is a metric for each partition, and its sum, in which a partition without a commit counts as noCommitInSum.
func kafkaExporterCommits(name, help string, value func(*model.Row) sample, noCommitInSum float64) []family {
	hasCommit := func(r model.Row) bool { return r.Committed.Known() && !r.Shared }
	eachTopic := func(add func(v *view, w *textWriter, g *monitor.Group, group string, topic *model.Topic)) func(*view, *textWriter) {
		return func(v *view, w *textWriter) {
			for g, group := range v.currentGroups() {
				for t := range topicsOf(g) {
					if topic := v.Snapshot.Topic(t.topic); topic != nil && slices.ContainsFunc(t.rows, hasCommit) {
						add(v, w, g, group, topic)
					}
				}
			}
		}
	}
	valueAt := func(v *view, g *monitor.Group, topic string, partition int, withoutCommit float64) sample {
		switch r := g.Row(model.TopicPartition{Topic: topic, Partition: int32(partition)}); {
		case r == nil || !r.Committed.Known():
			return model.Some(withoutCommit)
		case v.rowIsCurrent(r):
			return value(r)
		}
		return sample{}
	}
	partitions := eachTopic(func(v *view, w *textWriter, g *monitor.Group, group string, topic *model.Topic) {
		for p := range topic.Leaders {
			w.addKnown(valueAt(v, g, topic.Name, p, noCommit), group, labelText(topic.Name), decimal(int32(p)))
		}
	})
	sums := eachTopic(func(v *view, w *textWriter, g *monitor.Group, group string, topic *model.Topic) {
		var sum sample
		for p := range topic.Leaders {
			sum = plus(sum, valueAt(v, g, topic.Name, p, noCommitInSum))
		}
		w.addKnown(sum, group, labelText(topic.Name))
	})
	return []family{
		{gauge(name, help+", or -1 with no commit.", "consumergroup", "topic", "partition"), partitions},
		{gauge(name+"_sum", help+", summed over the topic.", "consumergroup", "topic"), sums},
	}
}

// plus is the sum of those of two samples that are known.
func plus(a, b sample) sample {
	if !b.Known {
		return a
	}
	return model.Some(a.Value + b.Value)
}
