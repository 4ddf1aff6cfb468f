package diagnose

import (
	"slices"

	"lagtop/model"
	"lagtop/model/history"
	"lagtop/model/jump"
	"lagtop/model/rebalance"
	"lagtop/model/role"
)

// Group is all that the rules know about one group, as of one snapshot.
type Group struct {
	*model.Group
	*history.Observation
	Snapshot *model.Snapshot
	Trend    *history.Trend
	Role     *role.Inference
	Limits   Limits
	// Mutes are the group's own.
	Mutes []Mute
	// Timeline has the group's rebalances.
	Timeline *rebalance.History
	Jumps    []jump.Jump
	Scratch  Scratch

	// earlier are the findings as of the snapshot before, and found those that the rules have made so far.
	earlier, found []Finding
	// details is nil unless the snapshot answers a question about the group.
	details *model.GroupDetails
	// lastTopic spares the search for each row's topic.
	lastTopic *model.Topic
}

// isEmpty reports whether the group is known to have no members.
func (g *Group) isEmpty() bool { return g.MembersKnown() && len(g.Members) == 0 }

// hasNoConsumer reports whether the group is empty although its consumers join when they run.
func (g *Group) hasNoConsumer() bool { return g.isEmpty() && !g.Standalone }

// is reports whether the group has that role.
func (g *Group) is(r role.Role) bool { return g.Role.Role == r }

// isExpectedToRun is false for a throwaway, a superseded group and a standby, unless the user asks after it by name.
func (g *Group) isExpectedToRun() bool { return g.Role.Role.ExpectedToRun() || g.Limits.MustRun }

// membersJustChanged reports whether those that left may yet come back, and those that came may still be starting.
func (g *Group) membersJustChanged() bool { return g.SinceMembersChanged < restartTime }

// has reports whether a rule has made a finding of one of these kinds about this snapshot.
func (g *Group) has(kinds ...Kind) bool {
	return slices.ContainsFunc(kinds, func(kind Kind) bool { return findKind(g.found, kind) != nil })
}

// had reports whether there was a finding of that kind about the snapshot before.
func (g *Group) had(kind Kind) bool { return findKind(g.earlier, kind) != nil }

// hadAt reports whether that finding had that severity.
func (g *Group) hadAt(kind Kind, severity Severity) bool {
	return g.had(kind) && findKind(g.earlier, kind).Severity == severity
}

// hadOn gives the partitions of that finding.
func (g *Group) hadOn(kind Kind) map[model.TopicPartition]bool {
	return partitionsOf(findKind(g.earlier, kind))
}

// partitionsOf takes a finding that may be nil.
func partitionsOf(f *Finding) map[model.TopicPartition]bool {
	if f == nil {
		return nil
	}
	partitions := make(map[model.TopicPartition]bool, len(f.Partitions))
	for _, p := range f.Partitions {
		partitions[p] = true
	}
	return partitions
}

// member is a member for a sentence, also if the group no longer lists it.
func (g *Group) member(id string) member {
	if m := g.Member(id); m != nil {
		return member{m.Name(), m.Host}
	}
	return member{name: id}
}

// topic is [model.Snapshot.Topic].
func (g *Group) topic(name string) *model.Topic {
	if g.lastTopic == nil || g.lastTopic.Name != name {
		g.lastTopic = g.Snapshot.Topic(name)
	}
	return g.lastTopic
}

func (g *Group) isCompacted(topic string) bool {
	t := g.topic(topic)
	return t != nil && t.Compacted
}
