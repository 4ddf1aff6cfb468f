package group

import (
	"slices"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/chart"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/pager"
)

// owners draws the ownership chart again only when the group or the width has changed.
type owners struct {
	host  part.Host
	job   part.Job
	of    *monitor.Group
	width int
	drawn chart.Owners
}

func (o *owners) draw(g *monitor.Group, width int) chart.Owners {
	if len(g.Rows) > chart.MaxOwnersPartitions {
		return chart.Owners{}
	}
	if o.of != g || o.width != width {
		o.of, o.width = g, width
		t, at := o.host.Theme(), o.host.State().Snapshot.Time
		o.job.Run(o.host, len(g.Rows)*width, func() func() {
			drawn := chart.DrawOwners(t, g.History, at, width)
			return func() { o.drawn = drawn.Labelled(o.host.Names().Topics) }
		})
	}
	return o.drawn
}

// ownersScreen gives the chart the whole window.
type ownersScreen struct {
	name   string
	group  *monitor.Group
	owners owners
	pager  pager.Pager
}

func (s *ownersScreen) Show(state *monitor.State)  { s.group = state.Group(s.name) }
func (s *ownersScreen) Selection() part.Selection  { return part.Selection{Group: s.name} }
func (s *ownersScreen) Focus() model.Focus         { return model.Focus{Named: []string{s.name}} }
func (s *ownersScreen) Bindings() []action.Binding { return s.pager.Bindings() }

func (s *ownersScreen) View(width, height int) []string {
	t := s.owners.host.Theme()
	var drawn chart.Owners
	if s.group != nil {
		drawn = s.owners.draw(s.group, width-2)
	}
	title := layout.Rule(t, t.Paint(theme.Muted, s.owners.host.Names().Groups.Fit(s.name, width/2)+" "+t.Crumb+" ")+t.Paint(theme.Strong, "Owners"), "", width)
	switch {
	case s.group != nil && len(s.group.Rows) > chart.MaxOwnersPartitions:
		return append([]string{title}, layout.Message(t, theme.Plain, "The chart is drawn for up to "+format.Count(chart.MaxOwnersPartitions, "partition")+".", "", width)...)
	case len(drawn.Rows) == 0:
		return append([]string{title}, layout.Message(t, theme.Plain, "No partition of this group has been seen with an owner.", "", width)...)
	}
	key := layout.Clip(t, drawn.Key, width-2, height/2)
	return append([]string{title}, layout.Indent(1, slices.Concat(s.pager.View(t, drawn.Rows, height-1-len(key)), key))...)
}
