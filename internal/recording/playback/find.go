package playback

import (
	"fmt"
	"strings"
	"time"

	"lagtop/model/format"
)

// Last is the index of the last refresh.
func (t *Tape) Last() int { return t.Len() - 1 }

// At is the refresh that was on screen at a time, or the first if the time is before them all.
func (t *Tape) At(at time.Time) int {
	index := 0
	for index < t.Last() && !t.Time(index+1).After(at) { // no binary search, as a clock may have been set back
		index++
	}
	return index
}

// Span says from when to when the recording runs.
func (t *Tape) Span(zone *time.Location) string {
	return format.Time(t.Time(0).Truncate(time.Second), zone) + " to " + format.Time(t.Time(t.Last()).Truncate(time.Second), zone)
}

// Find returns the refresh that a person means by "start", "end", "5m" (from the
// start), "-5m" (before the end), "03:12" or "2027-01-04 03:12:09".
func (t *Tape) Find(text string, zone *time.Location) (int, error) {
	typed := strings.ToLower(strings.TrimSpace(text))
	switch typed {
	case "start":
		return 0, nil
	case "end", "now":
		return t.Last(), nil
	}
	start, end := t.Time(0), t.Time(t.Last())
	// The last refresh stands until the next was due.
	over := end.Add(max(t.Interval, time.Second))
	at, isRelative := relativeTime(typed, start, end)
	if !isRelative {
		var err error
		if at, err = format.ParseTime(text, over, zone); err != nil {
			return 0, fmt.Errorf("%q is not a time; write it like 03:12:09, 2027-01-04 03:12, 5m (from the start) or -5m (before the end)", text)
		}
		if index, found := t.shownAs(at); found {
			return index, nil
		}
	}
	if at.Before(start) || at.After(over) {
		return 0, fmt.Errorf("%q is outside the recording, which runs from %s", text, t.Span(zone))
	}
	return t.At(at), nil
}

func relativeTime(typed string, start, end time.Time) (at time.Time, ok bool) {
	if into, err := format.ParseDuration(strings.TrimPrefix(typed, "+")); err == nil {
		return start.Add(into), true
	}
	back, err := format.ParseDuration(strings.TrimSuffix(strings.TrimPrefix(typed, "-"), "ago"))
	return end.Add(-back), err == nil
}

// shownAs finds the refresh whose time a person would read as at: screens show whole seconds, and the start may be given to the minute.
func (t *Tape) shownAs(at time.Time) (index int, found bool) {
	if later := t.At(at.Add(time.Second - 1)); t.Time(later).Truncate(time.Second).Equal(at) {
		return later, true
	}
	return 0, at.Equal(t.Time(0).Truncate(time.Minute))
}
