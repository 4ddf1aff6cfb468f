package model

import "time"

// OffsetChange is what lagtop's journal on this host says of one change to one group's offsets.
type OffsetChange struct {
	// ID is the journal's number. A change to several groups has one OffsetChange for each.
	ID         int
	Time       time.Time
	User, Host string
	Group      string
	Kind       ChangeKind
	// Detail says what was asked for, such as "to earliest".
	Detail string
	// Copy says where the skipped records were kept, or is empty.
	Copy string
	// Moves has the partitions that were changed, or may have been, sorted.
	Moves []OffsetMove
}

// ChangeKind is the journal's word for an action: "reset", "skip", "undo", "delete" or "commit".
type ChangeKind string

// ChangeCommit is a run of commits that somebody made while reading the records.
const ChangeCommit ChangeKind = "commit"

// OffsetMove is one partition's part in a change. An unknown offset is no commit.
type OffsetMove struct {
	TopicPartition
	From, To Maybe[int64]
	// Unconfirmed means that the write got no answer, so that the commit may still be From.
	Unconfirmed bool
}

// CommitJump is a commit in the offsets topic that reading does not explain:
// one that went back, or that moved while a classic group had no members.
type CommitJump struct {
	TopicPartition
	At       time.Time
	From, To int64
	// Outside means that the group had no members.
	Outside bool
	// Next is where the commit moved after a jump back, and NextAt when.
	Next   Maybe[int64]
	NextAt time.Time
}
