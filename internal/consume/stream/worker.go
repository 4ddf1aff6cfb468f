package stream

import (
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
	// Each decodes only what the filter, or the sink, looks at.
	forFilter, forSink *decode.Decoder
	// pending counts the records since the last delivery.
	pending Tally
	// taken is how much of the quota those hold.
	taken  int64
	buffer []byte
}

func (r *run) newWorker() *worker {
	w := &worker{run: r, forSink: r.Sink.decoder(r.Formats)}
	if r.Filter != nil {
		w.forFilter = r.Formats.NewDecoder().Only(r.Filter.Fields())
	}
	return w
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
	decoded, err := w.decode(w.forFilter, record)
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

// decode is nil if the record must wait for another run: the registry has not
// been heard on it, and bytes in place of the record would be acted on or committed.
func (w *worker) decode(with *decode.Decoder, record *model.Record) (*decode.Record, error) {
	decoded := with.Decode(w.going, record)
	if decoded.Key.Err == nil && decoded.Value.Err == nil {
		return decoded, nil
	}
	_, printing := w.Sink.(*Printer)
	onlyPrinting := printing && !w.Committing
	for _, field := range []*decode.Field{decoded.Value, decoded.Key} {
		switch {
		case !field.Postponed():
		case w.going.Err() != nil:
			return nil, nil
		case !onlyPrinting:
			return nil, fmt.Errorf("%s: %w", placeOf(record), field.Err)
		case w.first("registry"):
			w.fail(fmt.Errorf("records from %s on may be left as bytes: %w", placeOf(record), field.Err), false)
		}
	}
	if err := decoded.Value.Err; !onlyPrinting && errors.Is(err, decode.ErrNotLookedUp) {
		return nil, fmt.Errorf("%s: %w; if the values are not the registry's, give --value-format", placeOf(record), err)
	}
	return decoded, nil
}

// done counts a record that a sink has dealt with.
func (w *worker) done(r *decode.Record) {
	w.pending.Done++
	if field := r.Undecoded(); field != nil {
		name := "key"
		if field == r.Value {
			name = "value"
		}
		w.pending.Undecoded++
		w.sayOnce("decode", "%s: the %s is left as bytes: %v", placeOf(r.Record), name, field.Err)
	}
}

func placeOf(r *model.Record) string { return fmt.Sprintf("%s at %d", r.TopicPartition, r.Offset) }
