package probe

import (
	"cmp"
	"iter"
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
	group  *model.Group
	index  int
	search *search
}

// queues are one refresh's searches.
type queues struct {
	rows []searchedRow
	// byLeader has those that are yet to be read, the most urgent first.
	byLeader map[int32][]*search
	// open counts those of them that can still be read or estimated.
	open map[int32]int
}

// buildQueues finds the search of every row whose head is not known yet.
func (p *Probe) buildQueues(snapshot *model.Snapshot, focus model.Focus) queues {
	focused := make(map[string]model.Maybe[priority], len(focus.Named)+len(focus.Visible))
	for _, name := range focus.Visible {
		focused[name] = model.Some(priorityVisible)
	}
	for _, name := range focus.Named {
		focused[name] = model.Some(priorityNamed)
	}
	q := queues{make([]searchedRow, 0, p.searchedRows), map[int32][]*search{}, map[int32]int{}}
	previous, undated := p.previous.WalkGroups(), p.undated
	p.undated = make(map[string]bool, len(undated))
	for i := range snapshot.Groups {
		g := &snapshot.Groups[i]
		before := previous.To(g.Name)
		if wasDated := before != nil && !undated[g.Name]; wasDated && p.keepHeads(g, before) {
			continue
		}
		if p.queueGroup(&q, snapshot, g, before, focused[g.Name]) {
			p.undated[g.Name] = true
		}
	}
	for _, queue := range q.byLeader {
		slices.SortStableFunc(queue, func(a, b *search) int { return cmp.Compare(a.priority, b.priority) })
	}
	p.forget()
	p.searchedRows = max(len(q.rows), p.searchedRows*3/4) // consumers commit less often than lagtop refreshes
	return q
}

// queueGroup reports whether any of the group's rows needs a search. before may be nil.
func (p *Probe) queueGroup(q *queues, snapshot *model.Snapshot, g, before *model.Group, focused model.Maybe[priority]) (undated bool) {
	// The rows that matter least get their searches only as the budget comes to them.
	mayWait := !focused.Known && len(g.Members) == 0
	for i, topic := range p.undatedRows(snapshot, g, before) {
		undated = true
		r := &g.Rows[i]
		leader := topic.Leaders[r.Partition]
		mustWait := mayWait && q.open[leader] > p.mostOpen() && r.Lag().Value > markerLag
		if mustWait && !p.hasSearch(r) {
			setHead(g, i, model.Head{})
			continue
		}
		s := p.searchAt(r, topic, snapshot.Time)
		q.rows = append(q.rows, searchedRow{g, i, s})
		if r.Stale || leader == model.NoLeader || !s.resume(r) {
			continue
		}
		priority := s.urgency(g, r, snapshot.Time, focused)
		if s.priority == priorityNever && priority != priorityNever {
			q.byLeader[leader] = append(q.byLeader[leader], s)
			if s.due(p.refresh) || s.bounds == nil || !s.bounds.done {
				q.open[leader]++
			}
		}
		s.priority = min(s.priority, priority)
	}
	return undated
}

// mostOpen is more searches than a broker's budget answers in this refresh.
func (p *Probe) mostOpen() int {
	if p.refresh == 1 {
		return manySearches
	}
	return 2 * manySearches
}

// keepHeads reports whether a group has the very rows that it had, whose heads were all known. It keeps their topics in mind.
func (p *Probe) keepHeads(g, before *model.Group) bool {
	if !model.Same(g.Rows, before.Rows) {
		return false
	}
	for _, name := range g.Topics() {
		if known := p.topics[name]; known != nil {
			known.lastRefresh = p.refresh
		}
	}
	return true
}

