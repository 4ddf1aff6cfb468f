package rebalance

import (
	"fmt"
	"maps"
	"slices"

	"lagtop/model/format"
)

const unordered = "Nothing tells which came first."

// infer names the cause that the two rosters alone support. A change of members
// always starts a rebalance, so it is preferred to whatever else differs.
func infer(e *Event) (Cause, []string) {
	subscriptions := changedSubscriptions(e.Before, e.After)
	growth, matches := newPartitions(e.Before, e.After)
	subscriptions = append(subscriptions, matches...)
	evidence := slices.Concat(membershipEvidence(e), subscriptions, growth)
	switch cause, known := byMembership(e); {
	case known && cause == CauseUnknown:
		return cause, append(evidence, unordered)
	case known:
		return cause, evidence
	case len(subscriptions) > 0:
		return CauseSubscriptionChanged, evidence
	case len(growth) > 0:
		return CausePartitionsAdded, evidence
	}
	return CauseUnknown, []string{"No member was seen to come or go, and no topic or partition to be added."}
}

func byMembership(e *Event) (cause Cause, changed bool) {
	switch joined, left := len(e.Joined), len(e.Left); {
	case joined > 0 && left == joined:
		return CauseMemberReplaced, true
	case joined > 0 && left == 0:
		return CauseMemberJoined, true
	case left > 0 && joined == 0:
		return CauseMemberLeft, true
	}
	return CauseUnknown, len(e.Joined) > 0
}

func membershipEvidence(e *Event) []string {
	var evidence []string
	if len(e.Left) > 0 {
		evidence = append(evidence, labels(e.Left)+format.Agree(len(e.Left), " is", " are")+" no longer in the group.")
	}
	if len(e.Joined) > 0 {
		evidence = append(evidence, labels(e.Joined)+format.Agree(len(e.Joined), " is", " are")+" new in the group.")
	}
	return evidence
}

func changedSubscriptions(before, after *Roster) []string {
	had := before.byStableID()
	var changed []*Member
	for i := range after.Members {
		member := &after.Members[i]
		if former := had[member.stableID()]; former != nil && !former.subscriptionUnknown && !sameSubscription(&former.Member, &member.Member) {
			changed = append(changed, member)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	first := changed[0]
	sentence := fmt.Sprintf("%s subscribed to %s, and now to %s.", first.Name(), subscription(had[first.stableID()]), subscription(first))
	if len(changed) > 1 {
		return []string{sentence, fmt.Sprintf("The subscription of %s changed too.", names(changed[1:]))}
	}
	return []string{sentence}
}

func subscription(m *Member) string {
	parts := slices.Clone(m.Topics)
	if m.Pattern != "" {
		parts = append(parts, "the pattern "+m.Pattern)
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return format.List(parts, 5)
}

// newPartitions finds the topics that grew, and those that a pattern newly matches.
func newPartitions(before, after *Roster) (growth, matches []string) {
	if !before.readable() || !after.readable() {
		return nil, nil
	}
	patterned := slices.ContainsFunc(before.Members, func(m Member) bool { return m.Pattern != "" })
	had, has := before.partitionCounts(), after.partitionCounts()
	for _, topic := range slices.Sorted(maps.Keys(has)) {
		switch {
		case has[topic] <= had[topic], had[topic] == 0 && before.subscriptionUnknown():
		case had[topic] > 0 || before.subscribes(topic):
			growth = append(growth, fmt.Sprintf("The group shared out %s of %s, and now %d.", format.Count(had[topic], "partition"), topic, has[topic]))
		case patterned && !after.subscribes(topic):
			matches = append(matches, fmt.Sprintf("The topic %s now matches the subscribed pattern.", topic))
		}
	}
	return growth, matches
}
