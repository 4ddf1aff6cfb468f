package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/history"
	"lagtop/model/words"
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
	// crashLoopTakeovers is how many owners in a row must fail at one commit.
	crashLoopTakeovers = 3
)

// stalled finds commits that stand still for much longer than usual although somebody owns them.
func stalled(e *Evidence) *Finding {
	if e.Group.MembersHidden || e.Watch.Standalone {
		return nil
	}
	if looping := e.rows(e.inCrashLoop); len(looping) > 0 {
		return crashLoop(looping)
	}
	if e.deserted() {
		return nil
	}
	// A stall ends when the commit moves, and not because the partition changes hands.
	var before map[model.TopicPartition]bool
	if earlier := findKind(e.earlier, Stalled); earlier != nil {
		before = make(map[model.TopicPartition]bool, len(earlier.Partitions))
		for _, p := range earlier.Partitions {
			before[p] = true
		}
	}
	still := e.rows(func(r row) bool {
		owned := r.Owner != "" || e.Group.State.Rebalancing()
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
	facts := fmt.Sprintf("%s %s not moved for %s and %s.", still.name(), agree(len(still), "has", "have"),
		words.Duration(worst.Waited), recordsWait(still.lag()))
	advancing := e.rows(func(r row) bool { return r.Moved && !r.Overdue && r.Out.Value > 0 })
	suspect := fmt.Sprintf("a record at or after offset %s", words.Number(worst.Committed.Value))
	if len(still) > 1 {
		suspect += " of " + worst.TopicPartition.String()
	}
	f.Next = Step{Advice: "Take a thread dump, and look at what the consumer calls.", Key: "v", Does: "shows the records that wait"}

	switch {
	case len(owners) == 0:
		f.Summary = facts + " The group is rebalancing, and nobody consumes until that ends."
		f.Next = Step{Advice: "Look for a member that does not poll.", Key: "e", Does: "shows the rebalances"}
	case worst.OwnerCommits:
		sign := "its other partitions advance"
		if !slices.Contains(advancing.owners(), worst.Owner) {
			sign = "commits the same offset again"
		}
		f.Summary = fmt.Sprintf("%s %s owner %s is alive and %s, so %s may block it.",
			facts, agree(len(owners), "Its", "The"), e.memberLabel(worst.Owner), sign, suspect)
		f.Next = Step{Advice: "Look in that consumer's log for a record that it retries.", Key: "v", Does: "shows the records from there"}
	case len(advancing) > 0 && !slices.Contains(advancing.owners(), worst.Owner):
		f.Summary = fmt.Sprintf("%s %s is still in the group but commits nothing, while the other members advance: the member is stuck, perhaps on %s.",
			facts, e.memberLabel(worst.Owner), suspect)
		f.Next.Advice = "Take a thread dump of that member, then restart it."
	case len(owners) > 1:
		f.Summary = fmt.Sprintf("%s %d members are in the group but commit nothing%s, so the group is stuck, likely on something that they share.",
			facts, len(owners), e.usually())
		f.Next.Advice = "Look at what they all depend on, such as a database."
	default:
		f.Summary = fmt.Sprintf("%s %s is still in the group but commits nothing%s: it is stuck, perhaps on %s.",
			facts, e.memberLabel(worst.Owner), e.usually(), suspect)
	}
	return f
}

// usually is a clause on the group's rhythm, if that is known.
func (e *Evidence) usually() string {
	if !e.Watch.Usual.Known {
		return ""
	}
	return " (commits usually come within " + words.Duration(max(time.Second, e.Watch.Usual.Value.Round(time.Second))) + ")"
}

func (e *Evidence) isStalled(r row) bool {
	if !r.Overdue {
		return false
	}
	w := e.Watch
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

// inCrashLoop holds through the pauses of a crash loop, in which the group may be empty.
func (e *Evidence) inCrashLoop(r row) bool {
	w := e.Watch
	recent := w.Settled < history.RarestCommit+restartTime
	if last := len(w.Changes) - 1; last >= 0 {
		recent = recent || w.Now.Sub(w.Changes[last].Time) < history.RarestCommit+restartTime
	}
	return r.Takeovers >= crashLoopTakeovers && recent && !r.Doubtful && r.Watched >= history.LeastWatch &&
		r.Waited > max(2*restartTime, w.Patience()) && r.Excused > restartTime
}

func crashLoop(looping rows) *Finding {
	worst := looping.longestWait()
	where := ""
	if len(looping) > 1 {
		where = " of " + worst.TopicPartition.String()
	}
	return &Finding{
		Kind: Stalled, Severity: Critical, Partitions: looping.headedBy(worst), Member: worst.Owner,
		Summary: fmt.Sprintf("%s %s not moved for %s and %s. %d new owners in a row have taken over without a commit: a crash loop, perhaps on a record at or after offset %s%s.",
			looping.name(), agree(len(looping), "has", "have"), words.Duration(worst.Waited), recordsWait(looping.lag()),
			worst.Takeovers, words.Number(worst.Committed.Value), where),
		Next: Step{Advice: "Read the log of a consumer that has just left.", Key: "v", Does: "shows the records from there"},
	}
}
