package diagnose

import (
	"fmt"
	"slices"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// misassigned: records wait on a partition whose owner does not subscribe to its topic. Some clients read it all the same.
func misassigned(g *Group) *Finding {
	if !g.assignmentsAreFinal() {
		return nil
	}
	unread := g.rows(func(r row) bool { return isLeftUnread(r) && g.ownerDoesNotSubscribe(r) })
	if len(unread) == 0 {
		return nil
	}
	worst := unread.longestWait()
	e := &foreignPartitions{backlog: unread.backlog(), topic: worst.Topic, owner: g.member(worst.Owner), subscribed: g.Member(worst.Owner).Topics}
	for i := range g.Members {
		if slices.Contains(g.Members[i].Topics, worst.Topic) {
			e.subscribers++
		}
	}
	return &Finding{Kind: Misassigned, Severity: Critical, Scope: unread.withWorst(worst), Member: worst.Owner, Evidence: e}
}

func isLeftUnread(r row) bool {
	if !r.Committed.Known() {
		return r.Size().Value > 0
	}
	return r.WaitConfirmed && r.Waited > max(history.MinWatch, 2*r.Interval.Value)
}

// ownerDoesNotSubscribe is false for a member whose pattern the broker matches, which lists no topics.
func (g *Group) ownerDoesNotSubscribe(r row) bool {
	m := g.Member(r.Owner)
	listsItsTopics := g.Type == model.TypeClassic && m != nil && len(m.Topics) > 0
	return listsItsTopics && !slices.Contains(m.Topics, r.Topic)
}

// foreignPartitions is the evidence of misassigned.
type foreignPartitions struct {
	backlog
	topic       string
	owner       member
	subscribed  []string
	subscribers int
}

func (f *foreignPartitions) Sentence() string {
	sentence := fmt.Sprintf("%s owns partitions of %s but subscribes only to %s, so nobody reads %s", f.owner, f.topic, format.List(f.subscribed, 3), f.partitions)
	if f.subscribers > 0 {
		sentence += ": the members' subscriptions differ"
	}
	if f.lag == 0 {
		return sentence + "."
	}
	return sentence + ". " + capital(f.wait()) + "."
}

func (f *foreignPartitions) Step() Step {
	return Step{Advice: "Give every member the same subscription and restart it, or give each application a group of its own.", Action: ShowEvents, Does: "shows who joined, and when"}
}
