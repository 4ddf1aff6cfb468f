// Package feed hands the records of one or more sessions to the workers of a pipe or a command, in batches.
//
// A partition is with one worker at a time, so its order holds. Nothing counts as
// delivered until the worker says so. The sessions stop fetching while [PrefetchBytes]
// wait, and never wait for a worker themselves, so slow work costs no membership.
//
// A pane shows trouble and waits for its user. A script must be told, and must not go
// on as something that it did not ask for: so a feed ends when a session leaves its
// group or stops committing.
package feed

import (
	"context"
	"errors"
	"slices"
	"sync"

	"lagtop/internal/consume"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
)

// PrefetchBytes is how much a feed fetches ahead of its workers. One answer from each broker may come on top.
const PrefetchBytes = 6 << 20

// Feed is safe for concurrent use.
type Feed struct {
	client  *consume.Client
	outputs []*output
	notes   notifier

	mu sync.Mutex
	// changed is closed, and replaced, when a worker may have something new to do.
	changed chan struct{}
	ready   []*Batch
	busy    map[model.TopicPartition]bool
	// started is false until all the members are in one generation, so that none starts on another's share.
	started bool
	// ended means that no more batches are handed out, and failure is why, unless all were read.
	ended   bool
	failure error
	bounds  *Bounds
	// statuses has each session's latest.
	statuses []status
}

// Open starts that many sessions, which with [consume.Options.Join] are members of
// one group. If they are to commit, it first makes sure that the journal can be written.
// The caller must close the feed. notify hears, on any goroutine, what the user should.
//
// With a [consume.Options.Committer], only [Feed.Transact] commits.
func Open(ctx context.Context, cluster *conn.Cluster, options consume.Options, sessions int, bounds *Bounds, notify func(consumer.Note)) (*Feed, error) {
	limits := &options.Settings.Fetch
	limits.Recycler = new(fetch.Recycler)
	limits.MaxBytes = min(limits.MaxBytes, max(int32(PrefetchBytes/2/sessions), limits.MinBytes))
	f := &Feed{
		client: consume.NewClient(cluster, options), notes: notifier{notify: notify, recent: map[string]passedNote{}},
		changed: make(chan struct{}), busy: map[model.TopicPartition]bool{}, bounds: bounds, statuses: make([]status, sessions),
	}
	if options.Commit.Automatic() || options.Committer != nil {
		if err := f.client.CheckJournal(ctx); err != nil {
			f.client.Close()
			return nil, err
		}
	}
	for i := range sessions {
		f.outputs = append(f.outputs, newOutput(f, i))
	}
	f.client.Start()
	return f, nil
}

// Next waits for a batch, which the caller must return. It is nil when ctx or the feed has ended.
func (f *Feed) Next(ctx context.Context) *Batch {
	for ctx.Err() == nil {
		f.mu.Lock()
		batch, changed, ended := f.take(nil), f.changed, f.ended
		f.mu.Unlock()
		if batch != nil || ended {
			return batch
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}

// NextOfMember returns a further batch of the same member, if one is ready.
func (f *Feed) NextOfMember(batch *Batch) *Batch {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.take(batch.output)
}

func (f *Feed) take(only *output) *Batch {
	i := slices.IndexFunc(f.ready, func(b *Batch) bool { return !f.busy[b.TopicPartition] && (only == nil || b.output == only) })
	if i < 0 || !f.started || f.ended {
		return nil
	}
	batch := f.ready[i]
	f.ready, f.busy[batch.TopicPartition] = slices.Delete(f.ready, i, i+1), true
	return batch
}

// update makes a change that the workers may be waiting for.
func (f *Feed) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	close(f.changed)
	f.changed = make(chan struct{})
}

// withdraw takes back a batch, and reports whether it was in time: no worker has it.
func (f *Feed) withdraw(batch *Batch) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := len(f.ready)
	f.ready = slices.DeleteFunc(f.ready, func(b *Batch) bool { return b == batch })
	return len(f.ready) < before
}

// end stops the handing out of batches. Only the first reason counts.
func (f *Feed) end(failure error) {
	f.update(func() {
		if !f.ended {
			f.ended, f.failure = true, failure
		}
	})
}

// fail is end for a failure that also spoils a feed whose records have all been handed out.
func (f *Feed) fail(failure error) {
	f.update(func() {
		if f.failure == nil {
			f.ended, f.failure = true, failure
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
	for _, o := range f.outputs {
		o.loop.StepAfter(0)
	}
}

// Close makes the last commits and leaves the group. It returns why the feed
// ended, unless all was read, and what could not be read or committed.
func (f *Feed) Close() error {
	f.end(nil)
	// All commit before any leaves, which would start a rebalance.
	if len(f.outputs) > 1 {
		_ = f.forEach(func(o *output) error { return o.loop.Await(o.loop.Flush) }) // closing reports what was not committed
	}
	err := f.forEach(func(o *output) error {
		err := o.session.Close()
		return errors.Join(errors.Join(o.unread...), err)
	})
	f.client.Close()
	f.mu.Lock()
	defer f.mu.Unlock()
	return errors.Join(err, f.failure)
}

func (f *Feed) forEach(do func(*output) error) error {
	errs := make([]error, len(f.outputs))
	var all sync.WaitGroup
	for i, o := range f.outputs {
		all.Go(func() { errs[i] = do(o) })
	}
	all.Wait()
	return errors.Join(errs...)
}
