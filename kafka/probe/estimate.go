package probe

import (
	"cmp"
	"context"
	"math"
	"time"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// timeBounds narrows down when the record at an offset was written. It needs only the right to describe
// the topic, takes a marker for a record, and assumes that times grow with offsets.
type timeBounds struct {
	// The record is no older than from, and was written before until. Zero is unknown.
	from, until time.Time
	done        bool
	// gap means that from is the time of a later record.
	gap bool
}

// precision is the share of the age within which an estimate is good enough.
const precision = 0.05

// question is the time to ask about next. The first finds the oldest record; the others halve the ratio of the ages.
func (b *timeBounds) question(now time.Time) time.Time {
	if b.from.IsZero() {
		return time.UnixMilli(1)
	}
	oldest, youngest := b.ages(now)
	return now.Add(-time.Duration(math.Sqrt(float64(oldest) * float64(youngest))))
}

func (b *timeBounds) ages(now time.Time) (oldest, youngest time.Duration) {
	const minAge = 250 * time.Millisecond
	if b.until.IsZero() {
		return max(minAge, now.Sub(b.from)), minAge
	}
	return max(minAge, now.Sub(b.from)), max(minAge, now.Sub(b.until))
}

// narrow takes in which record was the first at or after a time.
func (b *timeBounds) narrow(offset int64, asked time.Time, listed admin.Listed, now time.Time) {
	written := time.UnixMilli(listed.Timestamp)
	switch later := !listed.Offset.Known() || listed.Offset.Value() > offset; {
	case b.done:
		return
	case later && asked.UnixMilli() == 1:
		// No record up to there has a time.
		b.done, b.gap = true, true
		if listed.Offset.Known() {
			b.from, b.until = written, written
		}
		return
	case later && (b.until.IsZero() || asked.Before(b.until)):
		b.until = asked
	case listed.Offset == model.OffsetOf(offset):
		b.from, b.until = written, written
	case !later && written.After(b.from):
		b.from = written
	}
	if !b.from.IsZero() {
		oldest, youngest := b.ages(now)
		b.done = oldest-youngest <= max(500*time.Millisecond, time.Duration(precision*float64(youngest)))
	}
}

func (b *timeBounds) head() model.Head {
	switch {
	case b == nil, b.from.IsZero(), !b.done && b.until.IsZero():
		return model.Head{}
	case !b.done:
		return model.Head{Time: model.TimestampOf(b.until), Estimated: true, AtLeast: true}
	case b.until.After(b.from):
		return model.Head{Time: model.TimestampOf(b.from.Add(b.until.Sub(b.from) / 2)), Estimated: true}
	}
	return model.Head{Time: model.TimestampOf(b.from), Estimated: true, AtLeast: b.gap}
}

// estimate narrows the bounds of the searches that are still open, as far as the budget goes.
func (p *Probe) estimate(ctx context.Context, b *broker, queue []*search, now time.Time) {
	failed := map[*partition]bool{}
	for {
		p.mu.Lock()
		questions := p.nextLookups(b, queue, failed, now)
		p.mu.Unlock()
		if len(questions) == 0 {
			return
		}
		queries := make(map[model.TopicPartition]admin.Query, len(questions))
		for part, asked := range questions {
			queries[part.TopicPartition] = admin.At(asked)
		}
		answers := p.admin.ListOffsetsAt(ctx, b.id, queries)

		p.mu.Lock()
		for part, asked := range questions {
			listed := answers[part.TopicPartition]
			// An answer from before the time asked for would never narrow anything.
			tooEarly := listed.Offset.Known() && listed.Timestamp < asked.UnixMilli()
			failed[part] = listed.Err != nil || tooEarly
			if !failed[part] {
				for _, s := range part.searches {
					s.bounds = cmp.Or(s.bounds, &timeBounds{})
					s.bounds.narrow(s.commit, asked, listed, now)
				}
			}
		}
		p.mu.Unlock()
	}
}

// nextLookups has one question for each of the most urgent partitions. It spreads the
// lookups over the requests, so that a few bounds close rather than many stay open.
func (p *Probe) nextLookups(b *broker, queue []*search, failed map[*partition]bool, now time.Time) map[*partition]time.Time {
	affordable := 0
	if b.listOffsets > 0 {
		affordable = b.lookups / b.listOffsets
	}
	questions := map[*partition]time.Time{}
	for _, s := range queue {
		if len(questions) >= affordable && !p.unlimited(s) {
			break
		}
		needsDate := p.unlimited(s) || !s.datedByPolling(now)
		wanted := s.unread() && s.lastRefresh == p.refresh && needsDate
		_, taken := questions[s.partition]
		bounds := cmp.Or(s.bounds, &timeBounds{})
		askable := !taken && !failed[s.partition]
		if wanted && askable && !bounds.done {
			questions[s.partition] = bounds.question(now)
		}
	}
	if len(questions) > 0 {
		b.listOffsets, b.lookups = b.listOffsets-1, b.lookups-len(questions)
	}
	return questions
}
