package monitor

import (
	"slices"
	"time"

	"lagtop/model/diagnose"
	"lagtop/model/rebalance"
)

// findingWatch turns one group's verdicts into events: a finding is raised when it becomes a
// warning, again when it becomes critical, and cleared when the rules no longer make it.
type findingWatch struct {
	standing []raisedFinding
	// described means that an earlier snapshot described the group.
	described bool
}

type raisedFinding struct {
	kind     diagnose.Kind
	severity diagnose.Severity
	event    *rebalance.Finding
}

func (w *findingWatch) observe(g *Group, now time.Time) (events []*rebalance.Event) {
	// Where data is missing, nothing says that a finding is over.
	if g.Health != diagnose.HealthUnknown {
		w.standing = slices.DeleteFunc(w.standing, func(f raisedFinding) bool {
			if g.Has(f.kind) {
				return false
			}
			events = append(events, &rebalance.Event{Kind: rebalance.KindFindingCleared, Group: g.Name, Time: now, Finding: f.event})
			return true
		})
	}
	for i := range g.Findings {
		if raised := w.raise(&g.Findings[i], now); raised != nil {
			events = append(events, &rebalance.Event{Kind: rebalance.KindFindingRaised, Group: g.Name, Time: now, Finding: raised})
		}
	}
	w.described = w.described || g.Described()
	return events
}

// raise returns nil for information, and for a finding that has been as bad before.
func (w *findingWatch) raise(f *diagnose.Finding, now time.Time) *rebalance.Finding {
	i := slices.IndexFunc(w.standing, func(old raisedFinding) bool { return old.kind == f.Kind })
	if f.Severity < diagnose.Warning || i >= 0 && w.standing[i].severity >= f.Severity {
		return nil
	}
	event := &rebalance.Finding{
		Kind: string(f.Kind), Label: f.Kind.Label(), Severity: f.Severity.String(), Sentence: f.Sentence(),
		Partitions: f.Partitions, RaisedAt: now, AtFirstLook: !w.described,
	}
	if i >= 0 {
		event.RaisedAt, event.AtFirstLook = w.standing[i].event.RaisedAt, w.standing[i].event.AtFirstLook
		w.standing = slices.Delete(w.standing, i, i+1)
	}
	w.standing = append(w.standing, raisedFinding{f.Kind, f.Severity, event})
	return event
}
