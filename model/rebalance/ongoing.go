package rebalance

import (
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// Ongoing is a rebalance under way.
type Ongoing struct {
	// Since is the first refresh that showed it. Unless SawBegin, it began earlier.
	Since    time.Time
	SawBegin bool
	State    model.GroupState
	// Restart means that the group only waits for static members to come back, which is no rebalance.
	Restart bool
	// Waiting lists whom the group waits for. Kafka does not tell that for a classic group.
	Waiting []Wait
}

// Wait is a member that holds a rebalance up. Its Assigned and Target are its current and target assignments.
type Wait struct {
	model.Member
	// Holding is what it has yet to give up.
	Holding []model.TopicPartition
	// Away marks a static member that has closed, and whose place is kept.
	Away bool
}

// awayEpoch is the epoch of a static KIP-848 member that has closed.
const awayEpoch = -2

// waits lists the members that hold up others or, if there are none, those that are merely behind.
func waits(g *model.Group) []Wait {
	if g.Type == model.TypeClassic {
		return nil
	}
	var holding, behind []Wait
	for _, member := range g.Members {
		wait := Wait{Member: member, Away: member.Epoch == model.Some[int32](awayEpoch)}
		for _, p := range member.Assigned {
			if _, keeps := slices.BinarySearchFunc(member.Target, p, model.TopicPartition.Compare); !keeps && g.Type != model.TypeShare {
				wait.Holding = append(wait.Holding, p)
			}
		}
		switch {
		case wait.Away || len(wait.Holding) > 0:
			holding = append(holding, wait)
		case member.Epoch != g.AssignmentEpoch:
			behind = append(behind, wait)
		}
	}
	if len(holding) > 0 {
		return holding
	}
	return behind
}

// Sentence says since when the group has been rebalancing, and what it waits for.
func (o *Ongoing) Sentence(now time.Time) string {
	span := ago(o.Since, now)
	if !o.SawBegin {
		span = "at least " + span
	}
	waiting := make([]string, len(o.Waiting))
	for i := range o.Waiting {
		waiting[i] = o.Waiting[i].Phrase()
	}
	switch {
	case o.Restart:
		return fmt.Sprintf("Not rebalancing, but waiting for %s, for %s.", format.List(waiting, 2), span)
	case len(waiting) > 0:
		return fmt.Sprintf("Rebalancing for %s, waiting for %s.", span, format.List(waiting, 2))
	case o.State == model.StatePreparingRebalance:
		return fmt.Sprintf("Rebalancing for %s, waiting for every member to rejoin; Kafka does not tell which has not.", span)
	case o.State == model.StateCompletingRebalance:
		return fmt.Sprintf("Rebalancing for %s, waiting for the leader to assign the partitions.", span)
	case o.State == model.StateStable:
		return fmt.Sprintf("Rebalancing for %s, between the two rounds of a cooperative rebalance.", span)
	}
	return fmt.Sprintf("Rebalancing for %s.", span)
}

// Phrase follows "waiting for": "api-7 (10.0.4.2) to give up orders/3".
func (w *Wait) Phrase() string {
	label := (&Member{Member: w.Member}).Label()
	switch {
	case w.Away:
		return "the static member " + label + " to come back"
	case len(w.Holding) > 0:
		return label + " to give up " + partitionList(w.Holding)
	}
	return label + " to take up its assignment"
}
