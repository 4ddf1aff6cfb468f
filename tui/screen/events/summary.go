package events

import (
	"slices"
	"strings"

	"lagtop/model/rebalance"
	"lagtop/theme"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/names"
)

// subjects are the members that an event's summary begins with.
func subjects(e event) []*rebalance.Member { return slices.Concat(e.Joined, e.Left, e.Restarted) }

// memberNames are those of the events' subjects, and of the members that each group was last seen with. Events are oldest first.
func memberNames(events []event) []string {
	var all []string
	latest := map[string]*rebalance.Roster{}
	for _, e := range events {
		for _, m := range subjects(e) {
			all = append(all, m.Name())
		}
		if e.After != nil {
			latest[e.Group] = e.After
		}
	}
	for _, roster := range latest {
		for i := range roster.Members {
			all = append(all, roster.Members[i].Name())
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// fitSummary cuts an event's summary at its end. A member's name that would take
// over half the width is shortened first, and loses its host, so that who did what still shows.
func fitSummary(t *theme.Theme, members *names.Set, e event, width int) string {
	text := t.Text(e.Summary())
	if layout.Width(text) <= width {
		return text
	}
	long := slices.DeleteFunc(subjects(e), func(m *rebalance.Member) bool {
		name := t.Text(m.Name())
		return layout.Width(name) <= width/2 || !strings.Contains(text, name)
	})
	// A replacer tries its pairs in order, and one name may begin another.
	slices.SortFunc(long, func(a, b *rebalance.Member) int { return len(b.Name()) - len(a.Name()) })
	var pairs []string
	for _, m := range long {
		short := members.Fit(m.Name(), width/2)
		pairs = append(pairs, t.Text(m.Label()), short, t.Text(m.Name()), short)
	}
	return layout.Cut(t, strings.NewReplacer(pairs...).Replace(text), width)
}
