package offsetlog

import (
	"slices"
	"time"

	"lagtop/model"
)

// Entries are kept until a snapshot takes them, so the budget pays for their memory as well as for the bytes read.
const (
	entryBytes, trailBytes = 56, 112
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
const commitsPerTrail = len(model.CommitTrail{}.Gaps) + 1

// backfill reads a partition's past, newest first, until it reaches its floor or has spent its
// budget. What it has read therefore always runs to the log's end, without a hole.
//
// The entries are applied oldest first once it stops. Until then it keeps only the commits that
// a trail needs: the last few before each checkpoint, which is the log's end, a gap, or a member's departure.
type backfill struct {
	backward
	// endAt is when the log's end was asked for.
	endAt time.Time
	// continues means that the floor is where the partition had been read to.
	continues bool
	bytesLeft int64
	// kept is newest first.
	kept   []entry
	gaps   int
	groups map[string]*groupCheckpoints
	series map[*commitKey]*commitSeries
	// rewinds has the commits around each step back, in no order.
	rewinds []entry
}

type groupCheckpoints struct{ departures, partitions int }

// commitSeries is the commits of one key, walking back from a checkpoint.
type commitSeries struct {
	group      *groupCheckpoints
	checkpoint int
	// committed is the offset at the checkpoint, and moved means that an earlier commit had another.
	committed int64
	moved     bool
	// timestamp is that of the last commit seen, and times counts the different ones.
	timestamp int64
	times     int
	// firstRepeat is the index in kept of the earliest commit of the same offset beyond commitsPerTrail, or zero.
	firstRepeat int
	later       laterCommits
}

func newBackfill(floor, end int64, endAt time.Time, budget int64) *backfill {
	const minChunkBytes, minChunks = 16 << 10, 8
	return &backfill{
		backward: newBackward(floor, end, int32(min(max(budget/minChunks, minChunkBytes), maxFetchBytes))),
		endAt:    endAt, bytesLeft: budget, groups: map[string]*groupCheckpoints{}, series: map[*commitKey]*commitSeries{},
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
		if b.bytesLeft <= 0 {
			b.until = e.offset
			return false
		}
	}
	b.bytesLeft -= c.bytes()
	return b.bytesLeft > 0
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
	s := b.series[e.key]
	if s == nil {
		s = &commitSeries{group: b.group(e.key.group), checkpoint: -1}
		s.group.partitions++
		b.series[e.key] = s
	}
	if checkpoint := s.group.departures + b.gaps; s.checkpoint != checkpoint {
		*s = commitSeries{group: s.group, checkpoint: checkpoint, committed: e.committed, later: s.later}
	}
	b.keepRewind(&s.later, e)
	deleted := e.kind == entryCommitDeleted
	repeats := !s.moved && !deleted && e.committed == s.committed
	newTime := s.times == 0 || e.timestamp < s.timestamp
	switch {
	case deleted, !s.moved && !repeats: // where the offset last changed
		b.keep(e)
	case s.times < commitsPerTrail && (newTime || repeats):
		b.keep(e)
	case repeats && s.firstRepeat == 0:
		s.firstRepeat = len(b.kept)
		b.keep(e)
	case repeats:
		b.kept[s.firstRepeat] = *e
	}
	if newTime {
		s.times++
	}
	s.moved, s.timestamp = !repeats, e.timestamp
}
