package stream

import (
	"cmp"
	"errors"
	"fmt"

	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/kafka/fetch"
	"lagtop/model"
)

// worker is one goroutine of a run.
type worker struct {
	*run
	batches fetch.Decoder
	// full recognises what it can, and verbatim changes no bytes unasked.
	full, verbatim *decode.Decoder
	// pending counts the records since the last delivery.
	pending Tally
	// taken is how much of the quota those hold.
	taken  int64
	buffer []byte
}

func (r *run) newWorker() *worker {
	return &worker{run: r, full: r.Formats.NewDecoder(), verbatim: r.Formats.NewVerbatimDecoder()}
}

func (w *worker) work() {
	for w.quota.Load() > 0 {
		lot := w.feed.Next(w.going)
		if lot == nil {
			return
		}
		if err := w.Sink.work(w, lot); err != nil {
			w.fail(err, true)
		}
		w.discard()
		lot.Return()
	}
}

// count adds the pending records to the run's, once they have been dealt with for good.
func (w *worker) count() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tally.add(w.pending)
	w.pending, w.taken = Tally{}, 0
	if w.Limit > 0 && w.tally.Done+w.tally.Parked >= w.Limit {
		w.stop()
	}
}

// discard forgets the pending records, which will come again.
func (w *worker) discard() {
	w.quota.Add(w.taken)
	w.pending, w.taken = Tally{}, 0
}

// verdict is what a sink is to do with a record.
type verdict uint8

const (
	take verdict = iota
	// pass over it, as done with.
	pass
	// halt before it.
	halt
)

// choose applies the filter and the limit. An error comes with halt.
func (w *worker) choose(record *model.Record) (verdict, error) {
	if w.stopped.Load() || w.quota.Load() <= 0 {
		return halt, nil
	}
	if record.Kind == model.KindUnreadable {
		err := fmt.Errorf("%s: %s", record.TopicPartition, record.Value)
		if w.pending.Failed++; w.Committing {
			return halt, fmt.Errorf("%w; nothing is committed past them, unless you move the commit with lagtop reset", err)
		}
		w.fail(err, false)
		return pass, nil
	}
	if w.Filter != nil {
		if v, err := w.match(record); v != take {
			return v, err
		}
	}
	if w.Limit > 0 {
		if w.quota.Add(-1) < 0 {
			w.quota.Add(1)
			return halt, nil
		}
		w.taken++
	}
	return take, nil
}

func (w *worker) match(record *model.Record) (verdict, error) {
	decoded, err := w.decode(w.full, record)
	if decoded == nil {
		return halt, err
	}
	matches, err := w.Filter.Match(w.going, decoded)
	if _, misfit := errors.AsType[filter.Failure](err); misfit {
		w.pending.Misfits++
		w.sayOnce("filter", "%s: the filter gave an error: %v", placeOf(record), err)
	} else if w.going.Err() != nil {
		return halt, nil
	} else if err != nil {
		return halt, fmt.Errorf("%s: %w", placeOf(record), err)
	}
	if !matches {
		w.pending.Filtered++
		return pass, nil
	}
	return take, nil
}

// decode is nil if the record must wait for another run: the registry is out of
// reach, and bytes in place of the record would be acted on or committed.
func (w *worker) decode(with *decode.Decoder, record *model.Record) (*decode.Record, error) {
	decoded := with.Decode(w.going, record)
	if decoded.Key.Err == nil && decoded.Value.Err == nil {
		return decoded, nil
	}
	for _, field := range []*decode.Field{decoded.Value, decoded.Key} {
		_, printing := w.Sink.(*Printer)
		switch {
		case !field.Postponed():
		case w.going.Err() != nil:
			return nil, nil
		case w.Committing || !printing:
			return nil, fmt.Errorf("%s: %w", placeOf(record), field.Err)
		case w.first("registry"):
			w.fail(fmt.Errorf("records from %s on may be left as bytes: %w", placeOf(record), field.Err), false)
		}
	}
	return decoded, nil
}

// done counts a record that a sink has dealt with. A key of an unknown kind is too common to remark on.
func (w *worker) done(r *decode.Record) {
	w.pending.Done++
	if r.Value.Err != nil || r.Key.Err != nil && (r.Key.Malformed() || r.Key.Postponed()) {
		w.pending.Undecoded++
		part := map[bool]string{true: "value", false: "key"}[r.Value.Err != nil]
		w.sayOnce("decode", "%s: the %s is left as bytes: %v", placeOf(r.Record), part, cmp.Or(r.Value.Err, r.Key.Err))
	}
}

func placeOf(r *model.Record) string { return fmt.Sprintf("%s at %d", r.TopicPartition, r.Offset) }
