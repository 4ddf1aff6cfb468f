package offsetlog

import (
	"slices"
	"time"

	"lagtop/model"
)

// Entries are kept until a snapshot takes them, so the budget pays for their memory as well as for the bytes read.
const (
	entryBytes, trailBytes = 56, 120
	// A decoded group record takes about memberBytes a member, and decodedPerByte for each byte of its value.
	memberBytes, decodedPerByte = 400, 3
)

func (e *entry) memoryBytes() int64 {
	if e.group == nil {
		return entryBytes
	}
	return int64(memberBytes*max(1, len(e.group.Members)) + decodedPerByte*int(e.valueBytes))
}

// commitsPerTrail is how many commits a trail describes.
const commitsPerTrail = int32(len(model.CommitPace{}.Gaps)) + 1

// movesPerTrail is how many of the commit's moves it describes.
const movesPerTrail = int32(len(model.CommitPace{}.MoveGaps)) + 1

// backfill reads a partition's past, newest first, until it reaches its floor or has spent its
// budget. What it has read therefore always runs to the log's end, without a hole.
//
// The entries are applied oldest first once it stops. Until then it keeps only the commits that
// a trail needs: the last few before each checkpoint, which is the log's end, a gap, or a member's departure.
type backfill struct {
	backward
	lookBack
	// It reads back to leadIn, and on towards logStart only to look back.
	leadIn, logStart int64
	// endAt is when the log's end was asked for.
	endAt time.Time
	// continues means that the floor is where the partition had been read to.
	continues           bool
	bytesLeft, borrowed int64
	// kept is newest first.
	kept   []entry
	gaps   int32
	groups map[string]*groupCheckpoints
	series map[commitKey]*seriesBlock
	// block is the one that was used last.
	block *seriesBlock
	// rewinds has the commits around each step back, in no order.
	rewinds []entry
}

type groupCheckpoints struct {
	departures int32
	partitions int
	past       groupSigns
}

func newBackfill(floor, end int64, endAt time.Time, budget int64) *backfill {
	const minChunkBytes, minChunks = 16 << 10, 8
	return &backfill{
		backward: newBackward(floor, end, int32(min(max(budget/minChunks, minChunkBytes), maxFetchBytes))),
		leadIn:   floor, logStart: floor,
		endAt: endAt, bytesLeft: budget, groups: map[string]*groupCheckpoints{}, series: map[commitKey]*seriesBlock{},
	}
}

func (b *backfill) hasRead() bool { return b.until < b.end }

// add takes the entries of the next older chunk. It reports false once the budget is spent, which may be within the chunk.
func (b *backfill) add(c *chunk, entries []entry, wanted filter) bool {
	b.until = c.from
	b.kept = slices.Grow(b.kept, len(entries))
	for i := range slices.Backward(entries) {
		e := &entries[i]
		switch e.kind {
		case entryCommit, entryCommitDeleted:
			b.addCommit(e)
		case entryGroup:
			b.keep(e)
			b.group(e.group.Group).past.addRecord(e, b.gaps)
			if wanted.needsTrails(e) {
				group := b.group(e.group.Group)
				group.departures++
				b.bytesLeft -= int64(trailBytes * group.partitions)
			}
		case entryGap:
			b.keep(e)
			b.gaps++
		case entryTime:
			b.keep(e)
		}
		if !b.borrow() {
			b.until = e.offset
			return false
		}
	}
	b.bytesLeft -= c.bytes()
	return b.borrow()
}

func (b *backfill) keep(e *entry) {
	b.kept = append(b.kept, *e)
	b.bytesLeft -= e.memoryBytes()
}

func (b *backfill) group(name string) *groupCheckpoints {
	if b.groups[name] == nil {
		b.groups[name] = &groupCheckpoints{}
	}
	return b.groups[name]
}

func (b *backfill) addCommit(e *entry) {
	s, group := b.seriesOf(e.key)
	b.addSign(s, group, e)
	if checkpoint := group.departures + b.gaps; s.checkpoint != checkpoint {
		s.checkpoint, s.committed, s.times, s.moves, s.firstRepeat = checkpoint, e.committed, 0, 0, 0
	}
	b.keepRewind(&s.later, e)
	moved := e.committed != s.committed || e.kind == entryCommitDeleted
	if moved {
		s.moves, s.firstRepeat = s.moves+1, 0
	}
	repeats := !moved && s.moves < movesPerTrail
	newTime := s.times == 0 || e.timestamp < s.timestamp
	switch {
	case e.kind == entryCommitDeleted, moved && s.moves <= movesPerTrail:
		b.keep(e)
	case s.times < commitsPerTrail && (newTime || repeats):
		b.keep(e)
	case repeats && s.firstRepeat == 0:
		s.firstRepeat = int32(len(b.kept))
		b.keep(e)
	case repeats:
		b.kept[s.firstRepeat] = *e
	}
	if newTime {
		s.times++
	}
	s.committed, s.timestamp = e.committed, e.timestamp
}

// addSign notes a commit as a sign of life. Only now does it show whether the one after it moved.
func (b *backfill) addSign(s *commitSeries, group *groupCheckpoints, e *entry) {
	past := &group.past
	if past.born || e.kind == entryCommitDeleted {
		s.sign = model.Maybe[int32]{}
		return
	}
	if later, known := s.sign.Get(); known && e.committed != s.committed {
		past.signs[later].moved = true
		if s.waiting == nil && b.mayWait(e.key) {
			s.waiting = past.movesOn(e.key.topicPartition())
		}
		if s.waiting != nil && b.gaps == 0 {
			s.waiting.add(time.UnixMilli(s.timestamp), e.committed, s.committed)
		}
	}
	had := len(past.signs)
	s.sign = model.Some(int32(past.addCommit(e.timestamp, b.gaps)))
	b.bytesLeft -= int64(signBytes * (len(past.signs) - had))
}

// signs is what it has seen of the groups' lives, given the coverage that came of it.
func (b *backfill) signs(coverage model.Coverage) *pastSigns {
	p := &pastSigns{groups: map[string]*groupSigns{}, whole: b.until == 0 && b.gaps == 0, since: coverage.Since, readAt: b.endAt}
	for name, group := range b.groups {
		p.groups[name] = &group.past
	}
	return p
}
