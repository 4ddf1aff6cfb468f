package consume

import (
	"fmt"
	"slices"
	"time"

	"lagtop/model/consumer"
	"lagtop/model/format"
)

// hunt is a search. Going down, it has the list grow until it finds a record or the logs end.
type hunt struct {
	consumer.Search
	// match tests one of the entries. Until it has decided, the search waits.
	match func(entries []*consumer.Entry, i int) (hit, decided bool)
	// missed begins the sentence for a search that finds nothing.
	missed string
	// after is the Seq of the last entry that was looked at.
	after  int64
	paused bool
}

// Search looks for text in the keys, values and headers of the entries from Seq from down.
func (w *Window) Search(text string, from int64) {
	w.post(func() {
		match := consumer.Matcher(text)
		w.hunt.Text, w.hunt.missed = text, fmt.Sprintf("%q is not in", text)
		w.hunt.begin(from, func(entries []*consumer.Entry, i int) (bool, bool) { return match(&entries[i].Record), true })
	})
}

// SearchOdd looks for an odd one out, from Seq from down.
func (w *Window) SearchOdd(from int64) {
	w.post(func() {
		w.hunt.missed = "there is no odd one out among"
		w.hunt.begin(from, func(entries []*consumer.Entry, i int) (bool, bool) {
			why, decided := w.outliers.Why(entries, i)
			return why != "", decided
		})
	})
}

func (h *hunt) begin(from int64, match func([]*consumer.Entry, int) (hit, decided bool)) {
	h.Running, h.Scanned, h.after, h.match = true, 0, from-1, match
}

// SearchUp looks from Seq from up to the top of the list.
func (w *Window) SearchUp(text string, from int64) {
	w.post(func() {
		w.hunt.Text, w.hunt.Running = text, false
		entries, match := w.list.Entries(), consumer.Matcher(text)
		above := entries[:consumer.Find(entries, from+1)]
		for _, e := range slices.Backward(above) {
			if match(&e.Record) {
				w.found(e)
				return
			}
		}
		w.note(consumer.Warning, fmt.Sprintf("%q is not in the %s above", text, format.Count(len(above), "record")))
	})
}

// StopSearch gives up the search that is running.
func (w *Window) StopSearch() { w.post(func() { w.hunt.Running = false }) }

func (w *Window) found(e *consumer.Entry) {
	w.hunt.Running, w.hunt.Found = false, e.Seq
	w.hunt.Hits++
	// The find must not be trimmed before the pane has moved to it.
	w.view.Loads, w.view.First, w.view.Cursor, w.view.Following = w.loads, e.Seq, e.Seq, false
}

// huntTurn is how long a search may keep the session from its mail.
const huntTurn = 20 * time.Millisecond

func (w *Window) pauseHunt(pause time.Duration) {
	w.hunt.paused = true
	w.after(pause, func() { w.hunt.paused = false })
}

func (w *Window) stepHunt() {
	h := &w.hunt
	if !h.Running || h.paused {
		return
	}
	entries := w.list.Entries()
	for i, began := consumer.Find(entries, h.after+1), time.Now(); i < len(entries); i++ {
		hit, decided := h.match(entries, i)
		if !decided {
			w.pauseHunt(idlePause)
			return
		}
		if h.Scanned, h.after = h.Scanned+1, entries[i].Seq; hit {
			w.found(entries[i])
			return
		}
		if time.Since(began) > huntTurn {
			w.pauseHunt(0)
			return
		}
	}
	unread := 0
	for _, p := range w.partitions {
		switch {
		case !p.granted || len(w.queue(p).entries) == 0 && w.caughtUp(p):
		case p.paused || p.problem != nil:
			unread++
		default:
			return
		}
	}
	h.Running = false
	text := fmt.Sprintf("%s the %s from here to the end", h.missed, format.Count(h.Scanned, "record"))
	if unread > 0 {
		text += fmt.Sprintf(", leaving out %s that cannot be read or are paused", format.Count(unread, "partition"))
	}
	w.note(consumer.Warning, text)
}
