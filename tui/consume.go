package tui

import (
	"slices"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/screen/hits"
	"lagtop/tui/screen/records"
)

// Consume is what the keys that open the consume pane need.
type Consume struct {
	// Open starts reading, and must not wait. It is nil where there are no records, and Refusal then says why.
	Open    func(part.Host, PaneRequest) *records.Pane
	Refusal string
	// Finder is set with Open.
	Finder hits.Finder
	// ReadOnly, if set, is why no group can be joined.
	ReadOnly string
}

// PaneRequest is what a pane is to show.
type PaneRequest struct {
	// Group is empty for browsing.
	Group  string
	Topics []model.Selection
	// Lead is the partition whose record comes first.
	Lead model.Maybe[model.TopicPartition]
	From consumer.Start
}

// keyWatcher is a pane that must know whether anybody is at the keyboard.
type keyWatcher interface{ Pressed() }

func (c *Consume) bindings(at place) []action.Binding {
	selected, offered := at.Group != "" || at.Topic != "", c.Open != nil || c.Refusal != ""
	if at.inPane || !selected || !offered {
		return nil
	}
	if refusal := keepsPane(at.pane); refusal != "" {
		return []action.Binding{action.On(action.Records, nil).Unless(refusal), action.On(action.Join, nil).Unless(refusal).Quiet(), c.find(at)}
	}
	read := action.On(action.Records, func() { c.open(at) })
	if at.Browse {
		read = action.On(action.Records, func() { at.ShowPane(c.Open(at.Host, PaneRequest{Topics: []model.Selection{{Topic: at.Topic}}})) }).As("browse")
	}
	bindings := []action.Binding{read.Unless(c.Refusal), c.find(at)}
	if at.Group == "" {
		return bindings
	}
	join := action.On(action.Join, func() {
		if pane := c.open(at); pane != nil {
			pane.Join()
		}
	})
	return append(bindings, join.Unless(c.Refusal).Unless(c.ReadOnly).Quiet())
}

// keepsPane says why no other pane may take a pane's place, which would leave its group. It is empty if one may.
func keepsPane(pane part.Pane) string {
	if current, _ := pane.(*records.Pane); current != nil && current.Joined() {
		return "lagtop is a member of " + current.Group() + ": tab goes to its records, where L leaves."
	}
	return ""
}

// find searches the selected topic, or else those that the selected group reads.
func (c *Consume) find(at place) action.Binding {
	open := func(id model.RecordID) action.Binding {
		return action.On(action.Open, func() {
			only := model.Selection{Topic: id.Topic, Partitions: []int32{id.Partition}}
			at.ShowPane(c.Open(at.Host, PaneRequest{Topics: []model.Selection{only}, From: consumer.Start{Kind: consumer.AtOffset, N: id.Offset}}))
		}).Unless(keepsPane(at.currentPane()))
	}
	return action.On(action.FindRecords, func() {
		topics := []model.Selection{{Topic: at.Topic}}
		if g := at.State().Group(at.Group); at.Topic == "" && g != nil {
			topics = g.Reads()
		}
		if len(topics) == 0 || topics[0].Topic == "" {
			at.Flash(theme.Warning, at.Group+" reads no topic that lagtop can see.")
			return
		}
		hits.Ask(at.Host, c.Finder, topics, open)
	}).Unless(c.Refusal)
}

// open returns nil, having said why, if there is nothing to read.
func (c *Consume) open(at place) *records.Pane {
	wanted := PaneRequest{Group: at.Group}
	if g := at.State().Group(at.Group); g != nil {
		wanted.Topics = g.Reads()
	}
	own := model.Selection{Topic: at.Topic}
	switch number, onPartition := at.Partition.Get(); {
	case at.Topic == "":
	case onPartition && slices.ContainsFunc(wanted.Topics, func(s model.Selection) bool { return s.Topic == at.Topic }):
		wanted.Lead = model.Some(model.TopicPartition{Topic: at.Topic, Partition: number})
	default:
		wanted.Topics = []model.Selection{own}
	}
	if len(wanted.Topics) == 0 {
		at.Flash(theme.Warning, at.Group+" reads no topic that lagtop can see.")
		return nil
	}
	pane := c.Open(at.Host, wanted)
	at.ShowPane(pane)
	return pane
}

func (*Consume) observe(part.Host, *monitor.State) {}

func (*Consume) banner(part.Host, int) []string { return nil }
