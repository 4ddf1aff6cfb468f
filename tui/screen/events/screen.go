package events

import (
	"slices"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/rebalance"
	"lagtop/theme"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/names"
)

// minPreviewHeight is the height from which the selected event is described below the timeline.
const minPreviewHeight = 13

// Screen is the timeline of all groups.
type Screen struct {
	*Timeline
	notice string
	// rebalancing are the groups with a rebalance under way.
	rebalancing []string
}

// New returns the screen. If a finding of the named group sends the user here, it starts on that group's last rebalance.
func New(host part.Host, group string) *Screen {
	s := &Screen{Timeline: NewTimeline(host, true)}
	g := host.State().Group(group)
	if g == nil || !slices.ContainsFunc(g.Findings, func(f diagnose.Finding) bool { return f.Step().Action == diagnose.ShowEvents }) {
		return s
	}
	for _, e := range g.History.Events {
		if e.Kind == rebalance.KindRebalance {
			s.StartOn(e.ID)
		}
	}
	return s
}

// Show implements [part.Screen].
func (s *Screen) Show(state *monitor.State) {
	view := state.Timeline
	if view == nil {
		view = &rebalance.View{}
	}
	s.Timeline.Show(view.All())
	s.notice, s.rebalancing = view.Notice, nil
	histories := state.Timeline.WalkGroups()
	for i := range state.Groups {
		if ongoing := histories(state.Groups[i].Name).Ongoing; ongoing != nil && !ongoing.Restart {
			s.rebalancing = append(s.rebalancing, state.Groups[i].Name)
		}
	}
}

// Selection implements [part.Screen].
func (s *Screen) Selection() part.Selection {
	if e, ok := s.Selected(); ok {
		return part.Selection{Group: e.Group}
	}
	return part.Selection{}
}

// Focus implements [part.Screen].
func (*Screen) Focus() model.Focus { return model.Focus{} }

// View implements [part.Part].
func (s *Screen) View(width, height int) []string {
	t := s.host.Theme()
	var ongoing string
	if len(s.rebalancing) > 0 {
		ongoing = t.Paint(theme.Warning, "rebalancing now: "+s.host.Names().Groups.FitList(names.Items(s.rebalancing), width*2/5))
	}
	zone, _ := s.host.Now().Zone()
	lines := []string{layout.Rule(t, t.Join(t.Paint(theme.Strong, "Events"), ongoing), t.Say(theme.Muted, "times in "+zone), width)}
	if s.notice != "" {
		lines = append(lines, layout.Indent(1, layout.Clip(t, layout.Prose(t, theme.Muted, s.notice, width-2), width-2, 3))...)
	}
	if s.Empty() {
		return append(lines, layout.Message(t, theme.Plain, "Nothing has happened yet.",
			"Findings, members that join or leave, and offsets that are moved will show here.", width)...)
	}
	return append(lines, s.viewWithPreview(width, height-len(lines))...)
}
