package diagnose

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// stopped: records wait, and nobody consumes for the group any more.
func stopped(g *Group) *Finding {
	if !g.isEmpty() || g.has(Inactive, Stalled) {
		return nil
	}
	waiting := g.rows(g.awaitsConsumer)
	if len(waiting) == 0 || !g.isStopped(waiting) {
		return nil
	}
	return &Finding{
		Kind: Stopped, Severity: Critical, Partitions: waiting.headedBy(waiting.longestWait()),
		Evidence: &stop{waiting.backlog(), g.Trend.Age, g.Standalone, g.SinceActive, g.expiry()},
	}
}

// awaitsConsumer reports whether a row has records that a consumer would read. One that
// never joins may be running, and held up by an open transaction.
func (g *Group) awaitsConsumer(r row) bool {
	mayWaitForProducer := r.TransactionWait.Known && g.Standalone
	return r.lag() > 0 && !r.isLikelyMarker() && !mayWaitForProducer
}

func (g *Group) isStopped(waiting rows) bool {
	switch {
	case g.isLeftover() || g.staysStopped(waiting):
		return true
	case g.mayTurnOutLeftover(waiting):
		return false
	case g.Standalone:
		return g.commitsHaveEnded(waiting.longestWait())
	}
	return g.membersStayAway(waiting.longestWait())
}

// staysStopped reports whether the group was stopped, and no commit has moved since.
func (g *Group) staysStopped(waiting rows) bool {
	unchanged := waiting.count(func(r row) bool { return r.Unchanged }) == len(waiting)
	return g.had(Stopped) && unchanged && waiting.longestWait().WaitWatched > 0
}

// mayTurnOutLeftover reports whether nothing says yet how long the group has been idle, but the ages of its records soon will.
func (g *Group) mayTurnOutLeftover(waiting rows) bool {
	notYetDated := waiting.count(func(r row) bool { return !r.Head.Time.Known && !r.Head.Undated })
	return !g.SinceActive.Known && 2*notYetDated > len(waiting) && g.WatchedFor < maxDatingTime
}

// membersStayAway reports whether the members have been gone for longer than a restart takes.
func (g *Group) membersStayAway(worst row) bool {
	gone := max(worst.Waited, worst.TransactionWait.Value)
	if g.SinceActive.Known {
		gone = g.SinceActive.Value
	}
	if gone < restartTime || g.membersJustChanged() {
		return false
	}
	seenToWait := max(worst.WaitWatched, worst.TransactionWait.Value) >= history.MinWatch
	return seenToWait || g.leftLongAgo(worst)
}

// leftLongAgo reports whether one look shows that the members left long ago.
func (g *Group) leftLongAgo(worst row) bool {
	if g.SinceActive.Known {
		return min(worst.Waited, g.SinceActive.Value) > longerThanRestart
	}
	return worst.Waited > longerThanAnyCommit && !g.awaitsOffsetLog()
}

// awaitsOffsetLog reports whether the offsets topic is being read, and so is about to say when the last member left.
func (g *Group) awaitsOffsetLog() bool {
	log := &g.Snapshot.OffsetLog
	return len(log.Coverage) > 0 && log.Covers(g.Name).ReadAt.IsZero()
}

// commitsHaveEnded judges a consumer that never joins. Its restarts cannot be seen, so it is given time for one.
func (g *Group) commitsHaveEnded(worst row) bool {
	if !worst.CommitOverdue || g.commitsElsewhere(worst) {
		return false
	}
	hadTimeToRestart := min(worst.Waited, worst.SinceOwnerBusy, g.SinceMembersChanged) >= longerThanRestart && g.SinceMembersChanged > worst.MaxWait()
	mayRestBeforeMarkers := worst.MayBeMarkers && g.SinceActive.Known
	return hadTimeToRestart && !mayRestBeforeMarkers
}

// commitsElsewhere reports whether a recent commit on any partition shows that the consumer runs.
func (g *Group) commitsElsewhere(worst row) bool {
	recent := g.SinceActive.Known && g.SinceActive.Value <= worst.MaxWait()/2
	// One commit from before the watch may have been a person's.
	regular := worst.HasMoved || g.CommitInterval.Known || g.SinceActive.Value < g.WatchedFor
	return recent && regular
}

// stop is the evidence of stopped.
type stop struct {
	backlog
	age         model.Age
	standalone  bool
	sinceActive model.Maybe[time.Duration]
	expiry      expiry
}

func (s *stop) Sentence() string {
	who := "the group has no members"
	switch {
	case s.standalone && s.sinceActive.Known:
		who = "the group has no members, and its last commit was " + format.Duration(s.sinceActive.Value) + " ago"
	case s.standalone:
		who = "the group has no members, and its commits stand still"
	case s.sinceActive.Known:
		who = "the group has had no members for " + format.Duration(s.sinceActive.Value)
	}
	oldest := ""
	if s.age.Value >= time.Second {
		oldest = ", the oldest for " + s.age.String() + ","
	}
	return fmt.Sprintf("%s%s and nobody is consuming: %s.%s", s.backlog, oldest, who, s.expiry)
}

func (s *stop) Step() Step {
	return Step{Advice: "Start the consumer, or delete the group if it is retired.", Action: ShowEvents, Does: "shows who left, and when"}
}
