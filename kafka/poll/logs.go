package poll

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"lagtop/model"
)

// led is the rows whose partitions one broker leads.
type led struct {
	keys []rowKey
	rows []*model.Row
}

// readLogs gives each row of the groups its log, or the reason that it has none.
func (r *refresh) readLogs(ctx context.Context, groups []*model.Group) {
	byLeader := r.groupByLeader(groups)
	answers, lateRows := map[int32]logs{}, map[rowKey]model.Row{}
	take := func(job *errand[logs]) {
		if !job.began.Before(r.snapshot.Time) {
			answers[job.broker] = job.answer
			return
		}
		for key, row := range r.owed[job.broker] {
			row.Log = job.answer[key.TopicPartition]
			lateRows[key] = row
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
				row.Log = answer[row.TopicPartition]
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
	byLeader := map[int32]*led{}
	for _, group := range groups {
		for i := range group.Rows {
			row := &group.Rows[i]
			switch leader, exists := r.snapshot.Leader(row.TopicPartition); {
			case row.Fault != "":
			case !exists:
				row.Fault = cmp.Or(r.absent[row.TopicPartition], model.StatusUnreachable)
			case !r.advertises(leader):
				row.Fault = model.StatusNoLeader
			default:
				if byLeader[leader] == nil {
					byLeader[leader] = &led{}
				}
				l := byLeader[leader]
				l.keys, l.rows = append(l.keys, rowKey{group.Name, row.TopicPartition}), append(l.rows, row)
			}
		}
	}
	return byLeader
}

func (l *led) copies() map[rowKey]model.Row {
	copies := make(map[rowKey]model.Row, len(l.rows))
	for i, row := range l.rows {
		copies[l.keys[i]] = *row
	}
	return copies
}

// logsQuestion asks a leader for each partition once, however many groups read
// it. A commit that newly looks past the end or held by a transaction may be an
// accident of timing, so its partition is read a second time.
func (r *refresh) logsQuestion(broker int32, l *led) func(context.Context) (logs, error) {
	// The rows themselves may be published before the answer comes.
	commits := make([]model.Maybe[int64], len(l.rows))
	distinct := map[model.TopicPartition]bool{}
	for i, row := range l.rows {
		commits[i], distinct[row.TopicPartition] = row.Committed, true
	}
	previous, leader := r.previous, leader{r.pool, broker}
	return func(ctx context.Context) (logs, error) {
		answer, err := leader.read(ctx, slices.Collect(maps.Keys(distinct)))
		if err != nil {
			return nil, err
		}
		doubtful := map[model.TopicPartition]bool{}
		for i, key := range l.keys {
			if row := (model.Row{Committed: commits[i], Log: answer[key.TopicPartition]}); remarkable(&row) {
				if old := rowIn(previous, key); old == nil || !remarkable(old) || old.Committed != row.Committed {
					doubtful[key.TopicPartition] = true
				}
			}
		}
		if len(doubtful) > 0 {
			err = leader.confirm(ctx, slices.Collect(maps.Keys(doubtful)), answer)
		}
		return answer, err
	}
}

func remarkable(row *model.Row) bool {
	return row.Status() == model.StatusPastEnd || row.HeldByTransaction()
}

// makeDoWithout fills the rows of a leader that has not answered. While it is
// only slow they show the last commit and log that belong together.
func (r *refresh) makeDoWithout(id int32, l *led, lateRows map[rowKey]model.Row) {
	broker := r.snapshot.Brokers[slices.IndexFunc(r.snapshot.Brokers, func(b model.Broker) bool { return b.ID == id })]
	failure := r.leaders.failures[id]
	r.reportBroker(broker, cmp.Or(r.coordinators.failures[id], failure))
	for i, row := range l.rows {
		last := rowIn(r.previous, l.keys[i])
		if late, arrived := lateRows[l.keys[i]]; arrived {
			last = &late
		}
		if failure != nil || last == nil || !last.End.Known {
			row.Fault = model.StatusUnreachable
			continue
		}
		owner, unsubscribed := row.Owner, row.Unsubscribed
		*row = *last
		row.Owner, row.Unsubscribed, row.Stale = owner, unsubscribed, true
	}
}

func rowIn(snapshot *model.Snapshot, key rowKey) *model.Row {
	if group := snapshot.Group(key.group); group != nil {
		return group.Row(key.TopicPartition)
	}
	return nil
}
