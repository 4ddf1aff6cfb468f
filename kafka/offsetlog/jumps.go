package offsetlog

import (
	"cmp"
	"slices"
	"time"

	"lagtop/model"
)

const (
	// maxJumps is how many are kept of one partition, the latest.
	maxJumps = 4
	// maxOutsideMoves is how often people may move a commit forward while a group has no members. More is a consumer that never joins.
	maxOutsideMoves = 2
)

// jumps follows one group's commits for those that reading does not explain.
type jumps struct {
	byPartition map[model.TopicPartition][]model.CommitJump
	// outsideMoves counts each partition's moves forward since the group lost its last member, at emptySince.
	outsideMoves map[model.TopicPartition]int
	emptySince   time.Time
	// frozen has them all and is safe to share, or is nil if they have changed since it was made.
	frozen []model.CommitJump
}

// noteJump takes in a commit before its trail does. A new trail has no earlier commit to compare it with.
func (t *trails) noteJump(trail *model.CommitTrail, offset int64, at time.Time) {
	if !trail.At.Known() || offset == trail.Offset {
		return
	}
	jump := model.CommitJump{TopicPartition: trail.TopicPartition, At: at, From: trail.Offset, To: offset, Outside: t.emptySince.Known()}
	isRewind := offset < trail.Offset
	if t.jumps == nil {
		if !isRewind && !jump.Outside {
			return
		}
		t.jumps = &jumps{byPartition: map[model.TopicPartition][]model.CommitJump{}}
	}
	t.jumps.noteNext(jump)
	switch {
	case isRewind:
		t.jumps.add(jump)
	case jump.Outside:
		t.jumps.addOutside(jump, t.emptySince.Time())
	}
}

// noteNext tells a rewind where the commit went next.
func (j *jumps) noteNext(move model.CommitJump) {
	if known := j.byPartition[move.TopicPartition]; len(known) > 0 {
		if last := &known[len(known)-1]; last.To < last.From && !last.Next.Known {
			last.Next, last.NextAt, j.frozen = model.Some(move.To), move.At, nil
		}
	}
}

func (j *jumps) add(jump model.CommitJump) {
	known := j.byPartition[jump.TopicPartition]
	j.byPartition[jump.TopicPartition], j.frozen = append(known[max(0, len(known)+1-maxJumps):], jump), nil
}

func (j *jumps) addOutside(jump model.CommitJump, emptySince time.Time) {
	if j.outsideMoves == nil || !j.emptySince.Equal(emptySince) {
		j.outsideMoves, j.emptySince = map[model.TopicPartition]int{}, emptySince
	}
	p := jump.TopicPartition
	j.outsideMoves[p]++
	switch moves := j.outsideMoves[p]; {
	case moves <= maxOutsideMoves:
		j.add(jump)
	case moves == maxOutsideMoves+1:
		j.byPartition[p] = slices.DeleteFunc(j.byPartition[p], func(c model.CommitJump) bool { return c.To > c.From && !c.At.Before(emptySince) })
		j.frozen = nil
	}
}

// remove forgets a partition whose commit was deleted, as happens with its topic.
func (j *jumps) remove(p model.TopicPartition) {
	delete(j.byPartition, p)
	j.frozen = nil
}

// share takes jumps that may be nil.
func (j *jumps) share() []model.CommitJump {
	if j == nil {
		return nil
	}
	if j.frozen == nil {
		for _, known := range j.byPartition {
			j.frozen = append(j.frozen, known...)
		}
		slices.SortStableFunc(j.frozen, func(a, b model.CommitJump) int { return a.Compare(b.TopicPartition) })
	}
	return j.frozen
}

// keepRewind keeps a commit after which the offset went back, that next commit, and the move that followed.
func (b *backfill) keepRewind(s *commitSeries, e *entry) {
	if e.kind == entryCommitDeleted {
		s.lastMove = commitEntry{}
		return
	}
	if s.last.isKnown() && s.last.committed < e.committed {
		b.rewinds, b.bytesLeft = append(b.rewinds, *e), b.bytesLeft-entryBytes
		for _, c := range [...]commitEntry{s.last, s.lastMove} {
			if c.isKnown() {
				b.rewinds = append(b.rewinds, entry{kind: entryCommit, key: e.key, offset: c.offset, timestamp: c.timestamp, committed: c.committed})
				b.bytesLeft -= entryBytes
			}
		}
	}
	if s.last.committed != e.committed {
		s.lastMove = s.last
	}
}

// mergeRewinds puts what keepRewind has kept among the other entries.
func (b *backfill) mergeRewinds() {
	if len(b.rewinds) == 0 {
		return
	}
	all := slices.Concat(append(b.kept, b.rewinds)...)
	slices.SortStableFunc(all, func(x, y entry) int { return cmp.Compare(y.offset, x.offset) })
	b.kept = [][]entry{slices.CompactFunc(all, func(x, y entry) bool { return x.isCommit() && x == y })}
}
