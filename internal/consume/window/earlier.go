package window

import (
	"context"
	"fmt"
	"slices"

	"lagtop/internal/consume"
	"lagtop/kafka/admin"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
)

// maxEarlierRecords is the most that one call for earlier records keeps of a partition.
const maxEarlierRecords = 200

// earlierRange is a partition's records just before those in the list.
type earlierRange struct {
	partition            *consume.Partition
	name                 model.TopicPartition
	version, incarnation int
	// The entries are all that there is from the offset from up to until.
	from, until, logStart int64
	entries               []*consumer.Entry
	weight                int
	// taken counts the entries that have been merged, from the end.
	taken int
	err   error
}

// Earlier puts the records that come before the list at its top. [consumer.State.Prepends] rises when it has.
// It does nothing under a filter, which only looks ahead.
func (w *Window) Earlier() {
	w.loop.Post(func() {
		if w.loadingEarlier || w.filter.on() {
			return
		}
		var ranges []*earlierRange
		for _, p := range w.loop.Partitions() {
			until, known := w.low(p).Get()
			hasEarlier, isBeingRead := known && until > p.Log.Start.Value(), p.Assigned && !p.Paused
			if hasEarlier && isBeingRead {
				ranges = append(ranges, &earlierRange{
					partition: p, name: p.TopicPartition, version: p.Version(), incarnation: p.Incarnation,
					from: until, until: until, logStart: p.Log.Start.Value(),
				})
			}
		}
		if len(ranges) == 0 {
			w.prepends++
			return
		}
		read := earlierRead{
			reader: w.client.Reader(), limits: w.loop.Options().Settings.Fetch, markers: w.markers,
			share: max(consume.MinPartitionBytes, queueBytes/len(ranges)), step: maxEarlierRecords,
		}
		if listed := len(w.list.Entries()); listed > 0 {
			read.step = max(1, min(read.step, int64(read.share/(w.list.Weight()/listed))))
		}
		w.loadingEarlier = true
		loads := w.loads
		w.loop.Go(func(ctx context.Context) func() {
			read.run(ctx, ranges)
			return func() {
				w.loadingEarlier = false
				w.prepends++
				if loads == w.loads {
					w.prepend(ranges)
				}
			}
		})
	})
}

func (w *Window) low(p *consume.Partition) model.Maybe[int64] {
	if low := w.queue(p).low; low.Known {
		return low
	}
	return w.next(p)
}

// earlierRead is one call for earlier records, off the loop.
type earlierRead struct {
	reader  *fetch.Reader
	limits  fetch.Limits
	markers bool
	// share is the most that is kept of a partition, in bytes, and step how many offsets to go back at first.
	share int
	step  int64
}

// run goes back further and further in each range until it finds a record.
func (read earlierRead) run(ctx context.Context, ranges []*earlierRange) {
	for step := read.step; len(ranges) > 0; step *= 4 {
		steps := make([]fetch.Range, len(ranges))
		for i, r := range ranges {
			steps[i] = fetch.Range{TopicPartition: r.name, From: max(r.logStart, r.from-step), Until: r.from}
			r.from = steps[i].From
		}
		errs := read.reader.Ranges(ctx, steps, read.limits, func(i int, record *model.Record) bool {
			if listed := read.markers || !record.Kind.Skipped(); listed && record.Offset < steps[i].Until {
				ranges[i].add(record, read.share)
			}
			return true
		})
		var empty []*earlierRange
		for i, r := range ranges {
			r.err = errs[i]
			if r.err == nil && len(r.entries) == 0 && r.from > r.logStart {
				empty = append(empty, r)
			}
		}
		ranges = empty
	}
}

// add keeps the latest records that fit in share.
func (r *earlierRange) add(record *model.Record, share int) {
	entry := &consumer.Entry{Record: record.Clone(), Incarnation: r.incarnation}
	r.entries, r.weight = append(r.entries, entry), r.weight+entry.Weight()
	for len(r.entries) > 1 && (r.weight > share || len(r.entries) > maxEarlierRecords) {
		r.from, r.weight = r.entries[0].Offset+1, r.weight-r.entries[0].Weight()
		r.entries[0], r.entries = nil, r.entries[1:]
	}
}

// last is the latest entry that has not been taken.
func (r *earlierRange) last() *consumer.Entry { return r.entries[len(r.entries)-1-r.taken] }

func (w *Window) prepend(ranges []*earlierRange) {
	ranges = slices.DeleteFunc(ranges, func(r *earlierRange) bool {
		if r.err != nil {
			w.loop.Note(consumer.Failure, fmt.Sprintf("%s: earlier records: %s", r.name, admin.Explain(r.err)))
		}
		return r.err != nil || r.version != r.partition.Version() || w.low(r.partition) != model.Some(r.until)
	})
	merged := mergeBackwards(ranges)
	for _, r := range ranges {
		q := w.queue(r.partition)
		q.low = model.Some(r.from)
		if r.taken < len(r.entries) {
			q.low.Value = r.last().Offset + 1
		}
		if r.taken > 0 {
			q.above = nil
		}
		w.noteScanned(r)
	}
	keep := int64(everything)
	if entries := w.list.Entries(); len(entries) > 0 {
		keep = entries[w.index(w.view.Cursor)].Seq
	}
	w.list.Prepend(merged)
	if w.list.Weight() > listBytes && keep != everything {
		w.refetch(w.list.TrimBottom(trimmedBytes, keep))
	}
}

// mergeBackwards takes entries from the ends of the ranges for as long as their order in time is certain, and returns them oldest first.
func mergeBackwards(ranges []*earlierRange) (merged []*consumer.Entry) {
	for {
		var newest *earlierRange
		for _, r := range ranges {
			if r.taken < len(r.entries) && (newest == nil || r.last().Timestamp >= newest.last().Timestamp) {
				newest = r
			}
		}
		if newest == nil {
			break
		}
		merged = append(merged, newest.last())
		newest.taken++
		if newest.taken == len(newest.entries) && newest.from > newest.logStart {
			break
		}
	}
	slices.Reverse(merged)
	return merged
}

// noteScanned tells the ledger which offsets hold records, unless a batch could not be read.
func (w *Window) noteScanned(r *earlierRange) {
	var offsets []int64
	for _, e := range r.entries {
		if e.Kind == model.KindUnreadable {
			return
		}
		if !e.Kind.Skipped() {
			offsets = append(offsets, e.Offset)
		}
	}
	w.loop.Ledger.Scanned(r.name, r.from, offsets, r.until)
}
