package poll

import (
	"context"

	"lagtop/model"
)

// noGroup is no group's name, since Kafka's strings are UTF-8.
const noGroup = "\xff"

// readLogsAndPartitions is readLogs, and gives the snapshot's Partitions their logs in the same requests.
func (r *refresh) readLogsAndPartitions(ctx context.Context, groups []*model.Group) {
	partitions := r.snapshot.Partitions
	all := &model.Group{Name: noGroup, Rows: make([]model.Row, len(partitions))}
	for i := range partitions {
		all.Rows[i].TopicPartition = partitions[i].TopicPartition
	}
	r.readLogs(ctx, append(groups, all))
	for i := range partitions {
		partitions[i].Log = all.Rows[i].Log
	}
}
