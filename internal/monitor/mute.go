package monitor

import (
	"lagtop/model"
	"lagtop/model/diagnose"
)

// MuteStore keeps the mutes that were set from the keyboard. Other processes may change it at any time.
type MuteStore interface {
	// Current returns a cluster's mutes, or none if they cannot be read.
	Current(clusterID string) []diagnose.Mute
	// End sees to it that Current does not return those again.
	End(clusterID string, mutes []diagnose.Mute)
}

// SetMutes replaces the mutes that apply from the next snapshot on.
func (m *Memory) SetMutes(mutes []diagnose.Mute) {
	m.mutes = map[string][]diagnose.Mute{}
	for _, mute := range mutes {
		m.mutes[mute.Group] = append(m.mutes[mute.Group], mute)
	}
}

// fold is [Memory.Fold] under the store's mutes.
func (m *Monitor) fold(snapshot *model.Snapshot) *State {
	if m.mutes == nil {
		return m.memory.Fold(snapshot)
	}
	m.memory.SetMutes(m.mutes.Current(snapshot.ClusterID))
	state := m.memory.Fold(snapshot)
	if ended := state.EndedMutes(); len(ended) > 0 {
		m.mutes.End(snapshot.ClusterID, ended)
	}
	return state
}

// EndedMutes are those that ended with this state.
func (s *State) EndedMutes() (ended []diagnose.Mute) {
	for i := range s.Groups {
		if e := &s.Groups[i]; !e.isCarried() { // which no group with a mute is
			ended = append(ended, e.judged.EndedMutes...)
		}
	}
	return ended
}
