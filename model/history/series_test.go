package history

import (
	"slices"
	"testing"
	"time"

	"lagtop/model"
)

var origin = time.Unix(1_800_000_000, 0)

func TestASeriesKeepsAnHourOfPeaksInBoundedMemory(t *testing.T) {
	t.Parallel()
	for _, step := range []time.Duration{200 * time.Millisecond, 2 * time.Second, time.Minute} {
		var s Series
		end := origin.Add(5 * time.Hour)
		peakAt := end.Add(-55 * time.Minute)
		for i, now := int64(0), origin; !now.After(end); i, now = i+1, now.Add(step) {
			lag := i % 100
			if now.Equal(peakAt) {
				lag = 9000
			}
			if s = s.With(now.Add(-step), now, lag); cap(s.points) > 500 {
				t.Fatalf("%d points at a step of %v", cap(s.points), step)
			}
		}
		parts := s.Sample(end.Add(-Span), end, 6)
		if parts[0] != model.Some(9000.0) || slices.ContainsFunc(parts[1:], func(p model.Maybe[float64]) bool { return !p.Known || p.Value > 99 }) {
			t.Errorf("at a step of %v, the last hour is %v", step, parts)
		}
	}
}

func TestASeriesLeavesGapsUnknownAndItsCopiesUnchanged(t *testing.T) {
	t.Parallel()
	at := func(second int) time.Time { return origin.Add(time.Duration(second) * time.Second) }
	published := Series{}.With(at(0), at(9), 5).With(at(21), at(30), 7)
	later := published
	for i := 30; i < 5000; i++ {
		later = later.With(at(i), at(i+1), int64(i))
	}
	if got, want := published.Sample(at(0), at(30), 3), []model.Maybe[float64]{model.Some(5.0), {}, model.Some(7.0)}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
