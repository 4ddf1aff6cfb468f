package group

import (
	"slices"

	"lagtop/model/diagnose"
	"lagtop/theme"
	"lagtop/tui/part"
	"lagtop/tui/widget/brief"
	"lagtop/tui/widget/chart"
	"lagtop/tui/widget/layout"
)

// ruleMargin is the cells of a rule that its title cannot have.
const ruleMargin = 4

// rows is a list as the layout of a tab needs it.
type rows interface {
	part.Part
	Height() int
	Position() string
}

// detail describes the selected row of a tab.
type detail struct {
	// title is styled, and lines are drawn for a width two cells less than the tab's.
	title string
	lines []string
	// finding is the worst that is about the row, or nil.
	finding *diagnose.Finding
}

// withDetail draws a list, its selected row in full, the group's findings, and in any room left its chart.
func withDetail(host part.Host, g brief.Group, list rows, selected detail, width, height int) []string {
	const minDetail, usualDetail = 6, 8
	t, inner := host.Theme(), width-2
	if height < minDetailHeight-4 || selected.title == "" {
		return list.View(width, height)
	}
	above := min(list.Height(), height-max(minDetail, height/3))
	room := height - above - 1
	findings := g.FindingLines(host, selected.finding, inner)
	if len(findings) > 0 && len(selected.lines)+len(findings) < room {
		findings = append([]string{""}, findings...)
	}
	below := layout.Clip(t, slices.Concat(selected.lines, findings), inner, room)
	// The chart keeps its place while what is above it is of the usual length.
	below = layout.Fit(t, below, inner, max(len(below)+1, min(usualDetail, room-2*chart.MinLagHeight)))
	below = append(below, g.Chart(host, inner, room-len(below))...)
	return slices.Concat(
		layout.Fit(t, list.View(width, above), width, above),
		[]string{layout.Rule(t, selected.title, list.Position(), width)},
		layout.Indent(1, below))
}

// labelled is a phrase of a muted label and a raw value, or nothing if there is no value.
func labelled(t *theme.Theme, label, raw string) string {
	if raw == "" {
		return ""
	}
	return t.Paint(theme.Muted, label) + " " + t.Text(raw)
}
