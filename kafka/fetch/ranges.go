package fetch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/jobs"
	"lagtop/model"
)

// Range is a partition's offsets from From up to, and not including, Until.
type Range struct {
	model.TopicPartition
	From, Until int64
	// Expected, if not zero, is how many offsets the caller expects to read before
	// it stops the range. It only keeps the requests small.
	Expected int64
	// Producer, if known, leaves out the batches of every other producer id.
	Producer model.Maybe[int64]
}

// ErrNoProgress means that the broker kept answering with no records before the end of the log.
var ErrNoProgress = errors.New("the broker keeps sending no records although the log goes on")

const (
	defaultMaxBytes       = 8 << 20
	defaultPartitionBytes = 1 << 20
	// maxEmptyAnswers is how many answers in a row may be empty before ErrNoProgress.
	maxEmptyAnswers = 12
	// RemoteReadWait is the MaxWait after an empty answer. Some releases give a read from tiered storage only that long.
	RemoteReadWait = 500 * time.Millisecond
)

// Ranges reads many ranges at once, with one Fetch at a time to each leader, sized to what is left to read.
//
// It calls each, on the caller's goroutine, with the index of a range and its records of every kind
// in order. Records of different ranges interleave. A record lasts only during the call, and returning
// false stops that range. A range also ends where its log ends now. The result has each range's error.
//
// MinBytes and MaxWait are ignored, and zero byte limits mean 8 MB a fetch and 1 MB a partition.
func (r *Reader) Ranges(ctx context.Context, ranges []Range, limits Limits, each func(i int, record *model.Record) bool) []error {
	limits.MinBytes, limits.MaxWait, limits.Recycler = 0, 0, nil
	limits.MaxBytes = min(cmp.Or(limits.MaxBytes, defaultMaxBytes), defaultMaxBytes)
	limits.PartitionBytes = cmp.Or(limits.PartitionBytes, defaultPartitionBytes)
	read := rangeRead{reader: r, limits: limits, each: each, errs: make([]error, len(ranges))}
	defer read.fetches.Cancel()
	for i, wanted := range ranges {
		if wanted.From < wanted.Until {
			read.open = append(read.open, &rangeState{Range: wanted, index: i, next: wanted.From})
		}
	}
	for len(read.open) > 0 && ctx.Err() == nil {
		read.startFetches(ctx)
		read.awaitFetch(ctx)
		read.open = slices.DeleteFunc(read.open, func(s *rangeState) bool { return s.done })
	}
	for _, s := range read.open {
		read.errs[s.index] = context.Cause(ctx)
	}
	return read.errs
}

// rangeRead is one call of [Reader.Ranges].
type rangeRead struct {
	reader  *Reader
	limits  Limits
	each    func(int, *model.Record) bool
	decoder Decoder
	fetches jobs.Scheduler[rangeFetch]
	open    []*rangeState
	errs    []error
}

// rangeState is how far one range has been read.
type rangeState struct {
	Range
	index          int
	next           int64
	sizer          Sizer
	fetching, done bool
	// failures and emptyAnswers count since the last progress. The range is not fetched before retryAt.
	failures, emptyAnswers int
	retryAt                time.Time
}

// rangeFetch is one Fetch, with a part for each range unless it failed.
type rangeFetch struct {
	ranges []*rangeState
	parts  []Part
}

// offsetsToRead is what the next fetch should cover. Beyond the expected offsets it doubles what has been read.
func (s *rangeState) offsetsToRead() int64 {
	if s.Expected == 0 {
		return s.Until - s.next
	}
	return min(s.Until-s.next, max(s.Expected, s.next-s.From))
}