// undatedRows yields the index and the topic of each row that needs a search, and gives the others their heads. before may be nil.
func (p *Probe) undatedRows(snapshot *model.Snapshot, g, before *model.Group) iter.Seq2[int, *model.Topic] {
	return func(yield func(int, *model.Topic) bool) {
		var topic *model.Topic
		sameTopic := false
		for i := range g.Rows {
			r := &g.Rows[i]
			if !hasUnreadOffsets(r) {
				setHead(g, i, model.Head{})
				continue
			}
			if topic == nil || topic.Name != r.Topic {
				topic = snapshot.Topic(r.Topic)
				sameTopic = topic != nil && p.topic(topic).firstRefresh < p.refresh
			}
			_, exists := topic.Leader(r.Partition)
			switch head, holds := headBefore(before, r); {
			case !exists:
				setHead(g, i, model.Head{})
			case holds && sameTopic:
				setHead(g, i, head)
			case !yield(i, topic):
				return
			}
		}
	}
}

func hasUnreadOffsets(r *model.Row) bool {
	if !r.Committed.Known() || !r.End.Known() {
		return false
	}
	if r.Shared {
		return r.ShareLag.Value() > 0
	}
	return r.Committed.Value()+r.Lost() < r.End.Value()
}

// headBefore is the row's head in the last snapshot. It holds if that record was read, can no longer abort, and is still the first unread.
func headBefore(before *model.Group, r *model.Row) (head model.Head, holds bool) {
	if before == nil {
		return head, false
	}
	old := before.Row(r.TopicPartition)
	if old == nil {
		return head, false
	}
	final := old.Head.Read() && old.Stable.Known() && !old.Head.InTransaction
	samePosition := old.Committed == r.Committed && old.Lost() == r.Lost()
	return old.Head, final && samePosition && old.End.Value() <= r.End.Value()
}

func (p *Probe) searchAt(r *model.Row, t *model.Topic, now time.Time) *search {
	part := p.partitions[r.TopicPartition]
	if part == nil || part.wasReplaced(r, t) {
		part = &partition{TopicPartition: r.TopicPartition, topic: p.topic(t), firstEnd: r.End.Value()}
		p.partitions[r.TopicPartition] = part
	}
	part.end, part.lastRefresh = max(part.end, r.End.Value()), p.refresh

	at, found := part.find(r)
	if !found {
		commit := r.Committed.Value() + r.Lost()
		part.searches = slices.Insert(part.searches, at, &search{partition: part, commit: commit, next: commit, since: model.TimestampOf(now)})
	}
	s := part.searches[at]
	if s.lastRefresh != p.refresh {
		s.lastRefresh, s.priority = p.refresh, priorityNever
	}
	return s
}

func (p *Probe) hasSearch(r *model.Row) (found bool) {
	if part := p.partitions[r.TopicPartition]; part != nil {
		_, found = part.find(r)
	}
	return found
}

// find gives the index of the row's search, or where it belongs.
func (p *partition) find(r *model.Row) (int, bool) {
	return slices.BinarySearchFunc(p.searches, r.Committed.Value()+r.Lost(), func(s *search, commit int64) int { return cmp.Compare(s.commit, commit) })
}

// wasReplaced reports whether the log is another than the one that was searched: its topic was created again, or it was truncated.
func (p *partition) wasReplaced(r *model.Row, t *model.Topic) bool {
	return p.topic.id != t.ID || !r.Stale && r.End.Value() < p.end
}

// resume brings the search up to date with the log, and reports whether there is more to read.
func (s *search) resume(r *model.Row) bool {
	if s.found != nil && s.found.provisional && r.Stable.Value() > s.found.offset {
		s.found = nil
	}
	s.uncommitted = s.isUnstable(r.Log)
	return s.unread()
}

func (s *search) urgency(g *model.Group, r *model.Row, now time.Time, focused model.Maybe[priority]) priority {
	mayBeMarkers := r.End.Value()-s.next <= markerLag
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
	return s.commit >= s.partition.firstEnd && now.Sub(s.since.Time()) < stuckAfter
}

// forget drops the searches that no row needs any more.
func (p *Probe) forget() {
	maps.DeleteFunc(p.partitions, func(_ model.TopicPartition, part *partition) bool {
		part.searches = slices.DeleteFunc(part.searches, func(s *search) bool { return s.lastRefresh != p.refresh })
		return p.refresh-part.lastRefresh > keptRefreshes
	})
	maps.DeleteFunc(p.topics, func(_ string, t *topic) bool { return p.refresh-t.lastRefresh > keptRefreshes })
}
