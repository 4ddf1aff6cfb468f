package consume

import (
	"context"
	"errors"
	"fmt"

	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/model"
	"lagtop/model/consumer"
)

// sieve is a window's filter. It runs where records are fetched, so those that it hides take no room.
type sieve struct {
	*filter.Filter
	consumer.FilterProgress
	// began has the offset at which each partition was first sifted, and reached the offset after the last.
	began, reached map[*partition]int64
}

// Filter lists only the records that match, or with nil all of them again, and
// puts committing back to manual. Each filter looks from where the first one began.
func (w *Window) Filter(f *filter.Filter) {
	w.post(func() {
		w.flush(func() {
			if f != nil {
				w.toManual("a filter hides records")
			}
			w.setFilter(f)
		})
	})
}

func (w *Window) setFilter(f *filter.Filter) {
	w.reload()
	w.ledger.Unhide()
	if w.sieve = (sieve{Filter: f, began: map[*partition]int64{}, reached: map[*partition]int64{}}); f != nil {
		w.sieve.Expression = f.String()
	}
}

// sift is one fetch's pass through a filter. It serves that fetch's goroutine.
type sift struct {
	filter  *filter.Filter
	decoder *decode.Decoder
	// hidden has the offsets that did not match.
	hidden  []int64
	scanned int64
	// misfit is jq's first error on a record that it hid, and failure what ended the pass.
	misfit, failure error
}

func (w *Window) newSift() *sift {
	if w.sieve.Filter == nil {
		return nil
	}
	return &sift{filter: w.sieve.Filter, decoder: w.formats.NewDecoder()}
}

// keeps is true for all that is not a consumer's record, and for every record if s is nil.
func (s *sift) keeps(ctx context.Context, record *model.Record) bool {
	if s == nil || record.Kind != model.KindData || s.failure != nil {
		return s == nil || s.failure == nil
	}
	matches, err := s.filter.Match(ctx, s.decoder.Decode(ctx, record))
	if _, misfit := errors.AsType[filter.Failure](err); !misfit {
		s.failure = err
	} else if s.misfit == nil && !matches {
		s.misfit = fmt.Errorf("the filter hides records on which it gives an error, such as %s at %d: %w", record.TopicPartition, record.Offset, err)
	}
	if s.scanned++; !matches {
		s.hidden = append(s.hidden, record.Offset)
	}
	return matches
}

// sifted takes in a pass over the offsets from from up to to.
func (w *Window) sifted(p *partition, s *sift, from, to int64) {
	if _, begun := w.sieve.began[p]; !begun {
		w.sieve.began[p] = from
	}
	if s.failure != nil {
		w.note(consumer.Failure, "the filter is off: "+s.failure.Error())
		w.setFilter(nil)
		return
	}
	if s.misfit != nil && !w.sieve.Erred {
		w.sieve.Erred = true
		w.note(consumer.Warning, s.misfit.Error())
	}
	w.ledger.Hide(p.TopicPartition, s.hidden)
	if from >= w.sieve.reached[p] { // and not a second time, after the list had let go of them
		w.sieve.reached[p] = to
		w.sieve.Scanned += s.scanned
		w.sieve.Matched += s.scanned - int64(len(s.hidden))
	}
}
