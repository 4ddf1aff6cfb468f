package model

import (
	"time"

	"lagtop/model/format"
)

// Head is what a look at a row's first unread record found. The zero Head means that nobody looked.
type Head struct {
	// NothingToRead means that only transaction markers and aborted records lie
	// between the row's commit and its end.
	NothingToRead bool
	// Estimated means that Time was worked out from offsets and times, and the record was not read.
	Estimated bool
	// AtLeast means that the record at the commit is gone, and Time is that of a later one.
	AtLeast bool
	// Undated means that the record was read and carries no timestamp.
	Undated bool
	// InTransaction means that the first unread record belongs to, or lies behind, an open transaction.
	InTransaction bool
	// Transactional means that the record was written in a transaction, so it could be read only some time after Time.
	Transactional bool
	// OffsetBytes is about how many bytes an offset takes in the log there, or zero if unknown.
	OffsetBytes float32
	// Time is the timestamp of the first unread record.
	Time Timestamp
}

// Read reports whether a record was really seen, so that the lag is more than markers.
func (h *Head) Read() bool { return h.Undated || h.Time.Known() && !h.Estimated }

// Age is how long the first unread record has waited. The zero Age is unknown.
type Age struct {
	// Value is never negative, and is zero when nothing waits.
	Value time.Duration
	Known bool
	// Estimated means that the record was not read.
	Estimated bool
	// AtLeast means that the true age may be higher.
	AtLeast bool
	// Skewed means that the record is dated in the future, so its producer's clock or ours is wrong.
	Skewed bool
}

// clockSlack is how far in the future a record may be dated without remark. A
// refresh takes time, and records arrive meanwhile.
const clockSlack = 15 * time.Second

// Age is that of the row's first unread record, as far as its Head tells.
func (r *Row) Age(now time.Time) Age {
	lag, known := r.Lag().Get()
	switch {
	case known && lag == 0:
		return Age{Known: true}
	case !known || !r.Head.Time.Known():
		return Age{}
	}
	waited := now.Sub(r.Head.Time.Time())
	return Age{Value: max(0, waited), Known: true, Estimated: r.Head.Estimated, AtLeast: r.Head.AtLeast, Skewed: waited < -clockSlack}
}

// Seconds is the age for programs.
func (a Age) Seconds() Maybe[float64] {
	return Maybe[float64]{Value: a.Value.Round(time.Millisecond).Seconds(), Known: a.Known}
}

// String gives "4m", "~4m" for an estimate, ">4m" for a lower bound, "skew" or "?".
func (a Age) String() string {
	switch {
	case !a.Known:
		return "?"
	case a.Skewed:
		return "skew"
	case a.AtLeast:
		return ">" + format.Duration(max(a.Value, time.Second))
	case a.Estimated:
		return "~" + format.Duration(max(a.Value, time.Second))
	}
	return format.Duration(a.Value)
}

// Retention is a topic's own rule for deleting records. The zero Retention deletes nothing, or is unknown.
type Retention struct {
	// Time is retention.ms, and zero where there is no such limit.
	Time time.Duration
	// Bytes is retention.bytes, and zero where there is no such limit.
	Bytes int64
}
