package diagnose

import (
	"cmp"
	"fmt"
	"time"

	"lagtop/model/role"
)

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
	// Role is the kind of consumer that the group is taken for.
	Role role.Inference
	// Findings has the worst first, except that a cause comes before its symptoms.
	Findings []Finding
	// Doubt is what has been seen while learning, or what is missing when unknown. It is nil otherwise.
	Doubt fmt.Stringer
	// Muted means that the user asked not to be alarmed by this group, or by a finding that it has. Those are then information, but for a limit.
	Muted bool
	// MutedByConfig means that its [Limits] mute it.
	MutedByConfig bool
	// Mutes are those of the group's that are in force, and EndedMutes the rest.
	Mutes, EndedMutes []Mute

	// harm orders the verdicts of one health.
	harm float64
	// elapsed is the time since the doubt was raised, for a verdict that has been carried over.
	elapsed time.Duration
}

// Label is the verdict for a narrow column: the worst finding's label, or else the health.
func (v *Verdict) Label() string {
	switch {
	case v.Muted && !v.Alarming():
		return "muted"
	case len(v.Findings) == 0 || v.Health == HealthLearning || v.Health == HealthUnknown:
		return string(v.Health)
	case v.Idle() && !v.Role.Role.ExpectedToRun():
		return string(v.Role.Role)
	}
	return v.Worst().Kind.Label()
}

// Explanation is the doubt as a sentence, or empty.
func (v *Verdict) Explanation() string {
	if v.Doubt == nil {
		return ""
	}
	return v.doubt().String()
}

// Has reports whether there is a finding of that kind.
func (v *Verdict) Has(kind Kind) bool { return findKind(v.Findings, kind) != nil }

// Worst is the first of the findings with the highest severity, or nil.
func (v *Verdict) Worst() (worst *Finding) {
	for i := range v.Findings {
		if f := &v.Findings[i]; worst == nil || f.Severity > worst.Severity {
			worst = f
		}
	}
	return worst
}

// worst is the highest severity, or zero.
func (v *Verdict) worst() Severity {
	if len(v.Findings) == 0 {
		return 0
	}
	return v.Worst().Severity
}

// Alarming reports whether the health is warning or critical.
func (v *Verdict) Alarming() bool { return v.Health == HealthWarning || v.Health == HealthCritical }

// Noteworthy reports whether the group has findings, other than the information about a muted group or a leftover.
func (v *Verdict) Noteworthy() bool {
	setAside := v.Muted || v.Has(Inactive) || v.Has(Standby)
	return v.Alarming() || len(v.Findings) > 0 && !setAside
}

// Idle reports whether the group is a leftover that needs no attention.
func (v *Verdict) Idle() bool { return v.Has(Inactive) && !v.Alarming() }

// Standing is a verdict's place among others. Whoever sorts many takes each one's once.
type Standing struct {
	rank int
	harm float64
}

// Standing gives the verdict's.
func (v *Verdict) Standing() Standing { return Standing{v.Rank(), v.harm} }

// IsIdle is [Verdict.Idle].
func (s Standing) IsIdle() bool { return s.rank == rankIdle }

const rankIdle = 7

// Compare puts the worst first: by rank, and then by the harm that is being done.
func (s Standing) Compare(other Standing) int {
	return cmp.Or(cmp.Compare(s.rank, other.rank), cmp.Compare(other.harm, s.harm))
}

// Compare is [Standing.Compare].
func (v *Verdict) Compare(other *Verdict) int { return v.Standing().Compare(other.Standing()) }

// Rank is lowest for the worst: critical, warning, unknown, catching up, the rest, standby,
// muted, idle. Learning ranks with ok, so that a list is calm at the start.
func (v *Verdict) Rank() int {
	switch {
	case v.Health == HealthCritical:
		return 0
	case v.Health == HealthWarning:
		return 1
	case v.Idle():
		return rankIdle
	case v.Muted:
		return 6
	case v.Has(Standby):
		return 5
	case v.Health == HealthUnknown:
		return 2
	case v.Has(CatchingUp):
		return 3
	}
	return 4
}
