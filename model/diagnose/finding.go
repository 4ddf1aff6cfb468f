package diagnose

import (
	"strings"
	"time"

	"lagtop/model"
)

// Kind names a finding.
type Kind string

// The kinds.
const (
	Stalled         Kind = "stalled"
	Stopped         Kind = "stopped"
	Inactive        Kind = "inactive"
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

// Finding is one thing that an expert would say about a group. Its text quotes
// the cluster as it is, so make it printable before showing it.
type Finding struct {
	Kind     Kind
	Severity Severity
	// Summary says what is the matter, with the evidence, in a sentence or two.
	Summary string
	Next    Step
	// Partitions are those concerned, the worst first. None means the whole group.
	Partitions []model.TopicPartition
	// Member is the id of the member concerned, if it is one.
	Member string
	// Since is when the finding was first made.
	Since time.Time
}

// Step is what to do about a finding. Any part may be empty.
type Step struct {
	// Advice is a sentence that holds on a screen and in a script alike.
	Advice string
	// Key is the monitor's key for the step, and Does completes a sentence that
	// begins with it: "v", "shows the records".
	Key, Does string
}

// String gives the advice and then the key's sentence, for the monitor.
func (s Step) String() string {
	if s.Key == "" {
		return s.Advice
	}
	return strings.TrimSpace(s.Advice + " " + s.Key + " " + s.Does + ".")
}

// Health sums a group up.
type Health string

// The healths.
const (
	HealthOK       Health = "ok"
	HealthWarning  Health = "warning"
	HealthCritical Health = "critical"
	HealthLearning Health = "learning" // not seen for long enough to say
	HealthUnknown  Health = "unknown"  // data is missing
)

// Verdict is all that the rules say about a group, as of one snapshot. It never changes.
type Verdict struct {
	Health Health
	// Findings has the worst first.
	Findings []Finding
	// Note says what has been seen while learning, or what is missing when unknown.
	Note string
	// Muted means that the user asked not to be alarmed by this group. Its findings are then all information.
	Muted bool
}

// Label is the verdict for a narrow column: the worst finding's label, or else the health.
func (v *Verdict) Label() string {
	switch {
	case v.Muted:
		return "muted"
	case len(v.Findings) == 0 || v.Health == HealthLearning || v.Health == HealthUnknown:
		return string(v.Health)
	}
	return v.Findings[0].Kind.Label()
}

// Has reports whether there is a finding of that kind.
func (v *Verdict) Has(kind Kind) bool {
	for i := range v.Findings {
		if v.Findings[i].Kind == kind {
			return true
		}
	}
	return false
}

// Noteworthy reports whether the group has findings, other than being muted or a leftover.
func (v *Verdict) Noteworthy() bool { return len(v.Findings) > 0 && !v.Muted && !v.Has(Inactive) }

// Rank orders verdicts, the worst lowest: critical, warning, unknown, catching
// up, the rest, muted, inactive. Learning ranks with ok, so that a list is calm at the start.
func (v *Verdict) Rank() int {
	switch {
	case v.Health == HealthCritical:
		return 0
	case v.Health == HealthWarning:
		return 1
	case v.Has(Inactive):
		return 6
	case v.Muted:
		return 5
	case v.Health == HealthUnknown:
		return 2
	case v.Has(CatchingUp):
		return 3
	}
	return 4
}
