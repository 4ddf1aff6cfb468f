package monitor

import (
	"cmp"
	"time"
	"unique"

	"lagtop/internal/background/parallel"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
	"lagtop/model/jump"
	"lagtop/model/rebalance"
	"lagtop/model/role"
)

// Memory is what the monitor carries from one snapshot to the next. It reads
// no clock, so the same snapshots always lead to the same states.
type Memory struct {
	policy diagnose.Policy
	// mutes are by group.
	mutes    map[string][]diagnose.Mute
	timeline *rebalance.Timeline
	families role.Families
	// last is the latest state, and groups has an entry for each of its groups, in the same order.
	last   *State
	groups []*groupMemory
	// workers and askers are reused by each fold.
	workers [maxWorkers]worker
	askers  []asker
	// inspect is nil where the snapshots already hold all that will be known.
	inspect func(*model.Snapshot, []model.Question) []model.GroupDetails
	// plain has every group judged in every snapshot. That is the standard by which tests hold the carrying over.
	plain bool
}

type groupMemory struct {
	// limits are the same for most groups.
	limits     unique.Handle[diagnose.Limits]
	tracker    history.Tracker
	jumps      jump.Tracker
	judge      diagnose.Judge
	carry      carry
	findings   findingWatch
	resets     jumpWatch
	parsedName *role.Name
	sibling    *role.Sibling
	activity   history.ActivityTracker
	role       role.Role
	// question is nil unless the last verdict raised one. open is set while this fold's awaits its answer.
	question *model.Question
	open     *openQuestion
	// outranked means that maxQuestions groups were worse in the last fold. It is not asked about in this one.
	outranked bool
	changes   *membershipChanges
}

// NewMemory returns a memory that has seen nothing.
func NewMemory(policy diagnose.Policy) *Memory {
	return &Memory{policy: policy, timeline: rebalance.NewTimeline(), last: &State{}}
}

// fold is one [Memory.Fold] in progress.
type fold struct {
	*Memory
	state *State
	// now is the snapshot's time without its monotonic reading, as in a recording, and step the time since the last.
	now  time.Time
	step time.Duration
}

// Fold takes in a snapshot and returns the state that follows from it. It judges the groups that have changed or are due, and carries the rest over.
func (m *Memory) Fold(snapshot *model.Snapshot) *State {
	state := &State{Snapshot: snapshot, Groups: make([]Entry, len(snapshot.Groups))}
	f := &fold{Memory: m, state: state, now: snapshot.Time.Round(0)}
	parallel.Run(func() { state.Timeline = m.timeline.Add(snapshot) }, f.alignGroups)
	f.carryUnchanged()
	f.observeActivity()
	f.forEachDue(f.judge)
	f.forEachDue(f.setDeadline)
	f.answerQuestions()
	f.finish()
	state.Shared, m.last = state.sharedCauses(), state
	return state
}

// alignGroups remembers new groups, and forgets those that are gone.
func (f *fold) alignGroups() {
	old := f.groups
	f.groups = make([]*groupMemory, 0, len(f.state.Groups))
	for before, polled := range model.Pairs(f.last.WalkGroups(), f.state.Snapshot.WalkGroups()) {
		switch {
		case before == nil:
			f.groups = append(f.groups, f.newGroup(polled.Name))
		case polled == nil:
			f.families.Outdate(old[0].parsedName)
			old = old[1:]
		default:
			f.groups, old = append(f.groups, old[0]), old[1:]
		}
	}
}

// carryUnchanged fills in the groups that can be carried over.
func (f *fold) carryUnchanged() {
	snapshot, was := f.state.Snapshot, cmp.Or(f.last.Snapshot, &model.Snapshot{})
	f.step = f.now.Sub(was.Time.Round(0))
	changes, histories := compare(was, snapshot), f.state.Timeline.WalkGroups()
	entries := f.last.WalkGroups()
	for i, kept := range f.groups {
		polled := &snapshot.Groups[i]
		before, timeline := entries.To(polled.Name), histories(polled.Name)
		sameFacts := before != nil && changes.isUnchanged(before.Group, polled) && before.judged.History == timeline
		mayCarry := !f.plain && len(f.mutes[polled.Name]) == 0
		if kept.carry.decide(sameFacts && mayCarry && kept.tracker.CanSkip(f.now), f.now); kept.carry.active {
			f.state.Groups[i] = before.carriedOver(polled, f.step)
		}
	}
}

func (f *fold) newGroup(name string) *groupMemory {
	kept := &groupMemory{parsedName: role.ParseName(name), limits: unique.Make(f.policy.For(name))}
	if listedAll := f.last.Snapshot != nil && len(f.last.Snapshot.Problems) == 0; listedAll {
		kept.activity.Created()
	}
	return kept
}

// judge fills in one of the state's groups, which has its activity.
func (f *fold) judge(i int, w *worker) {
	g, kept := f.state.Groups[i].judged, f.groups[i]
	before := f.judgeIn(f.state.Snapshot, g, kept, &w.observation, &w.facts)
	if mayBeAsked := kept.question != nil && !kept.outranked; mayBeAsked && f.inspect != nil {
		kept.keepOpen(&w.facts, before)
	}
}

// judgeIn gives a group its trend, jumps and verdict as of a snapshot, and leaves in facts what the rules saw. It returns the judge as it was before.
func (f *fold) judgeIn(s *model.Snapshot, g *Group, kept *groupMemory, observation *history.Observation, facts *diagnose.Group) diagnose.Judge {
	if kept.carry.elapsed > 0 {
		kept.judge.Skip(kept.carry.elapsed)
		kept.carry.elapsed = 0
	}
	g.Trend = kept.tracker.Observe(s, g.Group, kept.membershipOf(g.History), observation)
	if observation.Moved {
		kept.activity.NoteMove(observation.Now)
	}
	g.Jumps = kept.jumps.Observe(jump.Group{Group: g.Group, Snapshot: s, Observation: observation})
	*facts = diagnose.Group{
		Group: g.Group, Observation: observation, Snapshot: s, Trend: &g.Trend, Timeline: g.History, Role: new(kept.inferRole(s, g, &f.families)),
		Limits: kept.limits.Value(), Mutes: f.mutes[g.Name], Jumps: g.Jumps, Scratch: facts.Scratch,
	}
	before := kept.judge
	g.Verdict, kept.question = kept.judge.Verdict(facts), nil
	if question := facts.Question(&g.Verdict); question.Asks() {
		kept.question = new(question)
	}
	if g.Health == diagnose.HealthOK && !g.Muted {
		g.Trend.WithdrawNever()
	}
	return before
}

// finish adds what judging has found to the state's timeline, and moves the other groups' memories on.
func (f *fold) finish() {
	var events []*rebalance.Event
	for i, kept := range f.groups {
		if kept.carry.active {
			kept.skip(f.step, f.now)
			continue
		}
		kept.open = nil
		events = append(events, kept.resets.observe(f.state.Groups[i].judged, f.state)...)
		events = append(events, kept.findings.observe(f.state.Groups[i].judged, f.state.Snapshot.Time)...)
	}
	f.timeline.Complete(f.state.Timeline, events)
	for n := range f.workers {
		f.workers[n].release()
	}
}
