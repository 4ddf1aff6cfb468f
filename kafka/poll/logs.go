package poll

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"lagtop/kafka/admin"
	"lagtop/kafka/jobs"
	"lagtop/model"
)

// readLogs gives each row of the groups its log, or the reason that it has none. The groups are sorted.
func (r *refresh) readLogs(ctx context.Context, groups []*model.Group) {
	table, late := newPartitionTable(r.snapshot, groups, r.lastTable, r.spareTable), map[int32]*leaderLogs{}
	r.spareTable = &partitionTable{}
	take := func(job *jobs.Job[[]admin.Log]) {
		switch asked := r.askedLogs[job.Broker]; {
		case job.Err == nil && job.Late:
			asked.logs, late[job.Broker] = job.Result, asked
		case job.Err == nil:
			asked.logs = job.Result
		}
		delete(r.askedLogs, job.Broker)
	}
	r.leaders.Collect(take)
	for broker, l := range table.leaders {
		if r.leaders.Start(r.scope, broker, r.logsJob(l)) {
			r.askedLogs[broker] = l
		}
	}
	// A broker that has just kept its groups waiting is not waited for twice.
	r.leaders.WaitWithGrace(ctx, r.grace, func(broker int32) bool { return !r.coordinators.Unhealthy(broker) }, take)

	for _, id := range slices.Sorted(maps.Keys(table.leaders)) {
		if table.leaders[id].logs == nil {
			r.reportBroker(r.snapshot.Brokers[r.brokerIndex(id)], cmp.Or(r.coordinators.Err(id), r.leaders.Err(id)))
		}
	}
	table.compare(r.lastTable)
	for _, group := range groups {
		if !table.isUnchanged(group) {
			r.setLogs(group, table, late)
		}
	}
	r.table = table
}

// setLogs leaves shared rows shared if their logs have not changed. late has the answers to an earlier refresh that have come since.
func (r *refresh) setLogs(group *model.Group, table *partitionTable, late map[int32]*leaderLogs) {
	var unanswered []int
	for i, at := range table.placesOf(group.Rows) {
		var log model.Log
		switch {
		case at == nil:
			log.Fault = cmp.Or(r.absent[group.Rows[i].TopicPartition], model.StatusUnreachable)
		case at.leader == nil:
			log.Fault = model.StatusNoLeader
		case at.leader.logs == nil:
			unanswered = append(unanswered, i)
			continue
		default:
			log = at.leader.logs[at.index].Log
		}
		if group.Rows[i].Log != log {
			group.EditRows()[i].Log = log
		}
	}
	if len(unanswered) == 0 {
		return
	}
	group.ShareRows(group) // with the leader's job, which may yet read their commits
	for _, i := range unanswered {
		row := &group.EditRows()[i]
		leader, _ := r.snapshot.Leader(row.TopicPartition)
		r.keepLastLog(group.Name, row, leader, late[leader])
	}
}

// logsJob asks a leader for each partition once, however many groups read
// it. A commit that newly looks past the end or held by a transaction may be an
// accident of timing, so its partition is read a second time.
func (r *refresh) logsJob(l *leaderLogs) func(context.Context) ([]admin.Log, error) {
	previous := r.previous
	return func(ctx context.Context) ([]admin.Log, error) {
		logs, err := r.admin.LogsAt(ctx, l.broker, l.partitions, l.spareLogs)
		if err != nil {
			return nil, err
		}
		if doubtful := l.doubtful(logs, previous); len(doubtful) > 0 {
			err = r.admin.ConfirmLogs(ctx, l.broker, l.partitions, logs, doubtful)
		}
		return logs, err
	}
}

// doubtful lists the partitions whose logs need confirming. If the answer is late,
// everything in a row but its partition and its commit may be written meanwhile.
func (l *leaderLogs) doubtful(logs []admin.Log, previous *model.Snapshot) (partitions []model.TopicPartition) {
	suspect := map[model.TopicPartition]model.Log{}
	for i := range logs {
		if log := &logs[i].Log; log.Stable != log.End || l.highestCommits[i] > log.End.Value() {
			suspect[l.partitions[i]] = *log
		}
	}
	if len(suspect) == 0 {
		return nil
	}
	var row model.Row
	for _, group := range l.readers {
		for i := range group.rows {
			p := group.rows[i].TopicPartition
			row.Committed, row.Log = group.rows[i].Committed, suspect[p]
			if needsConfirming(&row) && !confirmedBefore(previous.Group(group.name), p, row.Committed) {
				partitions = append(partitions, p)
			}
		}
	}
	return partitions
}

func needsConfirming(row *model.Row) bool {
	return row.Status() == model.StatusPastEnd || row.HeldByTransaction()
}

// confirmedBefore reports whether the last refresh found the same of a commit. before may be nil.
func confirmedBefore(before *model.Group, p model.TopicPartition, committed model.Offset) bool {
	if before == nil {
		return false
	}
	old := before.Row(p)
	return old != nil && needsConfirming(old) && old.Committed == committed
}

// keepLastLog fills a row whose leader has not answered. While that is only
// slow, the row shows the last commit and log that belong together. late may be nil.
func (r *refresh) keepLastLog(group string, row *model.Row, leader int32, late *leaderLogs) {
	last, found := late.rowAsAsked(group, row.TopicPartition)
	if before := r.previous.Group(group); !found && before != nil {
		if old := before.Row(row.TopicPartition); old != nil {
			last = *old
			last.ReadAt = cmp.Or(old.ReadAt, model.TimestampOf(before.ReadAt))
		}
	}
	if r.leaders.Err(leader) != nil || !last.End.Known() {
		row.Log = model.Log{Fault: model.StatusUnreachable}
		return
	}
	row.Committed, row.Metadata, row.ShareLag, row.Log = last.Committed, last.Metadata, last.ShareLag, last.Log
	row.CommittedAt, row.ReadAt, row.Stale = last.CommittedAt, last.ReadAt, true
}
