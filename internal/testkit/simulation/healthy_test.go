package simulation

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model/diagnose"
)

var (
	whole = flag.Bool("whole", false, "run the whole simulation, and not a tenth of it")
	// Tune the rules with -seed 0, or any other under two million, so that the default stays a fair test.
	firstSeed = flag.Uint64("seed", 2_000_000, "the first seed")
)

// seeds are that many for the whole simulation, or else the first tenth of them.
func seeds(n uint64) (all []uint64) {
	if !*whole {
		n /= 10
	}
	for i := range n {
		all = append(all, *firstSeed+i)
	}
	return all
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("the simulation takes seconds")
	}
}

const refresh = 2 * time.Second

// watch folds snapshots for a while, until each returns false.
func watch(o *Observer, memory *monitor.Memory, span time.Duration, each func(*monitor.Group) bool) {
	for until := o.World.Now + span; o.World.Now < until; o.World.Run(refresh) {
		if s := o.Snapshot(); s != nil && !each(memory.Fold(s).Groups[0].Current()) {
			return
		}
	}
}

func TestHealthyGroupsSeldomRaiseAWarning(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	// A first look just after an outage or in a burst can be wrong. The whole simulation starts about 3,700 times.
	const hoursEach, maxFalseAlarms = 2, 7
	healths, starts, falseAlarms := map[diagnose.Health]int{}, 0, 0
	for _, seed := range seeds(520) {
		d := newDice(seed)
		s := d.app("steady", "daily", "bursty", "batch", "quiet")
		w, latest, latestAt := d.world(s), "nothing", time.Duration(0)
		replayed := false
		note := func(event string) {
			latest, latestAt = fmt.Sprint(event, " at ", w.Now), w.Now
			replayed = replayed || event == "replay"
		}
		// A replay from outside is rightly reported, since records are processed twice.
		isFalseAlarm := func(f diagnose.Finding) bool {
			return f.Severity > diagnose.Info && (f.Kind != diagnose.Rewound || !replayed)
		}
		d.everydayLife(w, note)
		w.Run(d.duration(time.Second, 30*time.Minute))

		for left, quiet := hoursEach*time.Hour, true; left > 0 && quiet; starts++ {
			// A group that is found stopped with a rewound commit is rightly called stopped.
			for strings.HasPrefix(latest, "replay") && w.Now < latestAt+longestReplayStop {
				w.Run(refresh)
			}
			o, memory, began := d.observer(w), monitor.NewMemory(nil), w.Now
			for range 2 {
				span := min(left, d.duration(8*time.Second, time.Hour))
				watch(o, memory, span, func(g *monitor.Group) bool {
					healths[g.Health]++
					if i := slices.IndexFunc(g.Findings, isFalseAlarm); quiet && i >= 0 {
						quiet = false
						falseAlarms++
						t.Logf("seed %d: %v\nat %v, watched since %v (offsets topic %t, records %t), after %s\n%s: %s",
							seed, s, w.Now, began, !o.NoOffsetsTopic, !o.NoRecords, latest, g.Findings[i].Kind, g.Findings[i].Sentence())
					}
					return quiet
				})
				if left -= span; quiet && d.chance(0.1) {
					latest += ", then " + d.mishap(o)
				}
			}
		}
	}
	refreshes := 0
	for _, n := range healths {
		refreshes += n
	}
	share := func(h diagnose.Health) float64 { return 100 * float64(healths[h]) / float64(refreshes) }
	t.Logf("%.0f hours watched from %d starts: %.1f%% ok, %.1f%% learning, %.1f%% unknown", (time.Duration(refreshes) * refresh).Hours(), starts,
		share(diagnose.HealthOK), share(diagnose.HealthLearning), share(diagnose.HealthUnknown))
	if falseAlarms > maxFalseAlarms {
		t.Errorf("%d false alarms", falseAlarms)
	}
	if share(diagnose.HealthOK) < 80 {
		t.Error("healthy groups are too seldom called ok")
	}
}

// mishap does something to the observer alone.
func (d dice) mishap(o *Observer) string {
	w := o.World
	mishap := oneOf(d, "a sleep", "a clock step forward", "a clock step back", "a lost connection", "a frozen coordinator", "a frozen leader")
	switch lasts := d.duration(5*time.Second, 10*time.Minute); mishap {
	case "a sleep":
		w.Run(time.Hour)
	case "a clock step forward":
		o.ClockError += d.duration(10*time.Second, 2*time.Hour)
	case "a clock step back":
		o.ClockError -= d.duration(10*time.Second, 2*time.Hour)
	case "a lost connection":
		w.Run(lasts)
	case "a frozen coordinator":
		o.NoCoordinator = true
		w.In(lasts, func() { o.NoCoordinator = false })
	case "a frozen leader":
		o.NoLeader = true
		w.In(lasts, func() { o.NoLeader = false })
	}
	return fmt.Sprint(mishap, " until ", w.Now)
}
