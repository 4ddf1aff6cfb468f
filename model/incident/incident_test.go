package incident_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"lagtop/model"
	"lagtop/model/incident"
	"lagtop/model/rebalance"
)

var dawn = time.Date(2027, 1, 4, 2, 0, 0, 0, time.UTC)

// rebuild gives two hours of one partition that gets 600 records a minute, and whose consumer
// reads at most so many in each minute. A negative number is a minute that is not known.
func rebuild(behind int64, reads func(minute int) int64) *incident.Curve {
	r := &model.Rebuilt{From: dawn, Step: time.Minute, Gaps: make([]model.GapReason, 121), Partitions: make([]model.RebuiltPartition, 1)}
	p, end := &r.Partitions[0], int64(1_000_000)
	committed := end - behind
	for minute := range r.Gaps {
		if minute > 0 {
			end += 600
			committed = max(committed, min(committed+max(reads(minute), -reads(minute)), end-int64(10+7*(minute%5))))
		}
		if reads(minute) < 0 {
			r.Gaps[minute] = model.GapCompacted
		}
		p.Committed, p.End = append(p.Committed, model.OffsetOf(committed)), append(p.End, model.OffsetOf(end))
	}
	return (&incident.Curve{From: dawn, To: dawn.Add(2 * time.Hour)}).Filled(incident.Rebuilt(r))
}

func during(from, to int, then, otherwise int64) func(int) int64 {
	return func(minute int) int64 {
		if minute > from && minute <= to {
			return then
		}
		return otherwise
	}
}

// tell gives each episode as "start-peak-end delay" in minutes.
func tell(episodes []incident.Episode) string {
	minute := func(s *incident.Sample) string {
		if s == nil {
			return "?"
		}
		return fmt.Sprint(s.Time.Sub(dawn).Minutes())
	}
	var told []string
	for _, e := range episodes {
		told = append(told, fmt.Sprintf("%s-%s-%s %s", minute(e.Start), minute(e.Peak), minute(e.End), e.Slowest.Slowest.Delay))
	}
	return strings.Join(told, ", ")
}

func TestEpisodes(t *testing.T) {
	for _, c := range []struct {
		name   string
		behind int64
		reads  func(int) int64
		want   string
	}{
		{"it keeps up", 10, during(0, 0, 0, 1800), ""},
		{"down for half an hour", 10, during(50, 80, 0, 1800), "50-80-95 ~30m"},
		{"down for most of the time", 10, during(5, 105, 0, 60_000), "5-105-107 ~100m"},
		{"still down", 10, during(90, 120, 0, 1800), "90-120-? ~30m"},
		{"down since long before", 900_000, during(0, 120, 0, 0), "?-120-? >2h"},
		{"it was catching up", 24_010, during(0, 0, 0, 1800), "?-0-20 >13m"},
		{"too slow", 10, during(60, 120, 300, 1800), "60-120-? ~30m"},
		{"twice", 10, func(m int) int64 { return min(during(10, 20, 0, 1800)(m), during(60, 80, 0, 1800)(m)) }, "60-80-90 ~20m, 10-20-25 ~10m"},
	} {
		if got := tell(rebuild(c.behind, c.reads).Episodes()); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestABatchJobHasARhythmUnlessOneRunIsMissed(t *testing.T) {
	for missed, want := range map[int]bool{-1: true, 4: false} {
		curve := rebuild(10, func(minute int) int64 {
			if minute%10 != 0 || minute/10 == missed || minute/10 == missed+1 && missed > 0 {
				return 0
			}
			return 100_000
		})
		if got := incident.IsRhythm(curve.Episodes()); got != want {
			t.Errorf("with run %d missed: %v, in %s", missed, got, tell(curve.Episodes()))
		}
	}
}

func TestAGapIsUnknownAtLeastEveryMinute(t *testing.T) {
	for _, reads := range []func(int) int64{during(30, 50, -1800, 1800), during(-1, 50, -1800, 1800), during(100, 120, -1800, 1800), during(-1, 120, -1800, 0)} {
		curve := rebuild(10, reads)
		all := curve.WithGaps()
		if len(curve.Gaps()) != 1 || !all[0].Time.Equal(curve.From) || !all[len(all)-1].Time.Equal(curve.To) {
			t.Fatalf("gaps %v, from %v to %v", curve.Gaps(), all[0].Time, all[len(all)-1].Time)
		}
		for i, s := range all[1:] {
			gap := curve.Gaps()[0]
			inGap := s.Time.After(gap.From) && s.Time.Before(gap.To)
			if apart := s.Time.Sub(all[i].Time); apart <= 0 || apart > time.Minute || inGap && s.Lag.Known {
				t.Errorf("%v is %v after the one before, with lag %v", s.Time, apart, s.Lag)
			}
		}
	}
}

func TestALongWatchIsThinnedAndKeepsItsPeak(t *testing.T) {
	curve := &incident.Curve{From: dawn, To: dawn.Add(6 * time.Hour)}
	for i := range int64(6*1800 + 1) {
		lag := i * 7919 % 100
		if i == 4321 {
			lag = 5000
		}
		curve.Add(incident.NewSample(dawn.Add(time.Duration(i)*2*time.Second), []incident.Reading{{Lag: model.Some(lag)}}))
	}
	peak := incident.Highest(curve.Samples)
	if len(curve.Samples) > 800 || len(curve.Gaps()) > 0 || peak.Time.Sub(dawn) != 8642*time.Second || !curve.Samples[len(curve.Samples)-1].Time.Equal(curve.To) {
		t.Errorf("%d samples, gaps %v, peak at %v", len(curve.Samples), curve.Gaps(), peak.Time)
	}
}

func TestCountMoved(t *testing.T) {
	for _, c := range []struct {
		name  string
		moves [][2]int64
		want  incident.Moved
	}{
		{"a skip", [][2]int64{{100, 130}}, incident.Moved{Skipped: 30}},
		{"a skip that is undone", [][2]int64{{100, 130}, {130, 100}}, incident.Moved{}},
		{"a rewind that is given up", [][2]int64{{100, 0}, {30, 100}}, incident.Moved{ReadTwice: 30}},
		{"a rewind across a skip", [][2]int64{{30, 100}, {120, 0}}, incident.Moved{ReadTwice: 50}},
		{"the same rewind twice", [][2]int64{{100, 0}, {100, 0}}, incident.Moved{ReadTwice: 100}},
	} {
		var events []*rebalance.Event
		for _, move := range c.moves {
			events = append(events, &rebalance.Event{Kind: rebalance.KindOffsetsReset, Offsets: []rebalance.OffsetChange{{From: move[0], To: model.Some(move[1])}}})
		}
		if got := incident.CountMoved(events); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestASpikeThatWasWatchedBetweenTwoRebuiltPointsShows(t *testing.T) {
	curve := rebuild(10, during(0, 0, 0, 1000))
	var watched []incident.Sample
	for i := range 60 {
		lag := map[int]int64{31: 150, 32: 300, 33: 450, 34: 200}[i]
		watched = append(watched, incident.Sample{Time: dawn.Add(time.Hour + time.Duration(i)*10*time.Second), Total: model.Total{Lag: model.Some(max(lag, 20))}})
	}
	joined := curve.WithSpikes(watched)
	if peak := incident.Highest(joined.Samples); peak.Lag.Value != 450 || len(joined.Samples) != len(curve.Samples)+5 {
		t.Errorf("the peak is %d, in %d samples where there were %d", peak.Lag.Value, len(joined.Samples), len(curve.Samples))
	}
}
