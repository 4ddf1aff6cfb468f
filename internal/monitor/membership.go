package monitor

import (
	"slices"

	"lagtop/model/history"
	"lagtop/model/rebalance"
)

// membershipChanges are derived from a group's events. They are never changed, and nil has none.
type membershipChanges struct {
	events  []*rebalance.Event
	changes []history.Change
}

// membershipOf gives the rules what the timeline knows of a group's membership, also from before the watch began.
func (g *groupMemory) membershipOf(h *rebalance.History) history.Membership {
	if len(h.Events) == 0 {
		g.changes = nil
		return history.Membership{SessionTimeout: h.SessionTimeout}
	}
	if g.changes == nil || !slices.Equal(g.changes.events, h.Events) {
		g.changes = &membershipChanges{h.Events, changesIn(h.Events)}
	}
	return history.Membership{Changes: g.changes.changes, SessionTimeout: h.SessionTimeout}
}

func changesIn(events []*rebalance.Event) (changes []history.Change) {
	for _, event := range events {
		if event.Kind != rebalance.KindRebalance && event.Kind != rebalance.KindStaticRestart {
			continue
		}
		change := history.Change{Time: event.Time.Round(0)}
		for _, move := range event.Moved {
			if move.To != nil {
				change.Taken = append(change.Taken, move.TopicPartition)
			}
		}
		changes = append(changes, change)
	}
	return changes
}
