// Package lag is the screen that gives the whole window to one group's lag, input and consumption over time.
package lag

import (
	"slices"
	"strconv"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/brief"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/chart"
	"lagtop/tui/widget/layout"
)

// Screen shows the group with one name.
type Screen struct {
	host part.Host
	name string
	// group is nil while the state has none of that name.
	group *monitor.Group
}

// New returns the screen.
func New(host part.Host, name string) *Screen { return &Screen{host: host, name: name} }

// Show implements [part.Screen].
func (s *Screen) Show(state *monitor.State) { s.group = state.Group(s.name) }

// Selection implements [part.Screen].
func (s *Screen) Selection() part.Selection { return part.Selection{Group: s.name} }

// Focus implements [part.Screen].
func (s *Screen) Focus() model.Focus { return model.Focus{Named: []string{s.name}} }

// Bindings implements [part.Part].
func (s *Screen) Bindings() []action.Binding { return Keys(s.host) }

// Keys are those of the chart that is on screen.
func Keys(host part.Host) []action.Binding {
	view := host.Viewport()
	return []action.Binding{
		action.On(action.Wider, view.Widen), action.On(action.Narrower, view.Narrow),
		action.On(action.CursorBack, view.Earlier), action.On(action.CursorOn, view.Later),
	}
}

// View implements [part.Part].
func (s *Screen) View(width, height int) []string {
	t, g := s.host.Theme(), s.group
	if g == nil || g.Status == model.GroupNotFound {
		return layout.Message(t, theme.Warning, "There is no group "+strconv.Quote(s.name)+".", "esc goes back.", width)
	}
	status := cell.Paint(t, cell.Status(t, g, s.host.Now()))
	title := t.Paint(theme.Strong, s.host.Names().Groups.Fit(g.Name, width-layout.Width(status)-4)) + "  " + status
	lag := brief.Group{Group: g}.LagChart(s.host)
	lag.WithRates = true
	lines := lag.View(t, width-2, height-1)
	if len(lines) == 0 {
		lines = layout.Prose(t, theme.Muted, "A chart needs "+strconv.Itoa(chart.MinLagHeight)+" lines.", width-2)
	}
	return layout.Indent(1, slices.Concat([]string{title}, lines))
}
