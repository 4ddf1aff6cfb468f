package window

import (
	"context"
	"errors"
	"slices"
	"time"

	"lagtop/internal/consume"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
)

// maxDecodedRecords bounds the work that one partition's answer makes for the loop.
const maxDecodedRecords = 20_000

// output is a window as its session's [consume.Output].
type output struct{ *Window }

func (w output) Step() {
	w.removeStale()
	for w.stepSearch(); w.wantsMore() && w.poll(); w.stepSearch() {
		w.trimTop()
	}
	// A leader is not slow for as long as it is not asked.
	for p, q := range w.queues {
		if !q.awaitedAt.IsZero() && (p.Paused || w.FetchBytes(p) == 0) {
			q.awaitedAt = time.Time{}
		}
	}
}

func (w output) Publish() { w.publish() }

func (w output) FetchBytes(p *consume.Partition) int {
	// A filter would otherwise scan the whole log, since what it hides fills no queue.
	idleFilter := w.filter.on() && !w.wantsMore()
	if len(w.queue(p).entries) > 0 || w.queued >= queueBytes || idleFilter {
		return 0
	}
	return max(consume.MinPartitionBytes, w.queueShare())
}

// queueShare is the most that one queue holds, unless a single record is larger. So there is always room for an empty one.
func (w *Window) queueShare() int { return queueBytes / max(1, len(w.loop.Partitions())) }

func (w output) Decoder(p *consume.Partition) consume.DecodeFunc {
	markers, share, incarnation, pass := w.markers, w.queueShare(), p.Incarnation, w.newFilterPass()
	return func(ctx context.Context, decoder *fetch.Decoder, part *fetch.Part) consume.Decoded {
		var entries []*consumer.Entry
		var weight int
		var lastOffset int64
		var lastTime model.Maybe[int64]
		decoded := consume.Decoded{Next: part.Next}
	batches:
		for i := range part.Batches {
			batch := &part.Batches[i]
			if batch.Kind.Skipped() && !markers {
				continue
			}
			for record := range decoder.Records(batch) {
				full := len(entries) > 0 && weight+consumer.WeightOf(record) > share
				if full || max(len(entries), len(decoded.Offsets)) >= maxDecodedRecords {
					decoded.Next = lastOffset + 1
					break batches
				}
				if pass.keeps(ctx, record) {
					entry := &consumer.Entry{Record: record.Clone(), Incarnation: incarnation}
					entries, weight = append(entries, entry), weight+entry.Weight()
				}
				decoded.Offsets = appendOffsets(decoded.Offsets, record, batch)
				lastOffset, lastTime = record.Offset, model.Some(record.Timestamp)
			}
		}
		from, next := part.Offset, decoded.Next
		decoded.Accept = func() {
			w.enqueue(p, from, entries, lastTime)
			if pass != nil {
				w.endFilterPass(p, pass, from, next)
			}
		}
		return decoded
	}
}

// appendOffsets adds the offsets at which a consumer would be handed something.
// An unreadable batch counts whole, so that a commit past it is known to skip records.
func appendOffsets(offsets []int64, record *model.Record, batch *fetch.Batch) []int64 {
	if record.Kind == model.KindUnreadable {
		first := max(batch.First, batch.Offset, record.Offset-maxDecodedRecords)
		if len(offsets) > 0 {
			first = max(first, offsets[len(offsets)-1]+1)
		}
		for offset := first; offset < record.Offset; offset++ {
			offsets = append(offsets, offset)
		}
	}
	if record.Kind.Skipped() {
		return offsets
	}
	return append(offsets, record.Offset)
}

func (w output) Reset(p *consume.Partition) {
	w.emptyQueue(p)
	w.forget(p)
	w.stale[p.TopicPartition] = everything
}

func (w output) Removed(p *consume.Partition) {
	w.forget(p)
	w.removeStale()
}

func (w *Window) forget(p *consume.Partition) {
	delete(w.queues, p)
	delete(w.filter.began, p)
	delete(w.filter.reached, p)
}

func (output) Revoking(_ []*consume.Partition, done func()) { done() }

// Revoked keeps what the user may be reading, and lets go of what lies below the screen.
func (w output) Revoked(p *consume.Partition) {
	w.rewind(p, w.next(p))
	if _, resetting := w.stale[p.TopicPartition]; !resetting {
		entries := w.list.Entries()
		if bottom := w.index(w.view.First) + w.view.Rows; bottom < len(entries) {
			w.stale[p.TopicPartition] = entries[bottom].Seq
		}
	}
}

// Note copies the notes, since a published state has them.
func (w output) Note(note consumer.Note) {
	kept := w.notes[max(0, len(w.notes)+1-maxNotes):]
	w.notes = append(slices.Clip(kept), note)
}

func (w output) Degraded(err error) {
	note := consumer.Note{Time: time.Now(), Severity: consumer.Warning, Text: err.Error()}
	if left, ok := errors.AsType[*consume.LeftError](err); ok && !left.Joined {
		note.Severity = consumer.Failure
	}
	w.Note(note)
}
