package format

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	isoDuration   = regexp.MustCompile(`^p(?:(\d+)d)?(?:t(?:(\d+)h)?(?:(\d+)m)?(?:(\d+(?:\.\d+)?)s)?)?$`)
	plainDuration = regexp.MustCompile(`^(?:(\d+(?:\.\d+)?)d)?(?:(\d+(?:\.\d+)?)h)?(?:(\d+(?:\.\d+)?)m)?(?:(\d+(?:\.\d+)?)s)?(?:(\d+)ms)?$`)
)

// ParseDuration reads a length of time in ISO 8601 ("PT15M", "P1DT2H") or plainly
// ("15m", "1h30m", "2d"). A day is 24 hours. It is never negative.
func ParseDuration(text string) (time.Duration, error) {
	lower := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	fields := plainDuration.FindStringSubmatch(lower)
	if fields == nil && !strings.HasSuffix(lower, "t") {
		fields = isoDuration.FindStringSubmatch(lower)
	}
	if fields == nil || strings.Join(fields[1:], "") == "" {
		return 0, fmt.Errorf("%q is not a duration; write it like 15m, 1h30m, 2d or PT15M", text)
	}
	units := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second, time.Millisecond}
	var total float64
	for i, field := range fields[1:] {
		count, _ := strconv.ParseFloat(field, 64) // 0 for an absent field, +Inf for a huge one
		total += count * float64(units[i])
	}
	if total >= math.MaxInt64 {
		return 0, fmt.Errorf("%q is too long a duration", text)
	}
	return time.Duration(math.Round(total)), nil
}

// ParseInstant reads an ISO 8601 date, or date and time. Seconds and their fraction
// are optional, a space may stand for the T, and a time that names no zone is in zone.
func ParseInstant(text string, zone *time.Location) (time.Time, error) {
	iso := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	iso = strings.Replace(strings.ReplaceAll(iso, " ", ""), "UTC", "Z", 1)
	for _, clock := range []string{"T15:04:05", "T15:04"} {
		for _, offset := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if t, err := time.ParseInLocation(time.DateOnly+clock+offset, iso, zone); err == nil {
				return t, nil
			}
		}
	}
	if t, err := time.ParseInLocation(time.DateOnly, iso, zone); err == nil {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write it like 2027-01-04T03:12:00, with Z or +05:30 to name a zone", text)
}

// ParseTime reads whatever [ParseInstant] does, "now", a duration before now ("15m ago",
// "15m", "PT15M"), or a time of day ("03:12") at its latest occurrence.
func ParseTime(text string, now time.Time, zone *time.Location) (time.Time, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	if lower == "now" {
		return now, nil
	}
	if ago, err := ParseDuration(strings.TrimSuffix(lower, "ago")); err == nil {
		return now.Add(-ago), nil
	}
	if t, err := ParseInstant(text, zone); err == nil {
		return t, nil
	}
	for _, day := range []time.Time{now.In(zone), now.In(zone).AddDate(0, 0, -1)} {
		if t, err := ParseInstant(day.Format(time.DateOnly)+"T"+lower, zone); err == nil && !t.After(now) {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write it like 15m ago, 03:12 or 2027-01-04 03:12", text)
}

// Time writes an instant in a zone, which it names: "2027-01-04 04:12:09 CET".
// Milliseconds appear only if there are any.
func Time(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("2006-01-02 15:04:05.999 MST")
}

// LocalAndUTC writes an instant in the local zone and in UTC, or once where the two are the same.
func LocalAndUTC(t time.Time, local *time.Location) string {
	here, utc := Time(t, local), Time(t, time.UTC)
	if here == utc {
		return utc
	}
	return here + " (" + utc + ")"
}

// Zone names the zone that is in force at an instant: "UTC", "CET, UTC+01:00".
func Zone(t time.Time, zone *time.Location) string {
	if name, _ := t.In(zone).Zone(); name == "UTC" {
		return name
	}
	return t.In(zone).Format("MST, UTC-07:00")
}
