package exporter

import (
	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/history"
)

// kafkaLagExporterFamilies are the metrics of github.com/seglo/kafka-lag-exporter. Where that gives NaN there is
// no series here. Its consumer_id label is left out, since a member's id would make new series at every restart.
func kafkaLagExporterFamilies() []family {
	const prefix = "kafka_consumergroup_group_"
	offset := func(r *model.Row, _ history.Figures) sample { return number(r.Committed.Maybe()) }
	seconds := func(_ *model.Row, f history.Figures) sample { return age(f) }
	return []family{
		lagExporterPartitions(prefix+"offset", "The committed offset.", offset),
		lagExporterPartitions(prefix+"lag", "The log's end minus the committed offset.", lagExporterLag),
		lagExporterPartitions(prefix+"lag_seconds", "How long the first unread record has waited.", seconds),
		lagExporterGroups(prefix+"max_lag", "The highest lag of the group's partitions.", lagExporterLag, highest),
		lagExporterGroups(prefix+"max_lag_seconds", "The longest wait of the group's partitions.", seconds, highest),
		lagExporterGroups(prefix+"sum_lag", "The lag of all the group's partitions.", lagExporterLag, plus),
		{gauge(prefix+"topic_sum_lag", "The group's lag on the topic.", "cluster_name", "group", "topic"), func(v *view, w *textWriter) {
			for g, group := range v.currentGroups() {
				for t := range topicsOf(g) {
					w.addKnown(v.combine(g, t.first, len(t.rows), lagExporterLag, plus), w.cluster, group, labelText(t.topic))
				}
			}
		}},
		lagExporterLogs("kafka_partition_latest_offset", "The end of the log.", func(l model.Log) sample { return number(l.End.Maybe()) }),
		lagExporterLogs("kafka_partition_earliest_offset", "The start of the log.", func(l model.Log) sample { return number(l.Start.Maybe()) }),
	}
}

type rowValue func(*model.Row, history.Figures) sample

func lagExporterLag(r *model.Row, _ history.Figures) sample {
	lag := number(r.OffsetLag())
	lag.Value = max(0, lag.Value)
	return lag
}

// lagExporterHas reports whether that exporter shows a row: one that is assigned, or any of a group without members.
// Assignments may be blank during a rebalance, and the rows are then kept.
func (v *view) lagExporterHas(g *monitor.Group, r *model.Row) bool {
	assigned := r.Owner != "" || g.State.Rebalancing() && !r.Unsubscribed
	return (assigned || len(g.Members) == 0) && !r.Shared && v.rowIsCurrent(r)
}

func lagExporterPartitions(name, help string, value rowValue) family {
	return family{gauge(name, help, "cluster_name", "group", "topic", "partition", "member_host", "client_id"), func(v *view, w *textWriter) {
		for g, group := range v.currentGroups() {
			for i := range g.Rows {
				r := &g.Rows[i]
				if !v.lagExporterHas(g, r) || !r.Committed.Known() {
					continue
				}
				host, client := "unknown", "unknown"
				if owner := g.Member(r.Owner); owner != nil {
					host, client = "/"+labelText(owner.Host), labelText(owner.ClientID) // with the slash that Java writes
				}
				w.addKnown(value(r, g.Trend.Row(i)), w.cluster, group, labelText(r.Topic), decimal(r.Partition), host, client)
			}
		}
	}}
}

func lagExporterGroups(name, help string, value rowValue, with func(a, b sample) sample) family {
	return family{gauge(name, help, "cluster_name", "group"), func(v *view, w *textWriter) {
		for g, group := range v.currentGroups() {
			w.addKnown(v.combine(g, 0, len(g.Rows), value, with), w.cluster, group)
		}
	}}
}

// combine makes one value of count rows, from the first.
func (v *view) combine(g *monitor.Group, first, count int, value rowValue, with func(a, b sample) sample) (result sample) {
	for i := first; i < first+count; i++ {
		if r := &g.Rows[i]; v.lagExporterHas(g, r) {
			result = with(result, value(r, g.Trend.Row(i)))
		}
	}
	return result
}

func highest(a, b sample) sample {
	if b.Known && (!a.Known || b.Value > a.Value) {
		return b
	}
	return a
}

// lagExporterLogs has each partition once, however many groups read it.
func lagExporterLogs(name, help string, value func(model.Log) sample) family {
	return family{gauge(name, help, "cluster_name", "topic", "partition"), func(v *view, w *textWriter) {
		written := map[model.TopicPartition]bool{}
		for g := range v.currentGroups() {
			for i := range g.Rows {
				r := &g.Rows[i]
				if offset := value(r.Log); offset.Known && v.lagExporterHas(g, r) && !written[r.TopicPartition] {
					written[r.TopicPartition] = true
					w.add(offset.Value, w.cluster, labelText(r.Topic), decimal(r.Partition))
				}
			}
		}
	}}
}
