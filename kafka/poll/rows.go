package poll

import (
	"iter"
	"regexp"
	"slices"
	"time"

	"lagtop/model"
)

// vanishedRowsStay is how long rows stay after their topic has gone.
const vanishedRowsStay = time.Hour

// rowKey names a row across refreshes.
type rowKey struct {
	group string
	model.TopicPartition
}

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

func sortRows(rows []model.Row) {
	for i := 1; i < len(rows); i++ { // most are in order, and this copies none
		if rows[i-1].Compare(rows[i].TopicPartition) > 0 {
			slices.SortStableFunc(rows, func(a, b model.Row) int { return a.Compare(b.TopicPartition) })
			return
		}
	}
}

// withRows merges more into sorted rows. Of two for one partition it keeps the first.
func withRows(rows, more []model.Row) []model.Row {
	if len(more) == 0 {
		return rows
	}
	rows = append(rows, more...)
	sortRows(rows)
	return slices.CompactFunc(rows, func(a, b model.Row) bool { return a.TopicPartition == b.TopicPartition })
}

// carryOver completes a newly read group with what only its past can tell. before may be nil.
func carryOver(group, before *model.Group, snapshot *model.Snapshot) {
	for i := range group.Rows {
		group.Rows[i].ReadAt, group.Rows[i].Stale = group.ReadAt, group.Status == model.GroupStale
	}
	if before == nil {
		before = &model.Group{}
	}
	group.Rows = withRows(group.Rows, vanishedRows(group, before, snapshot))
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
		if gone && snapshot.Time.Sub(old.ReadAt) < vanishedRowsStay && group.Row(old.TopicPartition) == nil {
			rows = append(rows, model.Row{TopicPartition: old.TopicPartition, Shared: old.Shared, ReadAt: old.ReadAt})
		}
	}
	return rows
}

// markUnsubscribed marks the rows on topics that no member reads. While there is
// no subscription to go by, as during a restart, a mark stays until its commit moves.
func markUnsubscribed(group, before *model.Group) {
	if reads, known := subscription(group); known {
		for i := range group.Rows {
			row := &group.Rows[i]
			row.Unsubscribed = row.Owner == "" && !reads(row.Topic)
		}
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

// subscription returns a test for the topics that the members read, if all have said.
func subscription(group *model.Group) (reads func(topic string) bool, known bool) {
	if len(group.Members) == 0 || group.State != model.StateStable {
		return nil, false
	}
	patterns := map[string]*regexp.Regexp{}
	for i := range group.Members {
		member := &group.Members[i]
		if member.Unreadable || len(member.Topics) == 0 && member.Pattern == "" {
			return nil, false
		}
		if member.Pattern != "" && patterns[member.Pattern] == nil {
			// Brokers use RE2 too, and match the whole name.
			pattern, err := regexp.Compile("^(?:" + member.Pattern + ")$")
			if err != nil {
				return nil, false
			}
			patterns[member.Pattern] = pattern
		}
	}
	return func(topic string) bool {
		for _, pattern := range patterns {
			if pattern.MatchString(topic) {
				return true
			}
		}
		return slices.ContainsFunc(group.Members, func(m model.Member) bool { return slices.Contains(m.Topics, topic) })
	}, true
}
