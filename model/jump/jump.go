// Package jump finds the moves of a group's commits that reading does not explain: rewinds and skips.
//
// Three sources tell of them. lagtop's journal says who made one, the offsets topic has
// exact offsets and reaches back before the watch, and watching needs no further right.
// Where several tell of one jump, the first of these is kept.
package jump

import (
	"iter"
	"time"

	"lagtop/model"
)

// Jump is one move of one partition's commit.
type Jump struct {
	model.TopicPartition
	At       time.Time
	From, To int64
	// Until is the higher of the two, or the end of the log if that was lower when the jump was found.
	Until int64
	// Records is how many offsets are read twice after a rewind, or never after a skip. It
	// leaves out those that the jump only takes back from an earlier one the other way.
	Records int64
	// Change is the journal's entry, if lagtop on this host made the jump.
	Change *model.OffsetChange
	Source Source
	// Outside means that the group had no members.
	Outside bool
	// Deleted is how many of a skip's offsets the log no longer held, so that auto.offset.reset chose To.
	Deleted int64
	// Next is where the commit moved after a rewind, and NextAfter at most how long its consumer had to get there.
	Next      model.Maybe[int64]
	NextAfter time.Duration
	// Over means that the commit has since been back where it was.
	Over bool
}

// Source is what tells of a jump. A later constant tells more.
type Source uint8

// The sources.
const (
	// Watched jumps have the time of the refresh, and offsets that a consumer may have moved meanwhile.
	Watched Source = iota + 1
	Logged
	Journal
)

// IsRewind reports whether the commit went back. Otherwise the jump is a skip.
func (j *Jump) IsRewind() bool { return j.To < j.From }

// isSkipByOthers reports whether the commit went forward, and not by a change of this host's.
func (j *Jump) isSkipByOthers() bool { return !j.IsRewind() && j.Change == nil }

func (j *Jump) low() int64 { return min(j.From, j.To) }

// overlap is how many offsets both jumps cross.
func (j *Jump) overlap(other *Jump) int64 {
	return max(0, min(j.Until, other.Until)-max(j.low(), other.low()))
}

// isSame reports whether two sources tell of one jump.
func (j *Jump) isSame(other *Jump) bool {
	if j.TopicPartition != other.TopicPartition || j.IsRewind() != other.IsRewind() {
		return false
	}
	apart, sameOffsets := j.At.Sub(other.At).Abs(), j.From == other.From && j.To == other.To
	switch {
	case j.Source == other.Source:
		return sameOffsets && apart == 0
	case sameOffsets:
		return apart < maxCopyTime
	}
	return j.overlap(other) > 0 && apart < maxDelay && min(j.Source, other.Source) == Watched
}

// LatestChanges yields, for each partition that has one, the last jump that lagtop made and the jumps after it.
func LatestChanges(jumps []Jump) iter.Seq2[*Jump, []Jump] {
	return func(yield func(*Jump, []Jump) bool) {
		for i := range jumps {
			until := i + 1
			for until < len(jumps) && jumps[until].TopicPartition == jumps[i].TopicPartition && jumps[until].Change == nil {
				until++
			}
			isLatest := until == len(jumps) || jumps[until].TopicPartition != jumps[i].TopicPartition
			if jumps[i].Change != nil && isLatest && !yield(&jumps[i], jumps[i+1:until]) {
				return
			}
		}
	}
}
