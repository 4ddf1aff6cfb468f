package diagnose

import (
	"slices"
	"time"

	"lagtop/model"
)

// Question says what further requests could add to the verdict that a [Judge] has just given. Only a group
// with a finding has one, or a group with a limit on silence, which cannot be checked in one look otherwise.
func (g *Group) Question(v *Verdict) model.Question {
	q := model.Question{Group: g.Name}
	if g.Status != model.GroupOK {
		return q
	}
	for i := range g.Inputs {
		in := &g.Inputs[i]
		seemsSilent := v.Has(NoInput) && in.UsualGap.Known || g.isWorthTelling(in, in.Silence)
		if (seemsSilent || g.Limits.MaxSilence.Known) && !in.Watched {
			q.Silent = append(q.Silent, in.Topic)
		}
	}
	if len(v.Findings) == 0 || !v.Noteworthy() {
		return q
	}
	if f := findKind(v.Findings, Stalled); f != nil {
		q.Stalled = f.Partitions
	}
	if f := findKind(v.Findings, Stopped); f != nil && g.leastIdleTime() < maxTransactionTimeout {
		q.Stalled = f.Partitions
	}
	if f := findKind(v.Findings, OpenTransaction); f != nil {
		q.Held = f.Partitions
	}
	q.Quotas = slices.ContainsFunc([]Kind{FallingBehind, CatchingUp}, v.Has)
	if behind := g.backlogs(); v.Has(FallingBehind) && len(behind) > 0 {
		q.Keys = g.partitionToSample(behind)
	}
	return q
}

// leastIdleTime is how long a group is known not to have sent a commit, in a transaction or not.
func (g *Group) leastIdleTime() time.Duration {
	if g.SinceActive.Known {
		return g.SinceActive.Value
	}
	if coverage := g.Snapshot.OffsetLog.Covers(g.Name); !coverage.ReadAt.IsZero() && !coverage.Since.IsZero() {
		return max(g.WatchedFor, g.Now.Sub(coverage.Since))
	}
	return g.WatchedFor
}
