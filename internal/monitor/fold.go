package monitor

import (
	"runtime"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
	"lagtop/model/jump"
	"lagtop/model/rebalance"
	"lagtop/model/role"
	"lagtop/model/selector"
)

// Options configure a monitor.
type Options struct {
	// Interval is the time from the start of one refresh to the start of the next.
	Interval time.Duration
	// Policy has the user's limits and mutes.
	Policy diagnose.Policy
	// Groups narrows the states. A group stays once it has been chosen, since one that leaves a state or a role is the one to see.
	Groups selector.Selector
	// Mutes, unless it is nil, has those that were set from the keyboard.
	Mutes MuteStore
	// Observe, unless it is nil, is called with each new state before Groups narrows it.
	Observe func(*State)
	// Inspector, unless it is nil, makes the further requests for findings.
	Inspector Inspector
}

// Memory is what the monitor carries from one snapshot to the next. It reads
// no clock, so the same snapshots always lead to the same states.
type Memory struct {
	policy diagnose.Policy
	// mutes are by group.
	mutes    map[string][]diagnose.Mute
	timeline *rebalance.Timeline
	// groups has an entry for each group of the latest snapshot, in the same order.
	groups      []*groupMemory
	observation history.Observation
	// inspect is nil where the snapshots already hold all that will be known.
	inspect func(*model.Snapshot, []model.Question) []model.GroupDetails
	// listedAll means that the latest snapshot had every group, so that one which appears is new.
	listedAll bool
}

type groupMemory struct {
	name       string
	limits     diagnose.Limits
	tracker    history.Tracker
	jumps      jump.Tracker
	judge      diagnose.Judge
	open       *openQuestion
	findings   findingWatch
	resets     jumpWatch
	parsedName *role.Name
	activity   history.ActivityTracker
	role       role.Role
	// membership was derived from events.
	membership history.Membership
	events     []*rebalance.Event
}

// NewMemory returns a memory that has seen nothing.
func NewMemory(policy diagnose.Policy) *Memory {
	return &Memory{policy: policy, timeline: rebalance.NewTimeline()}
}

// Fold takes in a snapshot and returns the state that follows from it.
func (m *Memory) Fold(snapshot *model.Snapshot) *State {
	m.align(snapshot.Groups)
	m.listedAll = len(snapshot.Problems) == 0
	state := &State{Snapshot: snapshot, Groups: make([]Group, len(snapshot.Groups)), Timeline: m.timeline.Add(snapshot)}
	families := m.observeActivity(state)
	// Groups are judged each by itself, so a large cluster can be shared out.
	workers := min(runtime.GOMAXPROCS(0), maxWorkers, 1+len(m.groups)/groupsPerWorker)
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() {
			defer rescue.Terminal()
			m.judge(state, families, worker*len(m.groups)/workers, (worker+1)*len(m.groups)/workers, new(history.Observation))
		})
	}
	m.judge(state, families, 0, len(m.groups)/workers, &m.observation)
	others.Wait()
	m.answerQuestions(state)
	state.Shared = state.sharedCauses()
	m.completeTimeline(state)
	return state
}

// completeTimeline adds what judging has found to the state's timeline.
func (m *Memory) completeTimeline(state *State) {
	var events []*rebalance.Event
	for i, kept := range m.groups {
		events = append(events, kept.resets.observe(&state.Groups[i], state)...)
		events = append(events, kept.findings.observe(&state.Groups[i], state.Snapshot.Time)...)
	}
	m.timeline.Complete(state.Timeline, events)
}

const groupsPerWorker, maxWorkers = 500, 4

// judge fills in a range of the state's groups. observation is scratch space.
func (m *Memory) judge(state *State, families *role.Families, from, to int, observation *history.Observation) {
	var facts diagnose.Group
	for i := from; i < to; i++ {
		g, kept := &state.Groups[i], m.groups[i]
		g.Trend = kept.tracker.Observe(state.Snapshot, g.Group, kept.membership, observation)
		if observation.Moved {
			kept.activity.NoteMove()
		}
		g.Jumps = kept.jumps.Observe(jump.Group{Group: g.Group, Snapshot: state.Snapshot, Observation: observation, Trend: &g.Trend})
		inferred := kept.inferRole(state.Snapshot, g, families)
		facts = diagnose.Group{
			Group: g.Group, Observation: observation, Snapshot: state.Snapshot, Trend: &g.Trend, Timeline: g.History, Role: &inferred, Limits: kept.limits,
			Mutes: m.mutes[kept.name], Jumps: g.Jumps,
		}
		before := kept.judge
		g.Verdict = kept.judge.Verdict(&facts)
		if m.inspect != nil {
			kept.noteQuestion(&facts, &g.Verdict, before)
		}
		if g.Health == diagnose.HealthOK && !g.Muted {
			g.Trend.WithdrawNever()
		}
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
			m.groups[i] = &groupMemory{name: name, parsedName: role.ParseName(name), limits: m.policy.For(name)}
			if m.listedAll {
				m.groups[i].activity.Created()
			}
		}
	}
}
