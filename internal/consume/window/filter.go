package window

import (
	"context"
	"errors"
	"fmt"

	"lagtop/internal/consume"
	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/model"
	"lagtop/model/consumer"
)

// activeFilter is a window's filter, if it has one. It runs where records are fetched, so those that it hides take no room.
type activeFilter struct {
	consumer.FilterProgress
	filter *filter.Filter
	// began has the offset at which each partition was first filtered, and reached the offset after the last.
	began, reached map[*consume.Partition]int64
}

func (f *activeFilter) on() bool { return f.filter != nil }

// Filter lists only the records that match, or with nil all of them again, and
// puts committing back to manual. Each filter looks from where the first one began.
func (w *Window) Filter(f *filter.Filter) {
	w.loop.Post(func() {
		w.loop.Flush(func() {
			if f != nil {
				w.loop.SwitchToManual(errFilter)
			}
			w.setFilter(f)
		})
	})
}

func (w *Window) setFilter(f *filter.Filter) {
	w.reload()
	w.loop.Ledger.Unhide()
	w.filter = activeFilter{filter: f, began: map[*consume.Partition]int64{}, reached: map[*consume.Partition]int64{}}
	if f != nil {
		w.filter.Expression = f.String()
	}
}

// filterPass filters one partition's share of a fetch, on that fetch's goroutine.
type filterPass struct {
	filter  *filter.Filter
	decoder *decode.Decoder
	// hidden has the offsets that did not match.
	hidden  []int64
	scanned int64
	// recordErr is jq's first error on a record that it hid, and failure what ended the pass.
	recordErr, failure error
}

// newFilterPass is nil if there is no filter.
func (w *Window) newFilterPass() *filterPass {
	if !w.filter.on() {
		return nil
	}
	return &filterPass{filter: w.filter.filter, decoder: w.formats.NewDecoder()}
}

// keeps is true for all that is not a consumer's record, and for every record if the pass is nil.
func (f *filterPass) keeps(ctx context.Context, record *model.Record) bool {
	switch {
	case f == nil:
		return true
	case f.failure != nil:
		return false
	case record.Kind != model.KindData:
		return true
	}
	matches, err := f.filter.Match(ctx, f.decoder.Decode(ctx, record))
	if _, ofRecord := errors.AsType[filter.Failure](err); !ofRecord {
		f.failure = err
	} else if f.recordErr == nil && !matches {
		f.recordErr = fmt.Errorf("the filter hides records on which it gives an error, such as %s at %d: %w", record.TopicPartition, record.Offset, err)
	}
	f.scanned++
	if !matches {
		f.hidden = append(f.hidden, record.Offset)
	}
	return matches
}

// endFilterPass takes in a pass over the offsets from from up to to.
func (w *Window) endFilterPass(p *consume.Partition, pass *filterPass, from, to int64) {
	f := &w.filter
	if _, begun := f.began[p]; !begun {
		f.began[p] = from
	}
	if pass.failure != nil {
		w.loop.Note(consumer.Failure, "the filter is off: "+pass.failure.Error())
		w.setFilter(nil)
		return
	}
	if pass.recordErr != nil && !f.Erred {
		f.Erred = true
		w.loop.Note(consumer.Warning, pass.recordErr.Error())
	}
	w.loop.Ledger.Hide(p.TopicPartition, pass.hidden)
	if from >= f.reached[p] { // and not a second time, after the list had let go of them
		f.reached[p] = to
		f.Scanned += pass.scanned
		f.Matched += pass.scanned - int64(len(pass.hidden))
	}
}
