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
	*Stream
	batchDecoder fetch.Decoder
	// Each decodes only what the filter, or the sink, looks at.
	forFilter, forSink *decode.Decoder
	// pending counts the records since the last delivery.
	pending Summary
	// reserved is how much of the limit those use.
	reserved int64
	buffer   []byte
}

func (s *Stream) newWorker() *worker {
	w := &worker{Stream: s, forSink: s.sink.decoder(s.Formats)}
	if s.Filter != nil {
		w.forFilter = s.Formats.NewDecoder().Only(s.Filter.Fields())
	}
	return w
}

func (w *worker) work() {
	for w.remaining.Load() > 0 {
		batch := w.feed.Next(w.running)
		if batch == nil {
			return
		}
		if err := w.sink.work(w, batch); err != nil {
			w.fail(err, true)
		}
		w.discard()
		batch.Return()
	}
}

// settle adds the pending records to the run's, once they have been dealt with for good.
func (w *worker) settle() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.summary.add(w.pending)
	w.pending, w.reserved = Summary{}, 0
	if w.Limit > 0 && w.summary.Done+w.summary.Parked >= w.Limit {
		w.stop()
	}
}

// discard forgets the pending records, which will come again.
func (w *worker) discard() {
	w.remaining.Add(w.reserved)
	w.pending, w.reserved = Summary{}, 0
}

// action is what a sink is to do with a record.
type action uint8

const (
	process action = iota
	// skip counts as done with it.
	skip
	// stopBefore leaves it for another batch or another run.
	stopBefore
)

// choose applies the filter and the limit. An error comes with stopBefore.
func (w *worker) choose(record *model.Record) (action, error) {
	if w.stopped.Load() || w.remaining.Load() <= 0 {
		return stopBefore, nil
	}
	if record.Kind == model.KindUnreadable {
		err := fmt.Errorf("%s: %s", record.TopicPartition, record.Value)
		w.pending.Failed++
		if w.committing {
			return stopBefore, fmt.Errorf("%w; nothing is committed past them, unless you move the commit with lagtop reset", err)
		}
		w.fail(err, false)
		return skip, nil
	}
	if w.Filter != nil {
		if next, err := w.match(record); next != process {
			return next, err
		}
	}
	if w.Limit > 0 {
		if w.remaining.Add(-1) < 0 {
			w.remaining.Add(1)
			return stopBefore, nil
		}
		w.reserved++
	}
	return process, nil
}

func (w *worker) match(record *model.Record) (action, error) {
	decoded, err := w.decode(w.forFilter, record)
	if decoded == nil {
		return stopBefore, err
	}
	matches, err := w.Filter.Match(w.running, decoded)
	if _, failed := errors.AsType[filter.Failure](err); failed {
		w.pending.FilterErrors++
		w.warnOnce("filter", "%s: the filter gave an error: %v", position(record), err)
	} else if w.running.Err() != nil {
		return stopBefore, nil
	} else if err != nil {
		return stopBefore, fmt.Errorf("%s: %w", position(record), err)
	}
	if !matches {
		w.pending.Filtered++
		return skip, nil
	}
	return process, nil
}

// decode is nil if the record must wait for another run: the registry has not
// been heard on it, and bytes in place of the record would be acted on or committed.
func (w *worker) decode(with *decode.Decoder, record *model.Record) (*decode.Record, error) {
	decoded := with.Decode(w.running, record)
	if decoded.Key.Err == nil && decoded.Value.Err == nil {
		return decoded, nil
	}
	_, printing := w.sink.(*printer)
	onlyPrinting := printing && !w.committing
	for _, field := range []*decode.Field{decoded.Value, decoded.Key} {
		switch {
		case !field.Postponed():
		case w.running.Err() != nil:
			return nil, nil
		case !onlyPrinting:
			return nil, fmt.Errorf("%s: %w", position(record), field.Err)
		case w.first("registry"):
			w.fail(fmt.Errorf("records from %s on may be left as bytes: %w", position(record), field.Err), false)
		}
	}
	if err := decoded.Value.Err; !onlyPrinting && errors.Is(err, decode.ErrNotLookedUp) {
		return nil, fmt.Errorf("%s: %w; if the values are not the registry's, give --value-format", position(record), err)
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
		w.warnOnce("decode", "%s: the %s is left as bytes: %v", position(r.Record), name, field.Err)
	}
}

func position(r *model.Record) string { return fmt.Sprintf("%s at %d", r.TopicPartition, r.Offset) }
