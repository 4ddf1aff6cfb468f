package groupcache

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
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
	Group  string
	SeenAt model.Timestamp
	Role   role.Role
	// Topic is one that it reads. Its id tells apart two clusters of one id, as container images make them.
	Topic   string
	TopicID []byte
	// Commits is a hash of them all.
	Commits      uint32
	Runs         []run
	Complete     bool
	ClientID     string
	MirroredFrom model.Maybe[string]
	Waits        []model.PastWait
}

type run struct {
	From, To   model.Timestamp
	Joined     bool
	Moves      int
	IdleBefore time.Duration
}

func hashCommits(g *model.Group) uint32 {
	encoded := make([]byte, 0, binary.MaxVarintLen32*len(g.Rows))
	for i := range g.Rows {
		if offset, known := g.Rows[i].Committed.Get(); known {
			encoded = binary.AppendVarint(encoded, offset)
		}
	}
	return crc32.ChecksumIEEE(encoded)
}

// newEntry describes a group. past may be nil, and earlier is its entry so far, or nil.
func newEntry(g *monitor.Group, snapshot *model.Snapshot, past *model.GroupPast, earlier *entry) *entry {
	e := &entry{
		Group: g.Name, SeenAt: model.TimestampOf(snapshot.Time), Role: g.Role.Role, Commits: hashCommits(g.Group),
		Complete: g.Activity.Complete, ClientID: g.Activity.ClientID,
	}
	if len(g.Rows) > 0 {
		if topic := snapshot.Topic(g.Rows[0].Topic); topic != nil {
			e.Topic, e.TopicID = topic.Name, topic.ID[:]
		}
	}
	for _, r := range g.Activity.Runs {
		e.Runs = append(e.Runs, run{model.TimestampOf(r.From), model.TimestampOf(r.To), r.Joined, r.Moves, r.IdleBefore})
	}
	if past != nil {
		e.MirroredFrom = past.MirroredFrom
	}
	var seen model.GroupPast
	if earlier != nil && !earlier.isFromElsewhere(snapshot) {
		seen.Waits = earlier.Waits
	}
	e.Waits = waitsOf(g.Group, &seen, e.SeenAt)
	return e
}

// waitsOf lists the commits at which records wait. Those that have been seen before keep their times.
func waitsOf(g *model.Group, seen *model.GroupPast, now model.Timestamp) []model.PastWait {
	waits := make([]model.PastWait, 0, maxWaits)
	for i := 0; i < len(g.Rows) && len(waits) < maxWaits; i++ {
		if row := &g.Rows[i]; row.Lag().Value > 0 && !row.Stale {
			waits = append(waits, model.PastWait{TopicPartition: row.TopicPartition, Offset: row.Committed.Value, Since: cmp.Or(seen.WaitedSince(row), now)})
		}
	}
	if slices.Equal(waits, seen.Waits) {
		return seen.Waits
	}
	return append([]model.PastWait(nil), waits...)
}

// isFromElsewhere reports whether the group read another topic of the same name.
func (e *entry) isFromElsewhere(snapshot *model.Snapshot) bool {
	topic := snapshot.Topic(e.Topic)
	return topic != nil && !slices.Equal(topic.ID[:], e.TopicID)
}

// past leaves out since when the group has been idle, since it may have had members unseen.
func (e *entry) past() model.GroupPast {
	activity := model.Activity{Complete: e.Complete, ClientID: e.ClientID}
	for _, r := range e.Runs {
		activity.Runs = append(activity.Runs, model.Run{From: r.From.Time(), To: r.To.Time(), Joined: r.Joined, Moves: r.Moves, IdleBefore: r.IdleBefore})
	}
	return model.GroupPast{Group: e.Group, Activity: activity, MirroredFrom: e.MirroredFrom, Waits: e.Waits}
}
