package consume

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"lagtop/internal/background/rescue"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
)

// earlierRecords is the most that one call for earlier records reads of a partition.
const earlierRecords = 200

// stretch is a partition's records just before those in the list.
type stretch struct {
	*partition
	version, era int
	// The entries are all that there is from the offset from up to until.
	from, until int64
	entries     []*consumer.Entry
	// start is the log's. Entries are taken from the end until taken is their number.
	start int64
	taken int
	err   error
}

// Earlier puts the records that come before the list at its top. [consumer.State.Prepends] rises when it has.
// It does nothing under a filter, which only looks ahead.
func (w *Window) Earlier() {
	w.post(func() {
		if w.loadingEarlier || w.sieve.Filter != nil {
			return
		}
		var stretches []*stretch
		for _, p := range w.partitions {
			if until, known := w.low(p).Get(); known && p.assigned && !p.paused && until > p.log.Start.Value {
				stretches = append(stretches, &stretch{partition: p, version: p.version, era: p.era, until: until, start: p.log.Start.Value})
			}
		}
		if len(stretches) == 0 {
			w.prepends++
			return
		}
		w.loadingEarlier = true
		share := max(leastShare, queueBytes/len(stretches))
		reach := int64(earlierRecords)
		if listed := len(w.list.Entries()); listed > 0 {
			reach = max(1, min(reach, int64(share/(w.list.Weight()/listed))))
		}
		loads, markers, locator := w.loads, w.markers, w.locator()
		w.background(func() func() {
			var readers errgroup.Group
			readers.SetLimit(8)
			for _, s := range stretches {
				readers.Go(func() error {
					defer rescue.Terminal()
					s.err = s.read(w.scope, locator, reach, share, markers)
					return nil
				})
			}
			_ = readers.Wait() // each stretch has its own error
			return func() {
				w.loadingEarlier = false
				if w.prepends++; loads == w.loads {
					w.prepend(stretches)
				}
			}
		})
	})
}

func (w *Window) low(p *partition) model.Maybe[int64] {
	if low := w.queue(p).low; low.Known {
		return low
	}
	return w.next(p)
}

// read goes back further and further until it finds a record, and keeps the latest that fit in share.
func (s *stretch) read(ctx context.Context, l locator, reach int64, share int, markers bool) error {
	for s.from = s.until; len(s.entries) == 0 && s.from > s.start; reach *= 4 {
		until, weight := s.from, 0
		s.from = max(s.start, until-reach)
		for record, err := range l.reader.Range(ctx, fetch.Want{TopicPartition: s.TopicPartition, Offset: s.from}, until, l.settings.Fetch) {
			if err != nil {
				return err
			}
			if record.Kind.Skipped() && !markers || record.Offset >= until {
				continue
			}
			entry := &consumer.Entry{Record: record.Clone(), Era: s.era}
			s.entries, weight = append(s.entries, entry), weight+entry.Weight()
			for len(s.entries) > 1 && (weight > share || len(s.entries) > earlierRecords) {
				s.from, weight = s.entries[0].Offset+1, weight-s.entries[0].Weight()
				s.entries[0], s.entries = nil, s.entries[1:]
			}
		}
	}
	return nil
}

// prepend merges the stretches from their ends, for as long as the order of time is certain.
func (w *Window) prepend(stretches []*stretch) {
	stretches = slices.DeleteFunc(stretches, func(s *stretch) bool {
		if s.err != nil {
			w.note(consumer.Failure, fmt.Sprintf("%s: earlier records: %s", s.TopicPartition, fetch.Explain(s.err)))
		}
		return s.err != nil || s.version != s.partition.version || w.low(s.partition) != model.Some(s.until)
	})
	var merged []*consumer.Entry
	for {
		var newest *stretch
		for _, s := range stretches {
			if s.taken < len(s.entries) && (newest == nil || s.last().Timestamp >= newest.last().Timestamp) {
				newest = s
			}
		}
		if newest == nil {
			break
		}
		merged = append(merged, newest.last())
		if newest.taken++; newest.taken == len(newest.entries) && newest.from > newest.start {
			break
		}
	}
	for _, s := range stretches {
		q := w.queue(s.partition)
		if q.low = model.Some(s.from); s.taken < len(s.entries) {
			q.low.Value = s.last().Offset + 1
		}
		if s.taken > 0 {
			q.above = nil
		}
		s.report(w)
	}
	slices.Reverse(merged)
	keep := int64(everything)
	if entries := w.list.Entries(); len(entries) > 0 {
		keep = entries[w.index(w.view.Cursor)].Seq
	}
	w.list.Prepend(merged)
	if w.list.Weight() > listBytes && keep != everything {
		w.unlist(w.list.TrimBottom(listBytes*7/8, keep))
	}
}

// last is the latest entry that has not been taken.
func (s *stretch) last() *consumer.Entry { return s.entries[len(s.entries)-1-s.taken] }

// report tells the ledger which offsets hold records, unless a batch could not be read.
func (s *stretch) report(w *Window) {
	var offsets []int64
	for _, e := range s.entries {
		if e.Kind == model.KindUnreadable {
			return
		}
		if !e.Kind.Skipped() {
			offsets = append(offsets, e.Offset)
		}
	}
	w.ledger.Scanned(s.TopicPartition, s.from, offsets, s.until)
}
