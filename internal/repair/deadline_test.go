package repair

import (
	"context"
	"testing"
	"time"
)

func TestADeadlineCountsSuspensionsAndOutlastsOnlyThoseWithinIt(t *testing.T) {
	const s = time.Second
	for name, tc := range map[string]struct {
		gaps           []time.Duration // between ticks, towards a deadline of 10 s
		passed, missed bool
	}{
		"running":                        {[]time.Duration{2 * s, 2 * s}, false, false},
		"running past it":                {[]time.Duration{2 * s, 2 * s, 2 * s, 2 * s, 2 * s, 2 * s}, true, false},
		"resumed in time":                {[]time.Duration{9 * s}, false, false},
		"resumed in time, then past it":  {[]time.Duration{9 * s, 2 * s}, true, false},
		"resumed too late":               {[]time.Duration{2 * s, 12 * s}, true, true},
		"suspended in a copy, beyond it": {[]time.Duration{9 * s, 2 * s, time.Hour}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			ended, cancel := context.WithCancel(t.Context())
			cancel()
			now := time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC) // no monotonic reading, as if that had stood still
			_, d := startDeadline(ended, 10*s, func() time.Time { return now })
			for _, gap := range tc.gaps {
				now = now.Add(gap)
				d.tick()
			}
			if err := d.missedWhileSuspended(); d.passed() != tc.passed || (err != nil) != tc.missed {
				t.Errorf("passed is %v, with %v", d.passed(), err)
			}
		})
	}
}
