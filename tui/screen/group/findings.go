package group

import (
	"cmp"
	"slices"
	"strings"

	"lagtop/internal/terminal/printable"
	"lagtop/model/diagnose"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/brief"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/pager"
)

// findings is the fourth tab: every finding in full, and the chart.
type findings struct {
	host  part.Host
	group brief.Group
	pager pager.Pager
}

func newFindings(host part.Host) *findings { return &findings{host: host} }

func (tab *findings) show(g brief.Group) { tab.group = g }

func (tab *findings) selection() part.Selection { return tab.group.Selection() }

func (tab *findings) Bindings() []action.Binding {
	if len(tab.group.Findings) == 0 {
		return tab.pager.Bindings()
	}
	return append(tab.pager.Bindings(), action.On(action.Copy, func() {
		var lines []string
		for _, f := range tab.group.Findings {
			lines = append(lines, printable.Text(strings.TrimSpace(tab.group.Name+": "+f.Sentence()+" "+f.Step().Advice)))
		}
		tab.host.Copy("the findings", strings.Join(lines, "\n"))
	}))
}

func (tab *findings) View(width, height int) []string {
	t, g, inner := tab.host.Theme(), tab.group, width-2
	var lines []string
	for i := range g.Findings {
		lines = slices.Concat(lines, tab.finding(&g.Findings[i], inner), []string{""})
	}
	switch explanation := g.Explanation(); {
	case explanation != "":
		lines = append(append(lines, brief.Remark(t, theme.Muted, explanation, inner)...), "")
	case len(lines) == 0:
		lines = append(brief.Remark(t, cell.HealthRole(g.Group), "No findings.", inner), "")
	}
	if mutes := g.MuteLines(tab.host, inner); mutes != nil {
		lines = append(append(lines, mutes...), "")
	}
	lines = append(lines, g.Chart(tab.host, inner, height-len(lines))...)
	if lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return layout.Indent(1, tab.pager.View(t, lines, height))
}

func (tab *findings) finding(f *diagnose.Finding, width int) []string {
	t := tab.host.Theme()
	severity := f.Severity.String()
	if f.MutedFrom != 0 {
		severity = f.MutedFrom.String() + ", muted"
	}
	heading := t.Join(cell.Paint(t, cell.Marked(t, cell.SeverityRole(f.Severity), f.Kind.Label())),
		t.Paint(theme.Muted, severity), t.Paint(theme.Muted, "since "+cell.Clock(cmp.Or(f.Onset.At, f.Since), tab.host.Now())))
	if f.Cause != "" {
		heading = t.Join(heading, t.Paint(theme.Muted, "follows from "+f.Cause.Label()))
	}
	body := append(layout.Prose(t, theme.Plain, f.Sentence(), width-2), brief.Step(tab.host, f.Step(), width-2)...)
	return append([]string{heading}, layout.Indent(2, body)...)
}
