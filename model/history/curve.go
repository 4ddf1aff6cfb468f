package history

import (
	"math"

	"lagtop/model"
)

// curve is an offset that grows with time, as a few samples with straight lines
// between them. When it is full it drops the sample that matters least, so it
// keeps the corners, and more of the recent ones. One that a partition has is never changed, and nil is empty.
type curve struct {
	samples [10]sample
	n       int
}

type sample struct {
	at     instant
	offset int64
}

// curveTable has the curves that one snapshot has led to. All the groups that have watched
// a partition for equally long thus share the curve of its ends, which is worked out once.
type curveTable struct {
	steps map[curveStep]*curve
	// bySum lets curves that have come to be equal be one again.
	bySum map[int64]*curve
}

type curveStep struct {
	from *curve
	sample
}

// add returns a curve with one more sample.
func (t *curveTable) add(c *curve, at instant, offset int64) *curve {
	step := curveStep{c, sample{at, offset}}
	if known := t.steps[step]; known != nil {
		return known
	}
	var next curve
	if c != nil {
		next = *c
	}
	next.add(at, offset)
	sum := next.sum()
	shared := t.bySum[sum]
	if shared == nil || *shared != next {
		shared = new(next)
	}
	t.steps[step], t.bySum[sum] = shared, shared
	return shared
}

// sum is the same for equal curves, and seldom for others.
func (c *curve) sum() (sum int64) {
	for _, s := range c.samples[:c.n] {
		sum = 1_000_003*sum + int64(s.at) + s.offset
	}
	return sum
}

func (c *curve) len() int {
	if c == nil {
		return 0
	}
	return c.n
}

func (c *curve) first() sample { return c.samples[0] }
func (c *curve) last() sample  { return c.samples[c.n-1] }

func (c *curve) add(at instant, offset int64) {
	sameInstant := c.n > 0 && c.last().at == at
	staysLevel := c.n > 1 && c.samples[c.n-2].offset == offset
	switch {
	case sameInstant || staysLevel:
		c.n--
	case c.n == len(c.samples):
		drop := c.leastImportant(at)
		copy(c.samples[drop:], c.samples[drop+1:])
		c.n--
	}
	c.samples[c.n] = sample{at, offset}
	c.n++
}

// leastImportant is the sample whose loss changes the curve least, where old changes count for less.
func (c *curve) leastImportant(now instant) int {
	if now-c.samples[1].at > Span {
		return 0
	}
	least, leastError := 1, math.Inf(1)
	for i := 1; i < c.n-1; i++ {
		before, m, after := c.samples[i-1], c.samples[i], c.samples[i+1]
		area := float64(m.offset-before.offset)*float64(after.at-before.at) - float64(after.offset-before.offset)*float64(m.at-before.at)
		age := float64(now - m.at + rateWindow/4)
		if weighed := math.Abs(area) / (age * age); weighed < leastError {
			least, leastError = i, weighed
		}
	}
	return least
}

// since is how far the curve has risen from an instant to its last sample.
func (c *curve) since(at instant) float64 {
	last := c.last()
	if at >= last.at {
		return 0
	}
	for i := c.n - 1; i > 0; i-- {
		if before, after := c.samples[i-1], c.samples[i]; before.at <= at {
			part := float64(after.at-at) / float64(after.at-before.at)
			return float64(last.offset-after.offset) + part*float64(after.offset-before.offset)
		}
	}
	return float64(last.offset - c.first().offset)
}

// rate is the rise in a second between two instants, as far as the curve covers them.
func (c *curve) rate(from, to instant) model.Maybe[float64] {
	if c.len() < 2 {
		return model.Maybe[float64]{}
	}
	from, to = max(from, c.first().at), min(to, c.last().at)
	if to-from < minRateWindow {
		return model.Maybe[float64]{}
	}
	return model.Some(max(0, c.since(from)-c.since(to)) / (to - from).Seconds())
}

// passed is when the curve rose beyond an offset, if it did so between its samples.
func (c *curve) passed(offset int64) (instant, bool) {
	for i := c.len() - 1; i > 0; i-- {
		if before, after := c.samples[i-1], c.samples[i]; before.offset <= offset && offset < after.offset {
			return between(before, after, offset), true
		}
	}
	return 0, false
}

// between is when the record at an offset was written, if records came evenly between two samples.
func between(before, after sample, offset int64) instant {
	part := (float64(offset-before.offset) + 0.5) / float64(after.offset-before.offset)
	return before.at + instant(part*float64(after.at-before.at))
}

// followedBy returns the curve with another's samples after its own.
func (c curve) followedBy(later *curve) *curve {
	for i := range later.len() {
		c.add(later.samples[i].at, later.samples[i].offset)
	}
	return &c
}
