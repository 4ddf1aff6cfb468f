// Package stream takes records from a [feed.Feed], filters them, and prints
// them, runs a command on them or forwards them.
//
// Each of those is a sink. It delivers a record to the feed, which may then
// commit it, only when it is done with it; so a crash repeats work and loses none.
package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/internal/consume/feed"
	"lagtop/internal/decode"
)

// sink is what becomes of records.
type sink interface {
	// work deals with a batch. An error stops the run.
	work(w *worker, batch *feed.Batch) error
	// decoder decodes what the sink passes on, and nothing else.
	decoder(*decode.Formats) *decode.Decoder
	// grace is how long work that is under way may take after a signal.
	grace() time.Duration
}

// Stream is a job that is ready to run.
type Stream struct {
	Job
	feed *feed.Feed
	sink sink
	// committing means that what is delivered is gone for the group, so nothing unread may be passed.
	committing bool
	// maxPollRecords is the most records that are printed between two chances to commit.
	maxPollRecords int64
	closers        []func()

	// signalled ends on a signal or when the output is closed, and running also with a failure or at the limit.
	signalled, running context.Context
	stop               context.CancelFunc
	// stopped follows running, and is cheap enough to read for each record.
	stopped atomic.Bool
	// remaining is how many more records the limit allows.
	remaining atomic.Int64

	mu       sync.Mutex
	summary  Summary
	failures []error
	warned   map[string]bool
}

// Run works until the feed has ended, the limit is reached, something fails or the
// context of [Open] ends, and then closes the feed. The end of that context is no error.
func (s *Stream) Run() (Summary, error) {
	s.running, s.stop = context.WithCancel(s.signalled)
	defer s.stop()
	context.AfterFunc(s.running, func() { s.stopped.Store(true) })
	s.remaining.Store(cmp.Or(s.Limit, math.MaxInt64))
	var workers sync.WaitGroup
	for range s.workerCount() {
		workers.Go(s.newWorker().work)
	}
	finished := make(chan struct{})
	go func() { workers.Wait(); close(finished) }()
	s.await(finished)

	err := s.feed.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.summary.Committed = s.feed.Progress().Committed
	return s.summary, errors.Join(errors.Join(s.failures...), err)
}

// await shows progress until the workers have finished, or their grace period is over.
func (s *Stream) await(finished <-chan struct{}) {
	defer s.Console.Status("")
	progress := progressLine{began: time.Now()}
	ticks := time.NewTicker(progressInterval)
	defer ticks.Stop()
	var overdue <-chan time.Time
	for signalled := s.signalled.Done(); ; {
		select {
		case <-finished:
			return
		case <-overdue:
			return
		case <-signalled:
			signalled, overdue = nil, time.After(s.sink.grace())
		case now := <-ticks.C:
			s.mu.Lock()
			summary := s.summary
			s.mu.Unlock()
			s.Console.Status(progress.text(now, summary, s.feed.Progress(), s.Filter != nil))
		}
	}
}

// fail has the run end in an error, and at once if stop is set.
func (s *Stream) fail(err error, stop bool) {
	const maxFailures = 20
	s.mu.Lock()
	if len(s.failures) < maxFailures {
		s.failures = append(s.failures, err)
	}
	s.mu.Unlock()
	if stop {
		s.stop()
	}
}

// warnOnce warns of the first case of a kind only. The summary counts them all.
func (s *Stream) warnOnce(kind, format string, args ...any) {
	if s.first(kind) {
		s.Console.Say(fmt.Sprintf(format, args...))
	}
}

// first reports whether this is the run's first case of a kind.
func (s *Stream) first(kind string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	warned := s.warned[kind]
	s.warned[kind] = true
	return !warned
}

// pause waits, and reports whether the run goes on.
func (s *Stream) pause(d time.Duration) bool { return wait.For(s.running, d) == nil }
