package diagnose

import (
	"time"

	"lagtop/model/format"
	"lagtop/model/role"
)

// inactive: nobody runs the group, and nobody is expected to: it is a leftover.
func inactive(g *Group) *Finding {
	if !g.isLeftover() || g.has(Standby) {
		return nil
	}
	return &Finding{Kind: Inactive, Severity: Info, Evidence: &inactivity{*g.Role, g.idleFor(), records(g.Total().Lag.Value), g.expiry()}}
}

func (g *Group) isLeftover() bool {
	if !g.isExpectedToRun() {
		return g.isEmpty()
	}
	userExpectsIt := g.Limits.MustRun || g.Role.Basis == role.ByUser
	// Trouble does not end by lasting.
	inTrouble := g.hadAt(Stopped, Critical) || g.had(Overdue)
	return g.isIdleForADay() && !g.mayRunAgain() && !userExpectsIt && !inTrouble
}

// mayRunAgain reports whether a batch job has not yet missed several runs.
func (g *Group) mayRunAgain() bool {
	return g.is(role.Batch) && g.idleFor() < retiredFactor*g.schedule().OverdueAfter()
}

func (g *Group) isIdleForADay() bool {
	switch {
	case !g.isEmpty():
		return false
	case g.SinceActive.Known:
		return g.SinceActive.Value > inactiveAfter
	}
	return g.WatchedFor > inactiveAfter || g.mostBacklogsAreOld()
}

// mostBacklogsAreOld stands in where no commit's time is known. One old backlog is not
// enough: a group that stopped a moment ago may have an old commit on a topic that it gave up.
func (g *Group) mostBacklogsAreOld() bool {
	dated, old := 0, 0
	for i := range g.Group.Rows {
		age := g.Group.Rows[i].Age(g.Now).Value
		if age > 0 {
			dated++
		}
		if age > inactiveAfter {
			old++
		}
	}
	return 2*old > dated
}

// idleFor is the time since the group was active or, if that is unknown, the age of its oldest unread record.
func (g *Group) idleFor() time.Duration {
	if g.SinceActive.Known {
		return g.SinceActive.Value
	}
	idle := g.WatchedFor
	for i := range g.Group.Rows {
		idle = max(idle, g.Group.Rows[i].Age(g.Now).Value)
	}
	return idle
}

// inactivity is the evidence of inactive.
type inactivity struct {
	role    role.Inference
	idleFor time.Duration
	lag     records
	expiry  expiry
}

func (i *inactivity) Sentence() string {
	sentence := "No members and no sign of life for " + format.Duration(i.idleFor) + ", so this is likely a leftover."
	if !i.role.Role.ExpectedToRun() {
		sentence = i.role.Sentence()
	}
	if i.lag > 0 {
		sentence += " " + i.lag.wait() + "."
	}
	return sentence + i.expiry.String()
}

func (i *inactivity) Step() Step {
	return Step{Advice: "If nothing needs its offsets, it can be deleted.", Action: DeleteGroup, Does: "deletes it"}
}

// expiry is the time until a group without members loses its offsets, or zero if that is unknown.
type expiry time.Duration

func (g *Group) expiry() expiry {
	at, known := g.Snapshot.OffsetLog.Expiry(g.Group).Get()
	if !known {
		return 0
	}
	return expiry(max(0, at.Sub(g.Now)))
}

// String is a further sentence, or empty.
func (e expiry) String() string {
	if e == 0 {
		return ""
	}
	return " Kafka will drop its offsets in " + about(time.Duration(e)) + "."
}
