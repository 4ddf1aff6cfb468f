package model

import "slices"

// What has not changed is shared from one snapshot to the next, so that each step after the poller can pass over it.

// Same reports whether two slices are one and the same, without looking at their elements.
func Same[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// Equal is [slices.Equal], and takes no time for slices that are the [Same].
func Equal[T comparable](a, b []T) bool { return Same(a, b) || slices.Equal(a, b) }

// RowSummary is what has been worked out from rows that no longer change.
type RowSummary struct {
	Topics                   []string
	Subscribed, Unsubscribed Total
}

// ShareRows gives the group the rows of an earlier snapshot. Whoever then changes one must use [Group.EditRows].
func (g *Group) ShareRows(earlier *Group) {
	summary := earlier.Summary
	if summary == nil {
		summary = &RowSummary{slices.Clip(earlier.Topics()), earlier.subscribedTotal(), earlier.UnsubscribedTotal()}
	}
	g.Rows, g.Summary = earlier.Rows, summary
}

// SharesRows reports whether the rows are still those of an earlier snapshot.
func (g *Group) SharesRows() bool { return g.Summary != nil }

// EditRows returns the rows for writing, which copies them if they are shared.
func (g *Group) EditRows() []Row {
	if g.SharesRows() {
		g.Rows, g.Summary = slices.Clone(g.Rows), nil
	}
	return g.Rows
}

// IsStillEmpty reports whether a group was read now and before, had no members either time, and has the same description and rows.
func (g *Group) IsStillEmpty(was *Group) bool {
	sameKind := g.Type == was.Type && g.ProtocolType == was.ProtocolType && g.Epoch == was.Epoch
	bothEmpty := g.isReadAsEmpty() && was.isReadAsEmpty()
	return bothEmpty && sameKind && Equal(g.Rows, was.Rows)
}

func (g *Group) isReadAsEmpty() bool {
	noMembers := len(g.Members) == 0 && !g.MembersHidden
	return g.Status == GroupOK && g.State == StateEmpty && noMembers
}
