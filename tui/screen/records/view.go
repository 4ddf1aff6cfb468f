package records

import (
	"fmt"
	"slices"

	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/widget/layout"
)

const (
	// wideWidth is where the partitions stay in sight beside the record.
	wideWidth = 140
	// The panel needs this many lines, with its rule, to be worth those that it takes from the list.
	minPanel, maxPanel = 4, 24
)

// heights is how the pane's lines are shared out. The list's and the panel's include their first line, a header or a rule.
type heights struct{ list, panel, figures int }

func (p *Pane) heights() heights {
	var h heights
	rest := p.height - 1 // the status line
	if p.width < wideWidth && rest >= 8 {
		h.figures, rest = 1, rest-1
	}
	if rest >= 2*minPanel {
		h.panel = min(rest/2, maxPanel)
	}
	h.list = max(0, rest-h.panel)
	return h
}

// rows is how many records the list shows.
func (p *Pane) rows() int { return max(1, p.heights().list-1) }

// View implements [part.Part].
func (p *Pane) View(width, height int) []string {
	p.cache.prune(p.visible())
	t, h := p.theme, p.heights()
	var body []string
	room := h.list + h.panel
	switch e := p.selected(); {
	case p.opened && e != nil:
		body = p.openedView(e, width, room)
	case h.panel == 0 && p.panel != recordPanel:
		body = p.panelView(width, room)
	default:
		body = append(p.listView(width, h.list), p.panelView(width, h.panel)...)
	}
	body = layout.Fit(t, body, width, room)
	var foot []string
	if h.figures > 0 {
		foot = append(foot, p.figures(width))
	}
	foot = append(foot, p.statusLine(width))

	// Notes cover the bottom of the panel, so that the list holds still, and every row of it shows.
	notesHeight := max(1, h.panel-1)
	if p.panel == partitionsPanel {
		notesHeight = min(notesHeight, briefNoteLines)
	}
	if notes := p.recentNotes(width, notesHeight); h.panel > 0 || p.opened {
		copy(body[max(0, len(body)-len(notes)):], notes)
	} else if len(notes) > 0 {
		foot[len(foot)-1] = notes[0]
	}
	return layout.Fit(t, slices.Concat(body, foot), width, height)
}

func (p *Pane) panelView(width, height int) []string {
	if height == 0 {
		return nil
	}
	t, inner := p.theme, height-1
	if width < wideWidth {
		views := [...]func(int, int) []string{p.previewView, p.partitionsView, p.logView}
		return append([]string{p.panelRule(width, recordPanel, partitionsPanel, logPanel)}, views[p.panel](width, inner)...)
	}
	right := min(width/2-1, 76)
	left := width - right - 1
	main := p.previewView
	if p.panel == logPanel {
		main = p.logView
	}
	return layout.Beside(t,
		append([]string{p.panelRule(left, recordPanel, logPanel)}, main(left, inner)...), left, " ",
		append([]string{p.panelRule(right, partitionsPanel)}, p.partitionsView(right, inner)...))
}

func (p *Pane) panelRule(width int, offered ...panel) string {
	t := p.theme
	titles := [...]string{"Record", "Partitions (" + format.Number(len(p.state.Partitions)) + ")", "Log (" + format.Number(len(p.state.Notes)) + ")"}
	var labels, note string
	for _, each := range offered {
		switch {
		case each == p.panel:
			labels += t.Paint(theme.Accent, fmt.Sprintf("[%d %s]", each+1, titles[each]))
		case width < 56:
			labels += t.Paint(theme.Muted, fmt.Sprintf(" %d ", each+1))
		default:
			labels += fmt.Sprintf(" %s %s ", t.Paint(theme.Muted, fmt.Sprint(each+1)), titles[each])
		}
		labels += " "
	}
	if e := p.selected(); e != nil && offered[0] == recordPanel && !slices.Contains(offered[1:], p.panel) {
		note = p.valueSummary(e)
	}
	return layout.Rule(t, labels[:len(labels)-1], note, width)
}
