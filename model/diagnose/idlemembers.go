package diagnose

import (
	"fmt"

	"lagtop/model/format"
)

// idleMembers: a member has no partition.
func idleMembers(g *Group) *Finding {
	if !g.assignmentsAreFinal() {
		return nil
	}
	var first string
	spare := spareMembers{members: len(g.Members)}
	for i := range g.Members {
		m := &g.Members[i]
		spare.partitions += len(m.Assigned)
		if len(m.Assigned) > 0 {
			continue
		}
		if len(spare.idle) == 0 {
			first = m.ID
		}
		spare.idle = append(spare.idle, g.member(m.ID))
	}
	if len(spare.idle) == 0 {
		return nil
	}
	return &Finding{Kind: IdleMembers, Severity: Info, Member: first, Evidence: spare}
}

// spareMembers is the evidence of idleMembers.
type spareMembers struct {
	idle                []member
	members, partitions int
}

func (s spareMembers) Sentence() string {
	names := make([]string, len(s.idle))
	for i, m := range s.idle {
		names[i] = m.String()
	}
	return fmt.Sprintf("%s %s no partition: the group has %s for %s.", format.List(names, 2), format.Agree(len(names), "has", "have"),
		format.Count(s.members, "member"), format.Count(s.partitions, "partition"))
}

func (s spareMembers) Step() Step {
	switch {
	case s.partitions == 0:
		return Step{Advice: "Check that the topics they subscribe to exist."}
	case s.partitions >= s.members:
		return Step{Advice: "The assignor leaves them out; a round-robin or sticky one would use them."}
	}
	return Step{Advice: "Spare members are harmless as standbys, but add no capacity."}
}
