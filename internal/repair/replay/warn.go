package replay

import (
	"context"
	"slices"

	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/format"
)

// topicTally is what the records for one topic mean to its readers.
type topicTally struct {
	// returning counts those of all that came from the topic, and setAsideFor how many of them were each group's.
	all, returning int64
	setAsideFor    map[string]int64
	// lastOffsets has, for each group, the last of its records on each partition.
	lastOffsets map[string]map[model.TopicPartition]int64
}

func newTopicTally() *topicTally {
	return &topicTally{setAsideFor: map[string]int64{}, lastOffsets: map[string]map[model.TopicPartition]int64{}}
}

func (t *topicTally) add(c *copied, returning bool) {
	if t.all++; !returning {
		return
	}
	t.returning++
	t.setAsideFor[c.group]++
	if t.lastOffsets[c.group] == nil {
		t.lastOffsets[c.group] = map[model.TopicPartition]int64{}
	}
	t.lastOffsets[c.group][c.TopicPartition] = max(t.lastOffsets[c.group][c.TopicPartition], c.Offset)
}

// isOwnedBy reports whether all the records that return were set aside for a group.
func (t *topicTally) isOwnedBy(g *model.Group) bool { return t.setAsideFor[g.Name] == t.returning }

// hasYetToRead reports whether a group's commit is before an original that was set aside for it, as after an undo.
func (t *topicTally) hasYetToRead(g *model.Group) bool {
	for p, last := range t.lastOffsets[g.Name] {
		if row := g.Row(p); row != nil && row.Committed.Known() && row.Committed.Value() <= last {
			return true
		}
	}
	return false
}

func (d *draft) warnIfBad(c *copied) {
	for i := range d.history.skipped {
		if s := &d.history.skipped[i]; s.BadRecord == model.Some(c.Offset) && s.Contains(c.ID()) {
			d.warn("%s is the bad record that change %d skipped, and may block %s again. --except %[1]s leaves it out.", c.ID(), s.ID, s.Group)
		}
	}
}

func them(records int64) string { return format.Agree(records, "it", "them") }

func (d *draft) warnOfRecords() {
	if t := d.unfiltered; t.count > 0 {
		d.warn("Left out, because the filter gave an error: %s, first %s.", format.Count(t.count, "record"), t.first)
	}
	if t := d.doubted; t.count > 0 {
		d.warn("%s may have been sent before: %s. Only --again sends %s.", format.Count(t.count, "record"), t.first, them(t.count))
	}
}

// warnOfTopics says who gets the records, and in what order.
func (d *draft) warnOfTopics(names []string, readers model.Readers) {
	for _, name := range names {
		d.warnOfReaders(name, readers)
		if d.destinations[name].config.Compacted {
			d.warn("%s is compacted: each record sent becomes its key's latest, and Kafka deletes the newer ones.", name)
		}
	}
	if readers.Incomplete != "" {
		d.warn("More groups may get %s, since %s.", them(d.plan.Count()), readers.Incomplete)
	}
	d.warn("%s to the end of the log with the present time, and so after newer records of the same key.", format.Agree(d.plan.Count(), "It goes", "They go"))
	if len(d.dropsHeadersOf) > 0 {
		d.plan.Notes = append(d.plan.Notes, "The headers that "+format.List(d.dropsHeadersOf, 3)+" added to the copies are taken off.")
	}
}

func (d *draft) warnOfReaders(topic string, readers model.Readers) {
	t, groups := d.topics[topic], readers.Of(topic)
	reads := func(groups []*model.Group) string {
		return model.ListGroups(groups) + format.Agree(len(groups), " reads ", " read ") + topic
	}
	others := slices.DeleteFunc(slices.Clone(groups), t.isOwnedBy)
	switch {
	case len(groups) == 0:
		d.warn("No group that this user can see reads %s.", topic)
	case t.returning == 0:
		d.warn("%s, and will get %s.", reads(groups), them(t.all))
	case len(others) == 0:
		d.plan.Notes = append(d.plan.Notes, "Of the groups that this user can see, only "+reads(groups)+".")
	default:
		d.warn("%s, and will see %s twice.", reads(others), them(t.returning))
	}
	for _, g := range groups {
		hasYetToRead := t.isOwnedBy(g) && t.hasYetToRead(g)
		if hasYetToRead {
			d.warn("%s has not committed past all of the originals, so it will see those twice.", g.Name)
		}
		if (hasYetToRead || !t.isOwnedBy(g)) && !slices.Contains(d.plan.SeenTwiceBy, g.Name) {
			d.plan.SeenTwiceBy = append(d.plan.SeenTwiceBy, g.Name)
		}
	}
}

// warnIfForeign tells of records that return to a log which has never reached their offsets. A copy does not name its cluster.
func (d *draft) warnIfForeign(ctx context.Context) {
	var returning []model.TopicPartition
	for _, route := range d.plan.Routes {
		if route.From.TopicPartition == route.To {
			returning = append(returning, route.To)
		}
	}
	ends := d.admin.ListOffsets(ctx, returning, admin.End())
	for _, route := range d.plan.Routes {
		if end, known := ends[route.From.TopicPartition].Offset.Get(); known && end <= route.From.Last {
			d.warn("%s ends at %d, before the offset %d that a record came from. Is this another cluster, or was the topic created again?", route.From.TopicPartition, end, route.From.Last)
			return
		}
	}
}