// startFetches asks each idle leader for its ranges, in the caller's order.
func (read *rangeRead) startFetches(ctx context.Context) {
	now := time.Now()
	ready := map[model.TopicPartition]*rangeState{} // a Fetch names a partition only once
	var partitions []model.TopicPartition
	for _, s := range read.open {
		if s.fetching || s.retryAt.After(now) {
			continue
		}
		s.retryAt = time.Time{}
		if ready[s.TopicPartition] == nil {
			ready[s.TopicPartition], partitions = s, append(partitions, s.TopicPartition)
		}
	}
	byLeader, leaderless := read.reader.admin.Route(ctx, partitions)
	for p, err := range leaderless {
		read.fail(ready[p], err)
	}
	for leader, led := range byLeader {
		if read.fetches.Busy(leader) {
			continue
		}
		ranges, wants, limits := make([]*rangeState, len(led)), make([]Want, len(led)), read.limits
		for i, p := range led {
			s := ready[p]
			s.fetching = true
			ranges[i] = s
			wants[i] = Want{TopicPartition: p, Offset: s.next, MaxBytes: s.sizer.Bytes(s.offsetsToRead(), limits.PartitionBytes, i == 0)}
		}
		if ranges[0].emptyAnswers > 0 {
			limits.MinBytes, limits.MaxWait = 1, RemoteReadWait
		}
		read.fetches.Start(ctx, leader, func(ctx context.Context) (rangeFetch, error) {
			parts, err := From(ctx, read.reader.admin.Pool(), leader, wants, limits)
			return rangeFetch{ranges, parts}, err
		})
	}
}

// awaitFetch handles the next answer, or returns when a range is due to be retried.
func (read *rangeRead) awaitFetch(ctx context.Context) {
	var due time.Time
	fetching := false
	for _, s := range read.open {
		fetching = fetching || s.fetching
		if waits := !s.done && !s.retryAt.IsZero(); waits && (due.IsZero() || s.retryAt.Before(due)) {
			due = s.retryAt
		}
	}
	wake := ctx
	if !due.IsZero() {
		var cancel context.CancelFunc
		wake, cancel = context.WithDeadline(ctx, due)
		defer cancel()
	} else if !fetching {
		return
	}
	if job := read.fetches.Next(wake); job != nil {
		read.handle(ctx, job.Result, job.Err)
	}
}

func (read *rangeRead) handle(ctx context.Context, fetched rangeFetch, err error) {
	received, largestBatch := 0, 0
	for i, s := range fetched.ranges {
		s.fetching = false
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			read.fail(s, err)
			continue
		}
		part := &fetched.parts[i]
		if part.Err != nil && !errors.Is(part.Err, admin.ErrLeftOut) {
			read.fail(s, part.Err)
			continue
		}
		if limit, known := read.limits.Limit(part.Log).Get(); known {
			s.Until = min(s.Until, limit)
		}
		switch hadRoom := received+int(part.MaxBytes) <= int(read.limits.MaxBytes); {
		case len(part.Batches) > 0:
			s.sizer.Observe(part)
			largestBatch = max(largestBatch, s.sizer.largestBatch)
			read.deliver(s, part)
		case s.next >= s.Until:
			s.done = true
		case received == 0:
			read.retryEmpty(s)
		case hadRoom:
			s.sizer.DidNotFit(part.MaxBytes, largestBatch)
		}
		received += part.Bytes
	}
}

func (read *rangeRead) deliver(s *rangeState, part *Part) {
	s.next, s.failures, s.emptyAnswers = part.Next, 0, 0
	s.done = s.next >= s.Until
	for i := range part.Batches {
		batch := &part.Batches[i]
		if s.Producer.Known && batch.ProducerID != s.Producer.Value {
			continue
		}
		for record := range read.decoder.Records(batch) {
			// An unreadable batch is reported at its last offset, which may lie beyond the range.
			inRange := record.Offset < s.Until || record.Kind == model.KindUnreadable && batch.First < s.Until
			if !inRange || !read.each(s.index, record) {
				s.done = true
				return
			}
		}
		if batch.Last+1 >= s.Until {
			return
		}
	}
}

// retryEmpty is for a partition that sent nothing although its size was no obstacle,
// as when tiered storage is slow. That is not the end of the range.
func (read *rangeRead) retryEmpty(s *rangeState) {
	if s.emptyAnswers == maxEmptyAnswers {
		s.done, read.errs[s.index] = true, ErrNoProgress
		return
	}
	s.retryAt = time.Now().Add(read.reader.backoff(s.emptyAnswers))
	s.emptyAnswers++
}

func (read *rangeRead) fail(s *rangeState, err error) {
	if !read.reader.admin.RetryLeader(s.TopicPartition, err, s.failures) {
		s.done, read.errs[s.index] = true, err
		return
	}
	s.retryAt = time.Now().Add(read.reader.backoff(s.failures))
	s.failures++
}
