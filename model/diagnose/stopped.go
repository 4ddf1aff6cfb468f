package diagnose

import (
	"time"

	"lagtop/model"
	"lagtop/model/history"
	"lagtop/model/role"
)

// stopped: records wait, and nobody consumes for the group any more. That is critical
// for a group that is known to run all the time, and a warning otherwise.
func stopped(g *Group) *Finding {
	if !g.isEmpty() || g.is(role.Batch) || g.has(Inactive, Standby, Stalled) {
		return nil
	}
	waiting := g.rows(g.awaitsConsumer)
	if len(waiting) == 0 {
		return stoppedAndReset(g)
	}
	if !g.isStopped(waiting) {
		return nil
	}
	f := &Finding{Kind: Stopped, Severity: Warning, Scope: waiting.withWorst(waiting.longestWait()), Evidence: g.stopOf(waiting)}
	if g.runsAllTheTime() {
		f.Severity = Critical
	}
	return f
}

// stoppedAndReset keeps a stopped group from reading ok when a reset has only taken its backlog away.
func stoppedAndReset(g *Group) *Finding {
	wasStopped := g.had(Stopped) || g.Role.Reset && g.sinceConsumed().Value > longerThanRestart
	if !wasStopped || !g.hasNoConsumer() || !g.wasResetLately() {
		return nil
	}
	return &Finding{Kind: Stopped, Severity: Warning, Evidence: g.stopOf(nil)}
}

// wasResetLately reports whether the commits have just been moved, and likely not by a consumer.
func (g *Group) wasResetLately() bool {
	return g.lastMoveWasReset() && g.SinceActive.Known && g.SinceActive.Value < resetMemory
}

// runsAllTheTime reports whether the group has been seen to, or the user says that it should.
func (g *Group) runsAllTheTime() bool {
	sinkHasRun := g.is(role.Connector) && (g.Role.Runs > 0 || !g.Role.Inferred())
	return g.is(role.Service) || sinkHasRun || g.Limits.MustRun || g.hadAt(Stopped, Critical)
}

// sinceConsumed is SinceActive without the resets.
func (g *Group) sinceConsumed() model.Maybe[time.Duration] {
	if g.lastMoveWasReset() && g.Role.Idle.Known && !g.Standalone {
		return g.Role.Idle
	}
	return g.SinceActive
}

// awaitsConsumer reports whether a row has records that a consumer would read. One that
// never joins may be running, and held up by an open transaction.
func (g *Group) awaitsConsumer(r row) bool {
	mayWaitForProducer := r.TransactionWait.Known && g.Standalone
	return r.lag() > 0 && !r.isLikelyMarker() && !mayWaitForProducer
}

func (g *Group) isStopped(waiting rows) bool {
	switch {
	case g.isIdleForADay() || g.staysStopped(waiting):
		return true
	case g.mayTurnOutLeftover(waiting) || g.awaitsRole():
		return false
	case g.Standalone:
		return g.commitsHaveEnded(waiting.longestWait())
	}
	return g.membersStayAway(waiting.longestWait())
}

// staysStopped reports whether the group was stopped, and nobody has consumed since. One that never joins shows that only by its commits.
func (g *Group) staysStopped(waiting rows) bool {
	unchanged := waiting.count(func(r row) bool { return r.Unchanged }) == len(waiting)
	stillWaits := unchanged && waiting.longestWait().WaitWatched > 0
	return g.had(Stopped) && (g.hasNoConsumer() || stillWaits)
}

// awaitsRole reports whether the group's past is being read, and may yet show that it is not a service.
func (g *Group) awaitsRole() bool {
	past := g.Snapshot.PastOf(g.Name)
	pastIsBeingRead := past != nil && past.Pending
	return pastIsBeingRead && !g.runsAllTheTime() && g.WatchedFor < maxDatingTime
}

// mayTurnOutLeftover reports whether nothing says yet how long the group has been idle, but the ages of its records soon will.
func (g *Group) mayTurnOutLeftover(waiting rows) bool {
	notYetDated := waiting.count(func(r row) bool { return !r.Head.Time.Known() && !r.Head.Undated })
	return !g.SinceActive.Known && 2*notYetDated > len(waiting) && g.WatchedFor < maxDatingTime
}

// membersStayAway reports whether the members have been gone for longer than a restart takes.
func (g *Group) membersStayAway(worst row) bool {
	gone := max(worst.Waited, worst.TransactionWait.Value)
	if since, known := g.sinceConsumed().Get(); known {
		gone = since
	}
	if gone < restartTime || g.membersJustChanged() {
		return false
	}
	seenToWait := max(worst.WaitWatched, worst.TransactionWait.Value) >= history.MinWatch
	return seenToWait || g.leftLongAgo(worst)
}

// leftLongAgo reports whether one look shows that the members left long ago.
func (g *Group) leftLongAgo(worst row) bool {
	if since, known := g.sinceConsumed().Get(); known {
		return since > longerThanRestart && (worst.Head.Read() || worst.Waited > longerThanRestart)
	}
	return worst.Waited > longerThanAnyCommit && !g.awaitsOffsetLog()
}

// lastMoveWasReset reports whether the commits were likely set from outside, by watching or by the group's runs.
func (g *Group) lastMoveWasReset() bool { return g.MayBeReset || g.Role.Reset }

// awaitsOffsetLog reports whether the offsets topic is being read, and so is about to say when the last member left.
func (g *Group) awaitsOffsetLog() bool {
	log := &g.Snapshot.OffsetLog
	return len(log.Coverage) > 0 && log.Covers(g.Name).Pending()
}

// commitsHaveEnded judges a consumer that never joins. Its restarts cannot be seen, so it is given time for one.
func (g *Group) commitsHaveEnded(worst row) bool {
	if !worst.CommitOverdue || g.commitsElsewhere(worst) {
		return false
	}
	hadTimeToRestart := min(worst.Waited, worst.SinceOwnerBusy, g.SinceMembersChanged) >= longerThanRestart && g.SinceMembersChanged > worst.MaxWait()
	// A consumer that is known to have been active may be waiting for records after some markers.
	lagMayBeOnlyMarkers := worst.MayBeMarkers && g.SinceActive.Known
	return hadTimeToRestart && !lagMayBeOnlyMarkers
}

// commitsElsewhere reports whether a recent commit on any partition shows that the consumer runs.
func (g *Group) commitsElsewhere(worst row) bool {
	recent := g.SinceActive.Known && g.SinceActive.Value <= worst.MaxWait()/2
	// One commit from before the watch may have been a person's.
	regular := worst.HasMoved || g.CommitInterval.Known || g.SinceActive.Value < g.WatchedFor
	return recent && regular
}
