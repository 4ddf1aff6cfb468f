package history

import (
	"math"
	"time"

	"lagtop/model"
)

// curve is an offset that grows with time, as a few marks with straight lines
// between them. When it is full it drops the mark that matters least, so it
// keeps the corners, and more of the recent ones.
type curve struct {
	marks [10]mark
	n     int
}

type mark struct {
	at     instant
	offset int64
}

func (c *curve) first() mark { return c.marks[0] }
func (c *curve) last() mark  { return c.marks[c.n-1] }

func (c *curve) add(at instant, offset int64) {
	switch {
	case c.n > 0 && c.last().at == at, c.n > 1 && c.marks[c.n-2].offset == offset:
		c.n--
	case c.n == len(c.marks):
		drop := c.leastMark(at)
		copy(c.marks[drop:], c.marks[drop+1:])
		c.n--
	}
	c.marks[c.n] = mark{at, offset}
	c.n++
}

func (c *curve) leastMark(now instant) int {
	if now-c.marks[1].at > Span {
		return 0
	}
	least, leastError := 1, math.Inf(1)
	for i := 1; i < c.n-1; i++ {
		before, m, after := c.marks[i-1], c.marks[i], c.marks[i+1]
		area := float64(m.offset-before.offset)*float64(after.at-before.at) - float64(after.offset-before.offset)*float64(m.at-before.at)
		age := float64(now - m.at + rateWindow/4)
		if weighed := math.Abs(area) / (age * age); weighed < leastError {
			least, leastError = i, weighed
		}
	}
	return least
}

// since is how far the curve has risen from an instant to its last mark.
func (c *curve) since(at instant) float64 {
	last := c.last()
	if at >= last.at {
		return 0
	}
	for i := c.n - 1; i > 0; i-- {
		if before, after := c.marks[i-1], c.marks[i]; before.at <= at {
			part := float64(after.at-at) / float64(after.at-before.at)
			return float64(last.offset-after.offset) + part*float64(after.offset-before.offset)
		}
	}
	return float64(last.offset - c.first().offset)
}

// rate is the rise in a second between two instants, as far as the curve covers them.
func (c *curve) rate(from, to instant) model.Maybe[float64] {
	if c.n < 2 {
		return model.Maybe[float64]{}
	}
	from, to = max(from, c.first().at), min(to, c.last().at)
	if to-from < shortestRateWindow {
		return model.Maybe[float64]{}
	}
	return model.Some(max(0, c.since(from)-c.since(to)) / (to - from).Seconds())
}

const (
	rateWindow         = time.Minute
	shortestRateWindow = 400 * time.Millisecond
)

// passed is when the curve rose beyond an offset, if it did so between its marks.
func (c *curve) passed(offset int64) (instant, bool) {
	for i := c.n - 1; i > 0; i-- {
		if before, after := c.marks[i-1], c.marks[i]; before.offset <= offset && offset < after.offset {
			return between(before, after, offset), true
		}
	}
	return 0, false
}

// between is when the record at an offset was written, if records came evenly between two marks.
func between(before, after mark, offset int64) instant {
	part := (float64(offset-before.offset) + 0.5) / float64(after.offset-before.offset)
	return before.at + instant(part*float64(after.at-before.at))
}
