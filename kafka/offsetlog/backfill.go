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
	// kept is newest first, in pages, so that it grows without being copied.
	kept   [][]entry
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

// keep returns the copy.
func (b *backfill) keep(e *entry) *entry {
	const entriesPerPage = 72
	if len(b.kept) == 0 || len(b.kept[len(b.kept)-1]) == entriesPerPage {
		b.kept = append(b.kept, make([]entry, 0, entriesPerPage))
	}
	page := &b.kept[len(b.kept)-1]
	*page, b.bytesLeft = append(*page, *e), b.bytesLeft-e.memoryBytes()
	return &(*page)[len(*page)-1]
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
	b.keepRewind(s, e)
	if checkpoint := 1 + group.departures + b.gaps; s.checkpoint != checkpoint {
		s.checkpoint, s.last.committed, s.times, s.moves, s.firstRepeat = checkpoint, e.committed, 0, 0, nil
	}
	moved := e.committed != s.last.committed || e.kind == entryCommitDeleted
	if moved {
		s.moves, s.firstRepeat = s.moves+1, nil
	}
	repeats := !moved && s.moves < movesPerTrail
	newTime := s.times == 0 || e.timestamp < s.last.timestamp
	switch {
	case e.kind == entryCommitDeleted, moved && s.moves <= movesPerTrail:
		b.keep(e)
	case s.times < commitsPerTrail && (newTime || repeats):
		b.keep(e)
	case repeats && s.firstRepeat == nil:
		s.firstRepeat = b.keep(e)
	case repeats:
		*s.firstRepeat = *e
	}
	if newTime {
		s.times++
	}
	if s.last = (commitEntry{e.offset, e.timestamp, e.committed}); e.kind == entryCommitDeleted {
		s.last.offset = 0
	}
}

// addSign notes a commit as a sign of life. Only now does it show whether the one after it moved.
func (b *backfill) addSign(s *commitSeries, group *groupCheckpoints, e *entry) {
	past := &group.past
	if past.born || e.kind == entryCommitDeleted {
		s.sign = 0
		return
	}
	if s.sign > 0 && e.committed != s.last.committed {
		past.signs[s.sign-1].moved = true
		if s.waiting == nil && b.mayWait(e.key) {
			s.waiting = past.movesOn(e.key.topicPartition())
		}
		if s.waiting != nil && b.gaps == 0 {
			s.waiting.add(model.UnixMilli(s.last.timestamp), e.committed, s.last.committed)
		}
	}
	had := len(past.signs)
	past.addCommit(e.timestamp, b.gaps)
	s.sign = int32(len(past.signs))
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
