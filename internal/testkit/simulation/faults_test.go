package simulation

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/diagnose"
)

// fault is something that goes wrong with an application that suits it.
type fault struct {
	name string
	want diagnose.Kind
	// also are true of it too, and so no wrong verdict.
	also   []diagnose.Kind
	suits  func(story) bool
	inject func(dice, *World, story)
}

func joins(s story) bool   { return !s.Standalone }
func anyApp(story) bool    { return true }
func evenly(s story) bool  { return joins(s) && s.Members > 2 && s.Partitions%s.Members == 0 }
func shares(s story) int64 { return int64(math.Ceil(float64(s.Partitions) / float64(s.Members))) }

// need is the capacity that the busiest member needs.
func need(s story) float64 { return s.rate * float64(shares(s)) / float64(s.Partitions) }

// slowTo sets the members' capacity, with batches that still end in good time.
func slowTo(w *World, capacity float64) {
	w.Batch = max(1, min(w.Batch, int64(capacity*longestBatch.Seconds())))
	w.Capacity = capacity
}

func everyMember(w *World, do func(slot int)) {
	for slot := range w.Members {
		do(slot)
	}
}

func faults() []fault {
	return []fault{
		{"blocked partition", diagnose.Stalled, nil, func(s story) bool { return joins(s) && shares(s) > 1 },
			func(_ dice, w *World, _ story) { w.Block(0) }},
		{"stuck member", diagnose.Stalled, nil, func(s story) bool { return joins(s) && s.Members > 1 },
			func(_ dice, w *World, _ story) { w.Hang(0) }},
		{"stuck group", diagnose.Stalled, nil, joins,
			func(_ dice, w *World, _ story) { everyMember(w, w.Hang) }},
		// In its pauses a crash loop has no members.
		{"crash loop", diagnose.Stalled, []diagnose.Kind{diagnose.RebalanceStorm, diagnose.Stopped}, joins, func(d dice, w *World, _ story) {
			w.Poison(0, d.duration(5*time.Second, 30*time.Second), d.duration(2*time.Second, 20*time.Second))
		}},
		{"stopped", diagnose.Stopped, nil, anyApp,
			func(_ dice, w *World, _ story) { everyMember(w, w.Stop) }},
		{"killed", diagnose.Stopped, nil, anyApp,
			func(_ dice, w *World, _ story) { everyMember(w, w.Kill) }},
		{"too slow", diagnose.FallingBehind, nil, anyApp,
			func(d dice, w *World, s story) { slowTo(w, need(s)*d.spread(0.3, 0.65)) }},
		{"hot partition", diagnose.Skew, []diagnose.Kind{diagnose.FallingBehind}, evenly, func(d dice, w *World, s story) {
			slowTo(w, 2*need(s))
			w.SetShare(0, float64(shares(s))*d.spread(5, 15))
		}},
		{"slow member", diagnose.Skew, []diagnose.Kind{diagnose.FallingBehind}, evenly, func(d dice, w *World, s story) {
			capacity, slow := w.Capacity, need(s)*d.spread(0.2, 0.45)
			slowTo(w, slow)
			w.Capacity = capacity
			w.SetPace(0, slow/capacity)
		}},
		{"partition unowned", diagnose.Unassigned, nil, joins,
			func(_ dice, w *World, _ story) { w.AddPartitions(1) }},
		{"hanging transaction", diagnose.OpenTransaction, nil, anyApp,
			func(_ dice, w *World, _ story) { w.HangTransaction() }},
		{"retention too short", diagnose.RetentionRisk, []diagnose.Kind{diagnose.Stopped}, anyApp, func(_ dice, w *World, _ story) {
			w.Retention = model.Retention{Time: time.Hour}
			everyMember(w, w.Stop)
		}},
		{"records deleted", diagnose.DataLost, []diagnose.Kind{diagnose.Stopped}, anyApp, func(_ dice, w *World, _ story) {
			everyMember(w, w.Stop)
			w.In(time.Minute, func() { w.DeleteRecords(0, 5) })
		}},
		{"commit beyond the end", diagnose.PastEnd, nil, anyApp,
			func(_ dice, w *World, _ story) { w.Reset(0, 1e9) }},
	}
}

// trialTimeout is how long a trial waits for its verdict.
const trialTimeout = 45 * time.Minute

// trial injects a fault, and returns how long its verdict took. The watch begins before the fault, or that long after it.
func (f fault) trial(seed uint64, after time.Duration) (s story, took time.Duration, err error) {
	d := newDice(seed)
	s = d.app("steady")
	for !f.suits(s) {
		s = d.app("steady")
	}
	w := d.world(s)
	o, memory := d.observer(w), monitor.NewMemory(nil)
	w.Run(4*s.CommitEvery + d.duration(time.Minute, 5*time.Minute))
	if after == 0 {
		watch(o, memory, d.duration(10*time.Second, 20*time.Minute), func(*monitor.Group) bool { return true })
	}
	f.inject(d, w, s)
	w.Run(after)

	began, verdict := w.Now, "no verdict"
	right := false
	watch(o, memory, trialTimeout, func(g *monitor.Group) bool {
		verdict = fmt.Sprint(g.Health, " ", g.Explanation())
		for _, finding := range g.Findings {
			if finding.Severity > diagnose.Info && finding.Kind != f.want && !slices.Contains(f.also, finding.Kind) {
				right, verdict = false, fmt.Sprint(finding.Kind, ": ", finding.Sentence())
				return false
			}
			right = right || finding.Kind == f.want && finding.Severity > diagnose.Info
		}
		return !right
	})
	if !right {
		err = fmt.Errorf("%s, seed %d, %v after: %v (offsets topic %t, records %t)\nafter %v: %s", f.name, seed, after, s, !o.NoOffsetsTopic, !o.NoRecords, w.Now-began, verdict)
	}
	return s, w.Now - began, err
}

func percentiles(times []time.Duration) string {
	if len(times) == 0 {
		return "-"
	}
	slices.Sort(times)
	return fmt.Sprint(times[len(times)/2], ", ", times[len(times)*9/10])
}

func TestFaultsGetTheRightKind(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	var wrong []error
	trials := 0
	const columns = "%-22s %-16s %-18s %s"
	t.Log("the time to the verdict, as median and 90th percentile")
	t.Logf(columns, "", "seen to begin", "began 15m before", "that, with commits and transactions within 5s")
	for i, f := range faults() {
		var times [3][]time.Duration
		for j, after := range []time.Duration{0, 15 * time.Minute} {
			for _, seed := range seeds(50) {
				s, took, err := f.trial(seed+uint64(1000*(2*i+j)), after)
				if after > 0 && max(s.CommitEvery, s.Transaction) <= 5*time.Second {
					times[2] = append(times[2], took)
				}
				if trials, times[j] = trials+1, append(times[j], took); err != nil {
					wrong = append(wrong, err)
					t.Log(err)
				}
			}
		}
		t.Logf(columns, f.name, percentiles(times[0]), percentiles(times[1]), percentiles(times[2]))
	}
	t.Logf("%d of %d faults got the right kind and no other", trials-len(wrong), trials)
	if 100*len(wrong) > trials {
		t.Error("that is less than 99%")
	}
}
