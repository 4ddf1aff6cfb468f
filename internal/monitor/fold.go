package monitor

import (
	"time"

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
	var evidence diagnose.Evidence
	for i, kept := range m.groups {
		g := &state.Groups[i]
		g.Group, g.History = &snapshot.Groups[i], state.Timeline.Group(kept.name)
		g.Trend = kept.tracker.Observe(snapshot, g.Group, kept.recall(g.History), &m.watch)
		evidence = diagnose.Evidence{Snapshot: snapshot, Group: g.Group, Trend: &g.Trend, Watch: &m.watch, Limits: kept.limits}
		if storm, found := rebalance.Storm(g.History, m.watch.Now); found {
			evidence.Others = []diagnose.Finding{storm}
		}
		g.Verdict = kept.findings.Judge(&evidence)
	}
	return state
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
