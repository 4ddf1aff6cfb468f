// Package incident makes out, from a group's lag over time and its events, what a post-mortem needs.
//
// A [Curve] is the lag, watched or rebuilt, at a few hundred moments. An [Episode] is a
// stretch of it in which the group was behind. [CountMoved] says which records moves of
// offsets had the group skip or read twice.
package incident

import (
	"cmp"
	"slices"
	"time"

	"lagtop/model"
)

const (
	// maxSamples is about how many samples a curve keeps. Up to six hours they are less than a minute apart.
	maxSamples = 750
	// maxWorst is how many partitions a sample keeps.
	maxWorst = 8
)

// Reading is one partition at one moment.
type Reading struct {
	model.TopicPartition
	Committed, Lag model.Maybe[int64]
	// Delay is how long its oldest unread record had waited.
	Delay model.Age
}

// Sample is a group at one moment.
type Sample struct {
	Time time.Time
	model.Total
	// Step is how far apart rebuilt samples are, and so how far their delays may be off. It is zero for one that was watched.
	Step time.Duration
	// Committed is the sum of the commits on so many partitions. Two sums over as many differ by what was consumed.
	Committed  int64
	Partitions int
	// Slowest is the partition with the longest delay, which is unknown if none is known.
	Slowest Reading
	// MayBeSlower means that a partition with lag has an unknown delay, or only a lower bound.
	MayBeSlower bool
	// Worst are the partitions with the most lag, the most first, and Behind is how many have any.
	Worst  []Reading
	Behind int
}

// NewSample sums up the readings of a group's partitions.
func NewSample(at time.Time, readings []Reading) Sample {
	s := Sample{Time: at}
	for _, r := range readings {
		if !r.Lag.Known {
			s.Partial = true
			continue
		}
		s.Lag = model.Some(s.Lag.Value + r.Lag.Value)
		s.Committed, s.Partitions = s.Committed+r.Committed.Value, s.Partitions+1
		if r.Lag.Value > 0 {
			s.Behind++
			s.MayBeSlower = s.MayBeSlower || !r.Delay.Known || r.Delay.AtLeast
			s.rank(r)
		}
		if r.isSlowerThan(s.Slowest) {
			s.Slowest = r
		}
	}
	return s
}

func (s *Sample) rank(r Reading) {
	place, _ := slices.BinarySearchFunc(s.Worst, r, func(a, b Reading) int {
		return cmp.Or(cmp.Compare(b.Lag.Value, a.Lag.Value), a.Compare(b.TopicPartition))
	})
	if place < maxWorst {
		s.Worst = slices.Insert(s.Worst[:min(len(s.Worst), maxWorst-1)], place, r)
	}
}

func (r Reading) isSlowerThan(other Reading) bool {
	return r.Delay.Known && (!other.Delay.Known || r.Delay.Value > other.Delay.Value)
}

// Curve is a group's lag from one time to another.
type Curve struct {
	From, To time.Time
	// Samples are those with a known lag, oldest first.
	Samples []Sample

	rebuiltStep time.Duration
}

// Add takes in a sample that is later than all before. Of several within a short time the highest stays, and the last of all.
func (c *Curve) Add(s Sample) {
	n := len(c.Samples)
	outOfOrder := n > 0 && !s.Time.After(c.Samples[n-1].Time)
	if !s.Lag.Known || s.Time.Before(c.From) || outOfOrder {
		return
	}
	c.rebuiltStep = max(c.rebuiltStep, s.Step)
	if n >= 2 && c.slot(c.Samples[n-2].Time) == c.slot(c.Samples[n-1].Time) {
		kept, dropped := c.Samples[n-2], c.Samples[n-1]
		if dropped.Lag.Value > kept.Lag.Value {
			kept, dropped = dropped, kept
		}
		if dropped.Slowest.isSlowerThan(kept.Slowest) {
			kept.Slowest = dropped.Slowest
		}
		c.Samples = append(c.Samples[:n-2], kept)
	}
	c.Samples = append(c.Samples, s)
}

func (c *Curve) slot(at time.Time) time.Duration {
	return at.Sub(c.From) / max(c.To.Sub(c.From)/maxSamples, time.Second)
}

