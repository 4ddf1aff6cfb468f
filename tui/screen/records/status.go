package records

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
)

// Title implements [part.Pane]. It begins with the way of reading, which is never cut.
func (p *Pane) Title() string {
	t, s, m := p.theme, p.state, p.state.Membership
	group := layout.CutMiddle(t, t.Text(s.Group), max(8, p.width/3))
	topics := t.Text(format.List(s.Topics, 3))
	if p.filtering() {
		topics = t.Join(topics, t.Say(theme.Accent, "where "+s.Filter.Expression))
	}
	if s.Role == consumer.Browsing {
		return t.Join(t.Paint(theme.Strong, "Browsing"), topics)
	}
	if s.Role == consumer.Outside {
		return t.Join(t.Paint(theme.Strong, "As group "+group+", not joined"), topics)
	}
	member := t.Paint(theme.Strong, "Member of "+group)
	switch {
	case m.Leaving:
		return t.Join(member, t.Paint(theme.Warning, "leaving"), topics)
	case !m.Settled && m.Assignor == "":
		return t.Join(member, t.Paint(theme.Warning, "joining"), topics)
	case !m.Settled:
		return t.Join(member, t.Paint(theme.Warning, "rebalancing"), topics)
	}
	place := "follower"
	if m.Leader {
		place = "leader"
	}
	return t.Join(member, t.Text(m.Assignor), place, fmt.Sprint("generation ", m.Generation), topics)
}

// statusLine has what a crash would cost at its left, and what the list is doing at its right.
func (p *Pane) statusLine(width int) string {
	t, s := p.theme, p.state
	var left, right []string
	if s.Role != consumer.Browsing {
		left = append(left, p.commitMode())
		if n := s.Uncommitted(); n > 0 {
			left = append(left, t.Paint(theme.Muted, format.Count(n, "record")+" would be read again after a crash"))
		}
	} else {
		left = append(left, t.Paint(theme.Muted, "no group, so nothing is committed"))
	}
	if at := s.Membership.LeavesAt; !at.IsZero() {
		right = append(right, t.Paint(theme.Warning, "leaves in "+format.Duration(at.Sub(p.host.Now()))+" if idle"))
	}
	if paused := p.countPartitions(func(in *consumer.Partition) bool { return in.Paused }); paused > 0 {
		right = append(right, t.Paint(theme.Warning, format.Number(paused)+" paused"))
	}
	switch {
	case p.planning:
		right = append(right, t.Paint(theme.Info, "asking the cluster"))
	case s.Search.Running:
		right = append(right, t.Paint(theme.Info, "searching: "+format.Count(s.Search.Scanned, "record")))
	case p.filtering():
		right = append(right, p.sifting())
	case p.following:
		right = append(right, t.Paint(theme.Info, "following"))
	}
	if e := p.selected(); e != nil && p.opened {
		right = append(right, p.nature(e))
	} else if !p.filtering() {
		right = append(right, t.Paint(theme.Muted, p.unread()))
	}
	return " " + layout.Spread(t, t.Join(left...), t.Join(right...), width-2)
}

func (p *Pane) commitMode() string {
	switch mode := p.state.Commit; {
	case p.state.ReadOnly != "":
		return p.theme.Paint(theme.Muted, "read-only")
	case mode == consumer.Manual:
		return p.theme.Paint(theme.Muted, "manual commit")
	default:
		return p.theme.Paint(theme.Warning, string(mode)+" commit")
	}
}

const (
	// newsLife is how long a note stays in sight outside the log.
	newsLife = 10 * time.Second
	// briefNews is how many lines news may keep once the user has moved on.
	briefNews = 2
)

// news is what has just happened, and what is wrong now, in at most height lines.
func (p *Pane) news(width, height int) (lines []string) {
	notes := p.state.Notes
	for i := len(notes) - 1; i >= 0 && p.panel != logPanel && p.host.Now().Sub(notes[i].Time) < newsLife; i-- {
		note := p.noteLines(notes[i].Severity, notes[i].Text, width)
		room := height
		if notes[i].Time.Before(p.pressedAt) {
			if room = min(height, briefNews); notes[i].Severity < consumer.Warning {
				continue
			}
		}
		if len(lines)+len(note) > room {
			if len(lines) == 0 {
				lines = layout.Clip(p.theme, note, width, room)
			} else if room == height && len(lines) > briefNews {
				lines[0] = p.theme.Paint(theme.Muted, "   3 shows more")
			}
			break
		}
		lines = append(note, lines...)
	}
	if trouble := p.trouble(); trouble != "" && len(lines) < height {
		lines = append(layout.Clip(p.theme, p.noteLines(consumer.Failure, trouble, width), width, min(briefNews, height-len(lines))), lines...)
	}
	return lines
}

func (p *Pane) trouble() string {
	broken := func(in *consumer.Partition) bool { return in.Owned && in.Problem != "" }
	first := slices.IndexFunc(p.state.Partitions, func(in consumer.Partition) bool { return broken(&in) })
	if p.state.Trouble != "" || first < 0 {
		return p.state.Trouble
	}
	name := p.state.Partitions[first].String()
	if more := p.countPartitions(broken) - 1; more > 0 {
		name += " and " + format.Number(more) + " more"
	}
	return name + " cannot be read: " + p.state.Partitions[first].Problem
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
