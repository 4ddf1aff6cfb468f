package fetch

import (
	"context"

	"lagtop/model"
)

// Last finds where the last n records of each range begin, or its From if it holds fewer.
// It reads them, batched as by [Reader.Ranges], because compaction and transactions leave
// offsets without a record. An offset is valid only if its error is nil.
func (r *Reader) Last(ctx context.Context, ranges []Range, n int64, limits Limits) (offsets []int64, errs []error) {
	offsets, errs = make([]int64, len(ranges)), make([]error, len(ranges))
	missing := make([]int64, len(ranges))
	for i := range ranges {
		offsets[i], missing[i] = ranges[i].Until, n
	}
	const growth, maxStep = 4, 1 << 60
	for step := n; ; step = min(step, maxStep) * growth {
		var steps []Range
		var indexes []int
		for i, whole := range ranges {
			if errs[i] == nil && missing[i] > 0 && offsets[i] > whole.From {
				from := max(whole.From, offsets[i]-step)
				steps, indexes = append(steps, Range{TopicPartition: whole.TopicPartition, From: from, Until: offsets[i]}), append(indexes, i)
			}
		}
		if len(steps) == 0 {
			return offsets, errs
		}
		found := make([]offsetRuns, len(steps))
		failed := r.Ranges(ctx, steps, limits, func(j int, record *model.Record) bool {
			if !record.Kind.Skipped() && record.Offset < steps[j].Until {
				found[j].add(record.Offset)
			}
			return true
		})
		for j, i := range indexes {
			errs[i] = failed[j]
			offsets[i], missing[i] = found[j].last(missing[i], steps[j].From)
		}
	}
}

// offsetRuns holds rising offsets as runs of consecutive ones.
type offsetRuns []struct{ from, until int64 }

func (runs *offsetRuns) add(offset int64) {
	if last := len(*runs) - 1; last >= 0 && (*runs)[last].until == offset {
		(*runs)[last].until++
		return
	}
	*runs = append(*runs, struct{ from, until int64 }{offset, offset + 1})
}

// last returns the first of the last n offsets or, if there are fewer, start and how many are missing.
func (runs offsetRuns) last(n, start int64) (offset, missing int64) {
	for i := len(runs) - 1; i >= 0; i-- {
		length := runs[i].until - runs[i].from
		if length >= n {
			return runs[i].until - n, 0
		}
		n -= length
	}
	return start, n
}
