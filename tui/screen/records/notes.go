package records

import (
	"slices"
	"strings"
	"time"

	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
)

const (
	// noteLife is how long a note stays in sight outside the log.
	noteLife = 10 * time.Second
	// briefNoteLines is how many lines the notes may keep once the user has moved on.
	briefNoteLines = 2
)

// recentNotes is what has just happened, and what is wrong now, in at most height lines.
func (p *Pane) recentNotes(width, height int) (lines []string) {
	for _, each := range slices.Backward(p.state.Notes) {
		if p.panel == logPanel || p.host.Now().Sub(each.Time) >= noteLife {
			break
		}
		room, movedOn := height, each.Time.Before(p.pressedAt)
		if movedOn && each.Severity < consumer.Warning {
			continue
		}
		if movedOn {
			room = min(height, briefNoteLines)
		}
		note := p.noteLines(each.Severity, each.Text, width)
		if len(lines)+len(note) > room {
			if len(lines) == 0 {
				lines = layout.Clip(p.theme, note, width, room)
			} else if room == height && len(lines) > briefNoteLines {
				lines[0] = p.theme.Paint(theme.Muted, "   3 shows more")
			}
			break
		}
		lines = append(note, lines...)
	}
	if trouble := p.trouble(); trouble.Text != "" && len(lines) < height {
		lines = append(layout.Clip(p.theme, p.noteLines(trouble.Severity, trouble.Text, width), width, min(briefNoteLines, height-len(lines))), lines...)
	}
	return lines
}

// trouble is the worst of what is wrong now, or nothing.
func (p *Pane) trouble() consumer.Note {
	if p.state.Trouble != "" {
		return consumer.Note{Severity: consumer.Failure, Text: p.state.Trouble}
	}
	if first, words := p.findPartitions(func(in *consumer.Partition) bool { return in.Problem != "" }); first != nil {
		return consumer.Note{Severity: consumer.Failure, Text: words + " cannot be read: " + first.Problem}
	}
	if first, words := p.findPartitions(func(in *consumer.Partition) bool { return in.Slow }); first != nil {
		return consumer.Note{Severity: consumer.Warning, Text: "the list goes on without " + words + ", whose broker is slow to answer"}
	}
	return consumer.Note{}
}

// findPartitions returns the first that matches of those that are being read, and words for them all: "orders/3 and 2 more".
func (p *Pane) findPartitions(match func(*consumer.Partition) bool) (first *consumer.Partition, words string) {
	i := slices.IndexFunc(p.state.Partitions, func(in consumer.Partition) bool { return in.Owned && match(&in) })
	if i < 0 {
		return nil, ""
	}
	first = &p.state.Partitions[i]
	if more := p.countPartitions(match) - 1; more > 0 {
		return first, first.String() + " and " + format.Number(more) + " more"
	}
	return first, first.String()
}

func (p *Pane) noteLines(severity consumer.Severity, text string, width int) []string {
	t := p.theme
	role := [...]theme.Role{consumer.Info: theme.Info, consumer.Success: theme.Good, consumer.Warning: theme.Warning, consumer.Failure: theme.Critical}[severity]
	return layout.Hang(" "+t.Paint(role, cell.Mark(t, role))+" ", layout.Prose(t, role, strings.TrimSpace(text), width-4))
}

// logView lists the notes, the latest first.
func (p *Pane) logView(width, height int) []string {
	t := p.theme
	if len(p.state.Notes) == 0 {
		return []string{t.Paint(theme.Muted, " Commits, assignments and failures are listed here.")}
	}
	var lines []string
	for _, note := range slices.Backward(p.state.Notes) {
		clock := " " + t.Paint(theme.Muted, cell.Clock(note.Time, p.host.Now()))
		lines = append(lines, layout.Hang(clock, p.noteLines(note.Severity, note.Text, width-layout.Width(clock)))...)
	}
	return p.pager.View(t, lines, height)
}
