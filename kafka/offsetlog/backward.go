package offsetlog

import (
	"slices"

	"lagtop/kafka/fetch"
)

const (
	// guessedRecordBytes is a commit's usual size, which stands until records have been read.
	guessedRecordBytes = 100
	// firstChunkBytes keeps the newest records quick to arrive on a slow link. Later chunks are larger.
	firstChunkBytes = 64 << 10
	chunkGrowth     = 4
)

// backward reads a range of offsets in chunks, from its end towards its start.
//
// A Fetch only reads forward, so it guesses how many offsets fill a chunk. Where records are
// larger than guessed, the answer stops short of what has been read. That chunk is set
// aside, and the hole after it is narrowed from its end until it closes, so no record is fetched twice.
type backward struct {
	// The offsets from floor up to until are yet to be handed over, of a range that ends at end.
	floor, until, end int64
	// step is how many offsets the next fetch should cover, in at most chunkBytes.
	step                      int64
	chunkBytes, maxChunkBytes int32
	sizer                     fetch.Sizer
	// setAside has the chunks that do not reach until, lowest first.
	setAside []sizedChunk
	// fellShort means that the last chunk was set aside.
	fellShort bool
}

type sizedChunk struct {
	chunk
	sizer fetch.Sizer
}

func newBackward(floor, end int64, maxChunkBytes int32) backward {
	first := min(firstChunkBytes, maxChunkBytes)
	return backward{floor: floor, until: end, end: end, step: int64(first / guessedRecordBytes), chunkBytes: first, maxChunkBytes: maxChunkBytes}
}

func (b *backward) done() bool { return b.until <= b.floor }

// holeStart is the lowest offset from which nothing has been fetched up to until.
func (b *backward) holeStart() int64 {
	if len(b.setAside) == 0 {
		return b.floor
	}
	return b.setAside[len(b.setAside)-1].until
}

// next says what to fetch.
func (b *backward) next() (offset int64, maxBytes int32) {
	step, sizer := b.step, &b.sizer
	if len(b.setAside) > 0 {
		top, hole := &b.setAside[len(b.setAside)-1], b.until-b.holeStart()
		switch span := top.until - top.from; {
		case hole <= span:
			step, sizer = hole, &top.sizer
		case b.fellShort:
			step = min(step, max(span, hole/4))
		default:
			step = min(step, max(span, hole-hole/8))
		}
	}
	offset = max(b.holeStart(), b.until-step)
	if b.until == b.end { // little or nothing lies beyond, so a high limit wastes nothing
		return offset, b.chunkBytes
	}
	offsets := b.until - offset
	return offset, sizer.Bytes(offsets+offsets/16, b.chunkBytes, false)
}

// take returns the chunks that a part with batches has joined to those before, newest first. It keeps none of the part's bytes.
func (b *backward) take(part fetch.Part) (joined []chunk) {
	part.Next = min(part.Next, b.until)
	part.Batches = slices.DeleteFunc(part.Batches, func(batch fetch.Batch) bool { return batch.First >= b.until })
	c := sizedChunk{chunk: chunk{from: part.Offset, until: part.Next, batches: part.Batches}}
	if len(c.batches) > 0 {
		c.from = max(b.holeStart(), min(c.from, c.batches[0].First))
		c.sizer.Observe(&part)
	}
	if b.fellShort = c.until < b.until; b.fellShort {
		fetch.Detach(c.batches)
	}
	b.setAside = append(b.setAside, c)
	b.chunkBytes = min(b.chunkBytes*chunkGrowth, b.maxChunkBytes)
	for len(b.setAside) > 0 && b.holeStart() == b.until {
		last := len(b.setAside) - 1
		c = b.setAside[last]
		b.setAside = slices.Delete(b.setAside, last, last+1)
		joined, b.until = append(joined, c.chunk), c.from
		b.fitStep(&c)
	}
	return joined
}

// fitStep expects the records before a chunk to be of its size, and leaves a margin for their being larger.
func (b *backward) fitStep(c *sizedChunk) {
	span := c.until - c.from
	b.step = min(max(b.step, span), b.end/chunkGrowth+1) * chunkGrowth
	if len(c.batches) > 0 {
		fitting := float64(b.chunkBytes) * 7 / 8 * float64(span) / float64(c.bytes())
		b.step, b.sizer = max(1, int64(min(float64(b.step), fitting))), c.sizer
	}
}
