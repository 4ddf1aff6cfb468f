package groupcache

import (
	"cmp"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/role"
)

// maxWaits is how many of a group's partitions with a backlog are remembered.
const maxWaits = 32

// entry is one group as the file holds it.
type entry struct {
	// GroupPast leaves out since when the group has been idle, since it may have had members unseen.
	model.GroupPast
	sighting
	// topic is one that it reads. Its id tells apart two clusters of one id, as container images make them.
	topic   string
	topicID [16]byte
}

// sighting is how a group was when it was last seen.
type sighting struct {
	seenAt model.Timestamp
	role   role.Role
	// commits is a hash of them all.
	commits uint32
}

// clone shares no list with the entry.
func (e *entry) clone() entry {
	clone := *e
	clone.Activity.Runs, clone.Waits = append([]model.Run(nil), e.Activity.Runs...), append([]model.PastWait(nil), e.Waits...)
	return clone
}

// hashCommits is FNV-1a, with an offset in place of each byte.
func hashCommits(g *model.Group) uint32 {
	const basis, prime = 14695981039346656037, 1099511628211
	hash := uint64(basis)
	for i := range g.Rows {
		if offset, known := g.Rows[i].Committed.Get(); known {
			hash = (hash ^ uint64(offset)) * prime
		}
	}
	return uint32(hash ^ hash>>32)
}

// describe overwrites the entry with a group. past may be nil, and earlier is the group's entry so far, or nil.
func (e *entry) describe(g *monitor.Entry, snapshot *model.Snapshot, past *model.GroupPast, earlier *entry) {
	*e = entry{
		GroupPast: model.GroupPast{Group: g.Name, Activity: g.Activity(), Waits: e.Waits[:0]},
		sighting:  sighting{model.TimestampOf(snapshot.Time), g.Role(), hashCommits(g.Group)},
	}
	e.Activity.IdleSince = time.Time{}
	if len(g.Rows) > 0 {
		if topic := snapshot.Topic(g.Rows[0].Topic); topic != nil {
			e.topic, e.topicID = topic.Name, topic.ID
		}
	}
	if past != nil {
		e.MirroredFrom = past.MirroredFrom
	}
	var seen *model.GroupPast
	if earlier != nil && !earlier.isFromElsewhere(snapshot) {
		seen = &earlier.GroupPast
	}
	e.addWaits(g.Rows, seen)
}

// addWaits lists the commits at which records wait. Those that have been seen before keep their times. seen may be nil.
func (e *entry) addWaits(rows []model.Row, seen *model.GroupPast) {
	for i := 0; i < len(rows) && len(e.Waits) < maxWaits; i++ {
		if row := &rows[i]; row.Lag().Value > 0 && !row.Stale {
			e.Waits = append(e.Waits, model.PastWait{TopicPartition: row.TopicPartition, Offset: row.Committed.Value(), Since: cmp.Or(seen.WaitedSince(row), e.seenAt)})
		}
	}
}

// isFromElsewhere reports whether the group read another topic of the same name.
func (e *entry) isFromElsewhere(snapshot *model.Snapshot) bool {
	topic := snapshot.Topic(e.topic)
	return topic != nil && topic.ID != e.topicID
}
