package incident

import (
	"slices"
	"time"

	"lagtop/model"
)

const (
	// minDelay is how long a record must have waited for the group to have been behind, and not just between two commits.
	minDelay = 15 * time.Second
	// An episode is where the lag is above its lowest by more than 1/riseShare of the way to its peak.
	riseShare = 20
	// minRhythm is how many episodes of about one height are the group's way of working, as for a batch job.
	minRhythm = 4
)

// Episode is a time in which a group was behind.
type Episode struct {
	// Samples are those from Start, or else the first that is known, to End, or else the last.
	Samples []Sample
	// Start is the last sample before the lag rose, and End the first with it back to usual. Each is nil if there is none.
	Start, End *Sample
	Peak       *Sample
	// Slowest is nil if no delay is known.
	Slowest *Sample
}

// Episodes lists the times when the group was behind by at least a quarter of the most, the worst first.
func (c *Curve) Episodes() (episodes []Episode) {
	highest := Highest(c.Samples)
	if highest == nil {
		return nil
	}
	floor := c.floor(highest.Lag.Value)
	raised := floor + (highest.Lag.Value-floor)/riseShare
	usual := c.usual(floor, raised)
	for first := 0; first < len(c.Samples); first++ {
		if c.Samples[first].Lag.Value <= raised {
			continue
		}
		last := first
		for last+1 < len(c.Samples) && c.Samples[last+1].Lag.Value > raised {
			last++
		}
		e := c.episode(first, last, usual)
		if e.Peak.Lag.Value-floor >= (highest.Lag.Value-floor)/4 && e.keptRecordsWaiting() {
			episodes = append(episodes, e)
		}
		first = last
	}
	slices.SortStableFunc(episodes, func(a, b Episode) int { return int(b.Peak.Lag.Value - a.Peak.Lag.Value) })
	return episodes
}

// floor is the lowest lag of a group that was keeping up, and zero if it never was.
func (c *Curve) floor(peak int64) int64 {
	var lowest model.Maybe[int64]
	for _, s := range c.Samples {
		keepingUp := !s.isDelayed() && (!s.MayBeSlower || s.Lag.Value <= peak/4)
		if keepingUp && (!lowest.Known || s.Lag.Value < lowest.Value) {
			lowest = s.Lag
		}
	}
	return lowest.Value
}

// usual is a little above the lag's ordinary rise and fall between commits, whose middle is the median.
func (c *Curve) usual(floor, raised int64) int64 {
	var calm []int64
	for _, s := range c.Samples {
		if s.Lag.Value <= raised {
			calm = append(calm, s.Lag.Value)
		}
	}
	if len(calm) == 0 {
		return raised
	}
	slices.Sort(calm)
	return min(raised, floor+3*(calm[len(calm)/2]-floor))
}

// episode widens a run of raised samples down both of its slopes.
func (c *Curve) episode(first, last int, usual int64) Episode {
	lag := func(i int) int64 { return c.Samples[i].Lag.Value }
	began, ended := first > 0, last+1 < len(c.Samples)
	for first > 0 && lag(first) > usual && lag(first-1) < lag(first) {
		first--
	}
	for last+1 < len(c.Samples) && lag(last) > usual && lag(last+1) < lag(last) {
		last++
	}
	e := Episode{Samples: c.Samples[first : last+1]}
	e.Peak, e.Slowest = Highest(e.Samples), Slowest(e.Samples)
	// A slope that runs into an edge of the curve may go on beyond it.
	if began && (first > 0 || !c.Samples[first].isDelayed()) {
		e.Start = &c.Samples[first]
	}
	if ended && (last+1 < len(c.Samples) || !c.Samples[last].isDelayed()) {
		e.End = &c.Samples[last]
	}
	return e
}

func (s *Sample) isDelayed() bool { return s.Slowest.Delay.Value >= max(minDelay, s.Step) }

// keptRecordsWaiting goes by the episode's length where no delay is known.
func (e *Episode) keptRecordsWaiting() bool {
	if slices.ContainsFunc(e.Samples, func(s Sample) bool { return s.isDelayed() }) {
		return true
	}
	isLong, isBounded := e.Last().Time.Sub(e.First().Time) >= 4*minDelay, e.Start != nil || e.End != nil
	return e.Peak.MayBeSlower && isLong && isBounded
}

// First is the episode's earliest sample.
func (e *Episode) First() *Sample { return &e.Samples[0] }

// Last is the episode's latest sample.
func (e *Episode) Last() *Sample { return &e.Samples[len(e.Samples)-1] }

// IsRhythm reports whether episodes, the worst first, are so many and so alike that none stands out.
func IsRhythm(episodes []Episode) bool {
	return len(episodes) >= minRhythm && 2*episodes[minRhythm-1].Peak.Lag.Value >= episodes[0].Peak.Lag.Value
}

// Standstill is a time in which commits did not move.
type Standstill struct {
	From, To *Sample
	// Partition is the one that stood still at Offset. It is unknown if all did.
	Partition model.Maybe[model.TopicPartition]
	Offset    int64
}

// Standstill returns the one that fills most of the rise to the peak: the whole group's, or else the worst partition's. It may be nil.
func (e *Episode) Standstill() *Standstill {
	whole := e.longestWithout(func(a, b *Sample) bool { return a.Partitions == 0 || a.Committed != b.Committed })
	if whole != nil || len(e.Peak.Worst) == 0 {
		return whole
	}
	worst := e.Peak.Worst[0].TopicPartition
	one := e.longestWithout(func(a, b *Sample) bool { return !a.commitOf(worst).Known || a.commitOf(worst) != b.commitOf(worst) })
	if one != nil {
		one.Partition, one.Offset = model.Some(worst), one.From.commitOf(worst).Value
	}
	return one
}

func (e *Episode) longestWithout(moved func(a, b *Sample) bool) *Standstill {
	var longest *Standstill
	longestTime := max(minDelay, e.Peak.Time.Sub(e.First().Time)/2)
	for from, to := 0, 1; to < len(e.Samples); to++ {
		if moved(&e.Samples[to-1], &e.Samples[to]) {
			from = to
		} else if length := e.Samples[to].Time.Sub(e.Samples[from].Time); length >= longestTime {
			longest, longestTime = &Standstill{From: &e.Samples[from], To: &e.Samples[to]}, length
		}
	}
	return longest
}

func (s *Sample) commitOf(p model.TopicPartition) model.Maybe[int64] {
	for _, r := range s.Worst {
		if r.TopicPartition == p {
			return r.Committed
		}
	}
	return model.Maybe[int64]{}
}
