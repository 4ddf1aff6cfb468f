package probe

import (
	"context"
	"math"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/fetch"
)

// fetchSize is how much is asked of one partition. It starts small, and grows when a batch does not fit.
type fetchSize uint8

// fullBatch holds one of a Java producer with default settings.
const fullBatch, largestSize fetchSize = 1, 3

func (s fetchSize) bytes() int { return [largestSize + 1]int{2 << 10, 17 << 10, 128 << 10, 1 << 20}[s] }

func (s fetchSize) larger() fetchSize { return min(s+1, largestSize) }

func sizeToFit(batchBytes int) (s fetchSize) {
	for s < largestSize && s.bytes() < batchBytes {
		s++
	}
	return s
}

const (
	maxPartitionsPerFetch = 400
	// unlimitedFetchBytes is the MaxBytes of a fetch that the budget does not limit.
	unlimitedFetchBytes = 4 << 20
	// A search pauses for retryRefreshes after a failure, and a topic for deniedRefreshes if we may not read it.
	retryRefreshes, deniedRefreshes = 5, 150
)

// fetchPlan is one Fetch, with a want for each search.
type fetchPlan struct {
	searches []*search
	wants    []fetch.Want
	limits   fetch.Limits
}

// fetchAll fetches until the queue is answered or the budget spent.
func (p *Probe) fetchAll(ctx context.Context, b *broker, queue []*search) error {
	var decoder fetch.Decoder
	for {
		plan := p.planFetch(b, queue)
		if len(plan.searches) == 0 {
			return nil
		}
		began := time.Now()
		parts, err := fetch.From(ctx, p.admin.Pool(), b.id, plan.wants, plan.limits)
		if err != nil {
			return err
		}
		took, received := time.Since(began), 0
		for i, s := range plan.searches {
			if part := &parts[i]; len(part.Batches) > 0 {
				p.takeBatches(s, part, &decoder, !plan.limits.ReadCommitted)
				part.Lease.End()
			} else {
				p.takeEmpty(s, part, plan.limits, received)
			}
			received += parts[i].Bytes
		}
		p.mu.Lock()
		b.spend(received, took)
		if p.unlimited(plan.searches[0]) {
			b.bytes = max(b.bytes, 0)
		}
		p.mu.Unlock()
	}
}

// planFetch takes the most urgent search, and those that can share its request.
func (p *Probe) planFetch(b *broker, queue []*search) (plan fetchPlan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := map[*partition]bool{}
	for _, s := range queue {
		if len(plan.searches) == maxPartitionsPerFetch {
			break
		}
		allowed := b.canFetch() || p.unlimited(s)
		if !allowed || !s.due(p.refresh) || taken[s.partition] {
			continue
		}
		if len(plan.searches) > 0 && s.uncommitted != plan.searches[0].uncommitted {
			continue // the isolation level is the request's
		}
		want := fetch.Want{TopicPartition: s.partition.TopicPartition, Offset: s.next, MaxBytes: int32(s.size.bytes())}
		if len(plan.searches) > 0 { // the first gets a whole batch in any case
			want.MaxBytes = int32(max(s.size, s.partition.topic.batchSize).bytes())
		}
		taken[s.partition] = true
		plan.searches, plan.wants = append(plan.searches, s), append(plan.wants, want)
	}
	if len(plan.searches) == 0 {
		return plan
	}
	b.fetches--
	first := plan.searches[0]
	plan.limits = fetch.Limits{MaxBytes: int32(b.bytes), ReadCommitted: !first.uncommitted, Recycler: &p.recycler}
	if p.unlimited(first) {
		plan.limits.MaxBytes = unlimitedFetchBytes
	}
	if first.emptyAnswers > 0 {
		plan.limits.MinBytes, plan.limits.MaxWait = 1, fetch.RemoteReadWait
	}
	return plan
}

// takeEmpty handles a part with no batches. before is how many bytes the answer had for earlier partitions.
func (p *Probe) takeEmpty(s *search, part *fetch.Part, limits fetch.Limits, before int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case admin.Denied(part.Err):
		s.partition.topic.deniedUntil = p.refresh + deniedRefreshes
	case part.Err != nil && before == 0:
		s.retryAt = p.refresh + retryRefreshes
	case part.Err != nil: // some brokers leave out what did not fit
	case limits.ReadCommitted && s.isUnstable(part.Log):
		s.uncommitted = true
	case before == 0:
		// Size was no obstacle. Tiered storage may be slow, or compaction has left nothing there. The first retry is immediate.
		s.retryAt = p.refresh + min(refresh(1)<<s.emptyAnswers-1, deniedRefreshes)
		s.emptyAnswers = min(s.emptyAnswers+1, maxEmptyAnswers)
	case before+int(part.MaxBytes) <= int(limits.MaxBytes):
		s.size = sizeToFit(int(part.MaxBytes)).larger()
	}
}

// takeBatches advances every search that the batches cover, not only the one that asked.
// It decompresses them without the lock, which each refresh needs.
func (p *Probe) takeBatches(asked *search, part *fetch.Part, decoder *fetch.Decoder, uncommitted bool) {
	p.mu.Lock()
	cursors := asked.partition.cursorsIn(part.Offset, part.Next)
	p.mu.Unlock()

	p.scan(cursors, part, decoder)

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range cursors {
		s := c.search
		if s.found != nil || s.next > c.next { // a new leader has answered meanwhile
			continue
		}
		s.next, s.found, s.emptyAnswers = c.next, c.found, 0
		if c.found != nil {
			c.found.provisional = uncommitted
		}
		if c.unreadable {
			s.retryAt = math.MaxInt32
		}
	}
	asked.partition.topic.batchSize = sizeToFit(part.Batches[0].Size())
	if asked.unread() {
		asked.uncommitted = asked.isUnstable(part.Log)
		asked.size = asked.size.larger() // a long aborted transaction, perhaps
	}
}
