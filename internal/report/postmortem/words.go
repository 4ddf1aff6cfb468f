package postmortem

import (
	"fmt"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/incident"
)

const unknown = "?"

// coarseStep is from how far apart rebuilt samples are given to the minute.
const coarseStep = 30 * time.Second

// clock gives a time to the second, and its day too in a report of more than one.
func (r *Report) clock(t time.Time) string { return r.dated(t, time.TimeOnly) }

func (r *Report) dated(t time.Time, layout string) string {
	if r.To.Sub(r.From) > 23*time.Hour || r.To.Sub(t) > 23*time.Hour {
		layout = "Jan 2 " + layout
	}
	return t.In(r.Zone).Format(layout)
}

// when gives a sample's time.
func (r *Report) when(s *incident.Sample) string {
	if s.Step >= coarseStep {
		return r.dated(s.Time, "15:04")
	}
	return r.clock(s.Time)
}

// length gives a time in at most two units, and in seconds only below ten minutes: "40s", "4m 10s", "44m", "2h 59m".
func length(d time.Duration) string {
	const day = 24 * time.Hour
	two := func(large, small time.Duration, largeUnit, smallUnit string) string {
		d = d.Round(small)
		return strings.TrimSuffix(fmt.Sprintf("%d%s %d%s", d/large, largeUnit, d%large/small, smallUnit), " 0"+smallUnit)
	}
	switch {
	case d < time.Second:
		return "under 1s"
	case d < time.Minute:
		return d.Truncate(time.Second).String()
	case d < 10*time.Minute:
		return two(time.Minute, time.Second, "m", "s")
	case d.Round(time.Minute) < time.Hour:
		return fmt.Sprintf("%dm", d.Round(time.Minute)/time.Minute)
	case d < 2*day:
		return two(time.Hour, time.Minute, "h", "m")
	}
	return two(day, time.Hour, "d", "h")
}

func delayOf(age model.Age) string {
	boundSaysNothing := age.AtLeast && age.Value < time.Second
	switch {
	case !age.Known || age.Skewed || boundSaysNothing:
		return unknown
	case age.AtLeast:
		return "at least " + length(age.Value)
	case age.Estimated && age.Value >= time.Second:
		return "about " + length(age.Value)
	}
	return length(age.Value)
}

func records(total model.Total) string {
	if total.Partial {
		return "at least " + format.Count(total.Lag.Value, "record")
	}
	return format.Count(total.Lag.Value, "record")
}

// upTo gives a number of offsets, of which some may have no record.
func upTo(offsets int64) string {
	if offsets == 1 {
		return "1 record"
	}
	return "up to " + format.Count(offsets, "record")
}

// worstDelayOf gives a sample's, or only its bound if that is within what rebuilding can tell.
func worstDelayOf(s *incident.Sample) string {
	if delay := s.Slowest.Delay; !delay.AtLeast && delay.Value < s.Step {
		return "under " + length(s.Step)
	}
	return delayOf(s.Slowest.Delay)
}

func perSecond(rate float64) string { return format.Compact(rate) + "/s" }

// sentence gives text its capital and its full stop. It is not for text that begins with a name.
func sentence(text string) string { return strings.ToUpper(text[:1]) + text[1:] + "." }
