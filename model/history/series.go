package history

import (
	"iter"
	"time"

	"lagtop/model"
)

const (
	// Span is how much of the past is kept.
	Span = time.Hour
	// A series keeps its last seriesDetail points as they came, and one in each seriesStep before them.
	seriesDetail = 150
	seriesStep   = 20 * time.Second
	// seriesSlack is how many points are appended between two thinnings.
	seriesSlack = 40
)

// Series is a group's total lag over time: every refresh for the last few
// minutes, and before that the peak of every twenty seconds. Copies share their
// points, which are never overwritten. The zero Series is empty.
type Series struct {
	origin time.Time
	points []point
	// last follows the points. It is apart from them because it grows for as long as the lag stays the same.
	last model.Maybe[point]
}

// point says that the lag was the same from one instant to another, in tenths of a second from the origin.
type point struct {
	from, to uint32
	lag      float32
}

const seriesTick = 100 * time.Millisecond

// Start is the time of the oldest point, and zero if there is none.
func (s Series) Start() time.Time {
	for p := range s.all() {
		return s.time(p.from)
	}
	return time.Time{}
}

func (s Series) all() iter.Seq[point] {
	return func(yield func(point) bool) {
		for _, p := range s.points {
			if !yield(p) {
				return
			}
		}
		if s.last.Known {
			yield(s.last.Value)
		}
	}
}

func (s Series) ticks(t time.Time) uint32 { return uint32(max(0, t.Sub(s.origin)) / seriesTick) }

func (s Series) time(ticks uint32) time.Time { return s.origin.Add(time.Duration(ticks) * seriesTick) }

// Sample divides the time from one instant to another into n equal parts, and
// gives the highest lag in each. A part in which the lag was not known is unknown.
func (s Series) Sample(from, to time.Time, n int) []model.Maybe[float64] {
	parts := make([]model.Maybe[float64], max(n, 0))
	width := max(to.Sub(from), 1)
	part := func(t time.Time) int { return min(n-1, int(float64(n)*float64(t.Sub(from))/float64(width))) }
	for p := range s.all() {
		first, last := s.time(p.from), s.time(p.to)
		if last.Before(from) || first.After(to) {
			continue
		}
		for i := max(0, part(first)); i <= part(last); i++ {
			parts[i] = model.Some(max(parts[i].Value, float64(p.lag)))
		}
	}
	return parts
}

// With returns the series with one more point, which stands for the time from
// one instant to another. Call it only on the latest copy.
func (s Series) With(from, to time.Time, lag int64) Series {
	return s.withValue(from, to, float32(lag))
}

func (s Series) withValue(from, to time.Time, value float32) Series {
	last, hasLast := s.last.Get()
	if !hasLast {
		s.origin = from
	}
	next := point{min(s.ticks(from)+1, s.ticks(to)), s.ticks(to), value}
	if hasLast && next.continues(last) {
		return s.until(to)
	}
	if hasLast {
		if len(s.points) == cap(s.points) {
			s = s.thinned(to)
		}
		s.points = append(s.points, last)
	}
	s.last = model.Some(next)
	return s
}

func (p point) continues(before point) bool { return p.lag == before.lag && p.from <= before.to+1 }

// until returns the series with its last value held until then.
func (s Series) until(to time.Time) Series {
	if s.last.Known {
		s.last.Value.to = s.ticks(to)
	}
	return s
}

// thinned returns a copy with room to grow, in which old points and runs of one value are merged.
func (s Series) thinned(now time.Time) Series {
	const step = uint32(seriesStep / seriesTick)
	var buffer [seriesDetail + seriesSlack + 2*Span/seriesStep]point
	kept := buffer[:0]
	for i, p := range s.points {
		if now.Sub(s.time(p.to)) > Span {
			continue
		}
		if len(kept) > 0 {
			last := &kept[len(kept)-1]
			old := i < len(s.points)-seriesDetail && p.to/step == last.to/step && p.to-last.from < 2*step
			if old || p.continues(*last) {
				last.to, last.lag = p.to, max(last.lag, p.lag)
				continue
			}
		}
		kept = append(kept, p)
	}
	s.points = append(make([]point, 0, len(kept)+seriesSlack), kept...)
	return s
}
