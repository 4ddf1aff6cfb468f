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

// leaderRows is the rows whose partitions one broker leads.
type leaderRows struct {
	partitions *admin.PartitionSet
	rows       []leaderRow
}

type leaderRow struct {
	group *model.Group
	*model.Row
	// index is that of the partition in its leader's answer.
	index int
}

func (r leaderRow) key() rowKey { return rowKey{r.group.Name, r.TopicPartition} }

// readLogs gives each row of the groups its log, or the reason that it has none.
func (r *refresh) readLogs(ctx context.Context, groups []*model.Group) {
	byLeader := r.groupByLeader(groups)
	answers, lateRows := map[int32][]admin.Log{}, map[rowKey]*model.Row{}
	take := func(job *jobs.Job[[]admin.Log]) {
		if job.Err != nil {
			return
		}
		if !job.Late {
			answers[job.Broker] = job.Result
			return
		}
		for _, row := range r.pendingRows[job.Broker] {
			row.Log = job.Result[row.index].Log
			lateRows[row.key()] = row.Row
		}
		delete(r.pendingRows, job.Broker)
	}
	r.leaders.Collect(take)

	asked := map[int32]bool{}
	for broker, rows := range byLeader {
		asked[broker] = r.leaders.Start(r.scope, broker, r.logsJob(broker, rows))
	}
	// A broker that has just kept its groups waiting is not waited for twice.
	r.leaders.WaitWithGrace(ctx, r.grace, func(broker int32) bool { return !r.coordinators.Unhealthy(broker) }, take)

	for _, broker := range slices.Sorted(maps.Keys(byLeader)) {
		rows := byLeader[broker]
		if answer, inTime := answers[broker]; inTime {
			for _, row := range rows.rows {
				row.Log = answer[row.index].Log
			}
			continue
		}
		if asked[broker] {
			r.pendingRows[broker] = rows.copies()
		}
		r.keepLastLogs(broker, rows, lateRows)
	}
}

func (r *refresh) groupByLeader(groups []*model.Group) map[int32]*leaderRows {
	count := 0
	for _, group := range groups {
		count += len(group.Rows)
	}
	byLeader := map[int32]*leaderRows{}
	for _, broker := range r.snapshot.Brokers {
		byLeader[broker.ID] = &leaderRows{admin.NewPartitionSet(), make([]leaderRow, 0, count/len(r.snapshot.Brokers)*9/8)}
	}
	leaderOf := r.leaderFinder()
	for _, group := range groups {
		for i := range group.Rows {
			row := &group.Rows[i]
			leader, exists := leaderOf(row.TopicPartition)
			switch l := byLeader[leader]; {
			case row.Fault != "":
			case !exists:
				row.Fault = cmp.Or(r.absent[row.TopicPartition], model.StatusUnreachable)
			case l == nil:
				row.Fault = model.StatusNoLeader
			default:
				l.rows = append(l.rows, leaderRow{group, row, l.partitions.Add(row.TopicPartition)})
			}
		}
	}
	maps.DeleteFunc(byLeader, func(_ int32, l *leaderRows) bool { return len(l.rows) == 0 })
	return byLeader
}

// copies are the rows as they are now, apart from the snapshot that is about to be published.
func (l *leaderRows) copies() []leaderRow {
	copies := make([]leaderRow, len(l.rows))
	for i, row := range l.rows {
		copies[i] = leaderRow{row.group, new(*row.Row), row.index}
	}
	return copies
}

// logsJob asks a leader for each partition once, however many groups read
// it. A commit that newly looks past the end or held by a transaction may be an
// accident of timing, so its partition is read a second time.
func (r *refresh) logsJob(broker int32, l *leaderRows) func(context.Context) ([]admin.Log, error) {
	// If the answer is late, everything in a row but its key may be written meanwhile.
	commits := make([]model.Maybe[int64], len(l.rows))
	for i, row := range l.rows {
		commits[i] = row.Committed
	}
	previous := r.previous
	return func(ctx context.Context) ([]admin.Log, error) {
		answer, err := r.admin.LogsAt(ctx, broker, l.partitions)
		if err != nil {
			return nil, err
		}
		var doubtful []model.TopicPartition
		var row model.Row
		for i, asked := range l.rows {
			row.Committed, row.Log = commits[i], answer[asked.index].Log
			if needsConfirming(&row) && !confirmedBefore(rowIn(previous, asked.key()), &row) {
				doubtful = append(doubtful, asked.TopicPartition)
			}
		}
		if len(doubtful) > 0 {
			err = r.admin.ConfirmLogs(ctx, broker, l.partitions, answer, doubtful)
		}
		return answer, err
	}
}

func needsConfirming(row *model.Row) bool {
	return row.Status() == model.StatusPastEnd || row.HeldByTransaction()
}

// confirmedBefore reports whether the last refresh found the same of this commit. old may be nil.
func confirmedBefore(old, row *model.Row) bool {
	return old != nil && needsConfirming(old) && old.Committed == row.Committed
}

// keepLastLogs fills the rows of a leader that has not answered. While it is
// only slow they show the last commit and log that belong together.
func (r *refresh) keepLastLogs(id int32, l *leaderRows, lateRows map[rowKey]*model.Row) {
	failure := r.leaders.Err(id)
	r.reportBroker(*r.broker(id), cmp.Or(r.coordinators.Err(id), failure))
	for _, row := range l.rows {
		last := cmp.Or(lateRows[row.key()], rowIn(r.previous, row.key()))
		if failure != nil || last == nil || !last.End.Known {
			row.Fault = model.StatusUnreachable
			continue
		}
		row.Committed, row.Metadata, row.ShareLag, row.Log = last.Committed, last.Metadata, last.ShareLag, last.Log
		row.CommittedAt, row.ReadAt, row.Stale = last.CommittedAt, last.ReadAt, true
	}
}

func rowIn(snapshot *model.Snapshot, key rowKey) *model.Row {
	if group := snapshot.Group(key.group); group != nil {
		return group.Row(key.TopicPartition)
	}
	return nil
}
