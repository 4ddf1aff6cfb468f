package events

import (
	"slices"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/rebalance"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
)

// deployScreen is a rolling deploy, opened into its steps.
type deployScreen struct {
	*Timeline
	deploy event
}

func newDeployScreen(host part.Host, deploy event) *deployScreen {
	s := &deployScreen{Timeline: NewTimeline(host, false), deploy: deploy}
	s.Show(host.State())
	return s
}

// Show follows a deploy that is still going on.
func (s *deployScreen) Show(state *monitor.State) {
	for _, e := range rebalance.Fold(state.Timeline.Group(s.deploy.Group).Events) {
		if e.ID == s.deploy.ID && e.Kind == rebalance.KindDeploy {
			s.deploy = e
		}
	}
	steps := s.deploy.Steps
	s.show(steps, func() []event { return latestFirst(steps) })
}

func (s *deployScreen) Selection() part.Selection { return part.Selection{Group: s.deploy.Group} }
func (s *deployScreen) Focus() model.Focus        { return model.Focus{Visible: []string{s.deploy.Group}} }

func (s *deployScreen) View(width, height int) []string {
	t := s.host.Theme()
	lines := slices.Concat(
		[]string{layout.Rule(t, title(s.host, s.deploy, width), "", width)},
		layout.Indent(1, layout.Clip(t, explanation(t, s.deploy, width-2), width-2, height/4)))
	return append(lines, s.viewWithPreview(width, height-len(lines))...)
}
