package monitor

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/simulation"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/role"
)

// quietEstate is groups of every kind that are mostly idle, and to which all sorts of things happen now and then.
type quietEstate struct {
	*rand.Rand
	simulation.Estate
	mutes []diagnose.Mute
}

func (e *quietEstate) upTo(d time.Duration) time.Duration { return time.Duration(e.Int64N(int64(d))) }

func newQuietEstate(seed uint64) *quietEstate {
	e := &quietEstate{Rand: rand.New(rand.NewPCG(seed, 19))}
	closed := e.IntN(4) == 0
	for _, name := range []string{"billing", "billing-v2", "console-consumer-7", "export", "ledger", "connect-s3"} {
		app := simulation.App{
			GroupName: name, TopicName: strings.TrimSuffix(name, "-v2"), Partitions: 2, Members: 1, Manual: true, Capacity: 200, Batch: 50, Fetch: 500,
			CommitEvery: 5 * time.Second, Session: 45 * time.Second, Standalone: e.IntN(4) == 0, Traffic: func(time.Duration) float64 { return 5 },
		}
		if e.IntN(3) == 0 && !strings.HasPrefix(name, "billing") {
			app.Retention.Time = e.upTo(4 * time.Hour)
		}
		w := simulation.New(app, seed)
		stopAt := e.upTo(25 * time.Minute)
		if e.IntN(3) == 0 {
			w.In(stopAt, w.Cron(4*time.Minute, 5*time.Second))
		} else {
			w.StartAll()
			w.In(stopAt, w.StopAll)
		}
		w.In(max(time.Minute, stopAt-time.Minute+e.upTo(4*time.Minute)), func() { setTraffic(w, 0) })
		e.Observers = append(e.Observers, &simulation.Observer{World: w, NoOffsetsTopic: closed, NoRecords: e.IntN(5) == 0})
	}
	e.Run(2*time.Minute + e.upTo(30*time.Minute))
	// Some are first seen just short of a day later.
	if later := 23*time.Hour + e.upTo(time.Hour); e.IntN(3) == 0 {
		e.setClock(later)
	}
	return e
}

func setTraffic(w *simulation.World, rate float64) {
	w.Traffic = func(time.Duration) float64 { return rate }
}

func (e *quietEstate) setClock(ahead time.Duration) {
	for _, o := range e.Observers {
		o.ClockError += ahead
	}
}

// disturb has one thing happen to a group, or to the watch.
func (e *quietEstate) disturb(now time.Time) {
	o := e.Observers[e.IntN(len(e.Observers))]
	w, soon := o.World, e.upTo(time.Minute)
	happenings := []func(){
		func() { w.StartAll(); w.In(soon, w.StopAll) },
		func() { setTraffic(w, 3); w.In(soon, func() { setTraffic(w, 0) }) },
		func() {
			w.StartAll()
			setTraffic(w, 400)
			w.In(10*soon, w.StopAll)
			w.In(10*soon, func() { setTraffic(w, 0) })
		},
		func() { w.Reset(0, -e.Int64N(50)) },
		func() { o.NoCoordinator = true; w.In(soon, func() { o.NoCoordinator = false }) },
		func() { o.NoLeader = true; w.In(soon, func() { o.NoLeader = false }) },
		func() { w.Retention.Time = e.upTo(2 * time.Hour) },
		func() { e.mutes = []diagnose.Mute{{Group: w.GroupName, Since: now, Until: now.Add(5 * soon)}} },
		func() { e.mutes = nil },
		func() { e.setClock(10*soon - time.Minute) },
	}
	happenings[e.IntN(len(happenings))]()
}

// Inspect answers one question in many, as an inspector does that has more than its budget allows.
func (e *quietEstate) Inspect(_ context.Context, s *model.Snapshot, questions []model.Question) []model.GroupDetails {
	if s.Time.Unix()%600 > 20 {
		return nil
	}
	return []model.GroupDetails{{Group: questions[0].Group, Pending: questions[0].Stalled}}
}

