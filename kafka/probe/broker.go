package probe

import (
	"context"
	"maps"
	"slices"
	"time"

	"lagtop/model"
)

// What one broker may be asked in a refresh.
const (
	minBytesPerRefresh, maxBytesPerRefresh = 17 << 10, 1 << 20
	// Unused requests are saved up to a limit, which lets the first refresh, and so a command, finish a small cluster.
	fetchesPerRefresh, maxSavedFetches         = 2, 8
	listOffsetsPerRefresh, maxSavedListOffsets = 1, 12
	// lookupsPerRefresh counts the partitions in all ListOffsets requests.
	lookupsPerRefresh = 600
	// slowFetch is how long a fetch may take before the byte budget shrinks to what the link carries in that time.
	slowFetch = time.Second
)

// budget is what one broker may still be asked. bytes is negative after a large batch, until that is paid off.
type budget struct {
	bytes, fetches, listOffsets, lookups int
	bytesPerRefresh                      int
}

func fullBudget() budget {
	return budget{
		bytes: maxBytesPerRefresh, fetches: maxSavedFetches, listOffsets: maxSavedListOffsets, lookups: lookupsPerRefresh,
		bytesPerRefresh: maxBytesPerRefresh,
	}
}

func (b *budget) refill() {
	b.bytes = min(b.bytes+b.bytesPerRefresh, b.bytesPerRefresh)
	b.fetches = min(max(b.fetches, 0)+fetchesPerRefresh, maxSavedFetches)
	b.listOffsets = min(max(b.listOffsets, 0)+listOffsetsPerRefresh, maxSavedListOffsets)
	b.lookups = lookupsPerRefresh
}

func (b *budget) canFetch() bool { return b.fetches > 0 && b.bytes >= minBytesPerRefresh }

// spend pays for a fetch, and fits the budget to a slow link or a quota, so that polling keeps its share of it.
func (b *budget) spend(bytes int, took time.Duration) {
	b.bytes -= bytes
	if took <= slowFetch {
		b.bytesPerRefresh = min(b.bytesPerRefresh+bytes, maxBytesPerRefresh)
		return
	}
	carried := int(float64(bytes) * slowFetch.Seconds() / took.Seconds())
	b.bytesPerRefresh = min(max(carried, minBytesPerRefresh), maxBytesPerRefresh)
}

type broker struct {
	id int32
	budget
	// slow means that its last fetches failed or outlasted the grace period, so the next are not waited for.
	slow bool
}

// A command and the first screen wait for the first refresh. With more than manySearches on a broker, the whole budget
// would date only a few, so that refresh reads just the most urgent partitions, and estimates only for named groups.
const manySearches, firstRefreshPartitions = 1000, 20

func (p *Probe) busy(broker int32) bool { return p.fetches.Busy(broker) || p.estimates.Busy(broker) }

// startJobs starts reading on each idle broker. It returns those that are worth waiting for.
func (p *Probe) startJobs(s *model.Snapshot, queues map[int32][]*search) (awaited map[int32]bool) {
	maps.DeleteFunc(p.brokers, func(id int32, b *broker) bool {
		b.refill()
		return !p.busy(id) && !slices.ContainsFunc(s.Brokers, func(listed model.Broker) bool { return listed.ID == id })
	})
	awaited = map[int32]bool{}
	for id, queue := range queues {
		if p.brokers[id] == nil {
			p.brokers[id] = &broker{id: id, budget: fullBudget()}
		}
		if p.busy(id) {
			continue
		}
		b, estimated := p.brokers[id], queue
		if p.refresh == 1 && len(queue) > manySearches {
			b.fetches = 1
			queue, estimated = mostUrgent(queue)
		}
		awaited[id] = !b.slow
		p.startBroker(b, queue, estimated, s.Time)
	}
	return awaited
}

// startBroker reads what the budget allows, and then estimates the rest. They are two jobs because a live refresh waits only for the first.
func (p *Probe) startBroker(b *broker, toFetch, toEstimate []*search, now time.Time) {
	fetched := make(chan error, 1)
	p.fetches.Start(p.scope, b.id, func(ctx context.Context) (struct{}, error) {
		began := time.Now()
		err := p.fetchAll(ctx, b, toFetch)
		p.mu.Lock()
		defer p.mu.Unlock()
		b.slow = err != nil || time.Since(began) > p.options.Grace
		fetched <- err
		return struct{}{}, err
	})
	p.estimates.Start(p.scope, b.id, func(ctx context.Context) (struct{}, error) {
		if <-fetched == nil {
			p.estimate(ctx, b, toEstimate, now)
		}
		return struct{}{}, nil
	})
}

// mostUrgent picks the searches of a large first refresh. A lag that may be only markers goes first, since it is wrong until it is read.
func mostUrgent(queue []*search) (read, named []*search) {
	var markers, others []*search
	chosen := map[*partition]bool{}
	for _, s := range queue {
		switch {
		case s.priority == priorityNamed:
			named = append(named, s)
		case s.partition.end-s.next <= markerLag:
			markers = append(markers, s)
		case len(chosen) < firstRefreshPartitions:
			chosen[s.partition], others = true, append(others, s)
			s.size = fullBatch // no second fetch would follow one that is too small
		}
	}
	return slices.Concat(named, markers, others), named
}

// unlimited reports whether a search goes on whatever the budget.
func (p *Probe) unlimited(s *search) bool { return p.options.Thorough && s.priority == priorityNamed }
