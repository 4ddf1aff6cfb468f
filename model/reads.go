package model

import (
	"regexp"
	"slices"
)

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

// MarkUnsubscribed marks the rows on topics that no member reads. It does nothing,
// and is false, unless the group is stable and every member's subscription is known.
func (g *Group) MarkUnsubscribed() bool {
	reads, known := g.subscription()
	if !known {
		return false
	}
	for i := range g.Rows {
		row := &g.Rows[i]
		row.Unsubscribed = row.Owner == "" && !reads(row.Topic)
	}
	return true
}

// subscription returns a test for the topics that the members read, if all have said.
func (g *Group) subscription() (reads func(topic string) bool, known bool) {
	if len(g.Members) == 0 || g.State != StateStable {
		return nil, false
	}
	patterns := map[string]*regexp.Regexp{}
	for i := range g.Members {
		member := &g.Members[i]
		if member.Unreadable || len(member.Topics) == 0 && member.Pattern == "" {
			return nil, false
		}
		if member.Pattern != "" && patterns[member.Pattern] == nil {
			// Brokers use RE2 too, and match the whole name.
			pattern, err := regexp.Compile("^(?:" + member.Pattern + ")$")
			if err != nil {
				return nil, false
			}
			patterns[member.Pattern] = pattern
		}
	}
	return func(topic string) bool {
		for _, pattern := range patterns {
			if pattern.MatchString(topic) {
				return true
			}
		}
		return slices.ContainsFunc(g.Members, func(m Member) bool { return slices.Contains(m.Topics, topic) })
	}, true
}
