package goal

import (
	"cmp"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// SettleTime is how long a stable group must have stayed as it is. It is longer than
// the default heartbeat interval of either protocol, in which members learn of a rebalance.
const SettleTime = 6 * time.Second

// calm is how long a group has been seen to keep its members and their partitions.
type calm struct {
	since   time.Time
	members []model.Member
}

func (c *calm) observe(l *Look, leastMembers int) Status {
	if left := cmp.Or(rebalancing(l.Group), tooFewMembers(l.Group, max(leastMembers, 1)), unowned(l)); left != "" {
		*c = calm{}
		return Status{Left: left}
	}
	now := l.Snapshot.Time
	if !slices.EqualFunc(c.members, l.Members, sameAssignment) {
		*c = calm{now, l.Members}
	}
	steady := max(0, min(now.Sub(c.since), now.Sub(l.Rebalanced)))
	if steady >= SettleTime {
		return Status{}
	}
	return Status{Left: "it has been seen steady for less than " + format.Duration(SettleTime), Remaining: model.Some(SettleTime - steady)}
}

func sameAssignment(a, b model.Member) bool {
	return a.ID == b.ID && a.Epoch == b.Epoch && slices.Equal(a.Assigned, b.Assigned)
}

func rebalancing(g *model.Group) string {
	if g.State == model.StateStable || g.State == model.StateEmpty {
		return ""
	}
	return "it is in state " + string(g.State)
}

func unowned(l *Look) string {
	var partitions []model.TopicPartition
	rows := l.rows()
	for _, row := range rows {
		if row.Owner == "" {
			partitions = append(partitions, row.TopicPartition)
		}
	}
	switch {
	case !l.Consumes():
		return ""
	case slices.ContainsFunc(l.Members, func(m model.Member) bool { return m.Unreadable }):
		return "a member's assignment cannot be read"
	case len(rows) == 0:
		return "its members have no partition"
	case len(partitions) > 0:
		return "no member owns " + name(partitions)
	}
	return ""
}
