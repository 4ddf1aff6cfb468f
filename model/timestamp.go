package model

import (
	"math"
	"time"
)

// Timestamp is a time to the millisecond, as Kafka keeps it. It takes a third of the memory of a [time.Time], so rows
// use it. Like that, it counts from the year 1, and the zero Timestamp is unknown.
type Timestamp int64

const unixEpoch Timestamp = 62_135_596_800_000

// UnixMilli is the Timestamp of a record with that time stamp.
func UnixMilli(ms int64) Timestamp { return unixEpoch + Timestamp(ms) }

// TimestampOf drops what is less than a millisecond.
func TimestampOf(t time.Time) Timestamp { return UnixMilli(t.UnixMilli()) }

// Known is false for the zero Timestamp.
func (t Timestamp) Known() bool { return t != 0 }

// Time is the zero Time for the zero Timestamp.
func (t Timestamp) Time() time.Time {
	if !t.Known() {
		return time.Time{}
	}
	return time.UnixMilli(int64(t - unixEpoch))
}

// Get returns the time and whether it is known.
func (t Timestamp) Get() (time.Time, bool) { return t.Time(), t.Known() }

// Sub is the time since an earlier Timestamp, as far as a Duration holds it.
func (t Timestamp) Sub(earlier Timestamp) time.Duration {
	const longest = Timestamp(math.MaxInt64 / time.Millisecond)
	return time.Duration(min(max(t-earlier, -longest), longest)) * time.Millisecond
}
