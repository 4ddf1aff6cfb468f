package feed

import (
	"slices"

	"lagtop/internal/consume"
	"lagtop/model"
)

// revoke waits for the records that workers have begun, so that the next owner need not do them again.
type revoke struct {
	queues []*queue
	done   func()
}

func (o *output) Revoking(partitions []*consume.Partition, done func()) {
	r := &revoke{done: done}
	for _, p := range partitions {
		q := o.queue(p)
		q.revoking, r.queues = true, append(r.queues, q)
		o.recall(q)
	}
	o.revokes = append(o.revokes, r)
	// The member sends no heartbeat meanwhile.
	settings := &o.options.Settings
	o.loop.After(min(settings.SessionTimeout, settings.MaxPollInterval)/4, func() { r.queues = nil })
}

func (o *output) stepRevokes() {
	o.revokes = slices.DeleteFunc(o.revokes, func(r *revoke) bool {
		if slices.ContainsFunc(r.queues, func(q *queue) bool { return q.offered != nil }) {
			return false
		}
		o.loop.Post(r.done)
		return true
	})
}

func (o *output) Revoked(p *consume.Partition) {
	q := o.queue(p)
	o.countCommitted(q)
	o.recall(q)
	q.revoking = false
	if o.transactional() {
		o.loop.Rewind(p)
	}
}

func (o *output) Reset(p *consume.Partition) {
	q := o.queue(p)
	o.recall(q)
	q.next, q.uncommitted = model.Maybe[int64]{}, nil
	q.resets++
}

func (o *output) Removed(p *consume.Partition) { delete(o.queues, p) }

// recall lets go of all that was fetched and not delivered.
func (o *output) recall(q *queue) {
	for _, b := range q.batches {
		o.drop(b)
	}
	q.batches = nil
	if q.next.Known && o.loop.Ledger.Positions(q.TopicPartition).Position.Known {
		o.loop.Ledger.Seek(q.TopicPartition, q.next.Value)
	}
	if b := q.offered; b != nil {
		b.recalled.Store(true)
		if o.feed.withdraw(b) {
			o.returned(b)
		}
	}
}
