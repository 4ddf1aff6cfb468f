package poll

import (
	"cmp"
	"iter"
	"time"

	"lagtop/model"
)

// vanishedRowLifetime is how long rows stay after their topic has gone.
const vanishedRowLifetime = time.Hour

func rowsOf(groups []*model.Group) iter.Seq[*model.Row] {
	return func(yield func(*model.Row) bool) {
		for _, group := range groups {
			for i := range group.Rows {
				if !yield(&group.Rows[i]) {
					return
				}
			}
		}
	}
}

// carryOver completes a newly read group with what only its past can tell. before may be nil.
func carryOver(group, before *model.Group, snapshot *model.Snapshot) {
	if group.Status == model.GroupStale {
		markStale(group)
	}
	if group.SharesRows() {
		return
	}
	if before == nil {
		before = &model.Group{}
	}
	group.AddRows(vanishedRows(group, before, snapshot))
	markUnsubscribed(group, before)
}

// vanishedRows are the rows whose topic has been deleted or denied. Kafka then
// leaves their commits out without a word, which would pass for a drop in lag.
func vanishedRows(group, before *model.Group, snapshot *model.Snapshot) (rows []model.Row) {
	gone := false
	for i := range before.Rows {
		old := &before.Rows[i]
		if i == 0 || old.Topic != before.Rows[i-1].Topic {
			gone = snapshot.Topic(old.Topic) == nil
		}
		readAt := cmp.Or(old.ReadAt, model.TimestampOf(before.ReadAt))
		if gone && snapshot.Time.Sub(readAt.Time()) < vanishedRowLifetime && group.Row(old.TopicPartition) == nil {
			rows = append(rows, model.Row{TopicPartition: old.TopicPartition, Shared: old.Shared, ReadAt: readAt})
		}
	}
	return rows
}

// markUnsubscribed marks the rows on topics that no member reads. While there is
// no subscription to go by, as during a restart, a mark stays until its commit moves.
func markUnsubscribed(group, before *model.Group) {
	if group.MarkUnsubscribed() {
		return
	}
	for i := range before.Rows {
		if old := &before.Rows[i]; old.Unsubscribed {
			if row := group.Row(old.TopicPartition); row != nil {
				row.Unsubscribed = row.Owner == "" && old.Committed == row.Committed
			}
		}
	}
}

func markStale(group *model.Group) {
	rows := group.EditRows()
	for i := range rows {
		rows[i].Stale, rows[i].ReadAt = true, cmp.Or(rows[i].ReadAt, model.TimestampOf(group.ReadAt))
	}
}
