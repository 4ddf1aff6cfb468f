// Package confirmed makes sure that the user learns the outcome of every write
// that they confirmed on screen.
//
// A write outlives the dialog, the pane and the cluster that it began on. Its
// outcome is told in the first of three places that can: by the part that began
// it, in the banner of whichever screen follows, or on stderr when lagtop exits.
package confirmed

import (
	"slices"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
)

const (
	// ReadingTime is how long an outcome must be on screen to count as told.
	ReadingTime = time.Second
	// A banner shows a success for successLife, and a failure for failureLife.
	successLife, failureLife = 8 * time.Second, 30 * time.Second
)

// Outcome is what became of a write, as raw text.
type Outcome struct {
	// Summary says in a sentence or two whether it was stored, refused, not sent or is unknown.
	Summary string
	// Details are further sentences, for which stderr has room and the banner has not.
	Details []string
	// Failed means anything but stored in full.
	Failed bool
}

// Report is an outcome with the write that it belongs to.
type Report struct {
	// Title names the change and its group: "Reset billing to earliest".
	Title string
	Outcome
}

// Writes holds a process's confirmed writes until their outcomes are told.
// Its zero value is empty, and it is safe for concurrent use.
type Writes struct {
	mu     sync.Mutex
	writes []*Write
}

// Write is one confirmed write.
type Write struct {
	of   *Writes
	done chan struct{}

	// The rest is guarded by of.mu.
	report       Report
	clusterNamed bool
	// posted means that the banner is to show it, which it has done since shownAt.
	posted, told bool
	shownAt      time.Time
}

// Start runs work on a goroutine of its own, at once, so that quitting cannot come between the consent and the write.
func (ws *Writes) Start(title string, work func() Outcome) *Write {
	w := &Write{of: ws, done: make(chan struct{}), report: Report{Title: title}}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.writes = append(ws.writes, w)
	go func() {
		defer rescue.Terminal()
		outcome := work()
		ws.mu.Lock()
		defer ws.mu.Unlock()
		w.report.Outcome = outcome
		close(w.done)
	}()
	return w
}

// Wait returns once the write has its outcome.
func (w *Write) Wait() { <-w.done }

// MarkTold notes that a part has shown the outcome for long enough.
func (w *Write) MarkTold() {
	w.of.mu.Lock()
	defer w.of.mu.Unlock()
	w.of.writes = slices.DeleteFunc(w.of.writes, func(other *Write) bool { return other == w })
}

// Post leaves the outcome of a write that has ended to the banner.
func (w *Write) Post() {
	w.of.mu.Lock()
	defer w.of.mu.Unlock()
	w.posted = true
}

// Banner returns the oldest posted outcomes, at most limit of them, for a screen
// to draw now. covered means that a dialog hides them, so that their time does not run.
func (ws *Writes) Banner(now time.Time, limit int, covered bool) (reports []Report) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.writes = slices.DeleteFunc(ws.writes, func(w *Write) bool { return w.told && now.Sub(w.shownAt) > w.life() })
	for _, w := range ws.writes {
		if !w.posted || len(reports) == limit {
			continue
		}
		switch {
		case w.told:
		case covered:
			w.shownAt = time.Time{}
		case w.shownAt.IsZero():
			w.shownAt = now
		default:
			w.told = now.Sub(w.shownAt) >= ReadingTime
		}
		reports = append(reports, w.report)
	}
	return reports
}

func (w *Write) life() time.Duration {
	if w.report.Failed {
		return failureLife
	}
	return successLife
}

// Settle is for when a cluster's screens have ended. It waits for every write,
// and leaves the untold outcomes to the next screen or to [Writes.Untold].
// Their titles get the cluster's name, since another may have a group of the same name.
// slow is called with the title of a write that keeps it waiting.
func (ws *Writes) Settle(cluster string, slow func(title string)) {
	ws.mu.Lock()
	ws.writes = slices.DeleteFunc(ws.writes, func(w *Write) bool { return w.told })
	writes := slices.Clone(ws.writes)
	ws.mu.Unlock()
	for _, w := range writes {
		select {
		case <-w.done:
		case <-time.After(time.Second):
			slow(w.report.Title)
			<-w.done
		}
		ws.mu.Lock()
		if !w.clusterNamed {
			w.report.Title += " on " + cluster
		}
		w.posted, w.clusterNamed, w.shownAt = true, true, time.Time{}
		ws.mu.Unlock()
	}
}

// Untold returns the outcomes that no screen has told. It follows [Writes.Settle].
func (ws *Writes) Untold() (reports []Report) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range ws.writes {
		if !w.told {
			reports = append(reports, w.report)
		}
	}
	return reports
}
