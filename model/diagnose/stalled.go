package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

const (
	// blockedAfter is the least wait that counts where the owner is seen to be at work.
	blockedAfter = 15 * time.Second
	// stuckAfter is the least where it is silent, and restartTime what a new owner is given to start.
	stuckAfter  = 30 * time.Second
	restartTime = 30 * time.Second
	// A silent owner may be restarting or dead, which Kafka mends by itself after the session timeout.
	// These stand in where that is unknown: Kafka's default, and a longer one as static members have.
	defaultSession = 45 * time.Second
	staticSession  = 2 * time.Minute
	// enoughBypasses is how many commits elsewhere show that owners pass a partition over, however briefly each stays.
	enoughBypasses = 3
)

// stalled finds commits that stand still for much longer than usual although somebody owns them.
func stalled(e *Evidence) *Finding {
	if e.Group.MembersHidden || e.Watch.Standalone {
		return nil
	}
	if f := crashLoop(e); f != nil {
		return f
	}
	restarting := e.deserted() && e.Watch.Settled < restartTime
	if e.deserted() && !restarting {
		return nil
	}
	// A stall ends when the commit moves, and not because the partition changes hands.
	before := e.concerned(Stalled)
	still := e.rows(func(r row) bool {
		owned := r.Owner != "" || e.Group.State.Rebalancing() || restarting
		return r.Watched > 0 && owned && (before[r.TopicPartition] || !r.Doubtful && e.isStalled(r))
	})
	if len(still) == 0 {
		return nil
	}

	worst, owners := still.longestWait(), still.owners()
	f := &Finding{Kind: Stalled, Severity: Critical, Partitions: still.headedBy(worst)}
	if len(owners) == 1 {
		f.Member = owners[0]
	}
	facts, suspect := still.standstill(), still.suspect()
	advancing := e.rows(func(r row) bool { return r.Moved && !r.Overdue && r.Out.Value > 0 }).owners()
	retried := Step{Advice: "Look in that consumer's log for a record that it retries.", Key: "v", Does: "shows the records from there"}
	f.Next = Step{Advice: "Take a thread dump, and look at what the consumer calls.", Key: "v", Does: "shows the records that wait"}

	switch {
	case restarting:
		f.Summary = fmt.Sprintf("%s The owner has just left without getting further, so %s may be what stops it.", facts, suspect)
		f.Next = lastWords()
	case worst.Owner == "":
		f.Summary = facts + " The group is rebalancing, and nobody consumes there until that ends."
		f.Next = Step{Advice: "Look for a member that does not poll.", Key: "e", Does: "shows the rebalances"}
	case worst.OwnerCommits:
		sign := "its other partitions advance"
		if !slices.Contains(advancing, worst.Owner) && worst.Recommits {
			sign = "commits the same offset again"
		}
		f.Summary = fmt.Sprintf("%s %s owner %s is alive and %s, so %s may block it.",
			facts, format.Agree(len(still), "Its", "The"), e.memberLabel(worst.Owner), sign, suspect)
		f.Next = retried
	case worst.Takeovers > 0 && e.Watch.Settled < restartTime:
		f.Summary = fmt.Sprintf("%s %s has just taken over, and has yet to get past %s.", facts, e.memberLabel(worst.Owner), suspect)
		f.Next = retried
	case len(advancing) > 0 && !slices.Contains(advancing, worst.Owner):
		f.Summary = fmt.Sprintf("%s %s is still in the group but commits nothing, while the other members advance: the member is likely stuck, perhaps on %s.",
			facts, e.memberLabel(worst.Owner), suspect)
		if worst.Inferred && worst.Watched < stuckAfter {
			f.Summary += " It may yet turn out to be only very slow."
		}
		f.Next.Advice = "Take a thread dump of that member, then restart it."
	case len(owners) > 1:
		f.Summary = fmt.Sprintf("%s %d members are in the group but commit nothing%s, so the group is stuck, likely on something that they share.",
			facts, len(owners), e.usually())
		f.Next.Advice = "Look at what they all depend on, such as a database."
	default:
		f.Summary = fmt.Sprintf("%s %s is still in the group but commits nothing%s: it is likely stuck, perhaps on %s.",
			facts, e.memberLabel(worst.Owner), e.usually(), suspect)
	}
	return f
}

// standstill is a sentence on how long the commits have not moved.
func (rs rows) standstill() string {
	worst, likely := rs.longestWait(), ""
	if worst.Inferred {
		likely = " likely"
	}
	return fmt.Sprintf("%s %s%s not moved for %s and %s.", rs.name(), format.Agree(len(rs), "has", "have"), likely, format.Duration(worst.Waited), recordsWait(rs.lag()))
}

// suspect never names the record at the commit alone: a consumer that commits by batch may fail on any later one.
func (rs rows) suspect() string {
	worst := rs.longestWait()
	return "a record at or after offset " + format.Number(worst.Committed.Value) + rs.which(worst)
}

// usually is a clause on the group's rhythm, if that is known.
func (e *Evidence) usually() string {
	if !e.Watch.Usual.Known {
		return ""
	}
	return " (commits usually come within " + format.Duration(max(time.Second, e.Watch.Usual.Value.Round(time.Second))) + ")"
}

func (e *Evidence) isStalled(r row) bool {
	if !r.Overdue {
		return false
	}
	w := e.Watch
	if r.Bypasses >= enoughBypasses && r.Waited >= 2*restartTime && w.Usual.Known && r.Waited > w.Patience() && (!w.Resumed || w.Watched > restartTime) {
		return true
	}
	if e.deserted() {
		return false
	}
	grace := max(restartTime, w.Patience())
	settled := w.Settled
	if last := len(w.Changes) - 1; last >= 0 && w.Usual.Known && !r.OwnerCommits {
		settled = min(settled, w.Now.Sub(w.Changes[last].Time))
	}
	if r.OwnerCommits {
		grace = max(blockedAfter, w.Patience())
	}
	// Only a backlog that shrinks excuses a wait without end.
	excused := r.Excused < grace && (r.Watched < 2*history.RarestCommit || r.ETA.Outlook != history.Never)
	switch {
	case excused || settled < grace:
		return false
	case e.Group.State.Rebalancing() && e.Group.Type == model.TypeClassic:
		return r.Waited > 2*history.RarestCommit
	case r.OwnerCommits:
		return r.Waited >= blockedAfter
	}
	session := defaultSession
	if m := e.Group.Member(r.Owner); m != nil && m.InstanceID.Known {
		session = staticSession
	}
	return r.Waited >= max(stuckAfter, cmp.Or(w.SessionTimeout, session)+history.LeastWatch+w.Usual.Value)
}
