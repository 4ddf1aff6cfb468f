package diagnose

import (
	"fmt"
	"slices"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// assignmentsFinal reports whether the members' assignments can be taken as they are.
func (e *Evidence) assignmentsFinal() bool {
	g := e.Group
	return g.State == model.StateStable && g.Consumes() && g.Type != model.TypeStreams && len(g.Members) > 0 &&
		e.Watch.Settled >= history.LeastWatch && !slices.ContainsFunc(g.Members, func(m model.Member) bool { return m.Unreadable })
}

// idleMembers finds members that have no partition.
func idleMembers(e *Evidence) *Finding {
	if !e.assignmentsFinal() {
		return nil
	}
	var idle []string
	partitions := 0
	for i := range e.Group.Members {
		m := &e.Group.Members[i]
		if partitions += len(m.Assigned); len(m.Assigned) == 0 {
			idle = append(idle, m.ID)
		}
	}
	if len(idle) == 0 {
		return nil
	}
	f := &Finding{
		Kind: IdleMembers, Severity: Info, Member: idle[0],
		Summary: fmt.Sprintf("%s %s no partition: the group has %s for %s.", e.memberLabels(idle), format.Agree(len(idle), "has", "have"),
			format.Count(len(e.Group.Members), "member"), format.Count(partitions, "partition")),
		Next: Step{Advice: "Spare members are harmless as standbys, but add no capacity."},
	}
	switch {
	case partitions == 0:
		f.Next.Advice = "Check that the topics they subscribe to exist."
	case partitions >= len(e.Group.Members):
		f.Next.Advice = "The assignor leaves them out; a round-robin or sticky one would use them."
	}
	return f
}

// unassigned finds subscribed partitions that nobody owns. They need have no row.
func unassigned(e *Evidence) *Finding {
	if !e.assignmentsFinal() || e.Watch.Watched < history.LeastWatch {
		return nil
	}
	g := e.Group
	var orphans []model.TopicPartition
	for i := range g.Members {
		if i > 0 && slices.Equal(g.Members[i].Topics, g.Members[i-1].Topics) {
			continue
		}
		for _, name := range g.Members[i].Topics {
			orphans = append(orphans, e.orphans(name)...)
		}
	}
	if len(orphans) == 0 {
		return nil
	}
	slices.SortFunc(orphans, model.TopicPartition.Compare)
	orphans = slices.Compact(orphans)
	f := &Finding{
		Kind: Unassigned, Severity: Warning, Partitions: orphans,
		Summary: fmt.Sprintf("No member owns %s, although the group subscribes to %s.", name(orphans), format.Agree(len(orphans), "it", "them")),
		Next: Step{
			Advice: "Members notice new partitions within metadata.max.age.ms (5m by default); if it lasts longer, restart one to force a rebalance.",
			Key:    "e", Does: "shows the rebalances",
		},
	}
	if lag := e.rows(func(r row) bool { return r.Owner == "" }).lag(); lag > 0 {
		f.Summary += " " + recordsWait(lag) + " there."
	}
	if e.Watch.SinceNewPartitions < history.RarestCommit+restartTime {
		f.Severity = Info
	}
	return f
}

func (e *Evidence) orphans(name string) []model.TopicPartition {
	topic := e.Snapshot.Topic(name)
	if topic == nil {
		return nil
	}
	all := e.Group.Rows
	next, _ := slices.BinarySearchFunc(all, name, func(r model.Row, name string) int {
		return r.Compare(model.TopicPartition{Topic: name})
	})
	var orphans []model.TopicPartition
	for number := range int32(len(topic.Leaders)) {
		p := model.TopicPartition{Topic: name, Partition: number}
		hasRow := next < len(all) && all[next].TopicPartition == p
		if !hasRow || all[next].Owner == "" {
			orphans = append(orphans, p)
		}
		if hasRow {
			next++
		}
	}
	return orphans
}
