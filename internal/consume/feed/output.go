package consume

import (
	"context"
	"slices"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
)

// tap is the outlet of one of a feed's sessions. It belongs to that session's goroutine.
type tap struct {
	*Session
	feed  *Feed
	index int

	lanes   map[*partition]*tapLane
	waiting int // the weight of the lots
	bounds  *Bounds
	// handovers wait for workers to let go of partitions.
	handovers []*handover
	committed int64
	watch
}

// tapLane is a tap's hold on one partition.
type tapLane struct {
	*partition
	// queued lots follow out, which is ready for a worker or with one.
	queued []*Lot
	out    *Lot
	// next is the first offset that has not been delivered.
	next model.Maybe[int64]
	// era rises when next is taken away.
	era int
	// uncommitted has the deliveries that no commit has passed yet, with their counts.
	uncommitted []Mark
	// held means that the partition is about to be revoked.
	held bool
	// troubledAt is when its problem began, and lost means that it was given up.
	troubledAt time.Time
	lost       bool
}

func newTap(feed *Feed, index int, session *Session) *tap {
	t := &tap{Session: session, feed: feed, index: index, lanes: map[*partition]*tapLane{}}
	session.beforeRevoke = t.handOver
	return t
}

func (t *tap) lane(p *partition) *tapLane {
	if t.lanes[p] == nil {
		t.lanes[p] = &tapLane{partition: p}
	}
	return t.lanes[p]
}

func (t *tap) committing() bool { return t.options.Commit != consumer.Manual }

func (t *tap) appetite(p *partition) int {
	lane, budget := t.lane(p), FeedBytes/len(t.feed.taps)
	claim, _ := t.ledger.Claim(p.TopicPartition)
	end, bounded := t.bounds.end(p.TopicPartition).Get()
	recalled := lane.held || lane.out != nil && lane.out.Recalled()
	if lane.lost || recalled || !lane.next.Known || bounded && claim.Offset >= end || len(lane.queued) > 1 || t.waiting >= budget {
		return 0
	}
	if t.options.Bulk {
		return budget
	}
	return max(leastShare, budget/2/len(t.partitions))
}

// digester leaves all decoding to the workers. So it tells the ledger nothing
// of which offsets hold records, and lots are delivered as whole ranges.
func (t *tap) digester(p *partition) digester {
	lane := t.lane(p)
	return func(_ context.Context, _ *fetch.Decoder, part *fetch.Part) parcel {
		lot := &Lot{TopicPartition: part.TopicPartition, tap: t, lane: lane, from: part.Offset, to: part.Next, batches: part.Batches, lease: part.Lease, weight: part.Bytes}
		return parcel{next: part.Offset, accept: func() {
			t.ledger.Seek(lot.TopicPartition, lot.to)
			lot.era, lane.queued, t.waiting = lane.era, append(lane.queued, lot), t.waiting+lot.weight
		}}
	}
}

func (t *tap) restart(p *partition) {
	lane := t.lane(p)
	t.recall(lane)
	lane.next, lane.uncommitted = model.Maybe[int64]{}, nil
	lane.era++
}

func (t *tap) revoked(p *partition) {
	lane := t.lane(p)
	t.countCommitted(lane)
	t.recall(lane)
	if lane.held = false; t.options.Committer != nil {
		t.rewind(lane)
	}
}

// recall lets go of all that was fetched and not delivered.
func (t *tap) recall(lane *tapLane) {
	for _, lot := range lane.queued {
		t.drop(lot)
	}
	lane.queued = nil
	if lane.next.Known && t.ledger.Standing(lane.TopicPartition).Position.Known {
		t.ledger.Seek(lane.TopicPartition, lane.next.Value)
	}
	if lot := lane.out; lot != nil {
		if lot.recalled.Store(true); t.feed.withdraw(lot) {
			t.returned(lot)
		}
	}
}

