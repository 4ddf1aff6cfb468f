package window

import (
	"fmt"
	"time"

	"lagtop/model/consumer"
	"lagtop/model/format"
)

// search is the latest search. Going down, it has the list grow until it finds a record or the logs end.
type search struct {
	consumer.Search
	test entryTest
	up   bool
	// notFound begins the sentence for a search that finds nothing.
	notFound string
	// next is the Seq at which it goes on.
	next int64
	// undecoded counts the records whose schema could not be had.
	undecoded int
	paused    bool
}

// entryTest looks at entries[i].
type entryTest func(entries []*consumer.Entry, i int) verdict

type verdict uint8

const (
	miss verdict = iota
	hit
	// pending means that the record's schema is on its way, and undecoded that the record missed for want of it.
	pending
	undecoded
)

const (
	// searchTurn is how long a search may keep the loop from other events.
	searchTurn = 20 * time.Millisecond
	// schemaPause is the time before a record whose schema is on its way is tried again.
	schemaPause = 50 * time.Millisecond
)

func (s *search) goingDown() bool { return s.Running && !s.up }

func (s *search) begin(from int64, up bool, notFound string, test entryTest) {
	s.Running, s.Scanned, s.undecoded = true, 0, 0
	s.next, s.up, s.notFound, s.test = from, up, notFound, test
}

// Search looks for text in the keys, values and headers, as they are shown. It
// goes down to the end of the logs, or up to the top of the list.
func (w *Window) Search(query consumer.Query) {
	w.loop.Post(func() {
		matcher := newMatcher(query, w.formats.NewDecoder())
		w.search.Text = query.Text
		w.search.begin(query.From, query.Up, fmt.Sprintf("%q is not in", query.Text), func(entries []*consumer.Entry, i int) verdict {
			return matcher.test(&entries[i].Record)
		})
	})
}

// SearchOdd looks for an odd one out, from Seq from down.
func (w *Window) SearchOdd(from int64) {
	w.loop.Post(func() {
		w.search.begin(from, false, "there is no odd one out among", func(entries []*consumer.Entry, i int) verdict {
			switch why, decided := w.outliers.Why(entries, i); {
			case !decided:
				return pending
			case why != "":
				return hit
			}
			return miss
		})
	})
}

// StopSearch gives up the search that is running.
func (w *Window) StopSearch() { w.loop.Post(func() { w.search.Running = false }) }

func (w *Window) stepSearch() {
	s := &w.search
	if !s.Running || s.paused {
		return
	}
	entries := w.list.Entries()
	i, step := consumer.Find(entries, s.next), 1
	if s.up {
		i, step = consumer.Find(entries, s.next+1)-1, -1
	}
	for began := time.Now(); i >= 0 && i < len(entries); i += step {
		switch s.test(entries, i) {
		case pending:
			w.pauseSearch(schemaPause)
			return
		case hit:
			w.found(entries[i])
			return
		case undecoded:
			s.undecoded++
		case miss:
		}
		s.Scanned, s.next = s.Scanned+1, entries[i].Seq+int64(step)
		if time.Since(began) > searchTurn {
			w.pauseSearch(0)
			return
		}
	}
	if s.up {
		w.notFound("above")
	} else {
		w.endSearchAtEnd()
	}
}

func (w *Window) pauseSearch(pause time.Duration) {
	w.search.paused = true
	w.loop.After(pause, func() { w.search.paused = false })
}

func (w *Window) found(e *consumer.Entry) {
	w.search.Running, w.search.Found = false, e.Seq
	w.search.Hits++
	// The record must not be trimmed before the pane has moved to it.
	w.view.Loads, w.view.First, w.view.Cursor, w.view.Following = w.loads, e.Seq, e.Seq, false
}

// endSearchAtEnd ends a search at the bottom of the list, unless a partition has more to list.
func (w *Window) endSearchAtEnd() {
	if !w.loop.KnowsPartitions() {
		return
	}
	unread := 0
	for _, p := range w.loop.Partitions() {
		switch {
		case !p.Granted || len(w.queue(p).entries) == 0 && w.loop.CaughtUp(p):
		case p.Paused || p.Problem != nil:
			unread++
		default:
			return
		}
	}
	where := "from here to the end"
	if unread > 0 {
		where += fmt.Sprintf(", leaving out %s that cannot be read or are paused", format.Count(unread, "partition"))
	}
	w.notFound(where)
}

func (w *Window) notFound(where string) {
	s := &w.search
	s.Running = false
	text := fmt.Sprintf("%s the %s %s", s.notFound, format.Count(s.Scanned, "record"), where)
	if s.undecoded > 0 {
		text += fmt.Sprintf("; the registry did not answer, so in %s of them only the bytes were searched", format.Number(s.undecoded))
	}
	w.loop.Note(consumer.Warning, text)
}
