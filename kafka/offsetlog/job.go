package offsetlog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/kafka/admin"
	"lagtop/kafka/fetch"
	"lagtop/model"
)

const (
	// maxFetchBytes is the most that one fetch asks for, and about what a broker sends in a refresh for partitions that are not urgent.
	maxFetchBytes = 1 << 20
	// maxBackfillTime is how long a background job reads the past before it hands over what it has. An awaited one ends with its context.
	maxBackfillTime = 30 * time.Second
	// maxEmptyAnswers is how many answers in a row without progress count as a failure.
	maxEmptyAnswers = 4
	// retryFailed is how long a partition is left alone after an unexpected error.
	retryFailed = 30 * time.Second
)

// job is one refresh's reading from one broker.
type job struct {
	admin    *admin.Client
	recycler *fetch.Recycler
	broker   int32
	// now is the time of the snapshot that started it.
	now time.Time
	// urgent partitions are read to their end, and the others until they have sent half of maxFetchBytes.
	urgent, others []*partition
	wanted         filter
	// awaited means that a snapshot waits for the job.
	awaited, askRetention bool
	onThrottle            func(time.Duration)

	decoder fetch.Decoder
	entries []entry

	// The results, which hold even if the job fails.
	updates   []update
	retention model.Maybe[time.Duration]
	// retentionAnswered is also set by a refusal, which would only be repeated.
	retentionAnswered bool
}

// run reads until it is done or ctx ends. It fails only for what concerns the whole broker or the whole topic.
func (j *job) run(ctx context.Context) error {
	err := j.read(ctx)
	// After a failure the next job goes on with a backfill, unless a snapshot needs it now.
	if err == nil || j.awaited {
		j.cutBackfillsShort()
	}
	j.addSessionTimeouts(ctx)
	return err
}

// cutBackfillsShort hands over what the urgent partitions have read so far.
func (j *job) cutBackfillsShort() {
	for _, p := range j.urgent {
		if p.backfill != nil && p.backfill.hasRead() {
			j.updates = append(j.updates, p.finishBackfill(j.wanted, true))
		}
	}
}

func (j *job) read(ctx context.Context) error {
	began := time.Now()
	pending := slices.Concat(j.urgent, j.others)
	if err := j.locate(ctx, pending); err != nil {
		return err
	}
	if j.askRetention {
		var asking sync.WaitGroup
		defer asking.Wait()
		asking.Go(func() { j.readRetention(ctx) })
	}
	pending = slices.DeleteFunc(pending, func(p *partition) bool { return !p.positioned() })
	othersBytes, emptyAnswers := 0, 0
	inTime := func() bool { return j.awaited || time.Since(began) < maxBackfillTime }
	for len(pending) > 0 && inTime() {
		// Urgent partitions read their past first and alone, so that nothing else delays it.
		asked := slices.DeleteFunc(slices.Clone(pending), func(p *partition) bool { return p.backfill == nil || !j.isUrgent(p) })
		if len(asked) == 0 {
			asked = pending
		} else {
			slices.SortStableFunc(asked, func(a, b *partition) int { return cmp.Compare(a.turn(), b.turn()) })
		}
		result, err := j.fetch(ctx, asked)
		if err != nil {
			return err
		}
		othersBytes += result.othersBytes
		pending = slices.DeleteFunc(pending, func(p *partition) bool {
			return result.finished[p] || othersBytes >= maxFetchBytes/2 && !j.isUrgent(p)
		})
		if result.progressed {
			emptyAnswers = 0
			continue
		}
		if emptyAnswers == maxEmptyAnswers {
			first := asked[0] // nothing else in the request kept it from being answered
			j.fail(first, fetch.ErrNoProgress)
			pending, emptyAnswers = slices.DeleteFunc(pending, func(p *partition) bool { return p == first }), 0
			continue
		}
		if !admin.BackOff(ctx, emptyAnswers) {
			return ctx.Err()
		}
		emptyAnswers++
	}
	return nil
}

func (j *job) readRetention(ctx context.Context) {
	defer rescue.Terminal()
	retention, err := j.admin.OffsetsRetention(ctx, j.broker)
	j.retention = model.Maybe[time.Duration]{Value: retention, Known: retention > 0}
	j.retentionAnswered = !admin.Unreachable(err)
}

