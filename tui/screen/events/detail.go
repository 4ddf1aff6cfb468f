package events

import (
	"fmt"
	"slices"
	"strings"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/rebalance"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/pager"
)

// detailScreen is one event in full.
type detailScreen struct {
	host  part.Host
	event event
	pager pager.Pager
	// lines are the event as last drawn, for that width.
	lines []string
	width int
}

// Show follows the event, since the offsets topic may tell more about it later.
func (s *detailScreen) Show(state *monitor.State) {
	for _, e := range state.Timeline.Of(s.event.Group) {
		if e.ID == s.event.ID && e != s.event {
			s.event, s.lines = e, nil
		}
	}
}

func (s *detailScreen) Selection() part.Selection { return part.Selection{Group: s.event.Group} }
func (s *detailScreen) Focus() model.Focus        { return model.Focus{Visible: []string{s.event.Group}} }

func (s *detailScreen) Bindings() []action.Binding {
	return append(s.pager.Bindings(),
		action.On(action.Open, func() { s.host.ShowGroup(s.event.Group) }).As("group"), copyBinding(s.host, s.event))
}

func (s *detailScreen) View(width, height int) []string {
	const maxRows = 2000
	t := s.host.Theme()
	if s.lines == nil || s.width != width {
		s.width, s.lines = width, layout.Indent(1, slices.Concat(explanation(t, s.event, width-2), changes(s.host, s.event, width-2, maxRows)))
	}
	return append([]string{layout.Rule(t, title(s.host, s.event, width), "", width)}, s.pager.View(t, s.lines, height-1)...)
}

func title(host part.Host, e event, width int) string {
	t, now := host.Theme(), host.Now()
	zone, _ := e.Time.In(now.Location()).Zone()
	return t.Join(t.Paint(theme.Strong, host.Names().Groups.Fit(e.Group, width/2)),
		strings.ReplaceAll(string(e.Kind), "-", " "), t.Text(cell.Clock(e.Time, now)+" "+zone))
}

// explanation says what happened and why.
func explanation(t *theme.Theme, e event, width int) []string {
	lines := layout.Prose(t, theme.Plain, e.Summary(), width)
	if why := strings.Join(e.Evidence, " "); e.Why() != "" {
		lines = append(lines, layout.Prose(t, theme.Info, strings.TrimSuffix(e.Why()+": "+why, ": "), width)...)
	} else if why != "" {
		lines = append(lines, layout.Prose(t, theme.Info, why, width)...)
	}
	if e.Kind == rebalance.KindFindingCleared {
		lines = append(lines, layout.Prose(t, theme.Muted, "When it was raised: "+e.Finding.Sentence, width)...)
	}
	if e.Kind == rebalance.KindDeploy {
		return lines // its steps have the facts
	}
	var facts []string
	fact := func(known bool, label, raw string) {
		if known {
			facts = append(facts, strings.TrimSpace(t.Paint(theme.Muted, label)+" "+t.Text(raw)))
		}
	}
	if after := e.After; after != nil {
		counter := "epoch"
		if after.Type == model.TypeClassic {
			counter = "generation"
		}
		fact(after.Generation.Known, counter, format.Number(after.Generation.Value))
		fact(after.Assignor != "", "assignor", after.Assignor)
		if leader := after.Leader(); leader != nil {
			fact(true, "leader", leader.Name())
		}
	}
	fact(e.Took.Known, "took", format.Duration(e.Took.Value))
	fact(e.LagBuilt.Known, "lag built up", format.Number(e.LagBuilt.Value))
	fact(e.Stopped() != "", "", e.Stopped())
	fact(e.Kind == rebalance.KindRebalance && e.Coordinator.Known, "the reason is in the log of", fmt.Sprintf("broker %d", e.Coordinator.Value))
	return append(lines, layout.Flow(t, width, facts...)...)
}
