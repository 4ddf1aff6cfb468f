package model

import (
	"strings"
	"time"
)

// Rebuilt is a group's offsets at regular times before the watch: its commits from the offsets topic,
// and where each log ended going by its records' time stamps. It is never changed once shared.
type Rebuilt struct {
	Group string
	// Point i is at From + i*Step.
	From time.Time
	Step time.Duration
	// Gaps has an entry for each point, which says why the lag is unknown there, or is zero.
	Gaps []GapReason
	// Partitions are those that the group has a commit on now and has not given up, sorted.
	Partitions []RebuiltPartition
	// Pending means that finer points are being read.
	Pending bool
	// Estimated means that the offsets topic was sampled, so that some commits are inferred from those around them.
	Estimated bool
}

// RebuiltPartition has a value for each point.
type RebuiltPartition struct {
	TopicPartition
	// Absent is the number of points before the group's first commit on it. They count for nothing.
	Absent         int
	Committed, End []Offset
}

// GapReason says why the lag at some time cannot be rebuilt.
type GapReason uint8

// The reasons. Their numbers are recorded.
const (
	GapNoCommit GapReason = iota + 1
	GapUnread
	GapFailed
	GapRetention
	GapTimestamps
	GapCompacted
	GapClosed
)

// String is a phrase that can follow "unknown because".
func (r GapReason) String() string {
	switch r {
	case GapNoCommit:
		return "the group had not committed yet"
	case GapUnread:
		return "the budget did not reach its commits"
	case GapFailed:
		return "a broker did not answer"
	case GapRetention:
		return "the records have been deleted"
	case GapTimestamps:
		return "the records' time stamps do not fit"
	case GapCompacted:
		return "its commits have been compacted"
	case GapClosed:
		return "the offsets topic cannot be read"
	}
	return ""
}

// RebuiltOf returns a group's rebuilt offsets, or nil.
func (s *Snapshot) RebuiltOf(group string) *Rebuilt {
	return find(s.Rebuilt, group, func(r *Rebuilt, group string) int { return strings.Compare(r.Group, group) })
}

// Len is the number of points for which everything has a value, which only a damaged recording makes fewer than Gaps. r may be nil.
func (r *Rebuilt) Len() int {
	if r == nil || r.Step <= 0 {
		return 0
	}
	n := len(r.Gaps)
	for i := range r.Partitions {
		n = min(n, len(r.Partitions[i].Committed), len(r.Partitions[i].End))
	}
	return n
}

// Time is that of a point.
func (r *Rebuilt) Time(i int) time.Time { return r.From.Add(time.Duration(i) * r.Step) }

// Lag is the group's total at a point.
func (r *Rebuilt) Lag(i int) Maybe[int64] {
	if r.Gaps[i] != 0 {
		return Maybe[int64]{}
	}
	var total Maybe[int64]
	for j := range r.Partitions {
		if lag, known := r.Partitions[j].Lag(i).Get(); known {
			total = Some(total.Value + lag)
		}
	}
	return total
}

// Lag is the partition's at a point.
func (p *RebuiltPartition) Lag(i int) Maybe[int64] {
	if !p.Committed[i].Known() || !p.End[i].Known() {
		return Maybe[int64]{}
	}
	return Some(max(0, p.End[i].Value()-p.Committed[i].Value()))
}

// In is the offsets written in a second, over the step that ends at a point.
func (r *Rebuilt) In(i int) Maybe[float64] {
	return r.rate(i, func(p *RebuiltPartition) []Offset { return p.End })
}

// Out is the offsets consumed in a second, likewise. It is unknown where a commit went back.
func (r *Rebuilt) Out(i int) Maybe[float64] {
	return r.rate(i, func(p *RebuiltPartition) []Offset { return p.Committed })
}

func (r *Rebuilt) rate(i int, of func(*RebuiltPartition) []Offset) (rate Maybe[float64]) {
	for j := range r.Partitions {
		p := &r.Partitions[j]
		if i <= max(0, p.Absent) {
			continue
		}
		before, after := of(p)[i-1], of(p)[i]
		if !before.Known() || !after.Known() || after.Value() < before.Value() {
			return Maybe[float64]{}
		}
		rate = Some(rate.Value + float64(after.Value()-before.Value())/r.Step.Seconds())
	}
	return rate
}
