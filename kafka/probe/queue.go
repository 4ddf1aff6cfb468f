package probe

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lagtop/model"
)

// priority orders the searches, the most urgent first.
type priority uint8

const (
	priorityNamed priority = iota
	priorityVisible
	priorityStuck     // a commit that stands still, or may, although the group has members
	priorityOther     // any other that only a record can date
	priorityEstimated // on screen, and watching the log's end already gives an estimate
	priorityNever
)

const (
	// stuckAfter is how long a commit out of sight must stand before its record is read. Most move sooner.
	stuckAfter = 6 * time.Second
	// markerLag is a lag that may well be only markers. It is cheap to read, and wrong until it is.
	markerLag = 2
	// keptRefreshes is how long a partition on which nobody lags is remembered.
	keptRefreshes = 150
)

type searchedRow struct {
	*model.Row
	search *search
}

// buildQueues finds the search of every row that has a lag, and for each leader those that are yet to be read.
func (p *Probe) buildQueues(snapshot *model.Snapshot, focus model.Focus) (rows []searchedRow, queues map[int32][]*search) {
	focused := make(map[string]priority, len(focus.Named)+len(focus.Visible))
	for _, name := range focus.Visible {
		focused[name] = priorityVisible
	}
	for _, name := range focus.Named {
		focused[name] = priorityNamed
	}
	rows, queues = make([]searchedRow, 0, p.searchedRows), map[int32][]*search{}
	var topic *model.Topic
	for i := range snapshot.Groups {
		g := &snapshot.Groups[i]
		groupPriority, inFocus := focused[g.Name]
		for j := range g.Rows {
			r := &g.Rows[j]
			r.Head = model.Head{}
			if lags := r.Lag().Value > 0 && r.Committed.Known && r.End.Known; !lags {
				continue
			}
			if topic == nil || topic.Name != r.Topic {
				topic = snapshot.Topic(r.Topic)
			}
			if topic == nil || int(r.Partition) >= len(topic.Leaders) {
				continue
			}
			s := p.searchAt(r, topic, snapshot.Time)
			rows = append(rows, searchedRow{r, s})
			if leader := topic.Leaders[r.Partition]; !r.Stale && leader != model.NoLeader && s.resume(r) {
				priority := s.urgency(g, r, snapshot.Time, model.Maybe[priority]{Value: groupPriority, Known: inFocus})
				if s.priority == priorityNever && priority != priorityNever {
					queues[leader] = append(queues[leader], s)
				}
				s.priority = min(s.priority, priority)
			}
		}
	}
	for _, queue := range queues {
		slices.SortStableFunc(queue, func(a, b *search) int { return cmp.Compare(a.priority, b.priority) })
	}
	p.forget()
	p.searchedRows = len(rows)
	return rows, queues
}

func (p *Probe) searchAt(r *model.Row, t *model.Topic, now time.Time) *search {
	part := p.partitions[r.TopicPartition]
	if part == nil || part.wasReplaced(r, t) {
		part = &partition{TopicPartition: r.TopicPartition, topic: p.topic(t), firstEnd: r.End.Value, searches: map[int64]*search{}}
		p.partitions[r.TopicPartition] = part
	}
	part.end, part.lastRefresh, part.topic.lastRefresh = max(part.end, r.End.Value), p.refresh, p.refresh

	commit := r.Committed.Value + r.Lost()
	s := part.searches[commit]
	if s == nil {
		s = &search{partition: part, commit: commit, next: commit, since: now}
		part.searches[commit] = s
	}
	if s.lastRefresh != p.refresh {
		s.lastRefresh, s.priority = p.refresh, priorityNever
	}
	return s
}

// wasReplaced reports whether the log is another than the one that was searched: its topic was created again, or it was truncated.
func (p *partition) wasReplaced(r *model.Row, t *model.Topic) bool {
	return p.topic.id != t.ID || !r.Stale && r.End.Value < p.end
}

// resume brings the search up to date with the log, and reports whether there is more to read.
func (s *search) resume(r *model.Row) bool {
	if s.found != nil && s.found.provisional && r.Stable.Value > s.found.offset {
		s.found = nil
	}
	s.uncommitted = s.isUnstable(r.Log)
	return s.unread()
}

func (s *search) urgency(g *model.Group, r *model.Row, now time.Time, focused model.Maybe[priority]) priority {
	mayBeMarkers := r.End.Value-s.next <= markerLag
	needed := mayBeMarkers || !s.datedByPolling(now)
	switch {
	case focused.Known && (needed || focused.Value == priorityNamed):
		return focused.Value
	case focused.Known:
		return priorityEstimated
	case !needed:
		return priorityNever
	case len(g.Members) > 0 && !r.Unsubscribed:
		return priorityStuck
	}
	return priorityOther
}

// datedByPolling reports whether the commit is new and beyond the first end that was seen, so that the history of ends dates it.
func (s *search) datedByPolling(now time.Time) bool {
	return s.commit >= s.partition.firstEnd && now.Sub(s.since) < stuckAfter
}

// forget drops the searches at commits that have moved on.
func (p *Probe) forget() {
	maps.DeleteFunc(p.partitions, func(_ model.TopicPartition, part *partition) bool {
		maps.DeleteFunc(part.searches, func(_ int64, s *search) bool { return s.lastRefresh != p.refresh })
		return p.refresh-part.lastRefresh > keptRefreshes
	})
	maps.DeleteFunc(p.topics, func(_ string, t *topic) bool { return p.refresh-t.lastRefresh > keptRefreshes })
}
