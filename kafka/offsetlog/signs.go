package offsetlog

import (
	"slices"
	"time"

	"lagtop/model"
)

// sign is a sign of a group's life: a record about its members, or the commits of one second.
type sign struct {
	timestamp int64
	// record is nil for commits.
	record *model.GroupRecord
	// gaps counts the gaps between it and the log's end.
	gaps  int32
	moved bool
}

const signBytes = 24

func (s *sign) time() time.Time { return time.UnixMilli(s.timestamp) }

// includesCommit reports whether the sign also stands for a commit just before it.
func (s *sign) includesCommit(timestamp int64, gaps int32) bool {
	return s.record == nil && s.gaps == gaps && s.timestamp-timestamp < 1000
}

// A row's earlier commits are thinned to the latest maxMoves that are at least moveSpacing apart.
const maxMoves, moveSpacing = 5, 45 * time.Second

// groupSigns is what a backfill has seen of one group's life, newest first.
type groupSigns struct {
	signs []sign
	// born means that the oldest sign is the group's first.
	born bool
	// lastEpoch is the time stamp of a KIP-848 group's latest epoch. Unlike its last member's leaving, that outlasts compaction.
	lastEpoch int64
	// moves has the partitions on which records wait.
	moves map[model.TopicPartition]*moves
}

// moves are the times at which one commit moved, newest first.
type moves struct {
	commits []model.PastCommit
	// rewound means that the oldest was a move backwards, before which none is of use.
	rewound bool
}

func (m *moves) full() bool { return m.rewound || len(m.commits) == maxMoves }

// add says that the commit moved to an offset at that time, from another.
func (m *moves) add(at model.Timestamp, from, to int64) {
	if m.full() {
		return
	}
	if n := len(m.commits); n == 0 || model.TimestampOf(m.commits[n-1].At).Sub(at) >= moveSpacing {
		m.commits = append(m.commits, model.PastCommit{At: at.Time(), Offset: to})
	}
	m.rewound = to < from
}

func (g *groupSigns) movesOn(partition model.TopicPartition) *moves {
	if g.moves == nil {
		g.moves = map[model.TopicPartition]*moves{}
	}
	if g.moves[partition] == nil {
		g.moves[partition] = &moves{}
	}
	return g.moves[partition]
}

// needsMore reports whether earlier records could change the verdict on a backlog.
func (g *groupSigns) needsMore(b *backlog) bool {
	if g.born {
		return false
	}
	if len(g.signs) == 0 {
		return true
	}
	if b.needsRole {
		return g.signs[len(g.signs)-1].time().After(b.knownUntil)
	}
	for _, partition := range b.partitions {
		if m := g.moves[partition]; m == nil || !m.full() {
			return true
		}
	}
	return false
}

// addCommit leaves the commit's sign as the last.
func (g *groupSigns) addCommit(timestamp int64, gaps int32) {
	if len(g.signs) == 0 || !g.signs[len(g.signs)-1].includesCommit(timestamp, gaps) {
		g.signs = append(g.signs, sign{timestamp: timestamp, gaps: gaps})
	}
}

func (g *groupSigns) addRecord(e *entry, gaps int32) {
	r := e.group
	switch whole := r.Kind == model.RecordClassic || r.Kind == model.RecordEpoch; {
	case g.born:
	case whole && r.Deleted:
		// A group that changes protocol is deleted, and written anew at once.
		g.born = len(g.signs) == 0 || g.signs[len(g.signs)-1].timestamp-e.timestamp > 1000
	case r.Kind == model.RecordEpoch:
		g.lastEpoch = max(g.lastEpoch, e.timestamp)
	case r.Kind == model.RecordClassic, r.Kind == model.RecordMember:
		g.signs = append(g.signs, sign{timestamp: e.timestamp, record: r, gaps: gaps})
	}
}

// beginsWithFirstGeneration reports whether the oldest sign is a classic group's first record.
func (g *groupSigns) beginsWithFirstGeneration() bool {
	r := g.signs[len(g.signs)-1].record
	return r != nil && r.Kind == model.RecordClassic && r.Epoch <= 1
}

// pastSigns is what a backfill has seen of a partition's groups.
type pastSigns struct {
	groups map[string]*groupSigns
	// whole means that every record ever written was read.
	whole bool
	// Nothing is missing from since, which is zero if whole, to readAt.
	since, readAt time.Time
}

// activity replays a group's signs. now is the group as last polled, or nil.
func (p *pastSigns) activity(g *groupSigns, now *model.Group) model.Activity {
	var recorder model.ActivityRecorder
	if g.born || p.whole || g.beginsWithFirstGeneration() {
		recorder.Created()
	}
	members := g.firstMembers(now)
	gaps := g.signs[len(g.signs)-1].gaps
	resumed := p.since.IsZero() || len(members) > 0 // members that were there all along rule out an absence
	for i := range slices.Backward(g.signs) {
		s := &g.signs[i]
		if s.gaps != gaps {
			recorder.Break()
			gaps = s.gaps
		}
		if !resumed && s.gaps == 0 {
			recorder.Resume(p.since)
			resumed = true
		}
		s.replay(&recorder, members)
	}
	if now != nil && len(now.Members) > 0 {
		recorder.HasMembers(p.readAt, now.Members[0].ClientID)
	}
	// The members of share and streams groups leave no signs.
	membersLeaveSigns := now != nil && now.Type.IsLogged()
	if membersLeaveSigns && isEmpty(now) {
		recorder.NothingAfter(time.UnixMilli(max(g.signs[0].timestamp, g.lastEpoch)))
	}
	return recorder.Activity()
}

// replay keeps members, the ids of a KIP-848 group's, up to date.
func (s *sign) replay(recorder *model.ActivityRecorder, members map[string]bool) {
	switch r := s.record; {
	case r == nil:
		recorder.Commit(s.time(), s.moved)
	case r.Kind == model.RecordMember && r.Deleted:
		if delete(members, r.Members[0].ID); len(members) == 0 {
			recorder.LastMemberLeft(s.time())
		}
	case r.Kind == model.RecordMember:
		members[r.Members[0].ID] = true
		recorder.HasMembers(s.time(), r.Members[0].ClientID)
	case len(r.Members) > 0:
		recorder.HasMembers(s.time(), r.Members[0].ClientID)
	case r.Epoch > 0: // generation 0 only creates the group
		recorder.LastMemberLeft(s.time())
	}
}

// firstMembers are the KIP-848 members that joined before the oldest sign: they leave, or are there now, without having come.
func (g *groupSigns) firstMembers(now *model.Group) map[string]bool {
	members := map[string]bool{}
	if now != nil && now.Type == model.TypeConsumer {
		for i := range now.Members {
			members[now.Members[i].ID] = true
		}
	}
	for i := range g.signs {
		switch r := g.signs[i].record; {
		case r == nil || r.Kind != model.RecordMember:
		case r.Deleted:
			members[r.Members[0].ID] = true
		default:
			delete(members, r.Members[0].ID)
		}
	}
	return members
}
