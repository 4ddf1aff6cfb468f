package diagnose

import (
	"fmt"
	"time"

	"lagtop/model/format"
	"lagtop/model/role"
)

// overdue: records wait for a batch job that is well past its longest usual gap, or whose runs do not read them.
func overdue(g *Group) *Finding {
	if !g.isEmpty() || !g.is(role.Batch) || g.has(Inactive, Stalled) {
		return nil
	}
	waiting := g.rows(g.awaitsConsumer)
	if len(waiting) == 0 {
		return nil
	}
	worst, schedule := waiting.longestWait(), g.schedule()
	// A job that is scaled to zero stays away for as long as nothing comes, so a record must have waited too.
	missedRun := g.idleFor() > schedule.OverdueAfter() && worst.Waited > schedule.LongestGap
	runsPassOver := worst.CommitUnchangedFor > schedule.OverdueAfter()+schedule.Every && !worst.MayBeMarkers
	if !missedRun && !runsPassOver {
		return nil
	}
	return &Finding{
		Kind: Overdue, Severity: Warning, Scope: waiting.withWorst(worst),
		Evidence: &lateness{waiting.backlog(), schedule, g.idleFor(), worst.Waited, missedRun},
	}
}

// isBetweenRuns reports whether the group is a batch job that is away, and not overdue.
func (g *Group) isBetweenRuns() bool { return g.is(role.Batch) && g.isEmpty() && !g.has(Overdue) }

// schedule is daily for a batch job of which the user has said no more than that.
func (g *Group) schedule() role.Schedule {
	if schedule, known := g.Role.Schedule.Get(); known {
		return schedule
	}
	return role.Schedule{Every: inactiveAfter, LongestGap: inactiveAfter}
}

// lateness is the evidence of overdue.
type lateness struct {
	backlog
	schedule        role.Schedule
	idleFor, waited time.Duration
	missedRun       bool
}

func (l *lateness) Sentence() string {
	if l.missedRun {
		return fmt.Sprintf("This batch job runs about every %s, but has not for %s, and %s.", l.schedule, format.Duration(l.idleFor), l.backlog)
	}
	return fmt.Sprintf("This batch job last ran %s ago, but has not got further in %s, and %s.", format.Duration(l.idleFor), format.Duration(l.waited), l.backlog)
}

func (l *lateness) Step() Step {
	return Step{Advice: "Look at its scheduler, and at the log of its last run.", Action: ShowEvents, Does: "shows its recent runs"}
}
