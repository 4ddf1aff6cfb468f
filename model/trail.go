package model

import (
	"slices"
	"time"
)

// CommitTrail is the recent commits of one group on one partition.
type CommitTrail struct {
	TopicPartition
	// Offset was last committed At, and first committed no later than Since. If
	// At is the later, the consumer is alive and commits the same offset again.
	Offset    int64
	Since, At Timestamp
	// pace is never changed. It is nil for a single commit, which is all that compaction leaves of an idle group's.
	pace *CommitPace
}

// CommitPace is how a trail's commits have followed each other.
type CommitPace struct {
	// Gaps are the times between the latest commits, newest first; zero where fewer were read.
	Gaps [4]time.Duration
	// MoveGaps are the times between the latest commits that moved it, likewise, and Step is how far the last of those did.
	MoveGaps [3]time.Duration
	Step     int64
}

// Pace is zero for a single commit.
func (t *CommitTrail) Pace() CommitPace {
	if t.pace == nil {
		return CommitPace{}
	}
	return *t.pace
}

// SetPace leaves the copies of the trail as they are.
func (t *CommitTrail) SetPace(pace CommitPace) {
	if t.pace = nil; pace != (CommitPace{}) {
		t.pace = new(pace)
	}
}

// Equal reports whether two trails tell of the same commits.
func (t CommitTrail) Equal(other CommitTrail) bool {
	samePace := t.Pace() == other.Pace()
	other.pace = t.pace
	return samePace && t == other
}

// Add takes in the next commit.
func (t *CommitTrail) Add(offset int64, at Timestamp) {
	pace := t.Pace()
	if gap := at.Sub(t.At); gap > 0 {
		copy(pace.Gaps[1:], pace.Gaps[:])
		pace.Gaps[0] = gap
	}
	if offset != t.Offset {
		if beganWithMove := pace.Step != 0; beganWithMove {
			copy(pace.MoveGaps[1:], pace.MoveGaps[:])
			pace.MoveGaps[0] = max(time.Millisecond, at.Sub(t.Since))
		}
		t.Since, pace.Step = at, offset-t.Offset
	}
	t.Offset, t.At = offset, at
	t.SetPace(pace)
}

// Interval is the longest of the latest gaps between commits. It is unknown until there are two.
func (t *CommitTrail) Interval() Maybe[time.Duration] {
	if t.Pace().Gaps[1] == 0 {
		return Maybe[time.Duration]{}
	}
	return Some(t.Pace().LongestGap())
}

// LongestGap is zero if there is none.
func (p CommitPace) LongestGap() time.Duration { return slices.Max(p.Gaps[:]) }

// Span is the time that the gaps cover.
func (p CommitPace) Span() (span time.Duration) {
	for _, gap := range p.Gaps {
		span += gap
	}
	return span
}
