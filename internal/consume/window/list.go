package window

import (
	"math"
	"slices"
	"time"

	"lagtop/internal/consume"
	"lagtop/model"
	"lagtop/model/consumer"
)

const (
	// everything is a Seq above the top of any list.
	everything = math.MinInt64
	// minRows stands in for the screen until the pane has said how tall it is.
	minRows = 10
	// trimmedBytes is what a full list is cut down to, in one go, since that copies it.
	trimmedBytes = listBytes * 7 / 8
)

// queue is what a window holds of one partition, besides its entries in the list.
type queue struct {
	entries []*consumer.Entry
	// low is the offset from which the list has the partition's records.
	low model.Maybe[int64]
	// above is the last record that has left the list by the top, without its bytes.
	above *consumer.Entry

	// fetchedTo is the timestamp of the last record that was fetched, listed or not.
	fetchedTo model.Maybe[int64]
	// awaitedAt is when the merge began to wait for the next fetch.
	awaitedAt time.Time
	// passedOver is why the list has gone on without the partition's next record.
	passedOver absence
}

func (w *Window) queue(p *consume.Partition) *queue {
	q := w.queues[p]
	if q == nil {
		q = &queue{}
		if len(w.list.Entries()) > 0 {
			q.passedOver = notAssigned
		}
		w.queues[p] = q
	}
	return q
}

// enqueue adds the entries of a fetch from an offset, whose last record had that timestamp.
func (w *Window) enqueue(p *consume.Partition, from int64, entries []*consumer.Entry, lastTime model.Maybe[int64]) {
	q := w.queue(p)
	if !q.low.Known {
		q.low = model.Some(from)
	}
	if lastTime.Known {
		q.fetchedTo = lastTime
	}
	q.entries, q.awaitedAt = append(q.entries, entries...), time.Time{}
	for _, e := range entries {
		w.queued += e.Weight()
	}
}

func (w *Window) emptyQueue(p *consume.Partition) {
	q := w.queue(p)
	for _, e := range q.entries {
		w.queued -= e.Weight()
	}
	q.entries, q.fetchedTo, q.awaitedAt = nil, model.Maybe[int64]{}, time.Time{}
}

// next is the offset after those of a partition that have reached the list.
func (w *Window) next(p *consume.Partition) model.Maybe[int64] {
	if q := w.queue(p); len(q.entries) > 0 {
		return model.Some(q.entries[0].Offset)
	}
	return w.loop.Ledger.Positions(p.TopicPartition).Position
}

// rewind empties a partition's queue, and has it fetched again from an offset.
func (w *Window) rewind(p *consume.Partition, to model.Maybe[int64]) {
	w.emptyQueue(p)
	if to.Known && w.loop.Ledger.Positions(p.TopicPartition).Position.Known {
		w.loop.Ledger.Seek(p.TopicPartition, to.Value)
	}
}

// refetch has entries, which have left the list by the bottom, fetched again when they are wanted.
func (w *Window) refetch(entries []*consumer.Entry) {
	for _, e := range slices.Backward(entries) {
		w.rewind(w.loop.Partition(e.TopicPartition), model.Some(e.Offset))
	}
}

func (w *Window) removeStale() {
	if len(w.stale) == 0 {
		return
	}
	var below []*consumer.Entry
	w.list.Remove(func(e *consumer.Entry) bool {
		from, stale := w.stale[e.TopicPartition]
		if stale && from != everything && e.Seq >= from {
			below = append(below, e)
		}
		return stale && e.Seq >= from
	})
	w.refetch(below)
	clear(w.stale)
}

// index finds a Seq of the view in the list. A view of an earlier load is at the top.
func (w *Window) index(seq int64) int {
	entries := w.list.Entries()
	if w.view.Loads != w.loads {
		return 0
	}
	return max(0, min(consumer.Find(entries, seq), len(entries)-1))
}

// wantsEnd reports whether the bottom of the list is wanted, wherever the user's screen is.
func (w *Window) wantsEnd() bool { return w.view.Following || w.search.goingDown() }

// wantsMore reports whether the list should grow: it ends within three screens of the top row.
func (w *Window) wantsMore() bool {
	if w.loop.AwaitsCommit() || w.search.goingDown() && w.search.paused {
		return false
	}
	return w.wantsEnd() || len(w.list.Entries())-w.index(w.view.First) < 3*max(w.view.Rows, minRows)
}

// trimTop makes room, but keeps the cursor's record and those that a search has yet to look at.
func (w *Window) trimTop() {
	if w.list.Weight() <= listBytes {
		return
	}
	entries := w.list.Entries()
	keep := entries[w.index(w.view.Cursor)].Seq
	if w.wantsEnd() {
		keep = entries[len(entries)-1].Seq
	}
	if w.search.goingDown() {
		keep = min(keep, w.search.next)
	}
	last := map[model.TopicPartition]*consumer.Entry{}
	for _, e := range w.list.TrimTop(trimmedBytes, keep) {
		last[e.TopicPartition] = e
	}
	for name, e := range last {
		q, stub := w.queue(w.loop.Partition(name)), *e
		stub.Key, stub.Value, stub.Headers = nil, nil, nil
		q.low, q.above = model.Some(e.Offset+1), &stub
	}
}
