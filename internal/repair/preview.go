package repair

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/model/suggest"
)

// Preview works out what a request would do, and changes nothing. What waiting
// or a choice of the user's could cure is in the plan; anything else is an error.
func (r *Repairer) Preview(ctx context.Context, request plan.Request) (*plan.Plan, error) {
	look := r.existing
	if request.Create || request.Mode == plan.Undo {
		look = r.look
	}
	s, err := look(ctx, request.Group)
	if err != nil {
		return nil, err
	}
	d := &draft{Repairer: r, Request: request, sight: s}
	if err := d.choose(ctx); err != nil {
		return nil, err
	}
	if err := d.locate(ctx); err != nil {
		return nil, err
	}
	p, err := plan.New(d.Request, d.positions)
	if err != nil {
		return nil, err
	}
	p.Undoes, p.Warnings = d.undoes, d.warnings
	if err := r.checkKeep(ctx, p, s); err != nil {
		return nil, &plan.Refusal{Cause: plan.CannotKeep, Text: err.Error()}
	}
	if r.committedByUs(s) {
		p.SeenCommitting = nil
	} else {
		p.Activity.LastCommit = r.lastCommit(ctx, s, p.SeenCommitting)
	}
	p.Activity.Observe(&p.Request, s.group, s.commits, s.at)
	r.illustrate(ctx, p, d.times)
	p.Warn(s.group)
	return p, nil
}

// draft gathers what a plan is made from.
type draft struct {
	*Repairer
	plan.Request
	sight *sight

	positions []plan.Position
	// times has those records' times that finding the targets brought with it.
	times    map[model.TopicPartition]time.Time
	undoes   string
	warnings []string
}

// choose lists the partitions to change.
func (d *draft) choose(ctx context.Context) error {
	switch d.Mode {
	case plan.Undo:
		return d.chooseFromJournal(ctx)
	case plan.FromFile:
		return d.chooseFromFile()
	case plan.Delete:
		return d.chooseCommitted()
	}
	var given model.Commits
	partitions, owner := d.sight.commits.Partitions(), d.Group
	if d.Mode == plan.ToGroup {
		other, err := d.existing(ctx, d.Source)
		if err != nil {
			return err
		}
		given, partitions, owner = other.commits, other.commits.Partitions(), d.Source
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

func (d *draft) selected() ([]model.TopicPartition, error) {
	chosen := map[model.TopicPartition]bool{}
	for _, selection := range d.Topics {
		numbers := selection.Partitions
		if topic := d.sight.snapshot.Topic(selection.Topic); topic == nil {
			return nil, d.exists(model.TopicPartition{Topic: selection.Topic})
		} else if numbers == nil {
			for i := range topic.Leaders {
				numbers = append(numbers, int32(i))
			}
		}
		for _, number := range numbers {
			p := model.TopicPartition{Topic: selection.Topic, Partition: number}
			if err := d.exists(p); err != nil {
				return nil, err
			}
			chosen[p] = true
		}
	}
	return slices.SortedFunc(maps.Keys(chosen), model.TopicPartition.Compare), nil
}

func (d *draft) exists(p model.TopicPartition) error { return exists(d.sight.snapshot, p) }

func exists(snapshot *model.Snapshot, p model.TopicPartition) error {
	topic := snapshot.Topic(p.Topic)
	switch {
	case topic == nil:
		return fmt.Errorf("there is no topic %q that you may describe%s", p.Topic, suggest.Hint(p.Topic, snapshot.TopicNames()))
	case int(p.Partition) >= len(topic.Leaders):
		return fmt.Errorf("there is no %s: the topic has %s", p, format.Count(len(topic.Leaders), "partition"))
	}
	return nil
}

func (d *draft) chooseFromFile() error {
	rows, others, err := readFile(d.Source, d.Group)
	if err != nil {
		return err
	}
	if len(others) > 0 {
		d.warnings = append(d.warnings, fmt.Sprintf("The file's rows for other groups are left out: %s.", format.List(others, 3)))
	}
	for _, row := range rows {
		err := d.exists(row.TopicPartition)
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
	committed := d.sight.commits.Partitions()
	for _, selection := range d.Topics {
		if !slices.ContainsFunc(committed, selection.Contains) {
			return fmt.Errorf("group %q has no such offsets on %q%s", d.Group, selection.Topic, suggest.Hint(selection.Topic, d.sight.group.Topics()))
		}
	}
	for _, p := range committed {
		if d.Selects(p) {
			d.positions = append(d.positions, plan.Position{TopicPartition: p})
		}
	}
	return nil
}

// locate gives each position its commit, its log, and the offset for a time.
func (d *draft) locate(ctx context.Context) error {
	partitions := make([]model.TopicPartition, len(d.positions))
	for i := range d.positions {
		partitions[i] = d.positions[i].TopicPartition
	}
	// Ends come first: a record that arrives between the two questions is then never skipped.
	logs, err := d.logs(ctx, partitions, d.sight)
	if err != nil && d.Mode != plan.Delete {
		return err
	}
	var found map[model.TopicPartition]fetch.Listed
	if d.Mode == plan.ToTime {
		found, d.times = d.records.Offsets(ctx, partitions, fetch.At(d.Time)), map[model.TopicPartition]time.Time{}
	}
	for i, p := range partitions {
		position := &d.positions[i]
		position.Old, position.Log = d.sight.commits.At(p), logs[p]
		switch at := found[p]; {
		case at.Err != nil:
			return fmt.Errorf("looking up that time in %s: %s", p, fetch.Explain(at.Err))
		case at.Offset.Known && at.Offset.Value < position.Log.End.Value:
			position.Given, d.times[p] = model.Some(model.Commit{Offset: at.Offset.Value}), time.UnixMilli(at.Timestamp)
		}
	}
	return nil
}

// logs returns the partitions' extents, none older than the look. The error names those that are unknown.
func (r *Repairer) logs(ctx context.Context, partitions []model.TopicPartition, s *sight) (map[model.TopicPartition]model.Log, error) {
	logs := make(map[model.TopicPartition]model.Log, len(partitions))
	var rest []model.TopicPartition
	for _, p := range partitions {
		if row := s.group.Row(p); row != nil && !row.Stale && row.Start.Known && row.End.Known && row.Committed.Value == s.commits[p].Offset {
			logs[p] = row.Log
		} else {
			rest = append(rest, p)
		}
	}
	var failed []model.TopicPartition
	var failure error
	for _, question := range []struct {
		query fetch.Query
		field func(*model.Log) *model.Maybe[int64]
	}{
		{fetch.Start(), func(l *model.Log) *model.Maybe[int64] { return &l.Start }},
		{fetch.Stable(), func(l *model.Log) *model.Maybe[int64] { return &l.Stable }},
		{fetch.End(), func(l *model.Log) *model.Maybe[int64] { return &l.End }},
	} {
		answers := r.records.Offsets(ctx, rest, question.query)
		rest = slices.DeleteFunc(rest, func(p model.TopicPartition) bool {
			log, answer := logs[p], answers[p]
			*question.field(&log) = answer.Offset
			if logs[p] = log; !answer.Offset.Known {
				failed, failure = append(failed, p), answer.Err
			}
			return !answer.Offset.Known
		})
	}
	if len(failed) == 0 {
		return logs, nil
	}
	slices.SortFunc(failed, model.TopicPartition.Compare)
	why := "the leader gave no offset"
	if failure != nil {
		why = fetch.Explain(failure)
	}
	return logs, fmt.Errorf("cannot read the log of %s: %s", model.FormatPartitions(failed), why)
}
