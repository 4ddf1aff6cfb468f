package window

import (
	"errors"
	"fmt"

	"lagtop/internal/consume"
	"lagtop/model"
	"lagtop/model/consumer"
)

// The reasons for which a window ends automatic commits.
var (
	errFromIsSeek = errors.New("--from is a seek")
	errSeek       = errors.New("a seek passes records by")
	errFilter     = errors.New("a filter hides records")
)

// Seek starts the list again from another place, and puts committing back to manual.
// When it moves one partition, the others go on from the top of the screen.
func (w *Window) Seek(to consumer.Seek) {
	w.loop.Post(func() {
		only := w.loop.Partition(to.Only.Value)
		if to.Only.Known && (only == nil || !only.Granted) {
			w.loop.Note(consumer.Failure, fmt.Sprintf("%s is not being read here", to.Only.Value))
			return
		}
		// The flush ends an automatic mode as it promises: with all that was seen committed.
		w.loop.Flush(func() {
			w.loop.SwitchToManual(errSeek)
			w.reload()
			w.merge.lead = to.Only
			for _, p := range w.loop.Partitions() {
				if p == only {
					p.Paused = false
				}
				if p == only || !to.Only.Known {
					w.loop.Seek(p, to.Start)
				}
			}
		})
	})
}

// reload empties the list, to fill it again from the top of the screen, or from where the filter began.
func (w *Window) reload() {
	w.removeStale()
	w.loop.CancelFetches()
	for _, p := range w.loop.Partitions() {
		w.rewind(p, w.next(p))
	}
	w.refetch(w.list.Entries()[w.index(w.view.First):])
	for p, offset := range w.filter.began {
		w.rewind(p, model.Some(offset))
	}
	clear(w.filter.reached)
	w.filter.Scanned, w.filter.Matched = 0, 0
	w.list.Remove(func(*consumer.Entry) bool { return true })
	for _, q := range w.queues {
		*q = queue{}
	}
	w.loads++
	w.search.Running, w.merge.outOfOrder = false, false
}

const (
	// maxTailRead is how many offsets may lie unread for the end to be reached by reading them.
	maxTailRead = 5000
	// tailRecords is about how many records a jump to the end shows.
	tailRecords = 200
)

// Tail brings the end of the log within reach, with a seek if it is far. In an
// automatic mode it does nothing, because a seek would end that.
func (w *Window) Tail() {
	w.loop.Post(func() {
		var unread int64
		var active []*consume.Partition
		for _, p := range w.loop.Partitions() {
			if next, known := w.next(p).Get(); p.Granted && !p.Paused && known {
				unread, active = unread+max(0, w.loop.Limit(p).Value()-next), append(active, p)
			}
		}
		if unread <= maxTailRead || w.loop.CommitMode() != consumer.Manual {
			return
		}
		w.reload()
		last := consumer.Start{Kind: consumer.AtLast, N: int64(max(minRows, tailRecords/len(active)))}
		for _, p := range active {
			w.loop.Seek(p, last)
		}
	})
}

// ShowMarkers lists transaction markers and aborted records, or hides them again.
func (w *Window) ShowMarkers(shown bool) {
	w.loop.Post(func() {
		w.markers = shown
		w.reload()
	})
}

// Isolate lists one partition alone, by pausing the others.
func (w *Window) Isolate(only model.TopicPartition) {
	w.loop.Post(func() {
		for _, p := range w.loop.Partitions() {
			p.Paused = p.TopicPartition != only
		}
		w.reload()
	})
}
