// Package events shows what happened: a timeline of one group or of all, and one event in full.
package events

import (
	"slices"
	"strings"
	"time"

	"lagtop/internal/terminal/printable"
	"lagtop/model/diagnose"
	"lagtop/model/format"
	"lagtop/model/rebalance"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/list"
	"lagtop/tui/widget/names"
	"lagtop/tui/widget/table"
)

type event = *rebalance.Event

// Timeline lists events, the latest first.
type Timeline struct {
	*list.List[event, uint64]
	host part.Host
	// members are the names in the events, which naming collects.
	members *names.Set
	naming  part.Job
}

// NewTimeline returns an empty timeline, with a column for the group if there are several.
func NewTimeline(host part.Host, severalGroups bool) *Timeline {
	// Beside the group's name there is a preview with the cause; without it, the cause keeps its column at 80 cells.
	summaryWidth := 34
	if severalGroups {
		summaryWidth = 44
	}
	l := &Timeline{host: host, members: names.NewSet(host.Theme())}
	columns := []table.Column[event]{
		{Title: "TIME", Cell: func(e event) table.Cell { return cell.Muted(cell.Clock(e.Time, host.Now())) }},
		{Title: "GROUP", Name: true, Shrink: 16, Max: 40, Cell: func(e event) table.Cell { return cell.Name(host.Names().Groups, e.Group) }},
		{Title: "GEN", Right: true, Optional: true, Drop: 2, Cell: generation},
		{Title: "WHAT HAPPENED", Shrink: summaryWidth, Cell: l.summary},
		{Title: "CAUSE", Optional: true, Drop: 1, Cell: func(e event) table.Cell { return table.Cell{Text: e.Why(), Role: causeRole(e)} }},
	}
	if !severalGroups {
		columns = slices.Delete(columns, 1, 2)
	}
	l.List = list.New(host, list.Spec[event, uint64]{
		Noun: "event", Key: func(e event) uint64 { return e.ID }, Columns: columns, Match: matches,
	})
	return l
}

func generation(e event) table.Cell {
	if generation, known := e.Generation().Get(); known {
		return cell.Muted(format.Number(generation))
	}
	return table.Cell{}
}

func (l *Timeline) summary(e event) table.Cell {
	if e.Kind == rebalance.KindStateChanged {
		return cell.Muted(e.Summary())
	}
	if e.Finding != nil {
		return table.Cell{Text: e.Summary(), Role: findingRole(e)}
	}
	return table.Cell{Text: e.Summary(), Shorten: func(width int) string { return fitSummary(l.host.Theme(), l.members, e, width) }}
}

func findingRole(e event) theme.Role {
	switch {
	case e.Kind == rebalance.KindFindingCleared:
		return theme.Good
	case e.Finding.Severity == diagnose.Critical.String():
		return theme.Critical
	}
	return theme.Warning
}

func causeRole(e event) theme.Role {
	if e.TimedOut() {
		return theme.Warning
	}
	return theme.Muted
}

func matches(e event, query list.Query) bool {
	return query.In(e.Group, string(e.Kind), e.Why(), e.Summary()) ||
		slices.ContainsFunc(subjects(e), func(m *rebalance.Member) bool { return query.In(m.Label()) }) ||
		slices.ContainsFunc(e.Moved, func(m rebalance.Move) bool { return query.In(m.Topic) })
}

// Show takes events that are oldest first, and gives each rolling deploy one row.
func (l *Timeline) Show(events []event) {
	l.show(events, func() []event { return latestFirst(rebalance.Fold(events)) })
}

func (l *Timeline) show(events []event, rows func() []event) {
	l.naming.Run(l.host, len(events), func() func() {
		members := memberNames(events)
		return func() { l.members.Update(members) }
	})
	l.Load(len(events), rows)
}

// latestFirst leaves out the start of each rebalance that has ended, since its end says all of it.
func latestFirst(events []event) []event {
	rows, ended := make([]event, 0, len(events)), map[string]bool{}
	for _, e := range slices.Backward(events) {
		if e.Kind == rebalance.KindRebalance || e.Kind == rebalance.KindDeploy {
			ended[e.Group] = true
		}
		if e.Kind != rebalance.KindStateChanged || !e.ToState.Rebalancing() || !ended[e.Group] {
			rows = append(rows, e)
		}
	}
	return rows
}

// Bindings are those of a list, and the keys that open and copy an event.
func (l *Timeline) Bindings() []action.Binding {
	e, ok := l.Selected()
	if !ok {
		return l.List.Bindings()
	}
	open := action.On(action.Open, func() {
		l.Select(e.ID)
		if e.Kind == rebalance.KindDeploy {
			l.host.ShowScreen(newDeployScreen(l.host, e))
		} else {
			l.host.ShowScreen(&detailScreen{host: l.host, event: e})
		}
	})
	return slices.Concat([]action.Binding{open.As("details")}, l.List.Bindings(), []action.Binding{copyBinding(l.host, e)})
}

func copyBinding(host part.Host, e event) action.Binding {
	return action.On(action.Copy, func() {
		text := e.Time.UTC().Format(time.RFC3339) + " " + e.Group + ": " + e.Summary()
		if why := e.Why(); why != "" {
			text += "; " + why
		}
		host.Copy("the event", printable.Text(strings.Join(append([]string{text + "."}, e.Evidence...), " ")))
	})
}

// viewWithPreview describes the selected event below the rows, where there is room.
func (l *Timeline) viewWithPreview(width, height int) []string {
	e, selected := l.Selected()
	if !selected || height < minPreviewHeight {
		return l.View(width, height)
	}
	above := height - max(6, height/3)
	return append(layout.Fit(l.host.Theme(), l.View(width, above), width, above), l.Preview(e, width, height-above)...)
}

// Preview draws the start of an event's detail below a rule.
func (l *Timeline) Preview(e event, width, height int) []string {
	t := l.host.Theme()
	lines := layout.Clip(t, explanation(t, e, width-2), width-2, height-1)
	if changes := changes(l.host, e, width-2, height); len(lines)+len(changes) < height {
		lines = append(lines, changes...)
	}
	return append([]string{layout.Rule(t, title(l.host, e, width), l.Position(), width)}, layout.Indent(1, lines)...)
}

// Latest has one line for each of the last few events, the latest first. Mere changes of state are left out.
func Latest(t *theme.Theme, events []event, now time.Time, width, limit int) []string {
	var latest []event
	for _, e := range slices.Backward(rebalance.Fold(events)) {
		if len(latest) >= limit {
			break
		}
		if e.Kind != rebalance.KindStateChanged {
			latest = append(latest, e)
		}
	}
	var lines []string
	oldestFirst := slices.Clone(latest)
	slices.Reverse(oldestFirst)
	members := names.NewSet(t, memberNames(oldestFirst)...)
	for _, e := range latest {
		clock := t.Paint(theme.Muted, cell.Clock(e.Time, now)) + "  "
		lines = append(lines, clock+fitSummary(t, members, e, width-layout.Width(clock)))
	}
	return lines
}
