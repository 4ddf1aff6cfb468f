package probe

import (
	"maps"
	"slices"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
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

// A command and the first screen wait for the first refresh. With more than crowded searches on a broker, the whole
// budget would date only a few, so that refresh reads just the most pressing partitions, and estimates only for named groups.
const crowded, crowdedPartitions = 1000, 20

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
		if p.refresh == 1 && len(queue) > crowded {
			b.fetches = 1
			queue, estimated = glance(queue)
		}
		p.running.Go(func() { p.round(b, queue, estimated, now, sync.OnceFunc(func() { close(done) })) })
	}
	return awaited
}

// glance picks the searches of a crowded first refresh. A lag that may be only markers goes first, since it is wrong until it is read.
func glance(queue []*head) (read, named []*head) {
	var markers, others []*head
	chosen := map[*partition]bool{}
	for _, h := range queue {
		switch {
		case h.rank == rankNamed:
			named = append(named, h)
		case h.partition.end-h.next <= markerLag:
			markers = append(markers, h)
		case len(chosen) < crowdedPartitions:
			chosen[h.partition], others = true, append(others, h)
		}
	}
	return slices.Concat(named, markers, others), named
}

// round reads what the budget allows, and then estimates the rest.
func (p *Probe) round(b *broker, queue, estimated []*head, now time.Time, release func()) {
	defer rescue.Terminal()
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
