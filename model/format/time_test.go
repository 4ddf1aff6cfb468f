package format

import (
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"PT15M": 15 * time.Minute, "pt15m": 15 * time.Minute, "15m": 15 * time.Minute, "PT0S": 0,
		"P1DT2H3M4.5S": 26*time.Hour + 3*time.Minute + 4500*time.Millisecond,
		"P2D":          48 * time.Hour, "2d": 48 * time.Hour, "1h 30m": 90 * time.Minute, "1.5h": 90 * time.Minute,
		"250ms": 250 * time.Millisecond,
	} {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("ParseDuration(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	// P1M is a month, whose length varies.
	for _, text := range []string{"", "15", "P", "PT", "P1DT", "P1M", "-15m", "PT-15M", "999999999d", "soon"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("ParseDuration(%q) = %v, want an error", text, got)
		}
	}
}

func TestParseTime(t *testing.T) {
	zone := time.FixedZone("CET", 3600)
	now := time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"2027-01-04T03:12:09":           "2027-01-04T02:12:09Z",
		"2027-01-04T03:12:09.250":       "2027-01-04T02:12:09.25Z",
		"2027-01-04T03:12:09.000Z":      "2027-01-04T03:12:09Z",
		"2027-01-04T03:12:09.000+05:30": "2027-01-03T21:42:09Z",
		"2027-01-04T03:12:09+0530":      "2027-01-03T21:42:09Z",
		"2027-01-04T03:12:09-08":        "2027-01-04T11:12:09Z",
		"2027-01-04 03:12:09 UTC":       "2027-01-04T03:12:09Z",
		"2027-01-04 03:12":              "2027-01-04T02:12:00Z",
		"2027-01-04":                    "2027-01-03T23:00:00Z",
		"15m ago":                       "2027-01-04T02:45:00Z",
		"PT1H":                          "2027-01-04T02:00:00Z",
		"now":                           "2027-01-04T03:00:00Z",
		"03:12":                         "2027-01-04T02:12:00Z",
		"23:50":                         "2027-01-03T22:50:00Z",
	} {
		if got, err := ParseTime(text, now, zone); err != nil || got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("ParseTime(%q) = %v, %v; want %s", text, got.UTC(), err, want)
		}
	}
	for _, text := range []string{"", "837", "ago", "2027-02-30", "04/01/2027", "25:00", "2027-01-04 03:12 CST"} {
		if got, err := ParseTime(text, now, zone); err == nil {
			t.Errorf("ParseTime(%q) = %v, want an error", text, got)
		}
	}
}

func TestLocalAndUTCNamesBothZones(t *testing.T) {
	instant := time.Date(2027, 1, 3, 21, 42, 9, 0, time.UTC)
	india := time.FixedZone("IST", 19800)
	for got, want := range map[string]string{
		LocalAndUTC(instant, india):    "2027-01-04 03:12:09 IST (2027-01-03 21:42:09 UTC)",
		LocalAndUTC(instant, time.UTC): "2027-01-03 21:42:09 UTC",
		Zone(instant, india):           "IST, UTC+05:30",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	for _, text := range []string{"2027-01-04T03:12:09.250+05:30", "2027-01-04 03:12 UTC", "P1DT2H3M4.5S", "1h 30m ago", "03:12"} {
		f.Add(text)
	}
	now := time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if duration, err := ParseDuration(text); err == nil && duration < 0 {
			t.Fatalf("the duration is %v", duration)
		}
		instant, err := ParseTime(text, now, time.FixedZone("IST", 19800))
		if year := instant.UTC().Year(); err != nil || year < 0 || year > 9999 {
			return
		}
		// What is echoed can be typed back.
		echoed := Time(instant, time.UTC)
		if again, err := ParseInstant(echoed, time.Local); err != nil || !again.Equal(instant.Truncate(time.Millisecond)) {
			t.Fatalf("%v was echoed as %q, which reads as %v, %v", instant, echoed, again, err)
		}
	})
}
