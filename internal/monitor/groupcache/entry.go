package groupcache

import (
	"encoding/binary"
	"hash/fnv"
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/role"
)

// maxWaits is how many of a group's partitions with a backlog are remembered.
const maxWaits = 32

// entry is one group as the file holds it. Times are in milliseconds since 1970.
type entry struct {
	Group  string    `json:"group"`
	SeenAt int64     `json:"seen_at"`
	Role   role.Role `json:"role,omitempty"`
	// Topic is one that it reads. Its id tells apart two clusters of one id, as container images make them.
	Topic   string `json:"topic,omitempty"`
	TopicID []byte `json:"topic_id,omitempty"`
	// Commits is a hash of them all.
	Commits      uint32  `json:"commits"`
	Runs         []run   `json:"runs,omitempty"`
	Complete     bool    `json:"complete,omitempty"`
	ClientID     string  `json:"client_id,omitempty"`
	MirroredFrom *string `json:"mirrored_from,omitempty"`
	Waits        []wait  `json:"waits,omitempty"`
}

type run struct {
	From       int64 `json:"from"`
	To         int64 `json:"to"`
	Joined     bool  `json:"joined,omitempty"`
	Moves      int   `json:"moves,omitempty"`
	IdleBefore int64 `json:"idle_before,omitempty"`
}

// wait says that records have waited at a commit since some time.
type wait struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Since     int64  `json:"since"`
}

func hashCommits(g *model.Group) uint32 {
	hash := fnv.New32a()
	for i := range g.Rows {
		if offset, known := g.Rows[i].Committed.Get(); known {
			_, _ = hash.Write(binary.AppendVarint(nil, offset)) // it never fails
		}
	}
	return hash.Sum32()
}

// newEntry describes a group. earlier is its entry so far, or zero.
func newEntry(g *monitor.Group, snapshot *model.Snapshot, earlier entry) entry {
	e := entry{
		Group: g.Name, SeenAt: snapshot.Time.UnixMilli(), Role: g.Role.Role, Commits: hashCommits(g.Group),
		Complete: g.Activity.Complete, ClientID: g.Activity.ClientID,
	}
	if len(g.Rows) > 0 {
		if topic := snapshot.Topic(g.Rows[0].Topic); topic != nil {
			e.Topic, e.TopicID = topic.Name, topic.ID[:]
		}
	}
	for _, r := range g.Activity.Runs {
		e.Runs = append(e.Runs, run{r.From.UnixMilli(), r.To.UnixMilli(), r.Joined, r.Moves, r.IdleBefore.Milliseconds()})
	}
	if past := snapshot.PastOf(g.Name); past != nil && past.MirroredFrom.Known {
		e.MirroredFrom = new(past.MirroredFrom.Value)
	}
	for i := range g.Rows {
		row := &g.Rows[i]
		if row.Lag().Value == 0 || row.Stale || len(e.Waits) == maxWaits {
			continue
		}
		w := wait{row.Topic, row.Partition, row.Committed.Value, e.SeenAt}
		if j := slices.IndexFunc(earlier.Waits, w.isAtSameCommit); j >= 0 && !earlier.isFromElsewhere(snapshot) {
			w.Since = earlier.Waits[j].Since
		}
		e.Waits = append(e.Waits, w)
	}
	return e
}

// isFromElsewhere reports whether the group read another topic of the same name.
func (e entry) isFromElsewhere(snapshot *model.Snapshot) bool {
	topic := snapshot.Topic(e.Topic)
	return topic != nil && !slices.Equal(topic.ID[:], e.TopicID)
}

func (w wait) isAtSameCommit(other wait) bool {
	w.Since = other.Since
	return w == other
}

// past leaves out since when the group has been idle, since it may have had members unseen.
func (e entry) past() model.GroupPast {
	past := model.GroupPast{Group: e.Group, Activity: model.Activity{Complete: e.Complete, ClientID: e.ClientID}}
	for _, r := range e.Runs {
		past.Activity.Runs = append(past.Activity.Runs, model.Run{
			From: time.UnixMilli(r.From), To: time.UnixMilli(r.To), Joined: r.Joined, Moves: r.Moves, IdleBefore: time.Duration(r.IdleBefore) * time.Millisecond,
		})
	}
	if e.MirroredFrom != nil {
		past.MirroredFrom = model.Some(*e.MirroredFrom)
	}
	for _, w := range e.Waits {
		past.Partitions = append(past.Partitions, model.PartitionPast{
			TopicPartition: model.TopicPartition{Topic: w.Topic, Partition: w.Partition},
			Commits:        []model.PastCommit{{At: time.UnixMilli(w.Since), Offset: w.Offset}},
		})
	}
	return past.With(model.GroupPast{}) // which puts both lists in order
}
