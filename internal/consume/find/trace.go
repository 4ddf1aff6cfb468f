package find

import (
	"context"
	"maps"
	"slices"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/kafka/admin"
	"lagtop/kafka/offsetlog"
	"lagtop/model"
)

// Trace is what is known of the groups that read the topics of some hits. It is never changed.
type Trace struct {
	Readers model.Readers
	topics  []string
	readAt  time.Time
	moves   map[offsetlog.GroupPartition]offsetlog.Moves
	skipped []journal.Skipped
	replays []journal.Entry
}

// Trace reads the groups, the journal and the offsets topic. What cannot be read in time stays unknown.
func (f *Finder) Trace(ctx context.Context, hits []Hit) *Trace {
	pool := f.cluster.NewPool(0)
	defer pool.Close()
	client := admin.New(pool)
	first := map[model.TopicPartition]int64{}
	for _, hit := range hits {
		if earlier, seen := first[hit.TopicPartition]; !seen || hit.Offset < earlier {
			first[hit.TopicPartition] = hit.Offset
		}
	}
	topics := slices.Collect(maps.Keys(model.ByTopic(slices.Collect(maps.Keys(first)))))
	t := &Trace{topics: topics, readAt: time.Now(), Readers: client.Readers(ctx, topics...)}

	if id, err := client.ClusterID(ctx); err == nil {
		entries, _, _ := journal.New(f.options.StateDir, id).Entries() // only what is known is told
		t.skipped = journal.SkippedBy(entries)
		t.replays = slices.DeleteFunc(entries, func(e journal.Entry) bool { return e.Sending == nil })
	}

	var positions []offsetlog.Position
	for _, g := range t.Readers.Groups {
		for i := range g.Rows {
			if offset, hit := first[g.Rows[i].TopicPartition]; hit && g.Rows[i].Committed.Known() && !g.Rows[i].Shared {
				positions = append(positions, offsetlog.Position{Group: g.Name, TopicPartition: g.Rows[i].TopicPartition, Offset: offset})
			}
		}
	}
	if len(positions) > 0 {
		ctx, cancel := context.WithTimeout(ctx, f.cluster.Timeout())
		defer cancel()
		t.moves, _ = offsetlog.CommitsPast(ctx, client, positions) // many clusters do not show the topic
	}
	return t
}

// Covers reports whether the groups of a topic were looked for. t may be nil.
func (t *Trace) Covers(topic string) bool { return t != nil && slices.Contains(t.topics, topic) }

// GroupNames lists the groups.
func (t *Trace) GroupNames() (names []string) {
	for _, g := range t.Readers.Groups {
		names = append(names, g.Name)
	}
	return names
}

// SentBackBy is the journal's number of the latest replay that sent a record back to its topic.
func (t *Trace) SentBackBy(id model.RecordID) model.Maybe[int] {
	for _, entry := range slices.Backward(t.replays) {
		if slices.ContainsFunc(entry.Sending.Sent, func(s journal.Sent) bool { return s.To == id.Topic && s.Span().Contains(id) }) {
			return model.Some(entry.ID)
		}
	}
	return model.Maybe[int]{}
}
