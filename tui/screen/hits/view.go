package hits

import (
	"fmt"
	"slices"

	"lagtop/internal/consume/find"
	"lagtop/model"
	"lagtop/theme"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
)

// View implements [part.Part].
func (s *Screen) View(width, height int) []string {
	t := s.host.Theme()
	hit, selected := s.table.Selected()
	if !selected {
		return append([]string{layout.Rule(t, t.Say(theme.Strong, s.title), "", width)}, s.statusLines(width)...)
	}
	position := fmt.Sprintf("%d/%d", s.table.Cursor()+1, len(s.table.Rows()))
	above := append([]string{layout.Rule(t, t.Say(theme.Strong, s.title), position, width)}, layout.Clip(t, s.statusLines(width), width, max(1, height/4))...)
	below := append([]string{layout.Rule(t, t.Say(theme.Strong, "Groups at "+hit.String()), "", width)}, s.groupLines(hit.RecordID, width)...)
	const minTableLines = 4
	room := height - len(above)
	tableLines := min(1+len(s.table.Rows()), max(minTableLines, room-len(below)))
	return slices.Concat(above, s.table.View(width, tableLines), layout.Clip(t, below, width, max(0, room-tableLines)))
}

func (s *Screen) statusLines(width int) []string {
	t, status := s.host.Theme(), &s.status
	role, text, caveats := theme.Plain, status.Summary(), status.Caveats()
	switch {
	case status.Err != nil:
		role, text = theme.Critical, "cannot search: "+status.Err.Error()
	case !status.Ended:
		role, text, caveats = theme.Info, "searching: "+status.Progress(s.host.Now().Sub(s.began)), status.Notes[max(0, len(status.Notes)-1):]
	case !status.Complete():
		role = theme.Warning
	}
	lines := layout.Prose(t, role, text, width-1)
	for _, caveat := range caveats {
		lines = append(lines, layout.Prose(t, theme.Warning, caveat, width-1)...)
	}
	return layout.Indent(1, lines)
}

func (s *Screen) groupLines(id model.RecordID, width int) (lines []string) {
	t, now := s.host.Theme(), s.host.Now()
	if !s.trace.Covers(id.Topic) {
		return []string{" " + t.Paint(theme.Muted, "Reading the groups...")}
	}
	standings, nameWidth := s.trace.Standings(id, s.host.State(), now), 0
	for i := range standings {
		nameWidth = min(max(nameWidth, layout.Width(t.Text(standings[i].Group))), width/3)
	}
	for i := range standings {
		role := roleOf(&standings[i])
		mark := cell.Mark(t, role)
		if role == theme.Info {
			mark = t.Pending
		}
		lead := " " + t.Paint(role, mark) + " " + layout.Pad(s.host.Names().Groups.Fit(standings[i].Group, nameWidth), nameWidth) + "  "
		lines = append(lines, layout.Hang(lead, layout.Prose(t, theme.Plain, standings[i].Text(now), width-layout.Width(lead)))...)
	}
	remarks := s.trace.Remarks(id)
	if why := s.trace.Readers.Incomplete; why != "" {
		remarks = append(remarks, "more groups may read it, since "+why)
	}
	for _, remark := range remarks {
		lines = append(lines, layout.Indent(1, layout.Prose(t, theme.Muted, remark, width-1))...)
	}
	return lines
}

func roleOf(s *find.Standing) theme.Role {
	switch {
	case s.Jump != nil:
		return theme.Warning
	case s.CommittedPast.Value:
		return theme.Good
	}
	return theme.Info
}
