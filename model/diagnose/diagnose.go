// Package diagnose says which groups are in trouble, and why.
//
// A rule is a pure function from what is known of one [Group] to a [Finding] or
// nil. Each has a file, which begins with the rule and its named conditions and
// ends with its [Evidence]: the facts behind the finding, which become a sentence
// only when somebody shows it. The rules' thresholds are in thresholds.go,
// and those on the timing of commits in package history.
//
// A [Judge] runs the rules on every snapshot, and keeps a finding from
// flickering. No false alarm matters more than speed: where the facts cannot yet
// tell, the health is learning, with what has been seen.
//
// A verdict may raise a [model.Question], whose answer tells one cause from another. The group is
// then judged again, with that answer in the snapshot. symptoms.go makes the findings add up.
//
// To add a finding, give it a [Kind] and a place in precedence, write its rule, and list that in rules.
// If it explains other findings or rests on a figure near a limit, see symptomsOf and holdTime.
package diagnose

import (
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/history"
)

// rules are in the order in which they run. A later one may build on an earlier one's finding.
var rules = [...]func(*Group) *Finding{
	standby, inactive, dataLost, pastEnd, overwritten, rewound, skipped, misassigned, stalled, stopped, pendingCommit, overdue, unassigned,
	openTransaction, fallingBehind, skew, retentionRisk, overLimit, catchingUp, idleMembers, rebalanceStorm, noInput,
}

// precedence orders the findings of one severity, with a cause before its effects.
var precedence = []Kind{
	Standby, Inactive, DataLost, PastEnd, RebalanceStorm, Misassigned, Stalled, Stopped, Overdue, Unassigned, OpenTransaction,
	Overwritten, Rewound, Skew, FallingBehind, RetentionRisk, Threshold, CatchingUp, Skipped, NoInput, IdleMembers,
}

// Judge keeps the findings about one group from one snapshot to the next. The zero Judge is ready.
type Judge struct {
	// standing are the findings as their rules made them. Verdicts may share them.
	standing []Finding
	harm     float64
}

// Verdict runs the rules on the group as of the next snapshot.
func (j *Judge) Verdict(g *Group) Verdict {
	g.Scratch.rows = g.Scratch.rows[:0]
	switch {
	case g.Status == model.GroupOK:
		g.earlier, g.found, g.details = j.standing, nil, g.Snapshot.DetailsOf(g.Name)
		for _, rule := range rules {
			if finding := rule(g); finding != nil {
				g.found = append(g.found, *finding)
			}
		}
		j.update(g, g.found)
	case !g.Described():
		j.standing = nil
	}
	return j.verdict(g)
}

// update replaces the standing findings with those just found, but for those that are held.
func (j *Judge) update(g *Group, found []Finding) {
	for i := range found {
		found[i].Since, found[i].confirmedAt = g.Now, g.Now
		if earlier := findKind(j.standing, found[i].Kind); earlier != nil {
			found[i].Since, found[i].Onset = earlier.Since, earlier.Onset
		}
		found[i].Onset = g.onsetOf(&found[i], found[i].Onset)
	}
	for i := range j.standing {
		if earlier := &j.standing[i]; findKind(found, earlier.Kind) == nil && g.holds(earlier) {
			found = append(found, *earlier)
		}
	}
	j.standing = found
}

// holds reports whether a finding stands although its rule has not made it again.
func (g *Group) holds(f *Finding) bool {
	unconfirmed := g.Now.Sub(f.confirmedAt)
	recent := unconfirmed >= 0 && unconfirmed < g.holdTime(f.Kind)
	return recent || g.allUnreachable(f.Partitions)
}

// holdTime is how long a finding outlasts its evidence. Those that rest on a figure near
// a limit are held, so as not to flicker. The others end with an event, such as a commit.
func (g *Group) holdTime(kind Kind) time.Duration {
	switch kind {
	case Threshold:
		return max(history.MinWatch, g.CommitInterval.Value)
	case FallingBehind, Skew, RetentionRisk:
		return history.MinWatch
	case CatchingUp:
		return history.MinWatch / 2
	}
	return 0
}

// allUnreachable reports whether none of a finding's partitions could be read, so that nothing says it is over.
func (g *Group) allUnreachable(partitions []model.TopicPartition) bool {
	for _, p := range partitions {
		if r := g.Row(p); r == nil || !isUnreachable(r) {
			return false
		}
	}
	return len(partitions) > 0
}

func isUnreachable(r *model.Row) bool {
	return r.Stale || r.Fault == model.StatusUnreachable || r.Fault == model.StatusNoLeader
}

func (j *Judge) verdict(g *Group) Verdict {
	g.Scratch.findings = append(g.Scratch.findings[:0], j.standing...)
	v := Verdict{Findings: g.Scratch.findings, Role: *g.Role, MutedByConfig: g.Limits.Mute.Value}
	onlyInforms := v.MutedByConfig || v.Has(Inactive) || !g.isExpectedToRun()
	for i := range v.Findings {
		f := &v.Findings[i]
		f.unconfirmedFor = g.Now.Sub(f.confirmedAt)
		if onlyInforms && !f.Kind.IsLimit() {
			f.Severity = Info
		}
	}
	v.applyMutes(g)
	arrange(v.Findings)
	if slices.EqualFunc(v.Findings, j.standing, Finding.isShownAs) {
		v.Findings = j.standing
	} else {
		v.Findings = slices.Clone(v.Findings)
	}
	switch {
	case v.worst() == Critical:
		v.Health = HealthCritical
	case v.worst() == Warning:
		v.Health = HealthWarning
	case onlyInforms && !g.limitIsUnchecked():
		v.Health = HealthOK
	case v.Muted && missingData(g) == nil:
		v.Health = HealthOK
	default:
		v.Health, v.Doubt = healthWithoutAlarm(g)
	}
	v.harm = j.steadyHarm(g, &v)
	return v
}

// isShownAs reports whether a verdict has left a finding as its rule made it.
func (f Finding) isShownAs(made Finding) bool {
	sameSeverity := f.Severity == made.Severity && f.MutedFrom == made.MutedFrom
	samePlace := f.Kind == made.Kind && f.Cause == made.Cause && f.overruled == made.overruled
	return sameSeverity && samePlace && f.unconfirmedFor == made.unconfirmedFor
}

func findKind(findings []Finding, kind Kind) *Finding {
	for i := range findings {
		if findings[i].Kind == kind {
			return &findings[i]
		}
	}
	return nil
}
