package events

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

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
	for _, e := range state.Timeline.Group(s.event.Group).Events {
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
		s.width, s.lines = width, layout.Indent(1, slices.Concat(explanation(t, s.event, width-2), changes(t, s.event, width-2, maxRows)))
	}
	return append([]string{layout.Rule(t, title(t, s.event, s.host.Now(), width), "", width)}, s.pager.View(t, s.lines, height-1)...)
}

func title(t *theme.Theme, e event, now time.Time, width int) string {
	zone, _ := e.Time.In(now.Location()).Zone()
	return t.Join(t.Paint(theme.Strong, layout.CutMiddle(t, t.Text(e.Group), width/2)),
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

// changes sets before beside after, in tables of at most limit rows.
func changes(t *theme.Theme, e event, width, limit int) []string {
	var members, moves, offsets [][]string
	if e.After != nil {
		members = beforeAndAfter(t, e, limit)
	}
	// The table of members has the hosts, so they are repeated only where names are not enough.
	name := func(m *rebalance.Member) string { return m.Name() }
	if sharesNames(e.Before) || sharesNames(e.After) {
		name = (*rebalance.Member).Label
	}
	for _, move := range e.Moved[:min(limit, len(e.Moved))] {
		moves = append(moves, []string{t.Text(move.String()), ownerLabel(t, move.From, name), ownerLabel(t, move.To, name)})
	}
	for _, change := range e.Offsets[:min(limit, len(e.Offsets))] {
		to := "none"
		if change.To.Known {
			to = format.Number(change.To.Value)
		}
		offsets = append(offsets, []string{t.Text(change.String()), format.Number(change.From), to})
	}
	lines := slices.Concat(
		grid(t, []string{"MEMBER", "BEFORE", "AFTER"}, members, width),
		grid(t, []string{"MOVED", "FROM", "TO"}, moves, width),
		grid(t, []string{"COMMIT OF", "BEFORE", "AFTER"}, offsets, width))
	if more := max(len(e.Moved), len(e.Offsets)) - limit; more > 0 {
		lines = append(lines, t.Paint(theme.Muted, "and "+format.Count(more, "more partition")+", which lagtop events -o json lists"))
	}
	return lines
}

func sharesNames(roster *rebalance.Roster) bool {
	if roster == nil {
		return false
	}
	names := map[string]bool{}
	for i := range roster.Members {
		names[roster.Members[i].Name()] = true
	}
	return len(names) < len(roster.Members)
}

func ownerLabel(t *theme.Theme, m *rebalance.Member, name func(*rebalance.Member) string) string {
	if m == nil {
		return t.Paint(theme.Muted, "nobody")
	}
	return t.Text(name(m))
}

// beforeAndAfter has a row for each member of either roster: those that left, then those that stayed or joined.
func beforeAndAfter(t *theme.Theme, e event, limit int) [][]string {
	owned := func(m *rebalance.Member) string { return t.Text(cmp.Or(model.FormatPartitions(m.Assigned), "nothing")) }
	var rows [][]string
	for _, m := range e.Left {
		rows = append(rows, []string{t.Paint(theme.Warning, "- ") + t.Text(m.Label()), owned(m), t.Paint(theme.Warning, "left")})
	}
	after := make([]*rebalance.Member, len(e.After.Members))
	for i := range after {
		after[i] = &e.After.Members[i]
	}
	slices.SortStableFunc(after, func(a, b *rebalance.Member) int { return strings.Compare(a.Name(), b.Name()) })
	for _, m := range after[:min(limit, len(after))] {
		mark, before := "  ", t.Paint(theme.Muted, "?")
		switch {
		case e.Before == nil:
		case e.Before.Member(m.ID) != nil:
			before = owned(e.Before.Member(m.ID))
		case slices.ContainsFunc(e.Restarted, func(r *rebalance.Member) bool { return r.ID == m.ID }):
			before = t.Paint(theme.Muted, "restarted")
		default:
			mark, before = t.Paint(theme.Good, "+ "), t.Paint(theme.Good, "joined")
		}
		rows = append(rows, []string{mark + t.Text(m.Label()), before, owned(m)})
	}
	return rows
}

// grid aligns styled cells under their titles, after a blank line. No rows give no lines.
func grid(t *theme.Theme, titles []string, rows [][]string, width int) []string {
	if len(rows) == 0 {
		return nil
	}
	header := make([]string, len(titles))
	for c, title := range titles {
		header[c] = t.Paint(theme.Muted, title)
	}
	rows = append([][]string{header}, rows...)
	lines := make([]string, 1+len(rows))
	for c := range titles {
		widest := 0
		for _, row := range rows {
			widest = max(widest, layout.Width(row[c]))
		}
		if left := len(titles) - c; left > 1 {
			widest = min(widest, width*3/(2*left+1))
		}
		for y, row := range rows {
			lines[1+y] += layout.Pad(layout.Cut(t, row[c], min(widest, width)), min(widest+3, width))
		}
		width -= widest + 3
	}
	return lines
}
