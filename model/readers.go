package model

import (
	"slices"

	"lagtop/model/format"
)

// Readers are the groups that read some topics.
type Readers struct {
	Groups []*Group // by name
	// Incomplete says why there may be more, or is empty.
	Incomplete string
}

// ReadsTopic reports whether a topic is among the group's [Group.Reads], or a member subscribes to it.
func (g *Group) ReadsTopic(topic string) bool {
	return slices.ContainsFunc(g.Rows, func(r Row) bool { return r.Topic == topic && !r.Unsubscribed }) ||
		slices.ContainsFunc(g.Members, func(m Member) bool { return slices.Contains(m.Topics, topic) })
}

// HasLostMembers reports whether a group that has had members has none now. One that commits without joining never has any.
func (g *Group) HasLostMembers() bool { return g.State == StateEmpty && g.ProtocolType != "" }

// Of lists the groups that read one of the topics.
func (r Readers) Of(topic string) (groups []*Group) {
	for _, g := range r.Groups {
		if g.ReadsTopic(topic) {
			groups = append(groups, g)
		}
	}
	return groups
}

// ListGroups names groups in a sentence: "audit and billing".
func ListGroups(groups []*Group) string {
	const maxNames = 20
	names := make([]string, len(groups))
	for i, g := range groups {
		names[i] = g.Name
		if g.HasLostMembers() {
			names[i] += " (no members)"
		}
	}
	return format.List(names, maxNames)
}
