package diagnose

import (
	"cmp"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/history"
	"lagtop/model/role"
)

// stalled: records wait at one commit for much longer than usual, although somebody owns the partition.
func stalled(g *Group) *Finding {
	if g.MembersHidden || g.Standalone {
		return nil
	}
	if f := crashLoop(g); f != nil {
		return f
	}
	misassigned := partitionsOf(findKind(g.found, Misassigned))
	stuck := slices.DeleteFunc(g.stuckRows(), func(r row) bool { return misassigned[r.TopicPartition] || g.awaitsOwnTransaction(r) })
	if len(stuck) == 0 {
		return nil
	}
	worst, owners := stuck.longestWait(), stuck.owners()
	f := &Finding{Kind: Stalled, Severity: Critical, Scope: stuck.withWorst(worst), Evidence: g.stallOf(stuck, g.stallCause(worst, owners))}
	if len(owners) == 1 {
		f.Member = owners[0]
	}
	return f
}

// stuckRows are those that stand still, whatever the cause. That ends when the commit moves, and not because the partition changes hands.
func (g *Group) stuckRows() rows {
	if g.isEmpty() && !g.mayBeRestarting() {
		return nil
	}
	wasStalled := g.hadOn(Stalled)
	return g.rows(func(r row) bool {
		stillWaits := wasStalled[r.TopicPartition] && r.WaitWatched > 0
		return g.hasOrAwaitsOwner(r) && (stillWaits || g.isStalled(r))
	})
}

// mayBeRestarting reports whether the last member has only just left.
func (g *Group) mayBeRestarting() bool { return g.isEmpty() && g.membersJustChanged() }

func (g *Group) hasOrAwaitsOwner(r row) bool {
	return r.Owner != "" || g.State.Rebalancing() || g.mayBeRestarting()
}

func (g *Group) isStalled(r row) bool {
	if !r.CommitOverdue || r.MayBeMarkers || g.sinkMayBeBuffering(r) {
		return false
	}
	if g.ownersCommitOnlyElsewhere(r) {
		return true
	}
	if g.isEmpty() || g.waitsItsTurn(r) || g.ownerMayBeStarting(r) {
		return false
	}
	switch {
	case g.rebalanceStopsAll():
		return r.Waited > longerThanAnyCommit
	case r.OwnerCommits:
		return r.Waited >= minBlockedTime
	}
	return r.CommitUnchangedFor >= g.maxSilence(r) && !mayBeInLongBatch(r)
}

// sinkMayBeBuffering allows for a connector whose first files are still open. Until then it may commit the same offsets.
func (g *Group) sinkMayBeBuffering(r row) bool {
	return g.is(role.Connector) && !r.UsualWaitKnown && r.Waited < longerThanAnyCommit
}

// ownersCommitOnlyElsewhere reports whether the partition's owners keep up everywhere else. That shows a stall even while members come and go.
func (g *Group) ownersCommitOnlyElsewhere(r row) bool {
	longWait := g.CommitInterval.Known && r.Waited > r.MaxWait() && r.Waited >= longerThanRestart
	justAfterBreak := g.AfterBreak && g.WatchedFor <= restartTime
	return r.CommitsElsewhere >= minCommitsElsewhere && longWait && !justAfterBreak
}

// waitsItsTurn reports whether the owner has lately been working off another backlog.
func (g *Group) waitsItsTurn(r row) bool {
	turnNeverComes := r.WaitWatched >= longerThanAnyCommit && r.ETA.Outlook == history.Never
	return r.SinceOwnerBusy < g.timeToResume(r) && !turnNeverComes
}

// ownerMayBeStarting reports whether the owner has not had the partition for long enough to commit there.
func (g *Group) ownerMayBeStarting(r row) bool { return g.SinceRebalance() < g.timeToResume(r) }

// timeToResume is what an owner is given to commit on a partition once it is free to.
func (g *Group) timeToResume(r row) time.Duration {
	if r.OwnerCommits {
		return max(minBlockedTime, r.MaxWait())
	}
	return max(restartTime, r.MaxWait())
}

// rebalanceStopsAll reports whether a rebalance is under way that waits for every member.
func (g *Group) rebalanceStopsAll() bool { return g.State.Rebalancing() && g.Type == model.TypeClassic }

// maxSilence is how long an owner may commit nothing. It may be dead, which Kafka mends by itself after the session timeout.
func (g *Group) maxSilence(r row) time.Duration {
	assumed := defaultSessionTimeout
	if m := g.Member(r.Owner); m != nil && m.InstanceID.Known {
		assumed = staticSessionTimeout
	}
	return max(minSilentTime, cmp.Or(g.SessionTimeout, assumed)+history.MinWatch+r.Interval.Value)
}

// mayBeInLongBatch reports whether a silent owner may only take as long over a batch as Kafka allows it by default.
func mayBeInLongBatch(r row) bool {
	return !r.OwnerPaceKnown && r.Waited < history.AssumedCommitInterval
}

// stallCause tells from what the owners do why the worst partition likely stands still.
func (g *Group) stallCause(worst row, owners []string) stallCause {
	advancing := g.rows(func(r row) bool { return r.Advancing }).owners()
	ownerAdvances := slices.Contains(advancing, worst.Owner)
	switch {
	case g.mayBeRestarting():
		return ownerLeft
	case worst.Owner == "":
		return endlessRebalance
	case g.is(role.Connector) && !worst.OwnerCommits:
		return sinkSilent
	case worst.Recommits && !ownerAdvances:
		return ownerRecommits
	case worst.OwnerCommits:
		return ownerAdvancesElsewhere
	case worst.NewOwners > 0 && g.membersJustChanged():
		return ownerIsNew
	case len(advancing) > 0 && !ownerAdvances:
		return ownerSilentOthersAdvance
	case len(owners) > 1:
		return allOwnersSilent
	}
	return ownerSilent
}
