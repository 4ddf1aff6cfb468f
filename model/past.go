package model

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// GroupPast is what is known of a group from before the watch: from the offsets
// topic, and from what earlier runs of lagtop saw. It is never changed once shared.
type GroupPast struct {
	Group string
	// Pending means that more is about to be known.
	Pending  bool
	Activity Activity
	// MirroredFrom is the alias of the cluster from which MirrorMaker copies the group's commits.
	// It is empty if MirrorMaker's checkpoints were read and do not name the group.
	MirroredFrom Maybe[string]
	// Partitions has only those on which records waited, sorted.
	Partitions []PartitionPast
	// Waits are a few that an earlier run of lagtop saw.
	Waits []PastWait
}

// PastWait says that records waited at a commit at some time.
type PastWait struct {
	TopicPartition
	Offset int64
	Since  Timestamp
}

// PartitionPast is some of a group's earlier commits on one partition.
type PartitionPast struct {
	TopicPartition
	// Commits are oldest first, and their offsets rise. The last is the latest that is known.
	Commits []PastCommit
}

// PastCommit says that the commit was Offset At that time. If End is known,
// the commit moved there at that time, and End is where the log then ended.
type PastCommit struct {
	At     time.Time
	Offset int64
	End    Offset
}

// PastOf returns what is known of a group from before the watch, or nil.
func (s *Snapshot) PastOf(group string) *GroupPast { return FindPast(s.Past, group) }

// FindPast returns nil if the sorted pasts do not have the group's.
func FindPast(pasts []GroupPast, group string) *GroupPast {
	return find(pasts, group, func(p *GroupPast, group string) int { return strings.Compare(p.Group, group) })
}

// JoinPasts is [GroupPast.With] for two sorted lists. If either is empty it returns the other.
func JoinPasts(read, remembered []GroupPast) []GroupPast {
	if len(read) == 0 {
		return remembered
	}
	if len(remembered) == 0 {
		return read
	}
	joined := make([]GroupPast, 0, max(len(read), len(remembered)))
	for past, earlier := range Pairs(WalkPast(read), WalkPast(remembered)) {
		if past != nil && earlier != nil {
			joined = append(joined, past.With(*earlier))
		} else {
			joined = append(joined, *cmp.Or(past, earlier))
		}
	}
	return joined
}

// Commits returns a partition's earlier commits. p may be nil.
func (p *GroupPast) Commits(partition TopicPartition) []PastCommit {
	if p == nil {
		return nil
	}
	if found := find(p.Partitions, partition, func(a *PartitionPast, b TopicPartition) int { return a.Compare(b) }); found != nil {
		return found.Commits
	}
	return nil
}

// WaitedSince is when records were first seen to wait at a row's present commit, if that is remembered. p may be nil.
func (p *GroupPast) WaitedSince(r *Row) Timestamp {
	for i := 0; p != nil && i < len(p.Waits); i++ {
		if wait := &p.Waits[i]; wait.Offset == r.Committed.Value() && wait.TopicPartition == r.TopicPartition {
			return wait.Since
		}
	}
	return 0
}

// With adds what was remembered of a group to what has just been read, which wins where both know.
func (p GroupPast) With(remembered GroupPast) GroupPast {
	p.Activity = p.Activity.With(p.Activity.earlierPart(remembered.Activity))
	if !p.MirroredFrom.Known {
		p.MirroredFrom = remembered.MirroredFrom
	}
	if p.Waits == nil {
		p.Waits = remembered.Waits
	}
	p.Partitions = slices.Concat(p.Partitions, remembered.Partitions)
	slices.SortStableFunc(p.Partitions, func(a, b PartitionPast) int { return a.Compare(b.TopicPartition) })
	p.Partitions = slices.CompactFunc(p.Partitions, func(a, b PartitionPast) bool { return a.TopicPartition == b.TopicPartition })
	return p
}

// earlierPart is what another source adds to an activity that has been read up to the present: no more than its beginning.
func (a *Activity) earlierPart(other Activity) Activity {
	switch {
	case len(a.Runs) == 0:
		return other
	case a.Complete:
		return Activity{}
	}
	until := a.Last().To
	other.Runs = slices.DeleteFunc(slices.Clone(other.Runs), func(run Run) bool { return run.From.After(until) })
	if last := len(other.Runs) - 1; last >= 0 && other.Runs[last].To.After(until) {
		other.Runs[last].To = until
	}
	return other
}
