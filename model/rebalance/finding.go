package rebalance

import (
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// Finding is a warning or critical finding as it was when raised. The rules read the timeline, so this is only their text.
type Finding struct {
	Kind, Label, Severity, Sentence string
	// Partitions are those concerned, the worst first.
	Partitions []model.TopicPartition
	// RaisedAt is when it was first raised. With AtFirstLook that was the first refresh to show the group, so it is older.
	RaisedAt    time.Time
	AtFirstLook bool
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
