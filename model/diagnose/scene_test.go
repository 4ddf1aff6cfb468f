package diagnose_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/simulation"
	"lagtop/model"
	"lagtop/model/diagnose"
)

const refresh = 2 * time.Second

// scene is a simulated group and a lagtop that may be watching it.
type scene struct {
	*simulation.World
	*simulation.Observer
	t      *testing.T
	policy diagnose.Policy
	memory *monitor.Memory
	// mutes are kept as a store would, and state is that of the last look.
	mutes []diagnose.Mute
	state *monitor.State
	// amend changes each snapshot, for what the simulation does not play.
	amend func(*model.Group)
}

func steady(rate float64) func(time.Duration) float64 {
	return func(time.Duration) float64 { return rate }
}

// newScene has two Java consumers with default settings that have kept up with four partitions for twenty minutes.
func newScene(t *testing.T, change func(*simulation.App)) *scene {
	app := simulation.App{
		Partitions: 4, Members: 2, Traffic: steady(200), Capacity: 500, Batch: 500, Fetch: 1000,
		Commit: simulation.Always, CommitEvery: 5 * time.Second, Session: 45 * time.Second,
	}
	if change != nil {
		change(&app)
	}
	world := simulation.New(app, 1)
	world.Run(20 * time.Minute)
	return &scene{World: world, Observer: &simulation.Observer{World: world}, t: t}
}

// look refreshes once, and writes the verdict as "health: kind (severity): summary advice; ... note".
func (s *scene) look() string {
	if s.memory == nil {
		s.memory = monitor.NewMemory(s.policy)
		s.memory.UseInspector(s.t.Context(), s.Observer)
	}
	snapshot := s.Snapshot()
	if s.amend != nil {
		s.amend(&snapshot.Groups[0])
	}
	s.memory.SetMutes(s.mutes)
	s.state = s.memory.Fold(snapshot)
	verdict := s.state.Groups[0].Current().Verdict
	s.mutes = verdict.Mutes
	s.Run(refresh)
	var parts []string
	for _, f := range verdict.Findings {
		parts = append(parts, fmt.Sprintf("%s (%s): %s %s", f.Kind, f.Severity, f.Sentence(), stepText(f.Step())))
	}
	return strings.TrimSpace(fmt.Sprintf("%s: %s %s", verdict.Health, strings.Join(parts, "; "), verdict.Explanation()))
}

// stepText names the action where a screen would name its key.
func stepText(step diagnose.Step) string {
	if step.Action == 0 {
		return step.Advice
	}
	names := map[diagnose.Action]string{
		diagnose.ShowRecords: "ShowRecords", diagnose.ShowEvents: "ShowEvents", diagnose.ShowPartitions: "ShowPartitions",
		diagnose.ResetOffsets: "ResetOffsets", diagnose.DeleteGroup: "DeleteGroup",
	}
	return strings.TrimSpace(step.Advice + " " + names[step.Action] + " " + step.Does + ".")
}

// reaches watches until the verdict matches a regular expression, which must be within the time given.
func (s *scene) reaches(within time.Duration, pattern string) {
	s.t.Helper()
	want, deadline := regexp.MustCompile(pattern), s.Now+within
	for {
		if got := s.look(); want.MatchString(got) {
			s.t.Log(got)
			return
		} else if s.Now > deadline {
			s.t.Fatalf("after %v\ngot  %s\nwant %s", within, got, pattern)
		}
	}
}

// stays watches for a while, in which every verdict must match.
func (s *scene) stays(span time.Duration, pattern string) {
	s.t.Helper()
	want := regexp.MustCompile(pattern)
	for began := s.Now; s.Now < began+span; {
		if got := s.look(); !want.MatchString(got) {
			s.t.Fatalf("after %v\ngot  %s\nwant %s", s.Now-began, got, pattern)
		}
	}
}

// lacks watches for a while, in which no verdict may have that finding.
func (s *scene) lacks(span time.Duration, kind diagnose.Kind) {
	s.t.Helper()
	for began := s.Now; s.Now < began+span; {
		if got := s.look(); s.state.Groups[0].Current().Has(kind) {
			s.t.Fatalf("after %v\ngot  %s", s.Now-began, got)
		}
	}
}

func (s *scene) everyMember(do func(slot int)) {
	for slot := range s.Members {
		do(slot)
	}
}

const (
	ok   = `^ok:$`
	calm = `^(ok|learning|unknown):`
	// atOnce is how long check watches by default.
	atOnce = 15 * time.Second
)

type scenario struct {
	name string
	app  func(*simulation.App)
	play func(*scene)
}

// playAll plays each scenario with the offsets topic readable, and with it closed.
func playAll(t *testing.T, scenarios []scenario) {
	t.Parallel()
	for _, scenario := range scenarios {
		for access, closed := range map[string]bool{"": false, ", offsets topic closed": true} {
			t.Run(scenario.name+access, func(t *testing.T) {
				t.Parallel()
				s := newScene(t, scenario.app)
				s.NoOffsetsTopic = closed
				scenario.play(s)
			})
		}
	}
}
