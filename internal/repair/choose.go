package repair

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/model/suggest"
)

// choose lists the partitions to change.
func (d *draft) choose(ctx context.Context) error {
	switch d.Mode {
	case plan.Undo:
		return d.chooseFromJournal(ctx)
	case plan.FromFile:
		return d.chooseFromFile(ctx)
	case plan.Delete:
		return d.chooseCommitted()
	}
	var given model.Commits
	partitions, owner := d.view.commits.Partitions(), d.Group
	if d.Mode == plan.ToGroup {
		other, err := d.lookAtExisting(ctx, d.Source)
		if err != nil {
			return err
		}
		given, partitions, owner = other.commits, other.commits.Partitions(), d.Source
	}
	if len(d.Topics) > 0 {
		var err error
		if partitions, err = d.selected(ctx); err != nil {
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
func (d *draft) selected(ctx context.Context) ([]model.TopicPartition, error) {
	metadata, err := describeTopics(ctx, d.admin, d.Topics, func(s model.Selection) string { return s.Topic })
	if err != nil {
		return nil, err
	}
	chosen := map[model.TopicPartition]bool{}
	for _, selection := range d.Topics {
		topic := metadata.Topic(selection.Topic)
		if topic == nil {
			return nil, d.unknownTopic(ctx, selection.Topic)
		}
		numbers := selection.Partitions
		if numbers == nil {
			for i := range topic.Leaders {
				numbers = append(numbers, int32(i))
			}
		}
		for _, number := range numbers {
			p := model.TopicPartition{Topic: selection.Topic, Partition: number}
			if err := d.checkPartition(ctx, metadata, p); err != nil {
				return nil, err
			}
			chosen[p] = true
		}
	}
	return slices.SortedFunc(maps.Keys(chosen), model.TopicPartition.Compare), nil
}

func (d *draft) chooseFromFile(ctx context.Context) error {
	rows, others, err := readOffsetFile(ctx, d.Source, d.Group)
	if err != nil {
		return err
	}
	if len(others) > 0 {
		d.warnings = append(d.warnings, fmt.Sprintf("The file's rows for other groups are left out: %s.", format.List(others, 3)))
	}
	metadata, err := describeTopics(ctx, d.admin, rows, func(row plan.FileRow) string { return row.Topic })
	if err != nil {
		return err
	}
	for _, row := range rows {
		err := d.checkPartition(ctx, metadata, row.TopicPartition)
		if err == nil && !d.Selects(row.TopicPartition) {
			// Kafka's tool would apply the row all the same, and the user may expect either.
			err = fmt.Errorf("%s is outside the chosen topics; remove the row, or choose none", row.TopicPartition)
		}
		if err != nil {
			return fmt.Errorf("%s: line %d: %w", d.Source, row.Line, err)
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

// describeTopics asks once for each topic that the items name.
func describeTopics[T any](ctx context.Context, client *admin.Client, items []T, topicOf func(T) string) (*admin.Metadata, error) {
	names := map[string]bool{}
	for _, item := range items {
		names[topicOf(item)] = true
	}
	return client.Metadata(ctx, slices.Sorted(maps.Keys(names))...)
}

func (r *Repairer) checkPartition(ctx context.Context, metadata *admin.Metadata, p model.TopicPartition) error {
	topic := metadata.Topic(p.Topic)
	switch {
	case topic == nil:
		return r.unknownTopic(ctx, p.Topic)
	case int(p.Partition) >= len(topic.Leaders):
		return fmt.Errorf("there is no %s: the topic has %s", p, format.Count(len(topic.Leaders), "partition"))
	}
	return nil
}

func (r *Repairer) unknownTopic(ctx context.Context, name string) error {
	names, _ := r.admin.TopicNames(ctx) // they are only for the hint
	return fmt.Errorf("there is no topic %q that you may describe%s", name, suggest.Hint(name, names))
}
