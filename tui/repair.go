package tui

import (
	"slices"

	"lagtop/internal/monitor"
	"lagtop/internal/repair/confirmed"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/screen/offsets"
)

// Repair is what the keys that change offsets need.
type Repair struct {
	// Changes is nil where nothing may be changed, and Refusal then says why.
	Changes *offsets.Changes
	Refusal string
	// Writes has every write that was confirmed, in the pane too. It is nil where there can be none.
	Writes *confirmed.Writes
}

// recordPane is a pane with a cursor on a group's records.
type recordPane interface {
	// Selected is the record under the cursor, and the group that the pane reads as, if any.
	// seen counts the offsets of a range that were on screen or hold no record, and may wait.
	Selected() (group string, record *model.Record, seen func(from, to int64) int64, ok bool)
	// Joined reports whether lagtop itself is a member of the group.
	Joined() bool
}

func (r *Repair) bindings(at place) []action.Binding {
	name, cursor := at.Group, at.Selection
	pane, hasRecords := at.pane.(recordPane)
	var record *model.Record
	var seen func(from, to int64) int64
	hasRecords = hasRecords && at.inPane
	if hasRecords {
		var selected bool
		name, record, seen, selected = pane.Selected()
		if selected {
			cursor.Topic, cursor.Partition = record.Topic, model.Some(record.Partition)
		} else {
			record = nil
		}
	}
	marked := at.marked()
	hasGroup, isOffered := name != "" || marked != nil, r.Changes != nil || r.Refusal != ""
	if !hasGroup || !isOffered {
		return nil
	}
	g := &model.Group{Name: name}
	if watched := at.State().Group(name); watched != nil {
		g = watched.Group
	}

	groups := []*model.Group{g}
	bindings := []action.Binding{
		action.On(action.Skip, func() { r.Changes.Skip(at.Host, name, record, seen) }),
		action.On(action.Reset, func() { r.Changes.Reset(at.Host, groups, cursor) }),
		action.On(action.Undo, func() { r.Changes.Undo(at.Host, name) }),
		action.On(action.Delete, func() { r.Changes.Delete(at.Host, groups, cursor) }).Quiet(),
	}
	refusal := r.Refusal
	if err := plan.Supported(g); err != nil && refusal == "" {
		refusal = err.Error()
	}
	if hasRecords && pane.Joined() && refusal == "" {
		refusal = "lagtop is a member of this group: L leaves it, and C commits as a member"
	}
	var pending func()
	if r.Changes != nil {
		pending = r.Changes.Pending(name)
	}
	for i := range bindings {
		bindings[i] = bindings[i].Unless(refusal)
		if pending != nil {
			bindings[i].Run = pending
		}
	}
	if record == nil {
		bindings[0] = bindings[0].Unless("Select a record first: v shows them").Quiet()
	}
	if r.Changes != nil && r.Changes.SendBack(name) != nil {
		bindings = append(bindings, action.On(action.SendBack, r.Changes.SendBack(name)))
	}
	if marked != nil {
		return r.markedBindings(at, marked, bindings)
	}
	return bindings
}

// markedBindings turns reset and delete to the marked groups. Undo stays with the group under the cursor.
func (r *Repair) markedBindings(at place, names []string, ofCursor []action.Binding) []action.Binding {
	var groups []*model.Group
	for _, name := range names {
		groups = append(groups, at.State().Group(name).Group)
	}
	count := " " + format.Number(len(names))
	bindings := []action.Binding{
		action.On(action.Reset, func() { r.Changes.Reset(at.Host, groups, part.Selection{}) }).As("reset" + count).Unless(r.Refusal),
		action.On(action.Delete, func() { r.Changes.Delete(at.Host, groups, part.Selection{}) }).As("delete" + count).Unless(r.Refusal),
	}
	if r.Changes != nil {
		if pending := r.Changes.Pending(names...); pending != nil {
			bindings[0].Run, bindings[1].Run = pending, pending
		}
	}
	if at.Group == "" {
		return bindings
	}
	return append(bindings, slices.DeleteFunc(ofCursor, func(b action.Binding) bool { return b.ID != action.Undo })...)
}

// marked names those of the screen's marked groups that exist, or is nil. Keys in the pane are never for them.
func (at place) marked() []string {
	if at.inPane {
		return nil
	}
	var names []string
	for _, name := range at.marks {
		if at.State().Group(name) != nil {
			names = append(names, name)
		}
	}
	return names
}

func (r *Repair) observe(host part.Host, state *monitor.State) {
	if r.Changes != nil {
		r.Changes.Observe(host, state)
	}
}

func (r *Repair) banner(host part.Host, width int) (lines []string) {
	if r.Writes != nil {
		lines = offsets.OutcomeBanner(host, r.Writes, width)
	}
	if r.Changes != nil {
		lines = append(lines, r.Changes.Banner(host, width)...)
	}
	return lines
}
