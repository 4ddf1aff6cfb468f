// Package diagnose says which groups are in trouble, and why.
//
// A rule is a small pure function from the evidence about one group to a
// [Finding] or nothing; each has a file. A [Case] runs them on every snapshot,
// and keeps a finding from flickering. No false alarm matters more than speed:
// where the evidence cannot yet tell, the health is learning and the note says
// what has been seen.
package diagnose

import (
	"cmp"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// Evidence is all that the rules know about one group.
type Evidence struct {
	Snapshot *model.Snapshot
	Group    *model.Group
	Trend    *history.Trend
	Watch    *history.Watch
	Limits   Limits
	// Others are findings made elsewhere, such as a rebalance storm.
	Others []Finding

	// earlier are the findings as of the snapshot before, and found those that the rules have made so far.
	earlier, found []Finding
}

// Case is the findings about one group over time. The zero Case is ready.
type Case struct {
	// standing are the findings as their rules made them, and confirmed when each last did.
	standing  []Finding
	confirmed []time.Time
}

// Judge returns the verdict as of the next snapshot.
func (c *Case) Judge(e *Evidence) Verdict {
	if e.Group.Status == model.GroupOK {
		e.earlier, e.found = c.standing, nil
		// A later rule may build on an earlier one's finding.
		for _, rule := range [...]func(*Evidence) *Finding{
			inactive, dataLost, pastEnd, stalled, stopped, unassigned, openTransaction,
			fallingBehind, skew, retentionRisk, threshold, catchingUp, idleMembers,
		} {
			if finding := rule(e); finding != nil {
				e.found = append(e.found, *finding)
			}
		}
		c.update(e, append(e.found, e.Others...))
	} else if !e.Group.Described() {
		*c = Case{}
	}
	return c.verdict(e)
}

// update replaces the standing findings, but for those that linger.
func (c *Case) update(e *Evidence, found []Finding) {
	now := e.Watch.Now
	confirmed := slices.Repeat([]time.Time{now}, len(found))
	for i := range found {
		found[i].Since = now
		if earlier := findKind(c.standing, found[i].Kind); earlier != nil {
			found[i].Since = earlier.Since
		}
	}
	for i, earlier := range c.standing {
		gone := now.Sub(c.confirmed[i])
		if findKind(found, earlier.Kind) == nil && (gone >= 0 && gone < linger(earlier.Kind, e.Watch) || e.unseen(earlier.Partitions)) {
			found, confirmed = append(found, earlier), append(confirmed, c.confirmed[i])
		}
	}
	c.standing, c.confirmed = found, confirmed
}

// linger is how long a finding outlasts its evidence. Those that rest on a figure
// near a limit linger. The others end with an event, such as a commit, and so at once.
func linger(kind Kind, w *history.Watch) time.Duration {
	switch kind {
	case Threshold:
		return max(history.LeastWatch, w.Usual.Value)
	case FallingBehind, Skew, RetentionRisk:
		return history.LeastWatch
	case CatchingUp:
		return history.LeastWatch / 2
	}
	return 0
}

// unseen reports whether a finding's partitions are all out of sight, so that nothing says it is over.
func (e *Evidence) unseen(partitions []model.TopicPartition) bool {
	return len(partitions) > 0 && !slices.ContainsFunc(partitions, func(p model.TopicPartition) bool {
		row := e.Group.Row(p)
		return row == nil || !row.Stale && row.Fault != model.StatusUnreachable && row.Fault != model.StatusNoLeader
	})
}

func (c *Case) verdict(e *Evidence) Verdict {
	v := Verdict{Findings: slices.Clone(c.standing), Muted: e.Limits.Mute.Value}
	leftover := v.Has(Inactive)
	for i := range v.Findings {
		f := &v.Findings[i]
		if gone := e.Watch.Now.Sub(c.confirmed[i]); gone >= time.Second {
			f.Summary += " That was " + format.Duration(gone) + " ago."
		}
		if v.Muted || leftover {
			f.Severity = Info
		}
	}
	slices.SortStableFunc(v.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(precedence(a.Kind), precedence(b.Kind)))
	})
	switch {
	case len(v.Findings) > 0 && v.Findings[0].Severity == Critical:
		v.Health = HealthCritical
	case len(v.Findings) > 0 && v.Findings[0].Severity == Warning:
		v.Health = HealthWarning
	case v.Muted || leftover:
		v.Health = HealthOK
	default:
		v.Health, v.Note = doubt(e)
	}
	return v
}

// precedence puts a cause before its effects.
func precedence(kind Kind) int {
	return slices.Index([]Kind{
		Inactive, DataLost, PastEnd, RebalanceStorm, Stalled, Stopped, Unassigned, OpenTransaction,
		Skew, FallingBehind, RetentionRisk, Threshold, CatchingUp, IdleMembers,
	}, kind)
}

func findKind(findings []Finding, kind Kind) *Finding {
	for i := range findings {
		if findings[i].Kind == kind {
			return &findings[i]
		}
	}
	return nil
}

// concerned is the partitions of the finding of that kind about the snapshot before, if there was one.
func (e *Evidence) concerned(kind Kind) map[model.TopicPartition]bool {
	earlier := findKind(e.earlier, kind)
	if earlier == nil {
		return nil
	}
	partitions := make(map[model.TopicPartition]bool, len(earlier.Partitions))
	for _, p := range earlier.Partitions {
		partitions[p] = true
	}
	return partitions
}

// has reports whether a rule has made a finding of one of these kinds about this snapshot.
func (e *Evidence) has(kinds ...Kind) bool {
	return slices.ContainsFunc(kinds, func(kind Kind) bool { return findKind(e.found, kind) != nil })
}
