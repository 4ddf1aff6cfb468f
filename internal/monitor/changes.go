package monitor

import (
	"cmp"
	"reflect"
	"slices"

	"lagtop/model"
	"lagtop/model/role"
)

// comparison tells which groups have the same facts in a snapshot as in the one before. Groups must be asked about in order.
type comparison struct {
	was, now *model.Snapshot
	// allChanged means that something differs on which any verdict may rest.
	allChanged bool
	// topics are those that have changed, and mentioned the groups of which either snapshot has more than polling and the offsets topic tell.
	topics, mentioned map[string]bool
	// coverage says of each partition of the offsets topic whether it has only been read on.
	coverage            []bool
	commitsWas, commits model.Walk[model.GroupCommits]
	pastWas, past       model.Walk[model.GroupPast]
}

func compare(was, now *model.Snapshot) *comparison {
	before, log := &was.OffsetLog, &now.OffsetLog
	c := &comparison{
		was: was, now: now, topics: changedTopics(was, now), mentioned: map[string]bool{},
		commitsWas: model.WalkCommits(before.Commits), commits: model.WalkCommits(log.Commits),
		pastWas: model.WalkPast(was.Past), past: model.WalkPast(now.Past),
	}
	sameSettings := before.Closed == log.Closed && before.Retention == log.Retention && before.Horizon.Equal(log.Horizon)
	samePlacement := before.Placement == log.Placement && len(before.Coverage) == len(log.Coverage)
	if c.allChanged = !sameSettings || !samePlacement; c.allChanged {
		return c
	}
	for topic := range c.topics {
		c.allChanged = c.allChanged || role.IsMirrorMakerTopic(topic)
	}
	for i, coverage := range log.Coverage {
		c.coverage = append(c.coverage, isReadOn(before.Coverage[i], coverage))
	}
	c.mention(was)
	c.mention(now)
	return c
}

func isReadOn(was, now model.Coverage) bool {
	if was.ReadAt.IsZero() == now.ReadAt.IsZero() {
		was.ReadAt = now.ReadAt
	}
	return was == now
}

func (c *comparison) mention(s *model.Snapshot) {
	for i := range s.Rebuilt {
		c.mentioned[s.Rebuilt[i].Group] = true
	}
	for i := range s.Changes {
		c.mentioned[s.Changes[i].Group] = true
	}
	for i := range s.Details {
		c.mentioned[s.Details[i].Group] = true
	}
}

// changedTopics names those that have come or gone, or have another id or other settings. No verdict on a group without members rests on leaders.
func changedTopics(was, now *model.Snapshot) map[string]bool {
	changed := map[string]bool{}
	for before, after := range model.Pairs(was.WalkTopics(), now.WalkTopics()) {
		if before == nil || after == nil || !sameTopic(before, after) {
			changed[cmp.Or(before, after).Name] = true
		}
	}
	return changed
}

func sameTopic(t, other *model.Topic) bool {
	return t.ID == other.ID && t.Retention == other.Retention && t.Compacted == other.Compacted
}

// isUnchanged reports whether a group has no members, and all that the snapshots tell of it is the same.
func (c *comparison) isUnchanged(was, g *model.Group) bool {
	if c.allChanged || !g.IsStillEmpty(was) || c.mentioned[g.Name] {
		return false
	}
	return !c.readsChangedTopic(g) && c.sameInOffsetLog(g.Name)
}

func (c *comparison) readsChangedTopic(g *model.Group) bool {
	return len(c.topics) > 0 && slices.ContainsFunc(g.Topics(), func(topic string) bool { return c.topics[topic] })
}

func (c *comparison) sameInOffsetLog(group string) bool {
	if partition, known := c.now.OffsetLog.PartitionOf(group).Get(); known && !c.coverage[partition] {
		return false
	}
	samePast := model.Same(c.was.Past, c.now.Past) || reflect.DeepEqual(c.pastWas.To(group), c.past.To(group))
	return samePast && sameCommits(c.commitsWas.To(group), c.commits.To(group))
}

func sameCommits(a, b *model.GroupCommits) bool {
	if a == nil || b == nil {
		return a == b
	}
	sameTrails := model.Same(a.Trails, b.Trails) || slices.EqualFunc(a.Trails, b.Trails, model.CommitTrail.Equal)
	return a.EmptySince == b.EmptySince && sameTrails && model.Equal(a.Jumps, b.Jumps)
}
