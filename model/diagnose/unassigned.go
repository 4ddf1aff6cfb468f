package diagnose

import (
	"fmt"
	"slices"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// unassigned: nobody owns a partition that the members subscribe to. It need have no row.
func unassigned(g *Group) *Finding {
	if !g.assignmentsAreFinal() {
		return nil
	}
	unowned := g.unownedPartitions()
	if len(unowned) == 0 {
		return nil
	}
	waiting := g.rows(func(r row) bool { return r.Owner == "" }).backlog()
	waiting.partitions = unowned
	f := &Finding{Kind: Unassigned, Severity: Warning, Scope: Scope{Partitions: unowned}, Evidence: &noOwner{waiting}}
	if g.SinceNewPartitions < metadataTime {
		f.Severity = Info
	}
	return f
}

// assignmentsAreFinal reports whether the members' assignments can be taken as they are.
func (g *Group) assignmentsAreFinal() bool {
	stable := g.State == model.StateStable && len(g.Members) > 0 && g.SinceRebalance() >= history.MinWatch
	if !stable || g.mayBeBetweenRounds() {
		return false
	}
	// A streams group is assigned tasks.
	assignsPartitions := g.Consumes() && g.Type != model.TypeStreams
	return assignsPartitions && !slices.ContainsFunc(g.Members, func(m model.Member) bool { return m.Unreadable })
}

// mayBeBetweenRounds reports whether partitions may lack an owner only because a cooperative rebalance is moving them.
func (g *Group) mayBeBetweenRounds() bool {
	firstRoundMayBeUnseen := !g.Timeline.Exact && g.WatchedFor < history.MinWatch
	return g.Timeline.BetweenRounds || firstRoundMayBeUnseen && g.Timeline.Roster.MayTakeTwoRounds()
}

func (g *Group) unownedPartitions() partitions {
	var unowned partitions
	for i := range g.Members {
		if i > 0 && slices.Equal(g.Members[i].Topics, g.Members[i-1].Topics) {
			continue
		}
		for _, topic := range g.Members[i].Topics {
			unowned = append(unowned, g.unownedOf(topic)...)
		}
	}
	slices.SortFunc(unowned, model.TopicPartition.Compare)
	return slices.Compact(unowned)
}

func (g *Group) unownedOf(name string) partitions {
	topic := g.topic(name)
	if topic == nil {
		return nil
	}
	all := g.Group.Rows
	next, _ := slices.BinarySearchFunc(all, name, func(r model.Row, name string) int {
		return r.Compare(model.TopicPartition{Topic: name})
	})
	var unowned partitions
	for number := range int32(len(topic.Leaders)) {
		p := model.TopicPartition{Topic: name, Partition: number}
		hasRow := next < len(all) && all[next].TopicPartition == p
		if !hasRow || all[next].Owner == "" {
			unowned = append(unowned, p)
		}
		if hasRow {
			next++
		}
	}
	return unowned
}

// noOwner is the evidence of unassigned.
type noOwner struct{ backlog }

func (n *noOwner) Sentence() string {
	sentence := fmt.Sprintf("No member owns %s, although the group subscribes to %s.", n.partitions, format.Agree(len(n.partitions), "it", "them"))
	if n.lag > 0 {
		sentence += " " + capital(n.wait()) + " there."
	}
	return sentence
}

func (n *noOwner) Step() Step {
	return Step{
		Advice: "Members notice new partitions within metadata.max.age.ms (5m by default); if it lasts longer, restart one to force a rebalance.",
		Action: ShowEvents, Does: "shows the rebalances",
	}
}
