package playback

import (
	"cmp"
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model/diagnose"
)

// Mark is something worth stopping for: an event, or a finding that has just been made or has grown worse.
type Mark struct {
	// Index is the refresh that showed it.
	Index int
	Group string
	// Severity is a finding's, and zero for an event.
	Severity diagnose.Severity
	// Text says what happened, and quotes the cluster raw.
	Text string
}

// IsFinding tells a finding from an event.
func (m Mark) IsFinding() bool { return m.Severity != 0 }

// Marks lists what one refresh brought, the worst first. Events from before start are left out.
func Marks(before, after *monitor.State, start time.Time) (marks []Mark) {
	if after.Err != nil {
		return nil
	}
	for i := range after.Groups {
		g := &after.Groups[i]
		if !g.Noteworthy() {
			continue
		}
		var earlier []diagnose.Finding
		if was := before.Group(g.Name); was != nil {
			earlier = was.Findings
		}
		for _, f := range g.Current().Findings {
			if !slices.ContainsFunc(earlier, func(e diagnose.Finding) bool { return e.Kind == f.Kind && e.Severity >= f.Severity }) {
				marks = append(marks, Mark{Group: g.Name, Severity: f.Severity, Text: f.Kind.Label() + ". " + f.Sentence()})
			}
		}
	}
	for _, event := range after.Timeline.Fresh {
		if !event.Time.Before(start) && event.Finding == nil {
			marks = append(marks, Mark{Group: event.Group, Text: event.Summary()})
		}
	}
	slices.SortStableFunc(marks, func(a, b Mark) int { return cmp.Compare(b.Severity, a.Severity) })
	return marks
}
