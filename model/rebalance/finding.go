package rebalance

import (
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// maxFindingEvents bounds the findings apart from the other events, so that neither crowds the other out.
const maxFindingEvents = 2000

// Finding is a warning or critical finding as it was when raised. The rules read the timeline, so this is only their text.
type Finding struct {
	Kind, Label, Severity, Sentence string
	// Partitions are those concerned, the worst first.
	Partitions []model.TopicPartition
	// RaisedAt is when it was first raised. With AtFirstLook that was the first refresh to show the group, so it is older.
	RaisedAt    time.Time
	AtFirstLook bool
}

// AddFindings completes the view that [Timeline.Add] has just returned with the findings that its snapshot raised and cleared.
func (t *Timeline) AddFindings(view *View, events []*Event) {
	if len(events) == 0 {
		return
	}
	for _, e := range events {
		e.ID = t.newID()
	}
	all := inOrder(t.findings, events)
	t.findings = all[max(0, len(all)-maxFindingEvents):]
	view.findings, view.Fresh = t.findings, inOrder(view.Fresh, events)
}

// All is the events of every group with the findings, oldest first.
func (v *View) All() []*Event {
	if v == nil {
		return nil
	}
	return inOrder(v.Events, v.findings)
}

// Of is one group's events with its findings, oldest first.
func (v *View) Of(group string) []*Event {
	var findings []*Event
	for i := 0; v != nil && i < len(v.findings); i++ {
		if v.findings[i].Group == group {
			findings = append(findings, v.findings[i])
		}
	}
	return inOrder(v.Group(group).Events, findings)
}

// inOrder joins two lists of events, and changes neither.
func inOrder(sorted, more []*Event) []*Event {
	if len(more) == 0 {
		return sorted
	}
	all := slices.Concat(sorted, more)
	slices.SortFunc(all, byTime)
	return all
}

func (e *Event) findingSummary() string {
	f := e.Finding
	if e.Kind == KindFindingRaised {
		return f.Severity + ", " + f.Label + ": " + f.Sentence
	}
	stood := format.Duration(e.Time.Sub(f.RaisedAt))
	if f.AtFirstLook {
		stood = "at least " + stood
	}
	return f.Label + " cleared after " + stood
}
