package probe

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lagtop/model"
)

// rank orders the searches, the most pressing first.
type rank uint8

const (
	rankNamed rank = iota
	rankVisible
	rankStill // a commit that stands still, or may, although the group has members
	rankLeft  // any other that only a record can date
	rankExact // on screen, and watching the log's end already gives an estimate
	rankNever
)

const (
	// stillAfter is how long a commit out of sight must stand before its record is read. Most move sooner.
	stillAfter = 6 * time.Second
	// markerLag is a lag that may well be only markers. It is cheap to read, and wrong until it is.
	markerLag = 2
	// keptRefreshes is how long a partition on which nobody lags is remembered.
	keptRefreshes = 150
)

type annotated struct {
	*model.Row
	head *head
}

// survey finds the head of every row that has a lag, and for each leader those that are yet to be read.
func (p *Probe) survey(s *model.Snapshot, focus model.Focus) (rows []annotated, queues map[int32][]*head) {
	attention := make(map[string]rank, len(focus.Named)+len(focus.Visible))
	for _, name := range focus.Visible {
		attention[name] = rankVisible
	}
	for _, name := range focus.Named {
		attention[name] = rankNamed
	}
	queues = map[int32][]*head{}
	var topic *model.Topic
	for i := range s.Groups {
		g := &s.Groups[i]
		groupRank, focused := attention[g.Name]
		for j := range g.Rows {
			r := &g.Rows[j]
			if r.Head = (model.Head{}); r.Lag().Value <= 0 || !r.Committed.Known || !r.End.Known {
				continue
			}
			if topic == nil || topic.Name != r.Topic {
				topic = s.Topic(r.Topic)
			}
			if topic == nil || int(r.Partition) >= len(topic.Leaders) {
				continue
			}
			h := p.headAt(r, topic, s.Time)
			rows = append(rows, annotated{r, h})
			if leader := topic.Leaders[r.Partition]; !r.Stale && leader != model.NoLeader && h.resume(r) {
				rank := h.urgency(g, r, s.Time, model.Maybe[rank]{Value: groupRank, Known: focused})
				if h.rank == rankNever && rank != rankNever {
					queues[leader] = append(queues[leader], h)
				}
				h.rank = min(h.rank, rank)
			}
		}
	}
	for _, queue := range queues {
		slices.SortStableFunc(queue, func(a, b *head) int { return cmp.Compare(a.rank, b.rank) })
	}
	p.forget()
	return rows, queues
}

func (p *Probe) headAt(r *model.Row, t *model.Topic, now time.Time) *head {
	part := p.partitions[r.TopicPartition]
	if part == nil || part.topic.id != t.ID || !r.Stale && r.End.Value < part.end {
		part = &partition{TopicPartition: r.TopicPartition, topic: p.topic(t), firstEnd: r.End.Value, heads: map[int64]*head{}}
		p.partitions[r.TopicPartition] = part
	}
	part.end, part.used, part.topic.used = max(part.end, r.End.Value), p.refresh, p.refresh

	commit := r.Committed.Value + r.Lost()
	h := part.heads[commit]
	if h == nil {
		h = &head{partition: part, commit: commit, next: commit, since: now}
		part.heads[commit] = h
	}
	if h.used != p.refresh {
		h.used, h.rank = p.refresh, rankNever
	}
	return h
}

// resume brings the search up to date with the log, and reports whether there is more to read.
func (h *head) resume(r *model.Row) bool {
	if h.found != nil && h.found.provisional && r.Stable.Value > h.found.offset {
		h.found = nil
	}
	h.open = r.Stable.Known && h.next >= r.Stable.Value
	return h.unread()
}

func (h *head) unread() bool { return h.found == nil && h.next < h.partition.end }

func (h *head) urgency(g *model.Group, r *model.Row, now time.Time, attention model.Maybe[rank]) rank {
	needed := h.commit < h.partition.firstEnd || now.Sub(h.since) >= stillAfter || r.End.Value-h.next <= markerLag
	switch {
	case attention.Known && (needed || attention.Value == rankNamed):
		return attention.Value
	case attention.Known:
		return rankExact
	case !needed:
		return rankNever
	case len(g.Members) > 0 && !r.Unsubscribed:
		return rankStill
	}
	return rankLeft
}

// forget drops the searches at commits that have moved on.
func (p *Probe) forget() {
	maps.DeleteFunc(p.partitions, func(_ model.TopicPartition, part *partition) bool {
		maps.DeleteFunc(part.heads, func(_ int64, h *head) bool { return h.used != p.refresh })
		return p.refresh-part.used > keptRefreshes
	})
	maps.DeleteFunc(p.topics, func(_ string, t *topic) bool { return p.refresh-t.used > keptRefreshes })
}
