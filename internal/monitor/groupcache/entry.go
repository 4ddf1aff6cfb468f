package groupcache

import (
	"cmp"
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/role"
)

// maxWaits is how many of a group's partitions with a backlog are remembered.
const maxWaits = 32

// entry is one group as the file holds it. It is never changed.
type entry struct {
	// GroupPast leaves out since when the group has been idle, since it may have had members unseen.
	model.GroupPast
	seenAt model.Timestamp
	role   role.Role
	// topic is one that it reads. Its id tells apart two clusters of one id, as container images make them.
	topic   string
	topicID [16]byte
	// commits is a hash of them all.
	commits uint32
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

// newEntry describes a group. past may be nil, and earlier is its entry so far, or nil.
func newEntry(g *monitor.Entry, snapshot *model.Snapshot, past *model.GroupPast, earlier *entry) *entry {
	e := &entry{seenAt: model.TimestampOf(snapshot.Time), role: g.Role(), commits: hashCommits(g.Group)}
	e.Group, e.Activity = g.Name, g.Activity()
	e.Activity.IdleSince = time.Time{}
	if len(g.Rows) > 0 {
		if topic := snapshot.Topic(g.Rows[0].Topic); topic != nil {
			e.topic, e.topicID = topic.Name, topic.ID
		}
	}
	if past != nil {
		e.MirroredFrom = past.MirroredFrom
	}
	var seen model.GroupPast
	if earlier != nil && !earlier.isFromElsewhere(snapshot) {
		seen.Waits = earlier.Waits
	}
	e.Waits = waitsOf(g.Group, &seen, e.seenAt)
	return e
}

// waitsOf lists the commits at which records wait. Those that have been seen before keep their times.
func waitsOf(g *model.Group, seen *model.GroupPast, now model.Timestamp) []model.PastWait {
	waits := make([]model.PastWait, 0, maxWaits)
	for i := 0; i < len(g.Rows) && len(waits) < maxWaits; i++ {
		if row := &g.Rows[i]; row.Lag().Value > 0 && !row.Stale {
			waits = append(waits, model.PastWait{TopicPartition: row.TopicPartition, Offset: row.Committed.Value(), Since: cmp.Or(seen.WaitedSince(row), now)})
		}
	}
	if slices.Equal(waits, seen.Waits) {
		return seen.Waits
	}
	return append([]model.PastWait(nil), waits...)
}

// isFromElsewhere reports whether the group read another topic of the same name.
func (e *entry) isFromElsewhere(snapshot *model.Snapshot) bool {
	topic := snapshot.Topic(e.topic)
	return topic != nil && topic.ID != e.topicID
}
