package cell

import (
	"lagtop/model"
	"lagtop/tui/widget/names"
	"lagtop/tui/widget/table"
)

// MemberNames are the names of a group's members.
func MemberNames(g *model.Group) []string {
	all := make([]string, len(g.Members))
	for i := range g.Members {
		all[i] = g.Members[i].Name()
	}
	return all
}

// Owner is the name of the member that is assigned a row.
func Owner(members *names.Set, g *model.Group, row *model.Row) table.Cell {
	switch member := g.Member(row.Owner); {
	case member != nil:
		return Name(members, member.Name())
	case !g.MembersKnown():
		return Unknown()
	}
	return None()
}

// Lag is a row's lag, with a star where Kafka's own tool would print another number.
func Lag(row *model.Row) table.Cell {
	lag := Number(row.Lag())
	if row.Lag().Known && LagDiffers(row) {
		lag.Text = "*" + lag.Text
	}
	return lag
}

// LagDiffers reports whether the lag is something other than end minus committed.
func LagDiffers(row *model.Row) bool { return row.OffsetLag().Known && row.OffsetLag() != row.Lag() }
