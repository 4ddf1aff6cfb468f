package repair

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/model/suggest"
)

// choosePartitions lists each group's partitions to change.
func (p *preview) choosePartitions(ctx context.Context) (err error) {
	topics := map[string]bool{}
	p.eachDraft(func(d *draft) error { return d.nameTopics(topics) })
	if len(topics) > 0 {
		p.metadata, err = p.admin.Metadata(ctx, slices.Sorted(maps.Keys(topics))...)
		if err != nil {
			return err
		}
	}
	p.eachDraft((*draft).choose)
	p.warnOfOtherRows()
	return nil
}

// nameTopics adds the topics that must be looked up: those of the undone change, of the file's rows, or of the request.
func (d *draft) nameTopics(topics map[string]bool) (err error) {
	switch d.Mode {
	case plan.Delete:
	case plan.Undo:
		if err := d.findUndone(); err != nil {
			return err
		}
		for _, change := range d.undone.Changes {
			topics[change.Topic] = true
		}
	case plan.FromFile:
		d.rows, err = d.file.Of(d.Group)
		if err != nil {
			return fmt.Errorf("%s: %w", d.Source, err)
		}
		for _, row := range d.rows {
			topics[row.Topic] = true
		}
	default:
		for _, selection := range d.Topics {
			topics[selection.Topic] = true
		}
	}
	return nil
}

func (d *draft) choose() error {
	switch d.Mode {
	case plan.Undo:
		d.chooseFromJournal()
		return nil
	case plan.FromFile:
		return d.chooseFromFile()
	case plan.Delete:
		return d.chooseCommitted()
	}
	var given model.Commits
	partitions, owner := d.view.commits.Partitions(), d.Group
	if d.Mode == plan.ToGroup {
		given, partitions, owner = d.source.commits, d.source.commits.Partitions(), d.Source
	}
	if len(d.Topics) > 0 {
		var err error
		if partitions, err = d.selected(); err != nil {
			return err
		}
	}
	if len(partitions) == 0 {
		return fmt.Errorf("group %q has no offsets; name a topic to give it some", owner)
	}
	for _, p := range partitions {
		d.positions = append(d.positions, plan.Position{TopicPartition: p, Given: given.At(p)})
	}
	return nil
}

// selected lists the partitions that the request's topics stand for.
func (d *draft) selected() ([]model.TopicPartition, error) {
	chosen := map[model.TopicPartition]bool{}
	for _, selection := range d.Topics {
		topic := d.metadata.Topic(selection.Topic)
		if topic == nil {
			return nil, d.unknownTopic(selection.Topic)
		}
		numbers := selection.Partitions
		if numbers == nil {
			for i := range topic.Leaders {
				numbers = append(numbers, int32(i))
			}
		}
		for _, number := range numbers {
			p := model.TopicPartition{Topic: selection.Topic, Partition: number}
			if err := d.checkPartition(p); err != nil {
				return nil, err
			}
			chosen[p] = true
		}
	}
	return slices.SortedFunc(maps.Keys(chosen), model.TopicPartition.Compare), nil
}

// warnOfOtherRows names the file's groups that the change is not for.
func (p *preview) warnOfOtherRows() {
	if p.file == nil {
		return
	}
	chosen := p.groups()
	others := slices.DeleteFunc(p.file.Groups(), func(group string) bool { return slices.Contains(chosen, group) })
	for _, d := range p.drafts {
		if len(others) > 0 {
			d.warnings = append(d.warnings, fmt.Sprintf("The file's rows for other groups are left out: %s.", format.List(others, 3)))
		}
	}
}

func (d *draft) chooseFromFile() error {
	for _, row := range d.rows {
		err := d.checkPartition(row.TopicPartition)
		if err == nil && !d.Selects(row.TopicPartition) {
			// Kafka's tool would apply the row all the same, and the user may expect either.
			err = fmt.Errorf("%s is outside the chosen topics; remove the row, or choose none", row.TopicPartition)
		}
		if err != nil {
			return fmt.Errorf("%s: %s%w", d.Source, row.Where(), err)
		}
		d.positions = append(d.positions, plan.Position{TopicPartition: row.TopicPartition, Given: model.Some(model.Commit{Offset: row.Offset})})
	}
	return nil
}

func (d *draft) chooseCommitted() error {
	committed := d.view.commits.Partitions()
	for _, selection := range d.Topics {
		if !slices.ContainsFunc(committed, selection.Contains) {
			return fmt.Errorf("group %q has no such offsets on %q%s", d.Group, selection.Topic, suggest.Hint(selection.Topic, d.view.group.Topics()))
		}
	}
	for _, p := range committed {
		if d.Selects(p) {
			d.positions = append(d.positions, plan.Position{TopicPartition: p})
		}
	}
	return nil
}

func (d *draft) checkPartition(p model.TopicPartition) error {
	topic := d.metadata.Topic(p.Topic)
	switch {
	case topic == nil:
		return d.unknownTopic(p.Topic)
	case int(p.Partition) >= len(topic.Leaders):
		return fmt.Errorf("there is no %s: the topic has %s", p, format.Count(len(topic.Leaders), "partition"))
	}
	return nil
}