// turn orders the partitions of a fetch, which serves the first ones first: the named, and then those that have looked back least.
func (p *partition) turn() int64 {
	if p.named {
		return -1
	}
	return p.backfill.borrowed
}

// hasReadPast reports whether it has read the past of an urgent partition.
func (j *job) hasReadPast() bool {
	return slices.ContainsFunc(j.updates, func(u update) bool {
		return u.past != nil && slices.ContainsFunc(j.urgent, func(p *partition) bool { return p.number == u.partition })
	})
}

func (j *job) isUrgent(p *partition) bool { return slices.Contains(j.urgent, p) }

// fetchResult says what one fetch achieved.
type fetchResult struct {
	// finished has the partitions with which this job is done.
	finished    map[*partition]bool
	progressed  bool
	othersBytes int
}

func (j *job) fetch(ctx context.Context, partitions []*partition) (fetchResult, error) {
	wants := make([]fetch.Want, len(partitions))
	for i, p := range partitions {
		wants[i] = p.want()
	}
	asked, result := time.Now(), fetchResult{finished: map[*partition]bool{}}
	limits := fetch.Limits{MaxBytes: maxFetchBytes, PartitionBytes: maxFetchBytes, Recycler: j.recycler, OnThrottle: j.onThrottle}
	parts, err := fetch.From(ctx, j.admin.Pool(), j.broker, wants, limits)
	if admin.Unreachable(err) {
		return result, err
	}
	for i, p := range partitions {
		part := &fetch.Part{Err: err}
		if err == nil {
			part = &parts[i]
		}
		if admin.Denied(part.Err) {
			return result, part.Err
		}
		result.finished[p] = j.take(p, part, asked)
		part.Lease.End()
		result.progressed = result.progressed || result.finished[p] || len(part.Batches) > 0
		if !j.isUrgent(p) {
			result.othersBytes += part.Bytes
		}
	}
	return result, nil
}

// take reports whether the job is done with the partition. An answer with no records never ends it short of the log's end.
func (j *job) take(p *partition, part *fetch.Part, asked time.Time) (finished bool) {
	switch {
	case errors.Is(part.Err, admin.ErrLeftOut):
		return false
	case admin.OutOfRange(part.Err):
		p.forgetPosition()
		return true
	case part.Err != nil:
		j.fail(p, part.Err)
		return true
	}
	p.coverage.Failure = ""
	if p.backfill == nil {
		j.entries = p.parser.parse(j.entries[:0], &chunk{part.Offset, part.Next, part.Batches}, &j.decoder, j.wanted)
		j.updates = append(j.updates, p.follow(part, j.entries, j.wanted, asked))
		return p.coverage.ReadAt.Equal(asked)
	}
	if len(part.Batches) == 0 {
		return false
	}
	withinBudget := true
	for _, c := range p.backfill.take(*part) {
		if withinBudget {
			j.entries = p.parser.parse(j.entries[:0], &c, &j.decoder, j.wanted)
			withinBudget = p.backfill.add(&c, j.entries, j.wanted)
		}
	}
	if withinBudget && p.backfill.goesOn() {
		return false
	}
	j.updates = append(j.updates, p.finishBackfill(j.wanted, false))
	return true
}

// fail sets one partition aside. A leader that has moved is simply looked up in the next snapshot.
func (j *job) fail(p *partition, err error) {
	if admin.Moved(err) {
		return
	}
	p.coverage.Failure, p.retryAt = admin.Explain(err), j.now.Add(retryFailed)
	j.updates = append(j.updates, p.complete(update{}, false))
}

// addSessionTimeouts gives the tombstones of KIP-848 members their group's session timeout, which no record has.
func (j *job) addSessionTimeouts(ctx context.Context) {
	var tombstones []*model.GroupRecord
	var groups []string
	for _, u := range j.updates {
		for i := range u.records {
			if record := &u.records[i]; record.Kind == model.RecordMember && len(record.Trails) > 0 {
				tombstones, groups = append(tombstones, record), append(groups, record.Group)
			}
		}
	}
	if len(tombstones) == 0 {
		return
	}
	slices.Sort(groups)
	timeouts, _ := j.admin.SessionTimeouts(ctx, j.broker, slices.Compact(groups)) // they stay unknown
	for _, record := range tombstones {
		record.Members[0].SessionTimeout = timeouts[record.Group]
	}
}
