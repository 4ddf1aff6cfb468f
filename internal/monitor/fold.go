package monitor

import (
	"runtime"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
	"lagtop/model/rebalance"
)

// Options configure a monitor.
type Options struct {
	// Interval is the time from the start of one refresh to the start of the next.
	Interval time.Duration
	// Policy has the user's limits and mutes.
	Policy diagnose.Policy
}

// Memory is what the monitor carries from one snapshot to the next. It reads
// no clock, so the same snapshots always lead to the same states.
type Memory struct {
	policy   diagnose.Policy
	timeline *rebalance.Timeline
	// groups has an entry for each group of the latest snapshot, in the same order.
	groups []*groupMemory
	watch  history.Watch
}

type groupMemory struct {
	name     string
	limits   diagnose.Limits
	tracker  history.Tracker
	findings diagnose.Case
	// past was derived from events.
	past   history.Past
	events []*rebalance.Event
}

// NewMemory returns a memory that has seen nothing.
func NewMemory(policy diagnose.Policy) *Memory {
	return &Memory{policy: policy, timeline: rebalance.NewTimeline()}
}

// Fold takes in a snapshot and returns the state that follows from it.
func (m *Memory) Fold(snapshot *model.Snapshot) *State {
	m.align(snapshot.Groups)
	state := &State{Snapshot: snapshot, Groups: make([]Group, len(snapshot.Groups)), Timeline: m.timeline.Add(snapshot)}
	// Groups are judged each by itself, so a large cluster can be shared out.
	shares := min(runtime.GOMAXPROCS(0), mostShares, 1+len(m.groups)/groupsAShare)
	var others sync.WaitGroup
	for share := 1; share < shares; share++ {
		others.Go(func() {
			defer rescue.Terminal()
			m.judge(state, share*len(m.groups)/shares, (share+1)*len(m.groups)/shares, new(history.Watch))
		})
	}
	m.judge(state, 0, len(m.groups)/shares, &m.watch)
	others.Wait()
	return state
}

const groupsAShare, mostShares = 500, 4

// judge fills in a range of the state's groups. watch is scratch space.
func (m *Memory) judge(state *State, from, to int, watch *history.Watch) {
	var evidence diagnose.Evidence
	for i := from; i < to; i++ {
		g, kept := &state.Groups[i], m.groups[i]
		g.Group, g.History = &state.Snapshot.Groups[i], state.Timeline.Group(kept.name)
		g.Trend = kept.tracker.Observe(state.Snapshot, g.Group, kept.recall(g.History), watch)
		evidence = diagnose.Evidence{Snapshot: state.Snapshot, Group: g.Group, Trend: &g.Trend, Watch: watch, Limits: kept.limits}
		if storm, found := rebalance.Storm(g.History, watch.Now); found {
			evidence.Others = []diagnose.Finding{storm}
		}
		g.Verdict = kept.findings.Judge(&evidence)
	}
}

// align remembers new groups, and forgets those that are gone.
func (m *Memory) align(groups []model.Group) {
	old := m.groups
	m.groups = make([]*groupMemory, len(groups))
	for i := range groups {
		name := groups[i].Name
		for len(old) > 0 && old[0].name < name {
			old = old[1:]
		}
		if len(old) > 0 && old[0].name == name {
			m.groups[i] = old[0]
		} else {
			m.groups[i] = &groupMemory{name: name, limits: m.policy.For(name)}
		}
	}
}
