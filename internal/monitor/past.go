package monitor

import (
	"slices"

	"lagtop/model/history"
	"lagtop/model/rebalance"
)

// recall gives the rules what the timeline knows of a group's membership, also from before the watch began.
func (g *groupMemory) recall(h *rebalance.History) history.Past {
	g.past.SessionTimeout = h.SessionTimeout
	if slices.Equal(g.events, h.Events) {
		return g.past
	}
	g.events, g.past.Changes = h.Events, nil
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
		g.past.Changes = append(g.past.Changes, change)
	}
	return g.past
}
