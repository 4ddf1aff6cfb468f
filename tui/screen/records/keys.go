package records

import (
	"slices"

	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/tui/action"
	"lagtop/tui/widget/pager"
)

// Bindings implements [part.Part].
func (p *Pane) Bindings() []action.Binding {
	panels := action.Each(action.Panel, func(key int) { p.show(panel(key)) })
	back := action.On(action.Back, func() { p.show(recordPanel) })
	switch {
	case p.panel == partitionsPanel:
		return slices.Concat(p.partitionBindings(), panels, p.memberBindings(), []action.Binding{back})
	case p.panel == logPanel:
		return slices.Concat(p.pager.Bindings(), panels, p.memberBindings(), []action.Binding{back})
	case p.opened:
		step := func(key, label string, by int) action.Binding {
			return action.Local(key, label, func() { p.move(by) })
		}
		steps := []action.Binding{step("left", "previous", -1), step("right", "next", 1), action.On(action.Inspect, back.Run).Quiet()}
		return slices.Concat(p.pager.Bindings(), steps, p.recordBindings(), p.searchBindings(), panels, []action.Binding{back})
	}
	open := action.On(action.Inspect, p.open).Unless(p.noRecord())
	return slices.Concat([]action.Binding{open}, p.recordBindings(), p.searchBindings(), p.filterBindings(), p.listBindings(), p.memberBindings(), panels)
}

func (p *Pane) show(panel panel) {
	p.panel, p.opened, p.pager = panel, false, pager.Pager{}
	if e := p.selected(); e != nil && panel == partitionsPanel {
		p.partitions.Select(e.TopicPartition)
	}
	p.stopMoving()
}

func (p *Pane) open() {
	p.show(recordPanel)
	p.opened = true
}

func (p *Pane) noRecord() string {
	if p.selected() == nil {
		return "No record is selected."
	}
	return ""
}

func (p *Pane) listBindings() []action.Binding {
	markers := action.On(action.Markers, func() { p.session.ShowMarkers(!p.state.Markers) })
	if p.state.Markers {
		markers = markers.As("hide markers")
	}
	return []action.Binding{
		action.On(action.Up, func() { p.move(-1) }).Quiet(),
		action.On(action.Down, func() { p.move(1) }).Quiet(),
		action.On(action.PageUp, func() { p.turnPage(-1) }).Quiet(),
		action.On(action.PageDown, func() { p.turnPage(1) }).Quiet(),
		action.On(action.Top, func() { p.move(-p.index(p.cursor)) }).Quiet(),
		action.On(action.Seek, func() { p.askSeek("") }),
		action.On(action.Follow, p.follow),
		p.pauseAll(),
		action.On(action.PausePartition, func() { p.togglePause(p.selected().TopicPartition) }).Unless(p.noRecord()).Quiet(),
		markers,
	}
}

func (p *Pane) recordBindings() []action.Binding {
	refusal := p.state.ReadOnly
	if p.state.Role == consumer.Browsing {
		refusal = "Browsing has no group to commit for: J joins one, and --group reads as one."
	}
	commit := func(id action.ID, all bool) action.Binding {
		binding := action.On(id, func() { p.commit(all) }).Unless(refusal).Unless(p.noRecord())
		binding.Hidden = p.state.Role == consumer.Browsing
		return binding
	}
	return []action.Binding{
		commit(action.Commit, false), commit(action.CommitAll, true),
		action.On(action.Display, func() { p.display = p.display.next() }).As(p.display.next().String()),
		action.On(action.Copy, p.copy).Unless(p.noRecord()),
		action.On(action.Save, p.askSave).Unless(p.noRecord()),
	}
}

func (p *Pane) memberBindings() []action.Binding {
	leave := action.On(action.Leave, p.session.Leave)
	join := action.On(action.Join, p.Join).Unless(p.state.ReadOnly)
	if p.Joined() {
		return []action.Binding{leave, join.Unless("lagtop is a member already; L leaves.").Quiet()}
	}
	return []action.Binding{join, leave.Unless("lagtop is not a member of any group.").Quiet()}
}

func (p *Pane) pauseAll() action.Binding {
	if p.countPartitions(func(in *consumer.Partition) bool { return in.Paused }) > 0 {
		return action.On(action.PauseAll, func() { p.session.Pause(false) }).As("resume all")
	}
	return action.On(action.PauseAll, func() { p.session.Pause(true) })
}

func (p *Pane) togglePause(name model.TopicPartition) {
	if in := p.state.Partition(name); in != nil {
		p.session.Pause(!in.Paused, name)
	}
}

// countPartitions looks only at those that are being read.
func (p *Pane) countPartitions(match func(*consumer.Partition) bool) (n int) {
	for i := range p.state.Partitions {
		if in := &p.state.Partitions[i]; in.Owned && match(in) {
			n++
		}
	}
	return n
}
