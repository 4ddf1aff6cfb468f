package consume

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
)

// Feed hands the records of one or more sessions to workers, in [Lot]s.
//
// A partition is with one worker at a time, so its order holds. Nothing counts
// as delivered until the worker says so. The sessions stop fetching while
// [FeedBytes] wait, and never wait for a worker themselves, so slow work costs no membership.
type Feed struct {
	taps   []*tap
	notify func(consumer.Note)

	mu sync.Mutex
	// changed is closed, and replaced, when a worker may have something new to do.
	changed chan struct{}
	ready   []*Lot
	busy    map[model.TopicPartition]bool
	// open is false until all the members are in one generation, so that none starts on another's share.
	open bool
	// ended is why no more lots are handed out: errDrained, or a failure.
	ended  error
	bounds *Bounds
	// reports has what each tap last said.
	reports []report
}

// FeedBytes is how much a feed fetches ahead of its workers. One answer from each broker may come on top.
const FeedBytes = 6 << 20

var errDrained = errors.New("every partition has been read")

// OpenFeed starts that many sessions, which with [Options.Join] are members of
// one group. The caller must close the feed. notify hears, on any goroutine, what the user should.
//
// With an [Options.Committer], only [Feed.Transact] commits.
func OpenFeed(cluster *conn.Cluster, options Options, sessions int, bounds *Bounds, notify func(consumer.Note)) *Feed {
	f := &Feed{
		notify: notify, changed: make(chan struct{}), busy: map[model.TopicPartition]bool{},
		bounds: bounds, reports: make([]report, sessions),
	}
	limits := &options.Settings.Fetch
	limits.Recycler = new(fetch.Recycler)
	limits.MaxBytes = min(limits.MaxBytes, max(int32(FeedBytes/2/sessions), limits.MinBytes))
	for i := range sessions {
		f.taps = append(f.taps, newTap(f, i, newSession(cluster, options)))
	}
	for _, t := range f.taps {
		t.start(t)
	}
	return f
}

// Next waits for a lot, which the caller must return. It is nil when ctx or the feed has ended.
func (f *Feed) Next(ctx context.Context) *Lot {
	for ctx.Err() == nil {
		f.mu.Lock()
		lot, changed, ended := f.take(nil), f.changed, f.ended
		f.mu.Unlock()
		if lot != nil || ended != nil {
			return lot
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}

// Beside returns a further lot of the same member, if one is ready.
func (f *Feed) Beside(lot *Lot) *Lot {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.take(lot.tap)
}

func (f *Feed) take(only *tap) *Lot {
	i := slices.IndexFunc(f.ready, func(l *Lot) bool { return !f.busy[l.TopicPartition] && (only == nil || l.tap == only) })
	if i < 0 || !f.open || f.ended != nil {
		return nil
	}
	lot := f.ready[i]
	f.ready, f.busy[lot.TopicPartition] = slices.Delete(f.ready, i, i+1), true
	return lot
}

// update makes a change that the workers may be waiting for.
func (f *Feed) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	close(f.changed)
	f.changed = make(chan struct{})
}

// withdraw takes back a lot, and reports whether it was in time: no worker has it.
func (f *Feed) withdraw(lot *Lot) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := len(f.ready)
	f.ready = slices.DeleteFunc(f.ready, func(l *Lot) bool { return l == lot })
	return len(f.ready) < before
}

func (f *Feed) end(why error) {
	f.update(func() {
		if f.ended == nil {
			f.ended = why
		}
	})
}

// Bound gives a feed that was opened without bounds its end, or the failure to find that.
func (f *Feed) Bound(bounds *Bounds, err error) {
	if err != nil {
		f.end(err)
		return
	}
	f.update(func() { f.bounds = bounds })
	for _, t := range f.taps {
		t.post(func() {})
	}
}

// report is where one tap stands.
type report struct {
	// settled is false until the tap knows its partitions, and during a rebalance.
	settled    bool
	generation int32
	// bounds are those that the counts refer to.
	bounds *Bounds
	// finished counts the partitions that were read to their bound or given up, and unfinished the others.
	finished, unfinished int
	// patient is true while the group may yet hand over more.
	patient bool
	Progress
}

// Progress is how far a feed has come.
type Progress struct {
	// Left counts the offsets that are still to be read, if the feed has bounds.
	Left model.Maybe[int64]
	// Committed counts the delivered records that a stored commit has passed.
	Committed int64
	// Waiting is true while the group has yet to share out its partitions.
	Waiting bool
}

// Progress adds up the sessions'.
func (f *Feed) Progress() Progress {
	f.mu.Lock()
	defer f.mu.Unlock()
	sum := Progress{Left: model.Maybe[int64]{Known: true}}
	for _, r := range f.reports {
		sum.Committed += r.Committed
		sum.Waiting = sum.Waiting || !r.settled
		sum.Left.Value += r.Left.Value
		sum.Left.Known = sum.Left.Known && r.Left.Known
	}
	return sum
}

func (f *Feed) hear(from int, latest report) {
	f.update(func() {
		f.reports[from] = latest
		finished, drained, patient := 0, f.bounds != nil, false
		for _, r := range f.reports {
			if !r.settled || r.generation != latest.generation {
				return
			}
			finished += r.finished
			drained = drained && r.bounds == f.bounds && r.unfinished == 0
			patient = patient || r.patient
		}
		f.open = true
		if drained && f.ended == nil && (!patient || finished >= len(f.bounds.ends)) {
			f.ended = errDrained
		}
	})
}

// Close makes the last commits and leaves the group. It returns why the feed
// ended, unless it was drained, and what could not be read or committed.
func (f *Feed) Close() error {
	f.end(errDrained)
	// All commit before any leaves, which would start a rebalance.
	_ = f.each(func(t *tap) error { return t.await(t.flush) })
	problems := f.each(func(t *tap) error {
		err := t.Close()
		return errors.Join(errors.Join(t.givenUp...), err)
	})
	if !errors.Is(f.ended, errDrained) {
		problems = append(problems, f.ended)
	}
	return errors.Join(problems...)
}

func (f *Feed) each(do func(*tap) error) []error {
	problems := make([]error, len(f.taps))
	var all sync.WaitGroup
	for i, t := range f.taps {
		all.Go(func() { problems[i] = do(t) })
	}
	all.Wait()
	return problems
}

func (f *Feed) warn(text string) {
	f.notify(consumer.Note{Time: time.Now(), Tone: consumer.Warning, Text: text})
}
