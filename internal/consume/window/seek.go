package consume

import (
	"fmt"

	"lagtop/model"
	"lagtop/model/consumer"
)

// Seek starts the list again from another place, and puts committing back to manual.
// When it moves one partition, the others go on from the top of the screen.
func (w *Window) Seek(to consumer.Seek) {
	w.post(func() {
		only := w.partition(to.Only.Value)
		if to.Only.Known && (only == nil || !only.granted) {
			w.note(consumer.Failure, fmt.Sprintf("%s is not being read here", to.Only.Value))
			return
		}
		// The flush ends an automatic mode as it promises: with all that was seen committed.
		w.flush(func() {
			w.toManual("a seek passes records by")
			w.reload()
			w.lead = to.Only
			for _, p := range w.partitions {
				if p == only || !to.Only.Known {
					p.paused = p.paused && p != only
					w.reposition(p, place{Start: to.Start})
				}
			}
		})
	})
}

// reload empties the list, to fill it again from the top of the screen, or from where the filter began.
func (w *Window) reload() {
	w.sweep()
	w.abandonReads()
	for _, p := range w.partitions {
		w.rewind(p, w.next(p))
	}
	entries := w.list.Entries()
	w.unlist(entries[w.index(w.view.First):])
	for p, offset := range w.sieve.began {
		w.rewind(p, model.Some(offset))
	}
	clear(w.sieve.reached)
	w.sieve.Scanned, w.sieve.Matched = 0, 0
	for _, p := range w.partitions {
		w.queue(p).low, w.queue(p).above = model.Maybe[int64]{}, nil
	}
	w.list.Remove(func(*consumer.Entry) bool { return true })
	w.loads++
	w.hunt.Running = false
}

const (
	// tailReach is how many offsets may lie unread for the end to be reached by reading them.
	tailReach = 5000
	// tailRecords is about how many records a jump to the end shows.
	tailRecords = 200
)

// Tail brings the end of the log within reach, with a seek if it is far. In an
// automatic mode it does nothing, because a seek would end that.
func (w *Window) Tail() {
	w.post(func() {
		var unread int64
		var active []*partition
		for _, p := range w.partitions {
			if next, known := w.next(p).Get(); p.granted && !p.paused && known {
				unread, active = unread+max(0, w.limit(p).Value-next), append(active, p)
			}
		}
		if unread > tailReach && w.commits.mode == consumer.Manual {
			w.reload()
			for _, p := range active {
				w.reposition(p, lastRecords(max(leastRows, tailRecords/len(active))))
			}
		}
	})
}

func lastRecords(n int) place {
	return place{Start: consumer.Start{Kind: consumer.AtLast, N: int64(n)}}
}

// ShowMarkers lists transaction markers and aborted records, or hides them again.
func (w *Window) ShowMarkers(shown bool) {
	w.post(func() {
		w.markers = shown
		w.reload()
	})
}

// Isolate lists one partition alone, by pausing the others.
func (w *Window) Isolate(only model.TopicPartition) {
	w.post(func() {
		for _, p := range w.partitions {
			p.paused = p.TopicPartition != only
		}
		w.reload()
	})
}
