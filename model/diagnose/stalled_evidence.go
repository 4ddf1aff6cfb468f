package diagnose

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// stallCause is what the owner of a stalled partition is seen to do.
type stallCause uint8

const (
	ownerSilent stallCause = iota
	ownerSilentOthersAdvance
	allOwnersSilent
	ownerAdvancesElsewhere
	ownerRecommits
	ownerIsNew
	ownerLeft
	ownersCrash
	endlessRebalance
	sinkSilent
)

// stall is the evidence of stalled. Its single figures are those of the partition that has waited longest.
type stall struct {
	backlog
	cause          stallCause
	worst          model.TopicPartition
	committed      int64
	owner          member
	owners         int
	newOwners      int
	waited         time.Duration
	commitInterval model.Maybe[time.Duration]
	// connector is empty unless the group is a Connect sink.
	connector connector
	// inferred means that much of waited is only the age of a record.
	inferred bool
}

func (g *Group) stallOf(stuck rows, cause stallCause) *stall {
	worst := stuck.longestWait()
	return &stall{
		backlog: stuck.backlog(), cause: cause, worst: worst.TopicPartition, committed: worst.Committed.Value(),
		owner: g.member(worst.Owner), owners: len(stuck.owners()), newOwners: worst.NewOwners, waited: worst.Waited,
		commitInterval: g.CommitInterval, connector: g.connector(),
		inferred: worst.Waited > worst.CommitUnchangedFor+history.MinWatch,
	}
}

func (s *stall) Sentence() string {
	have := format.Agree(len(s.partitions), "has", "have")
	if s.inferred {
		have += " likely"
	}
	return fmt.Sprintf("%s %s not moved for %s and %s. %s", s.partitions, have, format.Duration(s.waited), s.wait(), s.causeSentence())
}

func (s *stall) causeSentence() string {
	// The record at the commit is never named alone: a consumer that commits by batch may fail on any later one.
	record := "a record at or after offset " + format.Number(s.committed) + s.partitions.which(s.worst)
	its := format.Agree(len(s.partitions), "Its", "The")
	switch s.cause {
	case ownersCrash:
		return fmt.Sprintf("%d new owners in a row have taken over and got no further: likely a crash loop, perhaps on %s.", s.newOwners, record)
	case ownerLeft:
		return fmt.Sprintf("The owner has just left without getting further, so %s may be what stops it.", record)
	case sinkSilent:
		return fmt.Sprintf("The connector %s has its tasks in the group but commits nothing there%s: it may be paused, or a task may be stuck.", s.connector, s.usually())
	case endlessRebalance:
		return "The group is rebalancing, and nobody consumes there until that ends."
	case ownerRecommits:
		return fmt.Sprintf("%s owner %s is alive and commits the same offset again, so %s may block it.", its, s.owner, record)
	case ownerAdvancesElsewhere:
		return fmt.Sprintf("%s owner %s is alive and its other partitions advance, so %s may block it.", its, s.owner, record)
	case ownerIsNew:
		return fmt.Sprintf("%s has just taken over, and has yet to get past %s.", s.owner, record)
	case allOwnersSilent:
		return fmt.Sprintf("%d members are in the group but commit nothing%s, so the group is stuck, likely on something that they share.", s.owners, s.usually())
	case ownerSilentOthersAdvance:
		return fmt.Sprintf("%s is still in the group but commits nothing, while the other members advance: the member is likely stuck, perhaps on %s.", s.owner, record)
	}
	return fmt.Sprintf("%s is still in the group but commits nothing%s: it is likely stuck, perhaps on %s.", s.owner, s.usually(), record)
}

// usually is a clause on the group's commit interval, if that is known.
func (s *stall) usually() string {
	if !s.commitInterval.Known {
		return ""
	}
	return " (commits usually come within " + format.Duration(max(time.Second, s.commitInterval.Value.Round(time.Second))) + ")"
}

func (s *stall) Step() Step {
	const fromThere, thatWait = "shows the records from there", "shows the records that wait"
	if s.connector != "" {
		return Step{Advice: s.connector.advice("resume it if it is PAUSED; if not, read the log of the task's worker"), Action: ShowRecords, Does: thatWait}
	}
	switch s.cause {
	case ownersCrash, ownerLeft:
		return Step{Advice: "Read the log of a consumer that has just left.", Action: ShowRecords, Does: fromThere}
	case endlessRebalance:
		return Step{Advice: "Look for a member that does not poll.", Action: ShowEvents, Does: "shows the rebalances"}
	case ownerRecommits, ownerAdvancesElsewhere, ownerIsNew:
		return Step{Advice: "Look in that consumer's log for a record that it retries.", Action: ShowRecords, Does: fromThere}
	case allOwnersSilent:
		return Step{Advice: "Look at what they all depend on, such as a database.", Action: ShowRecords, Does: thatWait}
	case ownerSilentOthersAdvance:
		return Step{Advice: "Take a thread dump of that member, then restart it.", Action: ShowRecords, Does: thatWait}
	}
	return Step{Advice: "Take a thread dump, and look at what the consumer calls.", Action: ShowRecords, Does: thatWait}
}
