package feed

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lagtop/internal/consume"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
)

// output is the [consume.Output] of one of a feed's sessions. It belongs to that session's loop.
type output struct {
	feed    *Feed
	index   int
	session *consume.Session
	loop    *consume.Loop
	options *consume.Options

	queues map[*consume.Partition]*queue
	// queued is the size of the batches that have been fetched and not yet dropped.
	queued int
	bounds *Bounds
	// revokes wait for workers to let go of partitions.
	revokes []*revoke
	// committed counts the delivered records that a stored commit has passed.
	committed int64

	// notes are those of this round. degraded means that the session has ended the feed.
	notes    []consumer.Note
	degraded bool
	// troubledAt is when the session's trouble began.
	troubledAt time.Time
	// unread has an error for each partition that was given up.
	unread []error
	// generationAt is when the member was first seen in that generation.
	generation   int32
	generationAt time.Time
}

// queue is what an output holds of one partition.
type queue struct {
	*consume.Partition
	// batches follow offered, which is ready for a worker or with one.
	batches []*Batch
	offered *Batch
	// next is the first offset that has not been delivered, and resets counts the times that it was taken away.
	next   model.Maybe[int64]
	resets int
	// uncommitted has the deliveries that no commit has passed yet.
	uncommitted []Mark
	revoking    bool
	// troubledAt is when its problem began.
	troubledAt time.Time
	givenUp    bool
}

func newOutput(feed *Feed, index int) *output {
	o := &output{feed: feed, index: index, queues: map[*consume.Partition]*queue{}}
	o.session, o.loop = feed.client.NewSession(o)
	o.options = o.loop.Options()
	return o
}

func (o *output) queue(p *consume.Partition) *queue {
	if o.queues[p] == nil {
		o.queues[p] = &queue{Partition: p}
	}
	return o.queues[p]
}

func (o *output) transactional() bool { return o.options.Committer != nil }

func (o *output) FetchBytes(p *consume.Partition) int {
	q, budget := o.queue(p), PrefetchBytes/len(o.feed.outputs)
	beingRecalled := q.revoking || q.offered != nil && q.offered.Recalled()
	switch {
	case q.givenUp, beingRecalled, !q.next.Known, o.fetchedToBound(q):
		return 0
	case len(q.batches) > 1, o.queued >= budget:
		return 0
	case o.options.Bulk:
		return budget
	}
	return max(consume.MinPartitionBytes, budget/2/len(o.loop.Partitions()))
}

func (o *output) fetchedToBound(q *queue) bool {
	position, positioned := o.loop.Ledger.FetchPosition(q.TopicPartition)
	end, bounded := o.bounds.end(q.TopicPartition).Get()
	return positioned && bounded && position.Offset >= end
}

// Decoder leaves all decoding to the workers. So it tells the ledger nothing
// of which offsets hold records, and batches are delivered as whole ranges.
func (o *output) Decoder(p *consume.Partition) consume.DecodeFunc {
	q := o.queue(p)
	return func(_ context.Context, _ *fetch.Decoder, part *fetch.Part) consume.Decoded {
		b := &Batch{
			TopicPartition: part.TopicPartition, output: o, queue: q,
			from: part.Offset, to: part.Next, encoded: part.Batches, lease: part.Lease, bytes: part.Bytes,
		}
		return consume.Decoded{Next: part.Offset, Accept: func() {
			o.loop.Ledger.Seek(b.TopicPartition, b.to)
			b.resets, q.batches, o.queued = q.resets, append(q.batches, b), o.queued+b.bytes
		}}
	}
}

func (o *output) Step() {
	o.feed.mu.Lock()
	o.bounds = o.feed.bounds
	o.feed.mu.Unlock()
	o.stepRevokes()
	for _, q := range o.queues {
		o.countCommitted(q)
	}
	o.passOnNotes()
	if o.degraded || o.loop.Closing() {
		return
	}
	o.checkSession()
	var ready []*Batch
	for _, p := range o.loop.Partitions() {
		q := o.queue(p)
		o.checkPartition(q)
		if !q.next.Known {
			o.begin(q)
		}
		if b := o.offer(q); b != nil {
			ready = append(ready, b)
		}
	}
	if len(ready) > 0 {
		o.feed.update(func() { o.feed.ready = append(o.feed.ready, ready...) })
	}
}

// begin takes up a partition whose position has been found.
func (o *output) begin(q *queue) {
	p, ledger := q.TopicPartition, o.loop.Ledger
	positions := ledger.Positions(p)
	start, found := positions.Position.Get()
	switch {
	case !found || !positions.Owned:
		return
	case !positions.Committed.Known: // then the group starts wherever reading does
		ledger.Forget(p)
		ledger.Assign(p, positions.Committed)
		ledger.Origin(p, start)
		ledger.Seek(p, start)
	case o.options.Commit.Automatic() && start > positions.Undelivered.Value:
		o.feed.end(fmt.Errorf("%s: --from is %s past the commit, and committing would skip them; move the commit with lagtop reset, or leave out --commit",
			p, format.Count(start-positions.Undelivered.Value, "offset")))
		return
	}
	q.next = model.Some(start)
}

// offer returns a partition's next batch, if a worker may have it now.
func (o *output) offer(q *queue) *Batch {
	if q.offered != nil || q.revoking || len(q.batches) == 0 {
		return nil
	}
	if o.transactional() && !o.loop.Membership().Settled { // it could not be committed
		return nil
	}
	b := q.batches[0]
	if end, bounded := o.bounds.end(q.TopicPartition).Get(); bounded {
		b.to = max(b.from, min(b.to, end))
	}
	b.passed, q.offered, q.batches = Mark{next: b.from}, b, slices.Delete(q.batches, 0, 1)
	return b
}

func (o *output) deliver(b *Batch, mark Mark) {
	if b.outdated() || mark.next <= b.from {
		return
	}
	q := b.queue
	o.loop.Delivered(q.Partition, b.from, mark.next-1)
	if o.options.Commit.Automatic() {
		q.uncommitted = append(q.uncommitted, Mark{mark.next, mark.count - b.delivered})
	}
	b.from, b.delivered, q.next = mark.next, mark.count, model.Some(mark.next)
	if b.Recalled() {
		o.loop.Ledger.Seek(q.TopicPartition, mark.next)
	}
}

func (o *output) returned(b *Batch) {
	q := b.queue
	q.offered = nil
	if b.from >= b.to || b.Recalled() {
		o.drop(b)
		return
	}
	b.delivered = 0
	q.batches = slices.Insert(q.batches, 0, b)
}

// drop lets go of a batch that no worker has.
func (o *output) drop(b *Batch) {
	o.queued, b.encoded = o.queued-b.bytes, nil
	b.lease.End()
}

func (o *output) countCommitted(q *queue) {
	if len(q.uncommitted) == 0 {
		return
	}
	committed, known := o.loop.Ledger.Positions(q.TopicPartition).Committed.Get()
	for known && len(q.uncommitted) > 0 && q.uncommitted[0].next <= committed {
		o.committed += q.uncommitted[0].count
		q.uncommitted = q.uncommitted[1:]
	}
}