// Step is the longest that two samples may be apart with nothing missing between them.
func (c *Curve) Step() time.Duration { return max(time.Minute, c.To.Sub(c.From)/360, c.rebuiltStep) }

// Filled returns the curve with samples from elsewhere, oldest first, in the times that it has none of.
func (c *Curve) Filled(others []Sample) *Curve {
	filled, own := &Curve{From: c.From, To: c.To}, c.Samples
	var before time.Time
	for _, s := range others {
		for len(own) > 0 && !own[0].Time.After(s.Time) {
			filled.Add(own[0])
			before, own = own[0].Time, own[1:]
		}
		covered := len(own) > 0 && own[0].Time.Sub(before) <= c.Step()
		if !covered && !s.Time.After(c.To) {
			filled.Add(s)
		}
	}
	for _, s := range own {
		filled.Add(s)
	}
	return filled
}

// WithSpikes returns the curve with finer samples, oldest first, wherever these rise to more than twice its own on either side.
func (c *Curve) WithSpikes(finer []Sample) *Curve {
	joined := &Curve{From: c.From, To: c.To}
	for i, s := range c.Samples {
		n := 0
		for n < len(finer) && finer[n].Time.Before(s.Time) {
			n++
		}
		if peak := Highest(finer[:n]); i > 0 && peak != nil && peak.Lag.Value > 2*max(c.Samples[i-1].Lag.Value, s.Lag.Value) {
			for _, between := range finer[:n] {
				joined.Add(between)
			}
		}
		joined.Add(s)
		finer = finer[n:]
	}
	return joined
}

// Gap is a time in which the lag is not known.
type Gap struct{ From, To time.Time }

// Gaps lists them, oldest first.
func (c *Curve) Gaps() (gaps []Gap) {
	known := c.From
	for _, s := range append(slices.Clip(c.Samples), Sample{Time: c.To}) {
		if s.Time.Sub(known) > c.Step() {
			gaps = append(gaps, Gap{known, s.Time})
		}
		known = s.Time
	}
	return gaps
}

// WithGaps is the samples, and in each gap one of unknown lag at least every step.
func (c *Curve) WithGaps() []Sample {
	all := slices.Clone(c.Samples)
	for _, gap := range c.Gaps() {
		length := gap.To.Sub(gap.From)
		parts := int(length/(c.Step()-time.Second)) + 1
		for i := 1; i < parts; i++ {
			all = append(all, Sample{Time: gap.From.Add(length / time.Duration(parts) * time.Duration(i))})
		}
		if len(c.Samples) == 0 || gap.From.Before(c.Samples[0].Time) {
			all = append(all, Sample{Time: gap.From})
		}
		if len(c.Samples) == 0 || gap.To.After(c.Samples[len(c.Samples)-1].Time) {
			all = append(all, Sample{Time: gap.To})
		}
	}
	slices.SortFunc(all, func(a, b Sample) int { return a.Time.Compare(b.Time) })
	return all
}

// Highest is the sample with the most lag, the first of several, or nil.
func Highest(samples []Sample) (highest *Sample) {
	for i := range samples {
		if highest == nil || samples[i].Lag.Value > highest.Lag.Value {
			highest = &samples[i]
		}
	}
	return highest
}

// Slowest is the sample with the longest delay, or nil if none is known.
func Slowest(samples []Sample) (slowest *Sample) {
	var worst Reading
	for i := range samples {
		if samples[i].Slowest.isSlowerThan(worst) {
			slowest, worst = &samples[i], samples[i].Slowest
		}
	}
	return slowest
}

// Rates are the offsets written and consumed in a second.
type Rates struct{ In, Out float64 }

// RatesBetween is unknown unless the samples are apart and sum up as many partitions, and no commit went back.
func RatesBetween(earlier, later *Sample) model.Maybe[Rates] {
	seconds, consumed := later.Time.Sub(earlier.Time).Seconds(), later.Committed-earlier.Committed
	samePartitions := earlier.Partitions == later.Partitions && later.Partitions > 0
	if seconds <= 0 || !samePartitions || consumed < 0 {
		return model.Maybe[Rates]{}
	}
	written := max(0, consumed+later.Lag.Value-earlier.Lag.Value)
	return model.Some(Rates{In: float64(written) / seconds, Out: float64(consumed) / seconds})
}
