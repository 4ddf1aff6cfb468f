package feed

import (
	"errors"
	"iter"
	"slices"
	"sync/atomic"

	"lagtop/internal/consume"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
)

// Batch is one partition's share of a fetch, still encoded. It serves one goroutine.
type Batch struct {
	model.TopicPartition
	output *output
	queue  *queue
	// The offsets from from up to to are still to be delivered.
	from, to int64
	encoded  []fetch.Batch
	lease    fetch.Lease
	bytes    int
	// resets is the queue's when the batch was fetched.
	resets int
	// delivered counts the records before from.
	delivered int64

	// passed is the worker's.
	passed   Mark
	recalled atomic.Bool
}

// Mark is a place in a batch: the offset after some records, and their number.
type Mark struct{ next, count int64 }

// outdated reports whether the partition has been reset since, so that the batch's offsets mean nothing.
func (b *Batch) outdated() bool { return b.resets != b.queue.resets }

// Records yields the records that a consumer is handed, and an unreadable record
// batch as one. Each lasts until the next. A record is passed once the loop's body has
// ended without a break. The loop ends early if the partition is being taken away.
func (b *Batch) Records(decoder *fetch.Decoder) iter.Seq[*model.Record] {
	return func(yield func(*model.Record) bool) {
		for _, encoded := range b.encoded {
			if encoded.Kind.Skipped() || encoded.Last < b.passed.next || encoded.First >= b.to {
				continue
			}
			encoded.Offset = b.passed.next
			for record := range decoder.Records(&encoded) {
				if record.Offset >= b.to && record.Kind != model.KindUnreadable {
					break
				}
				if b.Recalled() || !yield(record) {
					return
				}
				b.passed = Mark{record.Offset + 1, b.passed.count + 1}
			}
		}
		b.passed.next = b.to
	}
}

// Recalled reports whether the partition is wanted back, so that no more work should begin on it.
func (b *Batch) Recalled() bool { return b.recalled.Load() }

// Passed is the place after the records that were passed.
func (b *Batch) Passed() Mark { return b.passed }

// Deliver says that all before a mark is done, and may be committed. In the
// mode [consumer.Sync] it waits for that commit.
func (b *Batch) Deliver(mark Mark) {
	o := b.output
	if o.options.Commit != consumer.Sync {
		o.loop.Post(func() { o.deliver(b, mark) })
		return
	}
	_ = o.loop.Await(func(done func()) { // a closed session commits nothing
		o.deliver(b, mark)
		o.loop.Flush(done)
	})
}

// Return ends the worker's turn. What was not delivered comes again, in another batch.
func (b *Batch) Return() {
	o := b.output
	o.loop.Post(func() { o.returned(b) })
	o.feed.update(func() { delete(o.feed.busy, b.TopicPartition) })
}

// ErrRewound is a transaction that was not made, and whose records come again.
var ErrRewound = consume.ErrOvertaken

// Transact has the [consume.Options.Committer] commit what was passed of some
// batches of one member: just that, or nothing. After an error their partitions
// are read again from whatever proves to be stored. Calls must not overlap.
func (f *Feed) Transact(batches []*Batch) (err error) {
	o := batches[0].output
	closed := o.loop.Await(func(done func()) {
		o.transact(batches, func(failure error) {
			err = failure
			done()
		})
	})
	return errors.Join(err, closed)
}

func (o *output) transact(batches []*Batch, done func(error)) {
	offsets := map[model.TopicPartition]int64{}
	for _, b := range batches {
		if b.passed.next > b.from {
			offsets[b.TopicPartition] = b.passed.next
			o.deliver(b, b.passed)
		}
	}
	finish := func(err error) {
		for _, b := range batches {
			if err == nil {
				o.committed += b.passed.count
			} else if removed := o.queues[b.queue.Partition] == nil; !removed {
				o.loop.Rewind(b.queue.Partition)
			}
		}
		done(err)
	}
	switch {
	case len(offsets) == 0:
		done(nil)
	case slices.ContainsFunc(batches, (*Batch).outdated):
		finish(ErrRewound)
	default:
		o.loop.CommitExactly(offsets, finish)
	}
}
