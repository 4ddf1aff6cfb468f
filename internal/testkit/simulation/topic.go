package simulation

import (
	"math"
	"sort"
	"time"

	"lagtop/model"
)

// partition is a log, and the group's place in it.
type partition struct {
	model.TopicPartition
	// share is its weight in the traffic.
	share              float64
	spans              []span
	start, stable, end int64
	// open is the first span of the open transaction, if stable is below end.
	open int

	owner *member
	// position is the next offset to fetch, in the span of index cursor or later; done is the one after the last record processed.
	position, done int64
	cursor         int
	committed      model.Offset
	trail          model.CommitTrail
	// moves are some of the latest commits that moved, and flushedAt is when a sink last wrote its records out.
	moves     []model.PastCommit
	flushedAt time.Duration
	jumps     []model.CommitJump
	// keyShare is that of its commonest key.
	keyShare float64
	// bad is a record that cannot be processed.
	bad model.Maybe[int64]
}

// span is offsets that were written within a second.
type span struct {
	end int64
	at  time.Duration
	// skipped are markers and aborted records.
	skipped bool
}

type producer struct {
	// rate is the traffic as of the last whole second.
	rate float64
	// ends is when the open transaction does.
	ends time.Duration
	hung bool
}

// AddPartitions grows the topic. Members notice only at [World.RefreshMetadata].
func (w *World) AddPartitions(n int) {
	for range n {
		name := w.topicOf(len(w.partitions))
		w.partitions = append(w.partitions, &partition{TopicPartition: name, share: 1})
	}
}

// SetShare gives a partition that many times an even share of the traffic.
func (w *World) SetShare(partition int, share float64) { w.partitions[partition].share = share }

// HangTransaction keeps the producer's transaction open for ever, while it goes on writing.
func (w *World) HangTransaction() { w.producer.hung = true }

// DeleteRecords deletes a partition's records up to that many beyond the commit.
func (w *World) DeleteRecords(partition int, unread int64) {
	p := w.partitions[partition]
	p.start = min(p.end, p.committed.Value()+unread)
}

// Write adds records to a partition at once.
func (w *World) Write(partition int, n int64) { w.write(w.partitions[partition], n) }

func (w *World) produce() {
	if w.Now%time.Second == tick {
		w.producer.rate = w.Traffic(w.Now)
	}
	mean := w.producer.rate * tick.Seconds() / float64(len(w.partitions))
	for _, p := range w.partitions {
		if n := w.arrivals(mean * p.share); n > 0 {
			w.write(p, n)
		}
	}
	if w.Transaction > 0 && w.Now >= w.producer.ends && !w.producer.hung {
		w.endTransaction(w.rand.Float64() < w.AbortShare)
		w.producer.ends = w.Now + w.Transaction
	}
}

// arrivals is a number with about the mean and the variance of a Poisson process.
func (w *World) arrivals(mean float64) int64 {
	if mean < 3 {
		return int64(mean + w.rand.Float64())
	}
	return int64(mean + 0.5 + math.Sqrt(3*mean)*(2*w.rand.Float64()-1))
}

func (w *World) write(p *partition, n int64) {
	transactional := w.Transaction > 0 || w.producer.hung
	begins := transactional && p.stable == p.end
	p.end += n
	if !transactional {
		p.stable = p.end
	}
	last := len(p.spans) - 1
	if begins {
		p.open = last + 1
	}
	lastIsOpen := last >= 0 && !p.spans[last].skipped && w.Now-p.spans[last].at < time.Second
	if begins || !lastIsOpen {
		p.spans = append(p.spans, span{end: p.end, at: w.Now})
	} else {
		p.spans[last].end = p.end
	}
}

func (w *World) endTransaction(abort bool) {
	for _, p := range w.partitions {
		if p.stable == p.end {
			continue
		}
		for i := p.open; abort && i < len(p.spans); i++ {
			p.spans[i].skipped = true
		}
		p.end++
		p.spans, p.stable = append(p.spans, span{end: p.end, at: w.Now, skipped: true}), p.end
	}
}

// spanAt is the index of the span that holds an offset, or the number of spans.
func (p *partition) spanAt(offset int64) int {
	return sort.Search(len(p.spans), func(i int) bool { return p.spans[i].end > offset })
}

func (p *partition) seek(offset int64) {
	p.position, p.done, p.cursor = offset, offset, max(0, p.spanAt(offset)-1)
}

// read takes up to n committed records, passing over what a consumer never sees.
func (p *partition) read(n int64) (got int64) {
	limit := p.stable
	if p.bad.Known && p.position <= p.bad.Value {
		limit = min(limit, p.bad.Value)
	}
	for p.position < limit && got < n {
		switch s := &p.spans[p.cursor]; {
		case s.end <= p.position:
			p.cursor++
		case s.skipped:
			p.position = s.end
		default:
			step := min(s.end, limit, p.position+n-got) - p.position
			p.position, got = p.position+step, got+step
			p.done = p.position
		}
	}
	return got
}
