package feed

import (
	"time"

	"lagtop/model"
)

// Progress is how far a feed has come.
type Progress struct {
	// Left counts the offsets that are still to be read, if the feed has bounds.
	Left model.Maybe[int64]
	// Committed counts the delivered records that a stored commit has passed.
	Committed int64
	// Waiting is true while the group has yet to share out its partitions.
	Waiting bool
}

// Progress adds up the sessions'.
func (f *Feed) Progress() Progress {
	f.mu.Lock()
	defer f.mu.Unlock()
	sum := Progress{Left: model.Maybe[int64]{Known: true}}
	for _, s := range f.statuses {
		sum.Committed += s.committed
		sum.Waiting = sum.Waiting || !s.settled
		sum.Left.Value += s.left.Value
		sum.Left.Known = sum.Left.Known && s.left.Known
	}
	return sum
}

// status is where one session stands.
type status struct {
	// settled is false until the session knows its partitions, and during a rebalance.
	settled    bool
	generation int32
	// mayGetMore is true while the group may yet hand over more partitions.
	mayGetMore bool
	// bounds are those that the counts refer to.
	bounds *Bounds
	// finished counts the partitions that were read to their bound or given up, and unfinished the others.
	finished, unfinished int
	left                 model.Maybe[int64]
	committed            int64
}

func (o *output) Publish() {
	s := status{settled: o.loop.KnowsPartitions(), bounds: o.bounds, committed: o.committed}
	if o.options.Join != nil {
		m := o.loop.Membership()
		s.settled, s.generation = m.Settled, m.Generation
		s.mayGetMore = m.Settled && o.isYoung(m.Generation)
	}
	s.left.Known = o.bounds != nil && s.settled
	for _, p := range o.loop.Partitions() {
		switch q := o.queue(p); {
		case !p.Granted:
		case o.finished(q):
			s.finished++
		default:
			s.unfinished++
			s.left.Value += max(0, o.bounds.end(p.TopicPartition).Value-q.next.Value)
			s.left.Known = s.left.Known && q.next.Known
		}
	}
	o.feed.setStatus(o.index, s)
}

func (o *output) finished(q *queue) bool {
	if q.offered != nil || len(q.batches) > 0 {
		return false
	}
	return q.givenUp || q.next.Known && o.fetchedToBound(q)
}

// isYoung reports whether a generation is so young that a cooperative rebalance may yet bring its second round.
func (o *output) isYoung(generation int32) bool {
	wait := 2*o.options.Settings.HeartbeatInterval + time.Second
	if generation != o.generation {
		o.generation, o.generationAt = generation, time.Now()
		o.loop.StepAfter(wait)
	}
	return time.Since(o.generationAt) < wait
}

// setStatus starts the feed once all sessions are in one generation, and ends it once all have reached the bounds.
func (f *Feed) setStatus(session int, latest status) {
	f.update(func() {
		f.statuses[session] = latest
		finished, atBounds, mayGetMore := 0, f.bounds != nil, false
		for _, s := range f.statuses {
			if !s.settled || s.generation != latest.generation {
				return
			}
			finished += s.finished
			atBounds = atBounds && s.bounds == f.bounds && s.unfinished == 0
			mayGetMore = mayGetMore || s.mayGetMore
		}
		f.started = true
		if atBounds && (!mayGetMore || finished >= len(f.bounds.ends)) {
			f.ended = true
		}
	})
}
