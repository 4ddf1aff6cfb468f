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
	// Finding is as it was when it was last raised.
	*diagnose.Finding
	// at is when it was first raised, and atFirstLook means that this was the first refresh to describe the group.
	at          time.Time
	atFirstLook bool
}

// event has the finding as text. The timeline may keep that for long, and evidence may hold much.
func (f *raisedFinding) event(kind rebalance.Kind, group string, now time.Time) *rebalance.Event {
	return &rebalance.Event{Kind: kind, Group: group, Time: now, Finding: &rebalance.Finding{
		Kind: string(f.Kind), Label: f.Kind.Label(), Severity: f.Severity.String(), Sentence: f.Sentence(),
		Partitions: f.WorstFirst(), RaisedAt: f.at, AtFirstLook: f.atFirstLook,
	}}
}

func (w *findingWatch) observe(g *Group, now time.Time) (events []*rebalance.Event) {
	// Where data is missing, nothing says that a finding is over.
	if g.Health != diagnose.HealthUnknown {
		w.standing = slices.DeleteFunc(w.standing, func(f raisedFinding) bool {
			if g.Has(f.Kind) {
				return false
			}
			events = append(events, f.event(rebalance.KindFindingCleared, g.Name, now))
			return true
		})
	}
	for i := range g.Findings {
		if raised := w.raise(&g.Findings[i], now); raised != nil {
			events = append(events, raised.event(rebalance.KindFindingRaised, g.Name, now))
		}
	}
	w.described = w.described || g.Described()
	return events
}

// raise returns nil for information, and for a finding that has been as bad before.
func (w *findingWatch) raise(f *diagnose.Finding, now time.Time) *raisedFinding {
	i := slices.IndexFunc(w.standing, func(old raisedFinding) bool { return old.Kind == f.Kind })
	if f.Severity < diagnose.Warning || i >= 0 && w.standing[i].Severity >= f.Severity {
		return nil
	}
	raised := raisedFinding{f, now, !w.described}
	if i >= 0 {
		raised.at, raised.atFirstLook = w.standing[i].at, w.standing[i].atFirstLook
		w.standing = slices.Delete(w.standing, i, i+1)
	}
	w.standing = append(w.standing, raised)
	return &w.standing[len(w.standing)-1]
}
