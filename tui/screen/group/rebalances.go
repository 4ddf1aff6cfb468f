package group

import (
	"cmp"
	"slices"
	"strings"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/rebalance"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/screen/events"
	"lagtop/tui/widget/brief"
	"lagtop/tui/widget/layout"
)

// maxAwaited is how many of the members that hold up a rebalance are listed.
const maxAwaited = 3

// rebalances is the third tab: the timeline above the ownership chart.
type rebalances struct {
	host     part.Host
	group    brief.Group
	timeline *events.Timeline
	owners   owners
}

func newRebalances(host part.Host) *rebalances {
	return &rebalances{host: host, timeline: events.NewTimeline(host, false), owners: owners{host: host}}
}

func (tab *rebalances) show(g brief.Group) {
	tab.group = g
	tab.timeline.Show(tab.host.State().Timeline.Of(g.Name))
}

func (*rebalances) selection() part.Selection { return part.Selection{} }

func (tab *rebalances) Bindings() []action.Binding {
	return append(tab.timeline.Bindings(), action.On(action.Owners, func() {
		tab.host.ShowScreen(&ownersScreen{name: tab.group.Name, owners: owners{host: tab.host}})
	}))
}

func (tab *rebalances) View(width, height int) []string {
	t, inner := tab.host.Theme(), width-2
	lines := layout.Indent(1, layout.Clip(t, tab.heading(inner), inner, height/3))
	height -= len(lines)

	chart := tab.owners.draw(tab.group.Group, inner)
	key := chart.Key[:min(len(chart.Key), 4)]
	below := 0
	if len(chart.Rows) > 0 && height >= minDetailHeight-3 {
		below = min(1+len(chart.Rows)+len(key), max(height*3/5, height-tab.timeline.Height()))
	}
	above := min(height-below, tab.timeline.Height())
	if !tab.timeline.Empty() {
		lines = append(lines, layout.Fit(t, tab.timeline.View(width, above), width, above)...)
	}
	if below == 0 {
		return lines
	}
	rows, note := chart.Busiest(below-1-len(key)), ""
	if hidden := len(chart.Rows) - len(rows); hidden > 0 {
		note = t.Paint(theme.Muted, "o shows "+format.Count(hidden, "more row"))
	}
	lines = append(lines, layout.Rule(t, t.Paint(theme.Strong, "Owners"), note, width))
	lines = append(lines, layout.Indent(1, slices.Concat(rows, key))...)
	if e, ok := tab.timeline.Selected(); ok && height-above-below > 4 {
		lines = append(append(lines, ""), tab.timeline.Preview(e, width, height-above-below-1)...)
	}
	return lines
}

// heading has whom a rebalance under way waits for, and how far the timeline can be trusted.
func (tab *rebalances) heading(width int) []string {
	t, h := tab.host.Theme(), tab.group.History
	var lines []string
	if h.Ongoing != nil {
		for _, wait := range h.Ongoing.Waiting[:min(len(h.Ongoing.Waiting), maxAwaited)] {
			lines = append(lines, layout.Flow(t, width, t.Say(theme.Warning, wait.Name()),
				labelled(t, "owns", partitionsOrNothing(wait.Assigned)), labelled(t, "is to own", partitionsOrNothing(wait.Target)))...)
		}
	}
	state := tab.host.State()
	count, coverage := "No rebalance seen.", h.Coverage(state.Snapshot.Time)
	if n := h.Count(h.Since); n.N > 0 {
		count = "So far " + n.String() + "."
	}
	if state.Snapshot.OffsetLog.Closed != "" {
		coverage = "" // the notice says it
	}
	return append(lines, layout.Prose(t, theme.Muted, strings.TrimSpace(count+" "+coverage)+" "+notice(state.Timeline), width)...)
}

func notice(timeline *rebalance.View) string {
	if timeline == nil {
		return ""
	}
	return timeline.Notice
}

func partitionsOrNothing(partitions []model.TopicPartition) string {
	return cmp.Or(partitionsText(partitions), "nothing")
}
