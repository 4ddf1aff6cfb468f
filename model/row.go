package model

import (
	"time"

	"lagtop/model/format"
)

// Log is the extent of a partition, as its leader gave it.
type Log struct {
	// Start is the first offset kept, Stable the last stable offset (the first
	// of any open transaction) and End the high watermark.
	Start, Stable, End Offset
	// Fault says why End is unknown, and is StatusOK when it is known.
	Fault Status
}

// Size is the number of offsets that the log holds.
func (l Log) Size() Maybe[int64] {
	if !l.Start.Known() || !l.End.Known() {
		return Maybe[int64]{}
	}
	return Some(l.End.Value() - l.Start.Value())
}

// Row is one group's position in one partition. Its commit was always read
// before its log, so a commit beyond the end is no artefact of timing.
type Row struct {
	TopicPartition
	// Owner is the id of the member that is assigned the partition, if any. Where
	// a share group gives it to several, this is the first.
	Owner string
	// Committed is the next offset that the group will read. For a share group
	// it is the start offset of its records in flight.
	Committed Offset
	// Metadata is the text that the consumer stored with its commit.
	Metadata string
	// CommittedAt is the time of the last commit, where the offsets topic tells it.
	CommittedAt Timestamp
	Log
	// Head is what a look at the first unread record found.
	Head Head

	// ShareLag is the broker's own figure for a Shared row, which is a share group's.
	ShareLag Offset
	Shared   bool
	// Unsubscribed marks a commit left on a topic that the members no longer read.
	Unsubscribed bool
	// Stale marks a row whose commit and log both date from ReadAt.
	Stale bool
	// ReadAt is zero unless the row is stale or its topic has gone. It is then the last refresh that read the commit.
	ReadAt Timestamp
}

// Status classifies the row.
func (r *Row) Status() Status {
	switch {
	case r.Fault != StatusOK:
		return r.Fault
	case !r.Committed.Known():
		return StatusNoCommit
	case r.End.Known() && r.Committed.Value() > r.End.Value():
		return StatusPastEnd
	case r.Lost() > 0:
		return StatusDataLost
	}
	return StatusOK
}

// OffsetLag is end minus committed, as Kafka's own tool prints it. It may be negative.
func (r *Row) OffsetLag() Maybe[int64] {
	if r.Shared || !r.Committed.Known() || !r.End.Known() {
		return Maybe[int64]{}
	}
	return Some(r.End.Value() - r.Committed.Value())
}

// Lag is how many offsets are left to read. It is an upper bound on records,
// since compaction and transaction markers leave offsets without one.
func (r *Row) Lag() Maybe[int64] {
	switch {
	case r.Shared && r.ShareLag.Known():
		return r.ShareLag.Maybe()
	case !r.Committed.Known() && r.Size() == Some[int64](0):
		return Some[int64](0)
	case r.Shared, !r.Committed.Known(), !r.End.Known():
		return Maybe[int64]{}
	case r.Committed.Value() > r.End.Value():
		return Maybe[int64]{}
	case r.Head.NothingToRead:
		return Some[int64](0)
	}
	return Some(r.End.Value() - r.Committed.Value() - r.Lost())
}

// Lost is the number of offsets that were deleted before the group read them.
func (r *Row) Lost() int64 {
	if !r.Committed.Known() || !r.Start.Known() {
		return 0
	}
	return max(0, r.Start.Value()-r.Committed.Value())
}

// HeldByTransaction reports whether the commit rests at the last stable offset
// with more beyond it. A read-committed consumer can go no further until a
// producer ends its transaction.
func (r *Row) HeldByTransaction() bool {
	restsAtStable := r.Committed.Known() && r.Committed == r.Stable
	return restsAtStable && r.End.Known() && r.Stable.Value() < r.End.Value()
}

// Remarks say, in a few words each, what the row's figures and status leave out.
func (r *Row) Remarks(now time.Time) (remarks []string) {
	if r.Stale {
		remarks = append(remarks, "as of "+format.Duration(now.Sub(r.ReadAt.Time()))+" ago")
	}
	if r.Unsubscribed {
		remarks = append(remarks, "not subscribed")
	}
	switch status := r.Status(); {
	case status == StatusNoCommit && r.Size().Value > 0:
		remarks = append(remarks, "the log holds "+format.Number(r.Size().Value))
	case status == StatusDataLost:
		remarks = append(remarks, format.Number(r.Lost())+" deleted unread")
	case status == StatusPastEnd:
		remarks = append(remarks, format.Number(r.Committed.Value()-r.End.Value())+" beyond the end")
	case r.HeldByTransaction():
		remarks = append(remarks, "held by an open transaction")
	case r.Head.NothingToRead && r.OffsetLag().Value > 0:
		remarks = append(remarks, "only transaction markers or aborted records remain")
	}
	return remarks
}
