package diagnose

import (
	"slices"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// Kind names a finding.
type Kind string

// The kinds.
const (
	Stalled         Kind = "stalled"
	Stopped         Kind = "stopped"
	Overdue         Kind = "overdue"
	Inactive        Kind = "inactive"
	Standby         Kind = "standby"
	FallingBehind   Kind = "falling-behind"
	CatchingUp      Kind = "catching-up"
	Skew            Kind = "skew"
	IdleMembers     Kind = "idle-members"
	Unassigned      Kind = "unassigned"
	RetentionRisk   Kind = "retention-risk"
	DataLost        Kind = "data-lost"
	PastEnd         Kind = "past-end"
	OpenTransaction Kind = "open-transaction"
	Threshold       Kind = "threshold"
	RebalanceStorm  Kind = "rebalance-storm"
	Rewound         Kind = "rewound"
	Skipped         Kind = "skipped"
	Overwritten     Kind = "overwritten"
	Misassigned     Kind = "misassigned"
	NoInput         Kind = "no-input"
)

// Label is the kind for a narrow column: "falling behind". None is longer than 16 cells.
func (k Kind) Label() string {
	if k == Threshold {
		return "over limit"
	}
	return strings.ReplaceAll(string(k), "-", " ")
}

// Severity says how much a finding matters. A later constant is worse.
type Severity uint8

// The severities.
const (
	Info Severity = iota + 1
	Warning
	Critical
)

// String gives "info", "warning" or "critical".
func (s Severity) String() string { return [...]string{"", "info", "warning", "critical"}[s] }

// MarshalText implements [encoding.TextMarshaler].
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Finding is one thing that an expert would say about a group.
type Finding struct {
	Kind     Kind
	Evidence Evidence
	Scope
	// Member is the id of the member concerned, if it is one.
	Member string
	// Since is when the finding was first made.
	Since time.Time
	Onset Onset
	// Cause is the kind of the finding of which this one is a symptom, or empty.
	Cause    Kind
	Severity Severity
	// MutedFrom is the severity that it would have but for a [Mute], or zero.
	MutedFrom Severity

	// overruled means that its advice would go against another finding's.
	overruled bool
	// confirmedAt is when its rule last made it, and unconfirmedFor how long before the verdict that was.
	confirmedAt    time.Time
	unconfirmedFor time.Duration
	// elapsed is the time since the evidence was gathered, for a finding that has been carried over.
	elapsed time.Duration
}

// Scope is the partitions that a finding concerns. The zero Scope is the whole group.
type Scope struct {
	// Partitions are sorted, so that findings can share the list. worst is an index into it.
	Partitions []model.TopicPartition
	worst      int
}

// WorstPartition is unknown for the whole group.
func (s Scope) WorstPartition() model.Maybe[model.TopicPartition] {
	if len(s.Partitions) == 0 {
		return model.Maybe[model.TopicPartition]{}
	}
	return model.Some(s.Partitions[s.worst])
}

// WorstFirst lists the worst partition, and then the others in order.
func (s Scope) WorstFirst() []model.TopicPartition {
	if s.worst == 0 {
		return s.Partitions
	}
	return slices.Concat(s.Partitions[s.worst:s.worst+1], s.Partitions[:s.worst], s.Partitions[s.worst+1:])
}

// Evidence is the facts behind a finding. It never changes. Its text quotes
// the cluster as it is, so make that printable before showing it.
type Evidence interface {
	// Sentence says what is the matter, with the facts, in a sentence or two.
	Sentence() string
	Step() Step
}

// Sentence is that of the evidence, with its onset, and with its age if the finding has outlasted it.
func (f *Finding) Sentence() string {
	if f.unconfirmedFor < time.Second {
		return f.evidence().Sentence() + f.onsetSentence()
	}
	return f.evidence().Sentence() + f.onsetSentence() + " That was " + format.Duration(f.unconfirmedFor) + " ago."
}

// Step is what to do about the finding.
func (f *Finding) Step() Step {
	step := f.evidence().Step()
	if f.overruled {
		step.Advice = ""
	}
	return step
}

// Step is what to do about a finding. Any part may be empty.
type Step struct {
	// Advice is a sentence that holds on a screen and in a script alike.
	Advice string
	// Action is what a screen can offer for the step. Does completes a sentence
	// that begins with that screen's key for it: "shows the records".
	Action Action
	Does   string
}

// Action is something that lagtop can show or do about a finding. The zero Action is none.
type Action uint8

// The actions.
const (
	ShowRecords Action = iota + 1
	ShowEvents
	ShowPartitions
	ResetOffsets
	DeleteGroup
)
