package probe

import (
	"maps"
	"slices"
	"sync"
	"time"

	"lagtop/model"
)

// budget is what one broker may be asked.
type budget struct {
	bytes, fetches int
	// A listing asks for offsets by time, and has a lookup for each partition in it.
	listings, lookups int
}

// refill adds one refresh's allowance. Unused requests are saved up, which lets the first refresh,
// and so a command, finish a small cluster. A batch beyond the bytes is paid off before the next is read.
func (b *budget) refill() {
	full := fullBudget()
	b.bytes = min(b.bytes+full.bytes, full.bytes)
	b.fetches = min(max(b.fetches, 0)+2, full.fetches)
	b.listings = min(max(b.listings, 0)+1, full.listings)
	b.lookups = full.lookups
}

func fullBudget() budget { return budget{bytes: 1 << 20, fetches: 8, listings: 12, lookups: 600} }

// mostEstimatedAtFirst is the number of searches on a broker beyond which the first refresh estimates
// only for named groups. A dozen more round trips would date few of them, and a command waits for those.
const mostEstimatedAtFirst = 1000

type broker struct {
	id int32
	budget
	busy bool
	// slow means that its last round failed or outlasted our patience, so the next is not waited for.
	slow bool
}

// askBrokers starts a round on each broker that has none under way. The channels close when it is no longer worth waiting.
func (p *Probe) askBrokers(s *model.Snapshot, queues map[int32][]*head) (awaited []<-chan struct{}) {
	maps.DeleteFunc(p.brokers, func(id int32, b *broker) bool {
		b.refill()
		return !b.busy && !slices.ContainsFunc(s.Brokers, func(listed model.Broker) bool { return listed.ID == id })
	})
	for id, queue := range queues {
		b := p.brokers[id]
		if b == nil {
			b = &broker{id: id, budget: fullBudget()}
			p.brokers[id] = b
		}
		if b.busy {
			continue
		}
		b.busy = true
		done := make(chan struct{})
		if !b.slow {
			awaited = append(awaited, done)
		}
		now, estimated := s.Time, queue
		if p.refresh == 1 && len(queue) > mostEstimatedAtFirst {
			estimated = slices.DeleteFunc(slices.Clone(queue), func(h *head) bool { return h.rank != rankNamed })
		}
		p.running.Go(func() { p.round(b, queue, estimated, now, sync.OnceFunc(func() { close(done) })) })
	}
	return awaited
}

// round reads what the budget allows, and then estimates the rest.
func (p *Probe) round(b *broker, queue, estimated []*head, now time.Time, release func()) {
	defer release()
	began := time.Now()
	err := p.read(b, queue)
	slow := err != nil || time.Since(began) > p.options.Patience
	if !p.options.Thorough {
		release()
	}
	if err == nil {
		p.estimate(b, estimated, now)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	b.busy, b.slow = false, slow
}

// unlimited reports whether a search goes on whatever the budget.
func (p *Probe) unlimited(h *head) bool { return p.options.Thorough && h.rank == rankNamed }
