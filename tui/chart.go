package tui

import (
	"lagtop/tui/action"
	"lagtop/tui/screen/lag"
	"lagtop/tui/widget/chart"
)

func (r *root) Viewport() *chart.Viewport { return &r.viewport }

// chartBindings steer the chart that is on screen. Where there was no room for one, they first open the selected group's.
func (r *root) chartBindings(group string) []action.Binding {
	if _, isOpen := r.screen().(*lag.Screen); isOpen || group == "" {
		return nil
	}
	open := func() { r.ShowScreen(lag.New(r, group)) }
	bindings := []action.Binding{action.On(action.Chart, open)}
	for _, binding := range lag.Keys(r) {
		if r.viewport.Group == "" {
			binding.Run = open
		}
		bindings = append(bindings, binding.Quiet())
	}
	return bindings
}
