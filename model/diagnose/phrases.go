package diagnose

import (
	"slices"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// partitions are sorted, and never changed once shared.
type partitions []model.TopicPartition

// String gives "orders/0-2", or "37 partitions of orders and refunds".
func (ps partitions) String() string {
	const maxLength = 60
	if len(ps) == 1 {
		return ps[0].String()
	}
	if text := model.FormatPartitions(ps); len(text) <= maxLength {
		return text
	}
	var topics []string
	for _, p := range ps {
		topics = append(topics, p.Topic)
	}
	return format.Count(len(ps), "partition") + " of " + format.List(slices.Compact(topics), 2)
}

// which gives " of orders/3" where a sentence about several partitions quotes one.
func (ps partitions) which(p model.TopicPartition) string {
	return format.Agree(len(ps), "", " of "+p.String())
}

// withWorst is the scope of the partitions, of which that is one.
func (ps partitions) withWorst(worst model.TopicPartition) Scope {
	return Scope{ps, slices.Index(ps, worst)}
}

// countRecords gives "11 records" for that many offsets, or "up to 11 records" where compaction leaves some without one.
func countRecords(offsets int64, compacted bool) string {
	if compacted && offsets > 1 {
		return "up to " + format.Count(offsets, "record")
	}
	return format.Count(offsets, "record")
}

// capital begins a sentence with a phrase that has no name at its start.
func capital(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] }

// records is a number of unread records.
type records int64

// wait gives "12,400 records wait".
func (n records) wait() string {
	return format.Count(int64(n), "record") + format.Agree(int64(n), " waits", " wait")
}

// backlog is the unread records of some partitions.
type backlog struct {
	partitions partitions
	lag        records
	compacted  bool
}

// wait gives "12,400 records wait", or "up to 12,400 records wait".
func (b backlog) wait() string {
	return countRecords(int64(b.lag), b.compacted) + format.Agree(int64(b.lag), " waits", " wait")
}

// String gives "12,400 records wait in orders/0-2".
func (b backlog) String() string { return b.wait() + " in " + b.partitions.String() }

// member has no host if the group no longer lists it.
type member struct{ name, host string }

// String gives "api-7 (10.0.4.2)".
func (m member) String() string {
	if m.host == "" {
		return m.name
	}
	return m.name + " (" + m.host + ")"
}

// perSecond gives "1.1k/s".
func perSecond(rate float64) string { return format.Compact(rate) + "/s" }

// about gives a length of time that is only a forecast.
func about(d time.Duration) string { return "about " + format.Duration(max(d, time.Second)) }
