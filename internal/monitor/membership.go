package monitor

import (
	"slices"

	"lagtop/model/history"
	"lagtop/model/rebalance"
)

// membershipOf gives the rules what the timeline knows of a group's membership, also from before the watch began.
func (g *groupMemory) membershipOf(h *rebalance.History) history.Membership {
	g.membership.SessionTimeout = h.SessionTimeout
	if slices.Equal(g.events, h.Events) {
		return g.membership
	}
	g.events, g.membership.Changes = h.Events, nil
	for _, event := range h.Events {
		if event.Kind != rebalance.KindRebalance && event.Kind != rebalance.KindStaticRestart {
			continue
		}
		change := history.Change{Time: event.Time.Round(0)}
		for _, move := range event.Moved {
			if move.To != nil {
				change.Taken = append(change.Taken, move.TopicPartition)
			}
		}
		g.membership.Changes = append(g.membership.Changes, change)
	}
	return g.membership
}
