package probe

import (
	"time"

	"lagtop/model"
)

// partition is what is known of the records at the commits on one partition.
type partition struct {
	model.TopicPartition
	topic *topic
	// firstEnd is where the log ended when it was first seen. Watching the end dates what lies beyond.
	firstEnd, end int64
	heads         map[int64]*head // by commit
	used          int             // the latest refresh with a lag here
}

// head is the search for the first record at or after a commit.
type head struct {
	partition *partition
	commit    int64
	// since is when the commit was first seen, and used the latest refresh in which it was.
	since time.Time
	used  int
	rank  rank

	// next is where reading goes on: there is nothing to consume before it.
	next int64
	// open means that next lies in or behind an open transaction.
	open bool
	// size indexes partitionBytes, and grows while the batch at next does not fit.
	size int
	// retryAt is the refresh until which it is left alone after a failure.
	retryAt int

	found   *record
	bracket bracket
}

// record is the first that a consumer would get.
type record struct {
	offset int64
	time   model.Maybe[time.Time]
	// afterGap means that records before it were removed.
	afterGap bool
	// provisional means that its transaction was open, and may yet abort.
	provisional bool
	offsetBytes float32
}

// of is what the search says about a row with this commit.
func (h *head) of(r *model.Row) model.Head {
	switch {
	case h.found != nil && h.found.offset < r.End.Value:
		return model.Head{
			Time: h.found.time, Undated: !h.found.time.Known, AtLeast: h.found.afterGap || r.Lost() > 0, OffsetBytes: h.found.offsetBytes,
			InTransaction: r.Stable.Known && h.found.offset >= r.Stable.Value,
		}
	case h.found != nil || h.next >= r.End.Value:
		return model.Head{NothingToRead: true}
	}
	estimate := h.bracket.head()
	estimate.AtLeast = estimate.Time.Known && (estimate.AtLeast || r.Lost() > 0)
	return estimate
}
