package rebalance

import "slices"

// maxAddedEvents bounds findings, changes and jumps apart from the other events, so that neither crowds the other out.
const maxAddedEvents = 2000

// Complete adds, to the view that [Timeline.Add] has just returned, what was made of its
// snapshot afterwards: findings and jumps. The rules that find these read the view themselves.
func (t *Timeline) Complete(view *View, events []*Event) {
	if len(events) == 0 {
		return
	}
	for _, e := range events {
		e.ID = t.newID()
	}
	all := inOrder(t.added, events)
	t.added = slices.Clone(all[max(0, len(all)-maxAddedEvents):]) // a part would keep the rest alive
	view.added, view.Fresh = t.added, inOrder(view.Fresh, events)
}

// All is the whole timeline of every group, oldest first.
func (v *View) All() []*Event {
	if v == nil {
		return nil
	}
	return inOrder(v.Events, v.added)
}

// Of is the whole timeline of one group, oldest first.
func (v *View) Of(group string) []*Event {
	var added []*Event
	for i := 0; v != nil && i < len(v.added); i++ {
		if v.added[i].Group == group {
			added = append(added, v.added[i])
		}
	}
	return inOrder(v.Group(group).Events, added)
}

// inOrder joins two lists of events, and changes neither.
func inOrder(sorted, more []*Event) []*Event {
	if len(more) == 0 {
		return sorted
	}
	all := slices.Concat(sorted, more)
	slices.SortFunc(all, byTime)
	return all
}
