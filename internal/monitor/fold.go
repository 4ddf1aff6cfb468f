package monitor

import (
	"time"

	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
)

// memory is what the monitor carries from one snapshot to the next.
type memory struct{}

func newMemory(Options) *memory { return &memory{} }

// fold takes in a snapshot and returns the state that follows from it.
func (m *memory) fold(snapshot *model.Snapshot) *State {
	state := &State{Snapshot: snapshot, Groups: make([]Group, len(snapshot.Groups))}
	for i := range snapshot.Groups {
		group := &snapshot.Groups[i]
		trend := history.Trend{Rows: make([]history.Figures, len(group.Rows))}
		state.Groups[i] = Group{Group: group, Trend: trend, Verdict: diagnose.Verdict{Health: diagnose.HealthLearning}}
	}
	return state
}

// Options configure a monitor.
type Options struct {
	// Interval is the time from the start of one refresh to the start of the next.
	Interval time.Duration
	// Policy has the user's limits and mutes.
	Policy diagnose.Policy
}