// shown is all that a state tells of a group, with the sentences as they would be read.
func shown(state *State, g *Group) []string {
	now := state.Snapshot.Time
	lags := g.Trend.Lag.Sample(now.Add(-20*time.Minute), now, 10)
	facts := []string{
		fmt.Sprint(g.Name, g.Health, g.Label(), g.Muted, g.Mutes, g.EndedMutes), g.Explanation(), g.Role.Sentence(), fmt.Sprint(g.Role),
		fmt.Sprintf("%#v", g.Trend.Figures), fmt.Sprint(lags, g.Trend.Resets), fmt.Sprint(g.Activity, g.IdleSince, g.Jumps),
	}
	for i := range g.Rows {
		facts = append(facts, fmt.Sprintf("%#v", g.Trend.Row(i)))
	}
	for i := range g.Findings {
		f := &g.Findings[i]
		facts = append(facts, f.Sentence(), fmt.Sprint(f.Step(), f.Severity, f.WorstFirst(), f.Since, f.Onset.At))
	}
	return facts
}

func TestCarryingGroupsOverGivesTheStatesOfThePlainFold(t *testing.T) {
	seeds := uint64(16)
	if testing.Short() {
		seeds = 4
	}
	labels := map[string]int{}
	for seed := range seeds {
		compareWithPlainFold(t, seed, labels)
	}
	compareWithPlainFold(t, 7036, labels) // a standalone consumer stops in the middle of a backlog
	for _, label := range []string{"ok", "learning", "stopped", "inactive", "throwaway"} {
		if labels[label] < 100 {
			t.Errorf("too few groups that read %q were carried over for this to prove anything: %v", label, labels)
		}
	}
}

// compareWithPlainFold counts, by label, the groups that were carried over.
func compareWithPlainFold(t *testing.T, seed uint64, labels map[string]int) {
	e := newQuietEstate(seed)
	policy := diagnose.Policy{
		{Pattern: "export", Stated: role.Stated{RunsEvery: time.Minute + e.upTo(10*time.Minute)}},
		{Pattern: "ledger", MaxAge: model.Some(e.upTo(time.Hour)), MaxSilence: model.Maybe[time.Duration]{Value: e.upTo(time.Hour), Known: e.IntN(2) == 0}},
	}
	carrying, plain := NewMemory(policy), NewMemory(policy)
	plain.plain = true
	fold := func(m *Memory, s model.Snapshot) *State {
		m.UseInspector(t.Context(), e)
		m.SetMutes(e.mutes)
		return m.Fold(&s)
	}
	for refresh := range 1500 {
		e.Run(2*time.Second + e.upTo(time.Second))
		s := e.Snapshot()
		got, want := fold(carrying, *s), fold(plain, *s)
		for i := range want.Groups {
			g, w := got.Groups[i].Current(), want.Groups[i].Current()
			if carrying.groups[i].carry.active {
				labels[g.Label()]++
			}
			isLookedAt := refresh%7 == 0 // sentences take most of the time
			if !g.Equal(&w.Verdict) || !g.Trend.SameFigures(&w.Trend) || isLookedAt && !slices.Equal(shown(got, g), shown(want, w)) {
				t.Fatalf("seed %d, refresh %d:\n%s\nbut the plain fold gives\n%s", seed, refresh, strings.Join(shown(got, g), "\n"), strings.Join(shown(want, w), "\n"))
			}
		}
		if !reflect.DeepEqual(got.Timeline.Fresh, want.Timeline.Fresh) {
			t.Fatalf("seed %d, refresh %d: events %v, but the plain fold gives %v", seed, refresh, got.Timeline.Fresh, want.Timeline.Fresh)
		}
		if e.IntN(100) == 0 {
			e.disturb(s.Time)
		}
	}
}
