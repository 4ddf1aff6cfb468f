package window

import (
	"fmt"
	"math"
	"time"

	"lagtop/internal/consume"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
)

// merge is the state of the merge by time. A record is listed only once no
// partition can still bring an earlier one. Where the list must go on without a
// partition, and that costs the order, the user is told.
type merge struct {
	// lead is the partition whose record is to come first, whatever its time.
	lead       model.Maybe[model.TopicPartition]
	outOfOrder bool
	// wakeAt is when the loop will next look whether a partition has become slow.
	wakeAt time.Time
}

// absence is why the merge does not wait for a partition that has more records. It completes a sentence.
type absence string

const (
	notAssigned absence = "it was not being read"
	paused      absence = "it was paused"
	unreadable  absence = "it could not be read"
	slow        absence = "its broker was slow to answer"
	noRoom      absence = "the other partitions' records are too large to hold them all"
)

// poll moves at most max.poll.records to the list, and reports whether it moved any.
func (w *Window) poll() bool {
	// Nothing from the cursor down may be trimmed to make room.
	pinned, entries := 0, w.list.Entries()
	if !w.wantsEnd() {
		for _, e := range entries[w.index(w.view.Cursor):] {
			pinned += e.Weight()
		}
	}
	// One record may be larger than the list, and must still be reached.
	mayOverfill := w.wantsEnd() || w.index(w.view.Cursor) >= len(entries)-1

	var sources []*consume.Partition
	absent := map[*queue]absence{}
	certainBefore := int64(math.MaxInt64)
	await := func(p *consume.Partition) {
		if before, why := w.awaitNext(p); why != "" {
			absent[w.queue(p)] = why
		} else {
			certainBefore = min(certainBefore, before)
		}
	}
	for _, p := range w.loop.Partitions() {
		if p.Granted && !p.Paused && len(w.queue(p).entries) > 0 {
			sources = append(sources, p)
		} else {
			await(p)
		}
	}
	moved := int32(0)
	for ; moved < w.loop.Options().Settings.MaxPollRecords; moved++ {
		p := w.oldest(sources)
		if p == nil {
			break
		}
		q := w.queue(p)
		e := q.entries[0]
		pinned += e.Weight()
		full := pinned > listBytes && (moved > 0 || !mayOverfill)
		earlierMayCome := e.Timestamp >= certainBefore && certainBefore != math.MaxInt64
		if full || earlierMayCome {
			break
		}
		for other, why := range absent {
			other.passedOver = why
		}
		clear(absent)
		w.appendNext(q)
		if len(q.entries) == 0 {
			await(p)
		}
	}
	return moved > 0
}

// awaitNext is for a partition with no record at hand. It returns the timestamp
// before which the partition will bring none, or why the merge does not wait for it.
func (w *Window) awaitNext(p *consume.Partition) (before int64, why absence) {
	q := w.queue(p)
	switch {
	case !p.Granted:
		return 0, notAssigned
	case p.Paused:
		return 0, paused
	case p.Problem != nil:
		return 0, unreadable
	case w.loop.CaughtUp(p):
		q.awaitedAt = time.Time{}
		return math.MaxInt64, ""
	case w.queued >= queueBytes:
		return 0, noRoom
	case w.isSlow(p):
		return 0, slow
	}
	if q.awaitedAt.IsZero() {
		q.awaitedAt = time.Now()
	}
	if slowAt := w.slowAt(p); w.merge.wakeAt.Before(time.Now()) || slowAt.Before(w.merge.wakeAt) {
		w.merge.wakeAt = slowAt
		w.loop.StepAfter(time.Until(slowAt))
	}
	if q.fetchedTo.Known {
		return q.fetchedTo.Value, ""
	}
	return math.MinInt64, ""
}

// slowAt is when the merge stops waiting for a partition whose leader stays silent.
// That is well before the request fails, so that one broker does not keep the whole list empty.
func (w *Window) slowAt(p *consume.Partition) time.Time {
	silentSince := w.queue(p).awaitedAt
	if p.AnsweredAt.After(silentSince) {
		silentSince = p.AnsweredAt
	}
	if throttle, throttled := w.client.Throttled(silentSince); throttled { // the broker has said how long it will be silent
		silentSince = throttle.At.Add(throttle.Wait)
	}
	return silentSince.Add(w.client.Timeout() / 2)
}

func (w *Window) isSlow(p *consume.Partition) bool {
	return !w.queue(p).awaitedAt.IsZero() && !time.Now().Before(w.slowAt(p))
}

func (w *Window) oldest(sources []*consume.Partition) (oldest *consume.Partition) {
	var timestamp int64
	for _, p := range sources {
		switch entries := w.queues[p].entries; {
		case len(entries) == 0:
		case w.merge.lead == model.Some(p.TopicPartition):
			return p
		case oldest == nil || entries[0].Timestamp < timestamp:
			oldest, timestamp = p, entries[0].Timestamp
		}
	}
	return oldest
}

// appendNext moves the first record of a queue to the list.
func (w *Window) appendNext(q *queue) {
	e, listed := q.entries[0], w.list.Entries()
	late := q.passedOver != "" && len(listed) > 0 && e.Timestamp < listed[len(listed)-1].Timestamp
	if late && !w.merge.outOfOrder {
		w.merge.outOfOrder = true
		w.loop.Note(consumer.Warning, fmt.Sprintf("the list is out of time order: %s at %s comes after later records, because %s",
			e.TopicPartition, format.Number(e.Offset), q.passedOver))
	}
	q.entries[0], q.entries, q.passedOver = nil, q.entries[1:], ""
	w.queued -= e.Weight()
	w.list.Append(e)
	w.merge.lead = model.Maybe[model.TopicPartition]{}
}
