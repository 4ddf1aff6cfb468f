// Package probe dates each row's first unread record, and sees when there is none.
//
// It is polite. An answer is kept by partition and offset, so groups share it and
// nothing is asked again while a commit stands still. Each broker has a budget
// for every refresh, which goes to the rows that matter most. What the budget or
// our rights leave unread is estimated by asking for offsets by time.
//
// Each broker is asked in the background. An answer that comes late goes into a later snapshot.
package probe

import (
	"context"
	"slices"
	"sync"
	"time"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// Options say how long a refresh waits for the probe.
type Options struct {
	// Patience is the longest that it waits for records to be read.
	Patience time.Duration
	// Thorough also waits for estimates, and reads named groups' records whatever the budget.
	Thorough bool
}

// Probe annotates the snapshots of one cluster.
type Probe struct {
	pool    *conn.Pool
	options Options
	scope   context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	// mu guards the rest, and all that it leads to.
	mu         sync.Mutex
	refresh    int
	partitions map[model.TopicPartition]*partition
	brokers    map[int32]*broker
	topics     map[string]*topic
	describing bool
}

// New returns a probe that the caller must close. The pool must know the brokers of each snapshot, as its poller's does.
func New(pool *conn.Pool, options Options) *Probe {
	scope, end := context.WithCancel(context.Background())
	return &Probe{
		pool: pool, options: options, scope: scope, end: end,
		partitions: map[model.TopicPartition]*partition{}, brokers: map[int32]*broker{}, topics: map[string]*topic{},
	}
}

// Close ends the requests under way.
func (p *Probe) Close() {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.running.Wait()
}

// firstPatience is the most that the first screen waits.
const firstPatience = 60 * time.Millisecond

// Annotate sets the Head of the snapshot's rows and the Retention of its topics,
// as far as they are known in time. Calls must not overlap.
func (p *Probe) Annotate(ctx context.Context, s *model.Snapshot, focus model.Focus) {
	p.mu.Lock()
	p.refresh++
	rows, queues := p.survey(s, focus)
	var awaited []<-chan struct{}
	if p.scope.Err() == nil {
		awaited = slices.Concat(p.askBrokers(s, queues), p.askRetention(s))
	}
	patience := p.options.Patience
	if p.refresh == 1 && !p.options.Thorough {
		patience = min(patience, firstPatience)
	}
	p.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, done := range awaited {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range rows {
		r.Head = r.head.of(r.Row)
	}
	for i := range s.Topics {
		if known := p.topics[s.Topics[i].Name]; known != nil {
			s.Topics[i].Retention = known.retention
		}
	}
}
