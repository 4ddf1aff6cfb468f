package tui

import (
	"lagtop/internal/monitor"
	"lagtop/internal/repair/confirmed"
	"lagtop/model"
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
	if name == "" || r.Changes == nil && r.Refusal == "" {
		return nil
	}
	g := &model.Group{Name: name}
	if watched := at.State().Group(name); watched != nil {
		g = watched.Group
	}

	bindings := []action.Binding{
		action.On(action.Skip, func() { r.Changes.Skip(at.Host, name, record, seen) }),
		action.On(action.Reset, func() { r.Changes.Reset(at.Host, g, cursor) }),
		action.On(action.Undo, func() { r.Changes.Undo(at.Host, name) }),
		action.On(action.Delete, func() { r.Changes.Delete(at.Host, g, cursor) }).Quiet(),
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
	return bindings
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
