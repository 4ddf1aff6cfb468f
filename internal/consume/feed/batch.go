package consume

import (
	"errors"
	"iter"
	"slices"
	"sync/atomic"

	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/ledger"
)

// Lot is a run of one partition's records, still encoded. It serves one goroutine.
type Lot struct {
	model.TopicPartition
	tap  *tap
	lane *tapLane
	// The offsets from from up to to are still to be delivered.
	from, to int64
	batches  []fetch.Batch
	lease    fetch.Lease
	weight   int
	// era is the lane's when the lot was fetched.
	era int
	// delivered counts the records before from.
	delivered int64

	// These two are the worker's: the offset after the records that were passed, and their number.
	passed, count int64
	recalled      atomic.Bool
}

// void reports whether the partition has begun anew since, so that the lot's offsets mean nothing.
func (l *Lot) void() bool { return l.era != l.lane.era }

// Records yields the records that a consumer is handed, and an unreadable batch
// as one. Each lasts until the next. A record is passed once the loop's body has
// ended without a break. The loop ends early if the partition is being taken away.
func (l *Lot) Records(decoder *fetch.Decoder) iter.Seq[*model.Record] {
	return func(yield func(*model.Record) bool) {
		for _, batch := range l.batches {
			if batch.Kind.Skipped() || batch.Last < l.passed || batch.First >= l.to {
				continue
			}
			batch.Offset = l.passed
			for record := range decoder.Records(&batch) {
				if record.Offset >= l.to && record.Kind != model.KindUnreadable {
					break
				}
				if l.Recalled() || !yield(record) {
					return
				}
				l.passed, l.count = record.Offset+1, l.count+1
			}
		}
		l.passed = l.to
	}
}

// Recalled reports whether the partition is wanted back, so that no more work should begin on it.
func (l *Lot) Recalled() bool { return l.recalled.Load() }

// Mark is a place in a lot.
type Mark struct{ next, count int64 }

// Passed is the place after the records that were passed.
func (l *Lot) Passed() Mark { return Mark{l.passed, l.count} }

// Deliver says that all before a mark is done, and may be committed. In the
// mode [consumer.Sync] it waits for that commit.
func (l *Lot) Deliver(mark Mark) {
	t := l.tap
	if t.options.Commit != consumer.Sync {
		t.post(func() { t.deliver(l, mark) })
		return
	}
	_ = t.await(func(done func()) { // a closed session commits nothing
		t.deliver(l, mark)
		t.flush(done)
	})
}

// Return ends the worker's turn. What was not delivered comes again, in another lot.
func (l *Lot) Return() {
	l.tap.post(func() { l.tap.returned(l) })
	l.tap.feed.update(func() { delete(l.tap.feed.busy, l.TopicPartition) })
}

// ErrRewound is a transaction that was not begun, since its partitions have changed hands or its commits have moved.
var ErrRewound = errors.New("the records will be read again from the commit")

// Transact has the [Options.Committer] commit what was passed of some lots of
// one member: just that, or nothing. After an error their partitions are read
// again from whatever proves to be stored. Calls must not overlap.
func (f *Feed) Transact(lots []*Lot) (err error) {
	t := lots[0].tap
	marks := map[model.TopicPartition]int64{}
	closed := t.await(func(done func()) {
		finish := func(failure error) {
			if err = failure; err != nil {
				for _, l := range lots {
					t.rewind(l.lane)
				}
			}
			done()
		}
		for _, l := range lots {
			if mark := l.Passed(); mark.next > l.from {
				marks[l.TopicPartition] = mark.next
				t.deliver(l, mark)
			}
		}
		proposal := t.ledger.Due()
		proposal.Moves = slices.DeleteFunc(proposal.Moves, func(m ledger.Move) bool { return marks[m.TopicPartition] != m.New })
		switch {
		case len(marks) == 0:
			finish(nil)
		case len(proposal.Moves) != len(marks), slices.ContainsFunc(lots, (*Lot).void):
			finish(ErrRewound)
		case t.send(proposal, insistent, func(results []model.WriteResult, err error) { finish(t.transacted(lots, results, err)) }) != nil:
			finish(ErrRewound)
		}
	})
	return errors.Join(err, closed)
}

func (t *tap) transacted(lots []*Lot, results []model.WriteResult, err error) error {
	if _, moved := errors.AsType[ledger.MovedError](err); moved {
		return ErrRewound
	}
	if err != nil {
		return err
	}
	if results[0].Err == nil { // a transaction has one outcome
		for _, l := range lots {
			t.committed += l.count
		}
	}
	return results[0].Err
}
