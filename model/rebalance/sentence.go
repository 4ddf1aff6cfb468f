package rebalance

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// Summary says in one line what happened, without the time, the group or the cause:
// "api-7 (10.0.4.2) left; orders/2-3 moved to api-2; took 4s".
func (e *Event) Summary() string {
	switch e.Kind {
	case KindRebalance:
		return e.rebalanceSummary()
	case KindStateChanged:
		if e.FromState == "" {
			return fmt.Sprintf("appeared, in state %s", e.ToState)
		}
		return fmt.Sprintf("state changed from %s to %s", e.FromState, e.ToState)
	case KindStaticRestart:
		return labels(e.Restarted) + " restarted under the same instance id, with no rebalance"
	case KindCoordinatorMoved:
		return fmt.Sprintf("coordinator moved from broker %d to broker %d", e.FormerCoordinator.Value, e.Coordinator.Value)
	case KindOffsetsReset:
		return e.resetSummary()
	case KindOffsetsDeleted:
		return "offsets of " + e.changedPartitions() + " were deleted"
	case KindOffsetsExpired:
		return "offsets of " + e.changedPartitions() + " expired"
	case KindOffsetsRemoved:
		return "offsets of " + e.changedPartitions() + " were deleted or expired"
	case KindGroupGone:
		return "the group is gone: it was deleted or expired"
	case KindTopicRecreated:
		return "topic " + e.Topic + " was deleted and created again"
	case KindFindingRaised, KindFindingCleared:
		return e.findingSummary()
	case KindChange:
		return e.changeSummary()
	case KindDeploy:
		return e.deploySummary()
	}
	return string(e.Kind)
}

// Why gives a rebalance's cause in a few words, and is empty for other events.
func (e *Event) Why() string {
	switch e.Cause {
	case "":
		return ""
	case CauseUnknown:
		return "cause unknown"
	}
	return "likely " + strings.ReplaceAll(string(e.Cause), "-", " ")
}

// Stopped says how much of the group stopped for a rebalance, or is empty if that is unknown.
func (e *Event) Stopped() string {
	switch e.Mode {
	case ModeEager:
		return "the whole group stopped (eager)"
	case ModeCooperative:
		return "only the partitions that moved stopped (cooperative)"
	}
	return ""
}

func (e *Event) rebalanceSummary() string {
	var parts []string
	for _, change := range []struct {
		members []*Member
		verb    string
	}{{e.Left, " left"}, {e.Joined, " joined"}, {e.Restarted, " restarted"}} {
		if len(change.members) > 0 {
			parts = append(parts, labels(change.members)+change.verb)
		}
	}
	switch {
	case e.ToState == model.StateEmpty:
		parts = append(parts, "the group is now Empty")
	case e.Before == nil:
		parts = append(parts, "a rebalance to "+format.Count(len(e.After.Members), "member")+"; who owned what before is unknown")
	case len(e.Moved) == 0:
		parts = append(parts, "no partition moved")
	default:
		parts = append(parts, movesSummary(e.Moved))
	}
	if e.FromState == model.StateEmpty && e.ToState == model.StateStable {
		parts = append(parts, "the group is now Stable")
	}
	if took, known := e.Took.Get(); known {
		parts = append(parts, "took "+format.Duration(took))
	}
	return strings.Join(parts, "; ")
}

func movesSummary(moved []Move) string {
	var partitions []model.TopicPartition
	var oldOwners, newOwners []*Member
	for _, move := range moved {
		partitions = append(partitions, move.TopicPartition)
		if !slices.Contains(oldOwners, move.From) {
			oldOwners = append(oldOwners, move.From)
		}
		if move.To != nil && !slices.Contains(newOwners, move.To) {
			newOwners = append(newOwners, move.To)
		}
	}
	summary := partitionList(slices.Compact(partitions)) + " moved"
	if len(oldOwners) == 1 && oldOwners[0] == nil {
		summary = partitionList(slices.Compact(partitions)) + " assigned"
	}
	if len(oldOwners) == 1 && oldOwners[0] != nil {
		summary += " from " + oldOwners[0].Name()
	}
	if len(newOwners) == 0 {
		return summary + " to nobody"
	}
	return summary + " to " + names(newOwners)
}

func (e *Event) resetSummary() string {
	var back, forward int64
	for _, change := range e.Offsets {
		back += max(0, change.From-change.To.Value)
		forward += max(0, change.To.Value-change.From)
	}
	var ways []string
	if back > 0 {
		ways = append(ways, "back by "+format.Number(back))
	}
	if forward > 0 {
		ways = append(ways, "forward by "+format.Number(forward))
	}
	return "offsets of " + e.changedPartitions() + " moved " + strings.Join(ways, " and ")
}

func (e *Event) changedPartitions() string {
	partitions := make([]model.TopicPartition, len(e.Offsets))
	for i, change := range e.Offsets {
		partitions[i] = change.TopicPartition
	}
	return partitionList(partitions)
}

// partitionList lists sorted partitions, or counts them if the list would be long.
func partitionList(partitions []model.TopicPartition) string {
	const longest = 48
	if list := model.FormatPartitions(partitions); len(list) <= longest || len(partitions) == 1 {
		return list
	}
	return format.Count(len(partitions), "partition")
}

func names(members []*Member) string {
	return list(members, func(m *Member) string { return m.Name() })
}

func labels(members []*Member) string { return list(members, (*Member).Label) }

func list(members []*Member, name func(*Member) string) string {
	items := make([]string, len(members))
	for i, member := range members {
		items[i] = name(member)
	}
	return format.List(items, 3)
}

func ago(then, now time.Time) string { return format.Duration(now.Sub(then)) }
