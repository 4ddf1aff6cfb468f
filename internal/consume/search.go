package consume

import (
	"fmt"
	"slices"

	"lagtop/model"
	"lagtop/model/reading"
	"lagtop/model/words"
)

// hunt is a search. Going down, it has the list grow until it finds a record or the logs end.
type hunt struct {
	reading.Search
	match func(*model.Record) bool
	// after is the Seq of the last entry that was looked at.
	after int64
}

// Search looks for text in the keys, values and headers of the entries from Seq from down.
func (w *Window) Search(text string, from int64) {
	w.post(func() {
		w.hunt.Text, w.hunt.Running, w.hunt.Scanned = text, true, 0
		w.hunt.match, w.hunt.after = reading.Matcher(text), from-1
	})
}

// SearchUp looks from Seq from up to the top of the list.
func (w *Window) SearchUp(text string, from int64) {
	w.post(func() {
		w.hunt.Text, w.hunt.Running = text, false
		entries, match := w.list.Entries(), reading.Matcher(text)
		above := entries[:reading.Find(entries, from+1)]
		for _, e := range slices.Backward(above) {
			if match(&e.Record) {
				w.found(e)
				return
			}
		}
		w.note(reading.Warning, fmt.Sprintf("%q is not in the %s above", text, words.Count(len(above), "record")))
	})
}

// StopSearch gives up the search that is running.
func (w *Window) StopSearch() { w.post(func() { w.hunt.Running = false }) }

func (w *Window) found(e *reading.Entry) {
	w.hunt.Running, w.hunt.Found = false, e.Seq
	w.hunt.Hits++
	// The find must not be trimmed before the pane has moved to it.
	w.view.Loads, w.view.First, w.view.Cursor, w.view.Following = w.loads, e.Seq, e.Seq, false
}

func (w *Window) stepHunt() {
	h := &w.hunt
	if !h.Running {
		return
	}
	entries := w.list.Entries()
	for _, e := range entries[reading.Find(entries, h.after+1):] {
		h.Scanned, h.after = h.Scanned+1, e.Seq
		if h.match(&e.Record) {
			w.found(e)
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
	text := fmt.Sprintf("%q is not in the %s from here to the end", h.Text, words.Count(h.Scanned, "record"))
	if unread > 0 {
		text += fmt.Sprintf(", leaving out %s that cannot be read or are paused", words.Count(unread, "partition"))
	}
	w.note(reading.Warning, text)
}
