package playback

import (
	"time"

	"lagtop/internal/recording"
)

const (
	// minLeadIn is longer than any rule needs to make a finding.
	minLeadIn = 12 * time.Minute
	// A longer lead-in adds events and habits. It is as many refreshes as would take
	// leadInBytes if each were whole, which is a few seconds' work on any cluster.
	leadInBytes, minWholeBytes = 50 << 20, 8 << 10
)

// NewFlight is [New] for a flight recording, which may span days. A state follows from only the minutes or hours before it.
func NewFlight(file *recording.File) *States {
	s := New(file)
	s.isFlight = true
	return s
}

// IsFlight reports whether [NewFlight] made the states.
func (s *States) IsFlight() bool { return s.isFlight }

// leadIn gives the refresh from which to fold for another, and the first whose state is then fit to show.
func (s *States) leadIn(index int) (from, fit int) {
	if !s.isFlight {
		return 0, 0
	}
	_, size := s.WholeAt(index)
	refreshes := leadInBytes / max(size, minWholeBytes)
	isExact := func(from int) bool { return from == 0 || s.BeginsRun(from) }
	leadsTo := func(from, to int) bool { return s.Time(to).Sub(s.Time(from)).Abs() >= minLeadIn }

	from, _ = s.WholeAt(index)
	for !isExact(from) && (index-from < refreshes || !leadsTo(from, index)) {
		from, _ = s.WholeAt(from - 1)
	}
	for fit = from; !isExact(from) && !leadsTo(from, fit); {
		fit++
	}
	return from, fit
}
