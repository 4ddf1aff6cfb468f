// Package stream takes records from a [feed.Feed], filters them, and prints
// them, runs a command on them or forwards them.
//
// Each of those is a [Sink]. It delivers a record to the feed, which may then
// commit it, only when it is done with it; so a crash repeats work and loses none.
package stream

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/internal/consume/feed"
	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/model/format"
)

// Job is what to do with a feed's records.
type Job struct {
	Sink    Sink
	Workers int
	Formats *decode.Formats
	// Filter is nil for all records.
	Filter *filter.Filter
	// Limit is how many records to take that pass the filter; zero for no limit.
	Limit int64
	// Committing means that what is delivered is gone for the group, so nothing unread may be passed.
	Committing bool
	// Batch is the most records that are printed between two chances to commit.
	Batch   int64
	Console *Console
}

// Sink is what becomes of records.
type Sink interface {
	// work takes up a lot. An error stops the run.
	work(w *worker, lot *feed.Batch) error
	// decoder decodes what the sink passes on, and nothing else.
	decoder(*decode.Formats) *decode.Decoder
	// grace is how long work that is under way may take after a signal.
	grace() time.Duration
}

// Tally counts records. Each that was read is filtered, done or failed.
type Tally struct {
	Filtered, Done, Failed, Committed int64
	// Parked is among the failed, and Undecoded among the done.
	Parked, Undecoded int64
	// Misfits counts the records on which the filter gave an error.
	Misfits int64
}

// Read counts the records that were dealt with.
func (t Tally) Read() int64 { return t.Filtered + t.Done + t.Failed }

func (t *Tally) add(more Tally) {
	t.Filtered, t.Done, t.Failed = t.Filtered+more.Filtered, t.Done+more.Done, t.Failed+more.Failed
	t.Parked, t.Undecoded, t.Misfits = t.Parked+more.Parked, t.Undecoded+more.Undecoded, t.Misfits+more.Misfits
}

func (t Tally) String() string {
	text := fmt.Sprintf("read %s, filtered %s, done %s, failed %s, committed %s",
		format.Number(t.Read()), format.Number(t.Filtered), format.Number(t.Done), format.Number(t.Failed), format.Number(t.Committed))
	var remarks []string
	for _, remark := range []struct {
		count int64
		text  string
	}{{t.Parked, "%s parked"}, {t.Undecoded, "%s did not decode"}, {t.Misfits, "the filter gave an error on %s"}} {
		if remark.count > 0 {
			remarks = append(remarks, fmt.Sprintf(remark.text, format.Number(remark.count)))
		}
	}
	if len(remarks) > 0 {
		text += " (" + strings.Join(remarks, "; ") + ")"
	}
	return text
}

// run is a job under way.
type run struct {
	Job
	feed *feed.Feed
	// signal ends with the user's wish to stop, and going also with a failure or at the limit.
	signal, going context.Context
	stop          context.CancelFunc
	stopped       atomic.Bool
	// quota is how many more records may be taken.
	quota atomic.Int64

	mu       sync.Mutex
	tally    Tally
	failures []error
	said     map[string]bool
}

// Run works until the feed is drained, the limit is reached, something fails or
// ctx ends, and then closes the feed. The end of ctx is no error.
func Run(ctx context.Context, source *feed.Feed, job Job) (Tally, error) {
	r := &run{Job: job, feed: source, signal: ctx, said: map[string]bool{}}
	r.going, r.stop = context.WithCancel(ctx)
	defer r.stop()
	context.AfterFunc(r.going, func() { r.stopped.Store(true) })
	if r.quota.Store(job.Limit); job.Limit == 0 {
		r.quota.Store(math.MaxInt64)
	}
	var workers sync.WaitGroup
	for range job.Workers {
		workers.Go(r.newWorker().work)
	}
	finished := make(chan struct{})
	go func() { workers.Wait(); close(finished) }()
	r.await(finished)

	err := source.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Committed = source.Progress().Committed
	return r.tally, errors.Join(errors.Join(r.failures...), err)
}

// await shows progress until the workers have finished, or have had their grace.
func (r *run) await(finished <-chan struct{}) {
	defer r.Console.Status("")
	meter := meter{began: time.Now()}
	ticks := time.NewTicker(progressInterval)
	defer ticks.Stop()
	var overdue <-chan time.Time
	for signalled := r.signal.Done(); ; {
		select {
		case <-finished:
			return
		case <-overdue:
			return
		case <-signalled:
			signalled, overdue = nil, time.After(r.Sink.grace())
		case now := <-ticks.C:
			r.mu.Lock()
			tally := r.tally
			r.mu.Unlock()
			r.Console.Status(meter.line(now, tally, r.feed.Progress(), r.Filter != nil))
		}
	}
}

// fail has the run end in an error, and at once if stop is set.
func (r *run) fail(err error, stop bool) {
	const mostFailures = 20
	r.mu.Lock()
	if len(r.failures) < mostFailures {
		r.failures = append(r.failures, err)
	}
	r.mu.Unlock()
	if stop {
		r.stop()
	}
}

// sayOnce warns of the first case of a kind only. The summary counts them all.
func (r *run) sayOnce(kind, format string, args ...any) {
	if r.first(kind) {
		r.Console.Say(fmt.Sprintf(format, args...))
	}
}

// first reports whether this is the run's first case of a kind.
func (r *run) first(kind string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	said := r.said[kind]
	r.said[kind] = true
	return !said
}

// pause waits, and reports whether the run goes on.
func (r *run) pause(d time.Duration) bool { return wait.For(r.going, d) == nil }
