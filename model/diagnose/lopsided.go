package diagnose

import (
	"fmt"
	"slices"

	"lagtop/model"
	"lagtop/model/format"
)

// lopsidedAssignment finds a member that is behind with several partitions more than one that keeps up.
func (g *Group) lopsidedAssignment(behind rows) *lopsided {
	owners := behind.owners()
	var busiest, lightest *model.Member
	for i := range g.Members {
		m := &g.Members[i]
		_, isBehind := slices.BinarySearch(owners, m.ID)
		if isBehind && (busiest == nil || len(m.Assigned) > len(busiest.Assigned)) {
			busiest = m
		}
		if !isBehind && (lightest == nil || len(m.Assigned) < len(lightest.Assigned)) {
			lightest = m
		}
	}
	hasFixedOwners := g.assignmentsAreFinal() && g.Type != model.TypeShare
	if !hasFixedOwners || busiest == nil || lightest == nil {
		return nil
	}
	if len(busiest.Assigned)-len(lightest.Assigned) < minImbalance {
		return nil
	}
	l := &lopsided{
		id: busiest.ID, busiest: g.member(busiest.ID), lightest: g.member(lightest.ID), most: len(busiest.Assigned), least: len(lightest.Assigned),
		assignor: g.assignor(), sameTopics: slices.Equal(busiest.Topics, lightest.Topics) && busiest.Pattern == lightest.Pattern,
	}
	for i := range g.Members {
		l.total += len(g.Members[i].Assigned)
	}
	return l
}

// assignor is what shares a group's partitions out.
type assignor struct {
	name string
	// onBroker means KIP-848.
	onBroker bool
}

func (g *Group) assignor() assignor { return assignor{g.Assignor, g.Type == model.TypeConsumer} }

// isRange reports whether each topic is shared out by itself, beginning with the same members.
func (a assignor) isRange() bool { return a.name == "range" }

// even names the setting that spreads partitions over all members.
func (a assignor) even() string {
	if a.onBroker {
		return "group.remote.assignor=uniform"
	}
	return "partition.assignment.strategy set to the round-robin or cooperative-sticky assignor"
}

// rangeIsFull reports whether the range assignor would give a further member none of these topics' partitions.
func (g *Group) rangeIsFull(behind rows) bool {
	return g.assignor().isRange() && !slices.ContainsFunc(behind, func(r row) bool {
		topic := g.topic(r.Topic)
		return topic == nil || len(topic.Leaders) > len(g.Members)
	})
}

// lopsided is one kind of evidence of skew.
type lopsided struct {
	id                 string
	busiest, lightest  member
	most, least, total int
	assignor           assignor
	sameTopics         bool
}

func (l *lopsided) Sentence() string {
	cause := "The " + l.assignor.name + " assignor is the cause."
	switch {
	case !l.sameTopics:
		cause = "They subscribe to different topics."
	case l.assignor.isRange():
		cause = "The range assignor is the cause: it shares out each topic by itself, and starts with the same member every time."
	}
	least := "none"
	if l.least > 0 {
		least = format.Number(l.least)
	}
	return fmt.Sprintf("%s owns %d of the %d partitions and falls behind, while %s has %s. %s", l.busiest, l.most, l.total, l.lightest, least, cause)
}

func (l *lopsided) Step() Step {
	advice := "Restart the members with " + l.assignor.even() + ", which would spread them."
	if !l.sameTopics {
		advice = "Give the members the same subscription, or add members that subscribe to the topics that are behind."
	}
	return Step{Advice: advice, Action: ShowPartitions, Does: "shows who owns what"}
}