// drop lets go of a lot that no worker has.
func (t *tap) drop(lot *Lot) {
	t.waiting, lot.batches = t.waiting-lot.weight, nil
	lot.lease.End()
}

// rewind forgets what was delivered, and starts again from the stored commit.
func (t *tap) rewind(lane *tapLane) {
	t.ledger.Forget(lane.TopicPartition)
	lane.assigned = false
	t.reposition(lane.partition, place{})
}

func (t *tap) deliver(lot *Lot, mark Mark) {
	if lot.void() || mark.next <= lot.from {
		return
	}
	lane := lot.lane
	t.delivered(lane.partition, lot.from, mark.next-1)
	if t.committing() {
		lane.uncommitted = append(lane.uncommitted, Mark{mark.next, mark.count - lot.delivered})
	}
	lot.from, lot.delivered, lane.next = mark.next, mark.count, model.Some(mark.next)
	if lot.Recalled() {
		t.ledger.Seek(lane.TopicPartition, mark.next)
	}
}

func (t *tap) returned(lot *Lot) {
	lane := lot.lane
	if lane.out = nil; lot.from >= lot.to || lot.Recalled() {
		t.drop(lot)
		return
	}
	lot.count, lot.delivered = 0, 0
	lane.queued = slices.Insert(lane.queued, 0, lot)
}

func (t *tap) step() {
	t.feed.mu.Lock()
	t.bounds = t.feed.bounds
	t.feed.mu.Unlock()
	t.stepHandovers()
	if !t.stepWatch() {
		return
	}
	var ready []*Lot
	for _, p := range t.partitions {
		lane := t.lane(p)
		if !lane.next.Known {
			t.begin(lane)
		}
		t.countCommitted(lane)
		if lot := t.handOut(lane); lot != nil {
			ready = append(ready, lot)
		}
	}
	if len(ready) > 0 {
		t.feed.update(func() { t.feed.ready = append(t.feed.ready, ready...) })
	}
}

func (t *tap) handOut(lane *tapLane) *Lot {
	// A transaction could not be committed during a rebalance.
	if lane.out != nil || lane.held || len(lane.queued) == 0 || t.options.Committer != nil && !t.membership.Settled {
		return nil
	}
	lot := lane.queued[0]
	if end, bounded := t.bounds.end(lane.TopicPartition).Get(); bounded {
		lot.to = max(lot.from, min(lot.to, end))
	}
	lot.passed, lane.out, lane.queued = lot.from, lot, slices.Delete(lane.queued, 0, 1)
	return lot
}

func (t *tap) countCommitted(lane *tapLane) {
	if len(lane.uncommitted) == 0 {
		return
	}
	committed, known := t.ledger.Standing(lane.TopicPartition).Committed.Get()
	for ; known && len(lane.uncommitted) > 0 && lane.uncommitted[0].next <= committed; lane.uncommitted = lane.uncommitted[1:] {
		t.committed += lane.uncommitted[0].count
	}
}

// handover is a revoke that waits for the records under way, so that the next owner need not do them again.
type handover struct {
	lanes []*tapLane
	then  func()
}

func (t *tap) handOver(partitions []model.TopicPartition, then func()) {
	waiter := &handover{then: then}
	for _, name := range partitions {
		if p := t.partition(name); p != nil {
			lane := t.lane(p)
			lane.held, waiter.lanes = true, append(waiter.lanes, lane)
			t.recall(lane)
		}
	}
	t.handovers = append(t.handovers, waiter)
	// The member sends no heartbeat meanwhile.
	t.after(min(t.options.Settings.SessionTimeout, t.options.Settings.MaxPollInterval)/4, func() { waiter.lanes = nil })
}

func (t *tap) stepHandovers() {
	t.handovers = slices.DeleteFunc(t.handovers, func(waiter *handover) bool {
		if slices.ContainsFunc(waiter.lanes, func(lane *tapLane) bool { return lane.out != nil }) {
			return false
		}
		t.post(waiter.then)
		return true
	})
}
