package tui

import (
	"slices"

	"lagtop/internal/monitor"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/screen/mute"
	"lagtop/tui/widget/layout"
)

// Mutes is what the key that mutes needs.
type Mutes struct {
	// Store is nil where there is no such key.
	Store MuteStore
}

// MuteStore keeps the mutes that the monitor applies.
type MuteStore interface {
	mute.Store
	// Err is why they cannot be read, or nil. It does not wait.
	Err() error
}

func (m *Mutes) bindings(at place) []action.Binding {
	if marked := at.marked(); m.Store != nil && marked != nil {
		return []action.Binding{action.On(action.Mute, func() { mute.Ask(at.Host, m.Store, marked...) }).As("mute " + format.Number(len(marked)))}
	}
	g := at.State().Group(at.Group)
	if m.Store == nil || at.inPane || g == nil {
		return nil
	}
	binding := action.On(action.Mute, func() { mute.Ask(at.Host, m.Store, at.Group) })
	if len(g.Mutes) > 0 {
		binding = binding.As("unmute")
	}
	return []action.Binding{binding}
}

// observe says why a group that was quiet may alarm again.
func (*Mutes) observe(host part.Host, state *monitor.State) {
	var groups []string
	for _, mute := range state.EndedMutes() {
		groups = append(groups, mute.Group)
	}
	if len(groups) > 0 && state.Err == nil {
		host.Flash(theme.Info, "A mute has ended: "+format.List(slices.Compact(groups), 3))
	}
}

func (m *Mutes) banner(host part.Host, width int) []string {
	if m.Store == nil {
		return nil
	}
	err := m.Store.Err()
	if err == nil {
		return nil
	}
	t := host.Theme()
	return layout.Hang(" "+t.Paint(theme.Warning, t.Warn)+" ", layout.Clip(t, layout.Prose(t, theme.Plain, err.Error(), width-4), width-4, 3))
}
