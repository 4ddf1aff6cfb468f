// Package probe dates each row's first unread record, and sees when there is none.
//
// A search is for a partition and an offset, so groups share it. Its answer passes
// from one snapshot's row to the next, so nothing is asked again while a commit stands still.
// Each broker has a budget
// for every refresh, which goes to the rows that matter most. What the budget or
// our rights leave unread is estimated by asking for offsets by time.
//
// Each broker is asked in the background. An answer that comes late goes into a later snapshot.
package probe

import (
	"context"
	"sync"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/kafka/jobs"
	"lagtop/model"
)

// Options say how long a refresh waits for the probe.
type Options struct {
	// Grace is the longest that it waits for records to be read.
	Grace time.Duration
	// Thorough also waits for estimates, and reads named groups' records whatever the budget.
	Thorough bool
}

// refresh is the number of one, from 1.
type refresh int32

// Probe annotates the snapshots of one cluster.
type Probe struct {
	admin    *admin.Client
	options  Options
	scope    context.Context
	end      context.CancelFunc
	recycler fetch.Recycler
	// scan is a field so that a test can hold it up.
	scan func([]cursor, *fetch.Part, *fetch.Decoder)

	// The jobs leave their results under mu, so that a refresh gets those that are ready while the rest are read.
	fetches, estimates, configs jobs.Scheduler[struct{}]

	// mu guards the rest, and all that it leads to.
	mu      sync.Mutex
	refresh refresh
	// previous is the last snapshot that was annotated. undated has its groups that needed a search, and searchedRows is about how many rows lately did.
	undated      map[string]bool
	previous     *model.Snapshot
	searchedRows int
	partitions   map[model.TopicPartition]*partition
	brokers      map[int32]*broker
	topics       map[string]*topic
}

// New returns a probe that the caller must close. The pool stays the caller's.
func New(pool *conn.Pool, options Options) *Probe {
	scope, end := context.WithCancel(context.Background())
	return &Probe{
		admin: admin.New(pool), scan: scan, options: options, scope: scope, end: end, previous: &model.Snapshot{},
		partitions: map[model.TopicPartition]*partition{}, brokers: map[int32]*broker{}, topics: map[string]*topic{},
	}
}

// Close ends the requests under way.
func (p *Probe) Close() { p.end() }

// firstGrace is the most that the first screen waits.
const firstGrace = 60 * time.Millisecond

// Annotate sets the Head of the snapshot's rows and the Retention of its topics,
// as far as they are known in time. Calls must not overlap.
func (p *Probe) Annotate(ctx context.Context, s *model.Snapshot, focus model.Focus) {
	ignore := func(*jobs.Job[struct{}]) {}
	p.fetches.Collect(ignore)
	p.estimates.Collect(ignore)
	p.configs.Collect(ignore)

	p.mu.Lock()
	p.refresh++
	first := p.refresh == 1
	queues := p.buildQueues(s, focus)
	awaited := p.startJobs(s, queues.byLeader)
	p.startConfigs(s.Time)
	p.mu.Unlock()

	grace := p.options.Grace
	if first && !p.options.Thorough {
		grace = min(grace, firstGrace)
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	defer context.AfterFunc(p.scope, cancel)()
	needed := func(broker int32) bool { return awaited[broker] }
	p.fetches.Wait(ctx, needed, ignore)
	if p.options.Thorough {
		p.estimates.Wait(ctx, needed, ignore)
	}
	if p.options.Thorough && first {
		p.configs.Wait(ctx, nil, ignore)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range queues.rows {
		setHead(r.group, r.index, r.search.head(&r.group.Rows[r.index]))
	}
	p.previous = s
	for i := range s.Topics {
		if known := p.topics[s.Topics[i].Name]; known != nil {
			s.Topics[i].Retention, s.Topics[i].Compacted = known.retention, known.compacted
		}
	}
}

// setHead leaves shared rows shared if the head is the same.
func setHead(g *model.Group, row int, head model.Head) {
	if g.Rows[row].Head != head {
		g.EditRows()[row].Head = head
	}
}
