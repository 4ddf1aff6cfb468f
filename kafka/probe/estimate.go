package probe

import (
	"math"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/model"
)

// bracket narrows down when the record at an offset was written. It needs only the right to describe
// the topic, takes a marker for a record, and assumes that times grow with offsets.
type bracket struct {
	// The record is no older than from, and was written before until. Zero is unknown.
	from, until time.Time
	done        bool
	// gap means that from is the time of a later record.
	gap bool
}

// precision is the share of the age within which an estimate is good enough.
const precision = 0.05

// question is the time to ask about next. The first finds the oldest record; the others halve the ratio of the ages.
func (b *bracket) question(now time.Time) time.Time {
	if b.from.IsZero() {
		return time.UnixMilli(1)
	}
	oldest, youngest := b.ages(now)
	return now.Add(-time.Duration(math.Sqrt(float64(oldest) * float64(youngest))))
}

func (b *bracket) ages(now time.Time) (oldest, youngest time.Duration) {
	const least = 250 * time.Millisecond
	if b.until.IsZero() {
		return max(least, now.Sub(b.from)), least
	}
	return max(least, now.Sub(b.from)), max(least, now.Sub(b.until))
}

// narrow takes in which record was the first at or after a time.
func (b *bracket) narrow(offset int64, asked time.Time, listed fetch.Listed, now time.Time) {
	written := time.UnixMilli(listed.Timestamp)
	switch later := !listed.Offset.Known || listed.Offset.Value > offset; {
	case b.done:
		return
	case later && asked.UnixMilli() == 1:
		// No record up to there has a time.
		if b.done, b.gap = true, true; listed.Offset.Known {
			b.from, b.until = written, written
		}
		return
	case later && (b.until.IsZero() || asked.Before(b.until)):
		b.until = asked
	case listed.Offset == model.Some(offset):
		b.from, b.until = written, written
	case !later && written.After(b.from):
		b.from = written
	}
	if !b.from.IsZero() {
		oldest, youngest := b.ages(now)
		b.done = oldest-youngest <= max(500*time.Millisecond, time.Duration(precision*float64(youngest)))
	}
}

func (b *bracket) head() model.Head {
	switch {
	case b.from.IsZero() || !b.done && b.until.IsZero():
		return model.Head{}
	case !b.done:
		return model.Head{Time: model.Some(b.until), Estimated: true, AtLeast: true}
	case b.until.After(b.from):
		return model.Head{Time: model.Some(b.from.Add(b.until.Sub(b.from) / 2)), Estimated: true}
	}
	return model.Head{Time: model.Some(b.from), Estimated: true, AtLeast: b.gap}
}

// estimate narrows the brackets of the searches that are still open, as far as the budget goes.
func (p *Probe) estimate(b *broker, queue []*head, now time.Time) {
	failed := map[*partition]bool{}
	for {
		p.mu.Lock()
		questions := p.nextListing(b, queue, failed, now)
		p.mu.Unlock()
		if len(questions) == 0 {
			return
		}
		queries := make(map[model.TopicPartition]fetch.Query, len(questions))
		for part, asked := range questions {
			queries[part.TopicPartition] = fetch.At(asked)
		}
		answers := fetch.OffsetsFrom(p.scope, p.pool, b.id, queries)

		p.mu.Lock()
		for part, asked := range questions {
			listed := answers[part.TopicPartition]
			// An answer from before the time asked for would never narrow anything.
			if failed[part] = listed.Err != nil || listed.Offset.Known && listed.Timestamp < asked.UnixMilli(); !failed[part] {
				for _, h := range part.heads {
					h.bracket.narrow(h.commit, asked, listed, now)
				}
			}
		}
		p.mu.Unlock()
	}
}

// nextListing has one question for each of the most pressing partitions. It spreads the
// lookups over the listings, so that a few brackets close rather than many stay open.
func (p *Probe) nextListing(b *broker, queue []*head, failed map[*partition]bool, now time.Time) map[*partition]time.Time {
	affordable := 0
	if b.listings > 0 {
		affordable = b.lookups / b.listings
	}
	questions := map[*partition]time.Time{}
	for _, h := range queue {
		if len(questions) >= affordable && !p.unlimited(h) {
			break
		}
		// A commit that has only just come past the watched end is dated by that watch.
		passing := h.commit >= h.partition.firstEnd && now.Sub(h.since) < stillAfter && !p.unlimited(h)
		_, taken := questions[h.partition]
		if h.unread() && !h.bracket.done && !taken && !passing && !failed[h.partition] && h.used == p.refresh {
			questions[h.partition] = h.bracket.question(now)
		}
	}
	if len(questions) > 0 {
		b.listings, b.lookups = b.listings-1, b.lookups-len(questions)
	}
	return questions
}
