package probe

import (
	"lagtop/model"
)

// partition is what is known of the records at the commits on one partition.
type partition struct {
	model.TopicPartition
	topic *topic
	// firstEnd is where the log ended when it was first seen. Watching the end dates what lies beyond.
	firstEnd, end int64
	searches      []*search // by commit
	lastRefresh   refresh   // the latest refresh with a search here
}

// search looks for the first record at or after a commit.
type search struct {
	partition *partition
	commit    int64
	// next is where reading goes on: there is nothing to consume before it.
	next  int64
	found *record
	// bounds is nil until an estimate has been asked for.
	bounds *timeBounds
	// since is when the commit was first seen, and lastRefresh the latest refresh in which it was.
	since       model.Timestamp
	lastRefresh refresh
	// retryAt is the refresh until which it is left alone after a failure.
	retryAt  refresh
	priority priority
	// uncommitted means that next lies in or behind an open transaction, so only read_uncommitted gets it.
	uncommitted bool
	size        fetchSize
	// emptyAnswers counts the answers in a row that had no batch for no known reason, up to maxEmptyAnswers.
	emptyAnswers uint8
}

const maxEmptyAnswers = 8

// record is the first that a consumer would get.
type record struct {
	offset int64
	time   model.Timestamp
	// afterGap means that records before it were removed.
	afterGap bool
	// provisional means that its transaction was open, and may yet abort.
	provisional   bool
	transactional bool
	offsetBytes   float32
}

// head is what the search says about a row with this commit.
func (s *search) head(r *model.Row) model.Head {
	switch {
	case s.found != nil && s.found.offset < r.End.Value():
		return model.Head{
			Time: s.found.time, Undated: !s.found.time.Known(), AtLeast: s.found.afterGap || r.Lost() > 0, OffsetBytes: s.found.offsetBytes,
			InTransaction: r.Stable.Known() && s.found.offset >= r.Stable.Value(), Transactional: s.found.transactional,
		}
	case s.found != nil || s.next >= r.End.Value():
		return model.Head{NothingToRead: true}
	}
	estimate := s.bounds.head()
	estimate.AtLeast = estimate.Time.Known() && (estimate.AtLeast || r.Lost() > 0)
	return estimate
}

func (s *search) unread() bool { return s.found == nil && s.next < s.partition.end }

// due reports whether the search has more to read, and may in this refresh.
func (s *search) due(now refresh) bool {
	return s.unread() && s.retryAt <= now && s.partition.topic.deniedUntil <= now
}

// isUnstable reports whether the search has reached a log's last stable offset.
func (s *search) isUnstable(log model.Log) bool {
	return log.Stable.Known() && s.next >= log.Stable.Value()
}
