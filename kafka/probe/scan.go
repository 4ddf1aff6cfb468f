package probe

import (
	"cmp"
	"slices"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/model"
)

// cursor is a copy of a search's position, which [scan] advances without the probe's lock.
type cursor struct {
	search *search
	next   int64
	found  *record
	// unreadable means that the batch at next cannot be decoded.
	unreadable bool
}

// cursorsIn returns the open searches whose positions lie from one offset up to another, lowest first.
func (p *partition) cursorsIn(from, until int64) (cursors []cursor) {
	for _, s := range p.searches {
		if s.found == nil && from <= s.next && s.next < until {
			cursors = append(cursors, cursor{search: s, next: s.next})
		}
	}
	slices.SortFunc(cursors, func(a, b cursor) int { return cmp.Compare(a.next, b.next) })
	return cursors
}

// scan finds the first record at or after each cursor. It decompresses a batch only if its header does not tell.
func scan(open []cursor, part *fetch.Part, decoder *fetch.Decoder) {
	var bytes, offsets float32
	for i := range part.Batches {
		bytes += float32(part.Batches[i].Size())
		offsets += float32(part.Batches[i].Last - part.Batches[i].First + 1)
	}
	anyUpTo := func(offset int64) bool { return len(open) > 0 && open[0].next <= offset }
	found := func(batch *fetch.Batch, offset int64, written model.Maybe[time.Time]) {
		for ; anyUpTo(offset); open = open[1:] {
			open[0].found = &record{
				offset: offset, time: model.TimestampOf(written.Value), afterGap: offset > open[0].next, transactional: batch.Transactional, offsetBytes: bytes / offsets,
			}
		}
	}
	for i := range part.Batches {
		batch := &part.Batches[i]
		emptied := batch.Count == 0 && batch.Kind == model.KindData
		oneTimestamp := batch.LogAppendTime || batch.FirstTimestamp == batch.MaxTimestamp
		switch {
		case !anyUpTo(batch.Last) || emptied:
		case batch.Kind.Skipped():
			for j := range open {
				open[j].next = max(open[j].next, batch.Last+1)
			}
		case batch.Whole() && oneTimestamp:
			at := (&model.Record{Timestamp: batch.MaxTimestamp}).Time()
			for anyUpTo(batch.Last) {
				found(batch, max(batch.First, open[0].next), at)
			}
		default:
			for r := range decoder.Records(batch) {
				for ; r.Kind == model.KindUnreadable && anyUpTo(batch.Last); open = open[1:] {
					open[0].unreadable = true
				}
				found(batch, r.Offset, r.Time())
				if !anyUpTo(batch.Last) {
					break
				}
			}
		}
	}
	for j := range open {
		open[j].next = part.Next
	}
}
