package diagnose

import (
	"fmt"
	"reflect"
	"slices"
	"time"
)

// The verdict on a group without members that has not changed is the one before, with longer times in it.

// ageing is evidence with a time that runs on. The rest stays as it is, and a verdict in which it would not is never carried over.
type ageing interface {
	after(d time.Duration) Evidence
}

// After is the verdict that much later, if nothing has happened. [Verdict.Equal] tells whether the rules agree.
func (v Verdict) After(d time.Duration) Verdict {
	v.Role, v.Findings, v.elapsed = v.Role.After(d), findingsAfter(v.Findings, d), v.elapsed+d
	return v
}

// IsConfirmed reports whether the rules have just made each of the findings. One that has outlasted its evidence cannot be carried over.
func (v *Verdict) IsConfirmed() bool {
	return !slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.unconfirmedFor != 0 })
}

// Skip stands in for the verdicts of that long, which were each [Verdict.After] the last.
func (j *Judge) Skip(d time.Duration) { j.standing = findingsAfter(j.standing, d) }

func findingsAfter(findings []Finding, d time.Duration) []Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].confirmedAt, findings[i].elapsed = findings[i].confirmedAt.Add(d), findings[i].elapsed+d
	}
	return findings
}

// Equal reports whether two verdicts say the same, down to the facts behind each sentence.
func (v *Verdict) Equal(other *Verdict) bool {
	return v.Health == other.Health && len(v.Findings) == len(other.Findings) && reflect.DeepEqual(v.upToDate(), other.upToDate())
}

func (v *Verdict) upToDate() Verdict {
	u := *v
	u.Findings, u.Doubt, u.elapsed = slices.Clone(v.Findings), v.doubt(), 0
	for i := range u.Findings {
		f := &u.Findings[i]
		f.Evidence, f.elapsed = f.evidence(), 0
	}
	return u
}

func (f *Finding) evidence() Evidence {
	if e, ages := f.Evidence.(ageing); ages && f.elapsed > 0 {
		return e.after(f.elapsed)
	}
	return f.Evidence
}

func (v *Verdict) doubt() fmt.Stringer {
	if wait, ages := v.Doubt.(*unexplainedWait); ages && v.elapsed > 0 {
		return &unexplainedWait{wait.backlog, wait.watched + v.elapsed, wait.reason}
	}
	return v.Doubt
}

func (i inactivity) after(d time.Duration) Evidence {
	i.role, i.idleFor, i.expiry = i.role.After(d), i.idleFor+d, i.expiry.after(d)
	return &i
}

func (c copiedCommits) after(d time.Duration) Evidence {
	c.role = c.role.After(d)
	return &c
}

func (s stop) after(d time.Duration) Evidence {
	s.role, s.expiry = s.role.After(d), s.expiry.after(d)
	if s.age.Value > 0 {
		s.age.Value += d
	}
	if s.sinceConsumed.Known {
		s.sinceConsumed.Value += d
	}
	return &s
}

func (l lateness) after(d time.Duration) Evidence {
	l.idleFor, l.waited = l.idleFor+d, l.waited+d
	return &l
}

func (e expiry) after(d time.Duration) expiry { return max(0, e-expiry(d)) }
