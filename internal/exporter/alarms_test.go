package exporter

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/internal/testkit/simulation"
	"lagtop/model"
	"lagtop/model/diagnose"
)

// run is one run of serve on a simulated group.
type run struct {
	observer *simulation.Observer
	memory   *monitor.Memory
	exporter *Exporter
	cluster  *Cluster
}

func startRun(w *simulation.World, noOffsetsTopic bool, earlier Alarms) *run {
	r := &run{observer: &simulation.Observer{World: w, NoOffsetsTopic: noOffsetsTopic}, memory: monitor.NewMemory(nil), exporter: New(Options{})}
	now := start.Add(w.Now)
	r.cluster = r.exporter.AddCluster("c", now, nil, ignore)
	r.cluster.latest.Load().alarms = earlier.resumed(now)
	return r
}

// watch returns the alarms that were served after each refresh, without repeats.
func (r *run) watch(span time.Duration) (served []string) {
	for w, end := r.observer.World, r.observer.World.Now+span; w.Now < end; w.Run(2 * time.Second) {
		state := new(*r.cluster.latest.Load().State)
		if snapshot := r.observer.Snapshot(); snapshot == nil {
			state.Err = errors.New("connection refused")
		} else {
			state = r.memory.Fold(snapshot)
		}
		_, after := r.cluster.publish(state)
		var kinds []string
		for _, a := range after.alarms.Standing {
			kinds = append(kinds, string(a.Kind))
		}
		served = append(served, strings.Join(kinds, " "))
	}
	return slices.Compact(served)
}

func (r *run) alarms() Alarms { return r.cluster.latest.Load().alarms }

func newWorld() *simulation.World {
	return simulation.New(simulation.App{
		Partitions: 4, Members: 2, Traffic: func(time.Duration) float64 { return 100 }, Commit: simulation.Changed,
		Capacity: 200, Batch: 100, Fetch: 100, CommitEvery: 5 * time.Second, Session: 45 * time.Second,
	}, 1)
}

func TestARestartNeitherRaisesAnAlarmNorDropsOne(t *testing.T) {
	var flapping bool
	var flap func(*simulation.World)
	flap = func(w *simulation.World) {
		if flapping {
			w.Stop(1)
			w.In(15*time.Second, func() { w.Start(1) })
			w.In(30*time.Second, func() { flap(w) })
		}
	}
	pace := func(pace float64) func(*simulation.World) {
		return func(w *simulation.World) { w.SetPace(0, pace); w.SetPace(1, pace) }
	}
	for name, c := range map[string]struct {
		kind        diagnose.Kind
		spoil, mend func(*simulation.World)
	}{
		"healthy": {"", func(*simulation.World) {}, func(*simulation.World) {}},
		"blocked": {diagnose.Stalled, func(w *simulation.World) { w.Block(1) }, func(w *simulation.World) { w.Unblock(1) }},
		"stopped": {diagnose.Stopped, (*simulation.World).StopAll, (*simulation.World).StartAll},
		"slow":    {diagnose.FallingBehind, pace(0.21), pace(1)},
		"storm":   {diagnose.RebalanceStorm, func(w *simulation.World) { flapping = true; flap(w) }, func(*simulation.World) { flapping = false }},
	} {
		for _, noOffsetsTopic := range []bool{false, true} {
			w := newWorld()
			first := startRun(w, noOffsetsTopic, Alarms{})
			first.watch(2 * time.Minute)
			c.spoil(w)
			first.watch(8 * time.Minute)
			w.Run(20 * time.Second)

			second := startRun(w, noOffsetsTopic, first.alarms())
			if before := keys(scrape(t, second.exporter, "lagtop_finding")); !strings.Contains(before, string(c.kind)) {
				t.Errorf("%s: before the first refresh it serves %s", name, before)
			}
			if served := second.watch(maxHold + time.Minute); !slices.Equal(served, []string{string(c.kind)}) {
				t.Errorf("%s, without the offsets topic %v: after the restart it serves %q", name, noOffsetsTopic, served)
			}

			c.mend(w)
			third, within := startRun(w, noOffsetsTopic, second.alarms()), 2*time.Minute
			if c.kind == diagnose.RebalanceStorm {
				within = maxHold + time.Minute
			}
			if served := third.watch(within); served[len(served)-1] != "" {
				t.Errorf("%s, without the offsets topic %v: mended during a restart, it serves %q", name, noOffsetsTopic, served)
			}
		}
	}
}

func TestAnAlarmOutlastsAnOutage(t *testing.T) {
	w := newWorld()
	r := startRun(w, true, Alarms{})
	r.watch(time.Minute)
	w.Block(1)
	r.watch(3 * time.Minute)
	w.Outage(time.Minute)
	if served := r.watch(4 * time.Minute); !slices.Equal(served, []string{"stalled"}) {
		t.Errorf("it serves %q", served)
	}
}

func TestWhatEndsAHeldAlarm(t *testing.T) {
	earlier := Alarms{Time: start, Standing: []Alarm{{Group: "billing", Kind: diagnose.Stalled, Critical: true, HadBacklog: true}}}
	for name, c := range map[string]struct {
		away   time.Duration
		change func(*monitor.State)
		held   bool
	}{
		"nothing known":         {0, func(*monitor.State) {}, true},
		"a long absence":        {maxBreak + time.Second, func(*monitor.State) {}, false},
		"the time is up":        {0, func(s *monitor.State) { s.Snapshot.Time = start.Add(maxHold) }, false},
		"another cluster":       {0, func(s *monitor.State) { s.Snapshot.ClusterID = "other" }, false},
		"muted":                 {0, func(s *monitor.State) { s.Groups[0].Current().Muted = true }, false},
		"deleted":               {0, func(s *monitor.State) { s.Groups = nil }, false},
		"its broker is missing": {0, func(s *monitor.State) { s.Groups, s.Snapshot.Problems = nil, []model.Problem{{}} }, true},
	} {
		e := New(Options{})
		cluster := e.AddCluster("c", start, nil, ignore)
		cluster.latest.Load().alarms = earlier.resumed(start.Add(c.away))
		state := parttest.State(parttest.Snapshot(start, parttest.Group("billing", "orders", nil, 5)))
		state.Groups[0].Current().Health = diagnose.HealthLearning
		c.change(state)
		cluster.publish(state)
		series := scrape(t, e, "lagtop_")
		_, held := series["lagtop_finding c billing stalled critical"]
		_, critical := series["lagtop_group_health c billing critical"]
		if held != c.held || critical != (held && len(state.Groups) > 0) {
			t.Errorf("%s: got %s", name, keys(series))
		}
	}
}

func TestAlarmsAreKeptInAFileWithAVersion(t *testing.T) {
	dir := t.TempDir()
	saved := Alarms{ClusterID: "id", Time: start, Standing: []Alarm{{Group: "billing", Kind: diagnose.Stalled, Critical: true}}}
	if err := newAlarmsFile(dir).save(saved); err != nil {
		t.Fatal(err)
	}
	file := newAlarmsFile(dir)
	if loaded, err := file.load(); err != nil || !slices.Equal(loaded.Standing, saved.Standing) || !loaded.Time.Equal(start) {
		t.Errorf("got %+v and %v", loaded, err)
	}
	for content, want := range map[string]string{`{"version":2}`: "version 2", `{"vers`: "unexpected end"} {
		if err := os.WriteFile(file.path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := file.load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}
