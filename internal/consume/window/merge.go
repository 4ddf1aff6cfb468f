package consume

import (
	"math"
	"time"

	"lagtop/model"
	"lagtop/model/consumer"
)

// everything is a Seq above the top of any list.
const everything = math.MinInt64

// leastRows stands in for the screen until the pane has said how tall it is.
const leastRows = 10

func (w *Window) step() {
	w.sweep()
	for w.stepHunt(); w.hungry() && w.poll(); w.stepHunt() {
		w.trimTop()
	}
}

// sweep takes the stale entries out of the list.
func (w *Window) sweep() {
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
	w.unlist(below)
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

// racing reports whether the bottom of the list is wanted, wherever the user's screen is.
func (w *Window) racing() bool { return w.view.Following || w.hunt.Running }

// hungry reports whether the list should grow: it ends within three screens of the top row.
func (w *Window) hungry() bool {
	if w.commits.holdsBatch() || w.hunt.Running && w.hunt.paused {
		return false
	}
	return w.racing() || len(w.list.Entries())-w.index(w.view.First) < 3*max(w.view.Rows, leastRows)
}

// poll moves at most max.poll.records to the list, and reports whether it moved any.
func (w *Window) poll() bool {
	// Nothing from the cursor down may be trimmed to make room.
	pinned, entries := 0, w.list.Entries()
	if !w.racing() {
		for _, e := range entries[w.index(w.view.Cursor):] {
			pinned += e.Weight()
		}
	}
	below := len(entries) - 1 - w.index(w.view.Cursor)
	var sources []*partition
	for _, p := range w.partitions {
		switch {
		case !p.granted || p.paused:
		case len(w.queue(p).entries) > 0:
			sources = append(sources, p)
		case w.awaited(p):
			return false
		}
	}
	moved := int32(0)
	for ; moved < w.options.Settings.MaxPollRecords; moved++ {
		p := w.oldest(sources)
		if p == nil {
			break
		}
		q := w.queue(p)
		e := q.entries[0]
		if pinned += e.Weight(); pinned > listBytes && (moved > 0 || below > 0 && !w.racing()) {
			break
		}
		q.entries[0], q.entries, w.waiting = nil, q.entries[1:], w.waiting-e.Weight()
		w.list.Append(e)
		w.lead = model.Maybe[model.TopicPartition]{}
		if len(q.entries) == 0 {
			if q.dryAt = time.Now(); w.awaited(p) {
				return true
			}
		}
	}
	return moved > 0
}

// awaited reports whether a partition whose queue is empty may soon bring records that belong first.
func (w *Window) awaited(p *partition) bool {
	left := mergePatience - time.Since(w.queue(p).dryAt)
	if left <= 0 || p.problem != nil || w.caughtUp(p) || w.waiting >= queueBytes {
		return false
	}
	if !w.reminding {
		w.reminding = true
		w.after(left, func() { w.reminding = false })
	}
	return true
}

func (w *Window) oldest(sources []*partition) (oldest *partition) {
	var timestamp int64
	for _, p := range sources {
		switch entries := w.queues[p].entries; {
		case len(entries) == 0:
		case w.lead == model.Some(p.TopicPartition):
			return p
		case oldest == nil || entries[0].Timestamp < timestamp:
			oldest, timestamp = p, entries[0].Timestamp
		}
	}
	return oldest
}

// trimTop makes room in one go, since it copies the list.
func (w *Window) trimTop() {
	if w.list.Weight() <= listBytes {
		return
	}
	entries := w.list.Entries()
	keep := entries[w.index(w.view.Cursor)].Seq
	if w.racing() {
		keep = entries[len(entries)-1].Seq
	}
	if w.hunt.Running {
		keep = min(keep, w.hunt.after+1)
	}
	last := map[model.TopicPartition]*consumer.Entry{}
	for _, e := range w.list.TrimTop(listBytes*7/8, keep) {
		last[e.TopicPartition] = e
	}
	for name, e := range last {
		q, stub := w.queue(w.partition(name)), *e
		stub.Key, stub.Value, stub.Headers = nil, nil, nil
		q.low, q.above = model.Some(e.Offset+1), &stub
	}
}
