package model

import (
	"maps"
	"slices"
)

// Commit is what a coordinator stores for one partition of a group.
type Commit struct {
	// Offset is the next one that the group will read.
	Offset int64
	// LeaderEpoch is that of the record before Offset, where the committer knew it.
	LeaderEpoch Maybe[int32]
	Metadata    string
}

// Commits are a group's stored positions.
type Commits map[TopicPartition]Commit

// At returns the partition's commit, which is unknown if there is none.
func (c Commits) At(p TopicPartition) Maybe[Commit] {
	commit, stored := c[p]
	return Maybe[Commit]{Value: commit, Known: stored}
}

// Partitions lists the partitions, sorted.
func (c Commits) Partitions() []TopicPartition {
	return slices.SortedFunc(maps.Keys(c), TopicPartition.Compare)
}

// WriteResult is what became of storing or removing one partition's commit.
type WriteResult struct {
	TopicPartition
	// Err is nil if the broker accepted the write, and otherwise says why not, in words.
	Err error
	// ReadBack means that the coordinator was asked afterwards and held Stored,
	// which is unknown if it held no commit.
	ReadBack bool
	Stored   Maybe[Commit]
}
