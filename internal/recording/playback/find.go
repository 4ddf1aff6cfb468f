package playback

import (
	"fmt"
	"strings"
	"time"

	"lagtop/model/format"
)

// Last is the index of the last refresh.
func (s *States) Last() int { return s.Len() - 1 }

// At is the refresh that was on screen at a time, or the first if the time is before them all.
func (s *States) At(at time.Time) int {
	index := 0
	for index < s.Last() && !s.Time(index+1).After(at) { // no binary search, as a clock may have been set back
		index++
	}
	return index
}

// Span says from when to when the recording runs.
func (s *States) Span(zone *time.Location) string {
	return format.Time(s.Time(0).Truncate(time.Second), zone) + " to " + format.Time(s.Time(s.Last()).Truncate(time.Second), zone)
}

// Find returns the refresh that a person means by "start", "end", "5m" (from the
// start), "-5m" (before the end), "03:12" or "2027-01-04 03:12:09".
func (s *States) Find(text string, zone *time.Location) (int, error) {
	typed := strings.ToLower(strings.TrimSpace(text))
	switch typed {
	case "start":
		return 0, nil
	case "end", "now":
		return s.Last(), nil
	}
	start, end := s.Time(0), s.Time(s.Last())
	// The last refresh stands until the next was due.
	over := end.Add(max(s.Interval, time.Second))
	at, isRelative := relativeTime(typed, start, end)
	if !isRelative {
		var err error
		if at, err = format.ParseTime(text, over, zone); err != nil {
			return 0, fmt.Errorf("%q is not a time; write it like 03:12:09, 2027-01-04 03:12, 5m (from the start) or -5m (before the end)", text)
		}
		if index, found := s.shownAs(at); found {
			return index, nil
		}
	}
	if at.Before(start) || at.After(over) {
		return 0, fmt.Errorf("%q is outside the recording, which runs from %s", text, s.Span(zone))
	}
	return s.At(at), nil
}

func relativeTime(typed string, start, end time.Time) (at time.Time, ok bool) {
	if into, err := format.ParseDuration(strings.TrimPrefix(typed, "+")); err == nil {
		return start.Add(into), true
	}
	back, err := format.ParseDuration(strings.TrimSuffix(strings.TrimPrefix(typed, "-"), "ago"))
	return end.Add(-back), err == nil
}

// shownAs finds the refresh whose time a person would read as at: screens show whole seconds, and the start may be given to the minute.
func (s *States) shownAs(at time.Time) (index int, found bool) {
	if later := s.At(at.Add(time.Second - 1)); s.Time(later).Truncate(time.Second).Equal(at) {
		return later, true
	}
	return 0, at.Equal(s.Time(0).Truncate(time.Minute))
}
