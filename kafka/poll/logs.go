package poll

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// led is the rows whose partitions one broker leads.
type led struct {
	partitions *admin.PartitionSet
	rows       []ledRow
}

type ledRow struct {
	group *model.Group
	*model.Row
	slot int
}

func (r ledRow) key() rowKey { return rowKey{r.group.Name, r.TopicPartition} }

// readLogs gives each row of the groups its log, or the reason that it has none.
func (r *refresh) readLogs(ctx context.Context, groups []*model.Group) {
	byLeader := r.groupByLeader(groups)
	answers, lateRows := map[int32][]admin.Log{}, map[rowKey]*model.Row{}
	take := func(job *errand[[]admin.Log]) {
		if !job.began.Before(r.snapshot.Time) {
			answers[job.broker] = job.answer
			return
		}
		for _, row := range r.owed[job.broker] {
			row.Log = job.answer[row.slot].Log
			lateRows[row.key()] = row.Row
		}
		delete(r.owed, job.broker)
	}
	r.leaders.arrived(take)

	asked := map[int32]bool{}
	for broker, rows := range byLeader {
		asked[broker] = r.leaders.start(r.scope, broker, r.logsQuestion(broker, rows))
	}
	// A broker that has just kept its groups waiting is not waited for twice.
	r.leaders.await(ctx, r.patience, func(broker int32) bool { return !r.coordinators.troubled(broker) }, take)
	r.leaders.arrived(take)
	r.leaders.goOnWithout()

	for _, broker := range slices.Sorted(maps.Keys(byLeader)) {
		rows := byLeader[broker]
		if answer, inTime := answers[broker]; inTime {
			for _, row := range rows.rows {
				row.Log = answer[row.slot].Log
			}
			continue
		}
		if asked[broker] {
			r.owed[broker] = rows.copies()
		}
		r.makeDoWithout(broker, rows, lateRows)
	}
}

func (r *refresh) groupByLeader(groups []*model.Group) map[int32]*led {
	count := 0
	for _, group := range groups {
		count += len(group.Rows)
	}
	byLeader := map[int32]*led{}
	for _, broker := range r.snapshot.Brokers {
		byLeader[broker.ID] = &led{admin.NewPartitionSet(), make([]ledRow, 0, count/len(r.snapshot.Brokers)*9/8)}
	}
	leaders := r.leaderFinder()
	for _, group := range groups {
		for i := range group.Rows {
			row := &group.Rows[i]
			leader, exists := leaders(row.TopicPartition)
			switch l := byLeader[leader]; {
			case row.Fault != "":
			case !exists:
				row.Fault = cmp.Or(r.absent[row.TopicPartition], model.StatusUnreachable)
			case l == nil:
				row.Fault = model.StatusNoLeader
			default:
				l.rows = append(l.rows, ledRow{group, row, l.partitions.Add(row.TopicPartition)})
			}
		}
	}
	maps.DeleteFunc(byLeader, func(_ int32, l *led) bool { return len(l.rows) == 0 })
	return byLeader
}

// copies are the rows as they are now, apart from the snapshot that is about to be published.
func (l *led) copies() []ledRow {
	copies := make([]ledRow, len(l.rows))
	for i, row := range l.rows {
		copies[i] = ledRow{row.group, new(*row.Row), row.slot}
	}
	return copies
}

// logsQuestion asks a leader for each partition once, however many groups read
// it. A commit that newly looks past the end or held by a transaction may be an
// accident of timing, so its partition is read a second time.
func (r *refresh) logsQuestion(broker int32, l *led) func(context.Context) ([]admin.Log, error) {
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
			if row.Committed, row.Log = commits[i], answer[asked.slot].Log; remarkable(&row) {
				if old := rowIn(previous, asked.key()); old == nil || !remarkable(old) || old.Committed != row.Committed {
					doubtful = append(doubtful, asked.TopicPartition)
				}
			}
		}
		if len(doubtful) > 0 {
			err = r.admin.ConfirmLogs(ctx, broker, l.partitions, answer, doubtful)
		}
		return answer, err
	}
}

func remarkable(row *model.Row) bool {
	return row.Status() == model.StatusPastEnd || row.HeldByTransaction()
}

// makeDoWithout fills the rows of a leader that has not answered. While it is
// only slow they show the last commit and log that belong together.
func (r *refresh) makeDoWithout(id int32, l *led, lateRows map[rowKey]*model.Row) {
	broker := r.snapshot.Brokers[slices.IndexFunc(r.snapshot.Brokers, func(b model.Broker) bool { return b.ID == id })]
	failure := r.leaders.failures[id]
	r.reportBroker(broker, cmp.Or(r.coordinators.failures[id], failure))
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
