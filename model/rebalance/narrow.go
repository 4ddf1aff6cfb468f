package rebalance

import "slices"

// OfGroups returns a view that lists only the events of the groups that keep accepts.
func (v *View) OfGroups(keep func(group string) bool) *View {
	if v == nil {
		return nil
	}
	other := func(e *Event) bool { return !keep(e.Group) }
	narrowed := *v
	narrowed.Events, narrowed.Fresh = slices.DeleteFunc(slices.Clone(v.Events), other), slices.DeleteFunc(slices.Clone(v.Fresh), other)
	narrowed.added = slices.DeleteFunc(slices.Clone(v.added), other)
	return &narrowed
}
