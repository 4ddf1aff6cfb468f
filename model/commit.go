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

// WriteOutcome is what is known of a write's effect.
type WriteOutcome string

const (
	// WriteStored is a write that the broker accepted, or whose answer was lost and that a read-back showed.
	WriteStored WriteOutcome = "stored"
	// WriteRefused is a write that Kafka answered with an error code, and that had no effect.
	WriteRefused WriteOutcome = "refused"
	// WriteNotSent is a write that never left this host.
	WriteNotSent WriteOutcome = "not sent"
	// WriteUnknown is a write that was sent, was never confirmed, and that no read-back showed. It may still arrive.
	WriteUnknown WriteOutcome = "unknown"
)

// WriteResult is what became of storing or removing one partition's commit.
type WriteResult struct {
	TopicPartition
	Outcome WriteOutcome
	// Err is nil if the write was stored, and otherwise gives the reason in words.
	Err error
	// ReadBack means that the coordinator was asked afterwards and held Stored,
	// which is unknown if it held no commit.
	ReadBack bool
	Stored   Maybe[Commit]
}
