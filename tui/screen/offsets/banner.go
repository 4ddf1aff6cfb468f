package offsets

import (
	"fmt"
	"slices"

	"lagtop/internal/repair/confirmed"
	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/theme"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
)

// Banner has a line for each change that waits, or whose group has just changed its state of recovery.
func (cs *Changes) Banner(host part.Host, width int) (lines []string) {
	const maxLines = 3
	t := host.Theme()
	for _, j := range slices.Backward(cs.jobs) {
		if role, text := j.status(); text != "" && len(lines) < maxLines {
			name := host.Names().Groups.Fit(plan.Subject(j.plans.Groups()), width/4)
			lead := " " + mark(t, role) + " " + t.Paint(theme.Strong, name) + "  "
			room := width - layout.Width(lead)
			lines = append(lines, layout.Hang(lead, layout.Clip(t, layout.Prose(t, role, text, room), room, 2))...)
		}
	}
	return lines
}

// OutcomeBanner has the outcomes of confirmed writes that no dialog or pane has shown.
func OutcomeBanner(host part.Host, writes *confirmed.Writes, width int) (lines []string) {
	const maxReports, maxLines = 2, 3
	t := host.Theme()
	for _, report := range writes.Banner(host.Now(), maxReports, host.Covered()) {
		role := theme.Good
		if report.Failed {
			role = theme.Critical
		}
		text := layout.Paragraph(t, role, report.Title+": "+report.Summary, width-3)
		lines = append(lines, layout.Hang(" "+mark(t, role)+" ", layout.Clip(t, text, width-3, maxLines))...)
	}
	return lines
}

// status is the job's line in the banner, or nothing.
func (j *job) status() (theme.Role, string) {
	switch {
	case !j.ended:
		return theme.Info, fmt.Sprintf("The %s is held until %s; U shows or cancels it.", j.plans[0].Verb(), format.Agree(len(j.plans), "the group stops", "the groups stop"))
	case j.outcomes == nil || j.host.Now().Sub(j.stateSince) > showStateFor:
		return theme.Plain, ""
	case !j.outcomes.Complete() && j.state == plan.NotYetMoving:
		return theme.Critical, j.outcomes.Summary()
	}
	state, report := j.recovery.Report()
	if report == "" {
		report = j.outcomes.Summary()
	}
	return stateRole(state), report
}

func stateRole(state plan.RecoveryState) theme.Role {
	switch state {
	case plan.CaughtUp, plan.Moving:
		return theme.Good
	case plan.NotYetMoving:
		return theme.Info
	case plan.Doubtful:
		return theme.Warning
	}
	return theme.Critical
}
