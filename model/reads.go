package model

import "slices"

// Reads selects the topics that the group reads: those that its members
// subscribe to, or with no members those that it has committed.
func (g *Group) Reads() []Selection {
	var names []string
	for i := range g.Rows {
		if row := &g.Rows[i]; !row.Unsubscribed && row.Fault != StatusTopicMissing && row.Fault != StatusDenied {
			names = append(names, row.Topic)
		}
	}
	slices.Sort(names)
	var selections []Selection
	for _, name := range slices.Compact(names) {
		selections = append(selections, Selection{Topic: name})
	}
	return selections
}
