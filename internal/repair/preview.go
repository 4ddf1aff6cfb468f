package repair

import (
	"context"
	"fmt"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/plan"
)

// Preview works out what a request would do, and changes nothing. What waiting
// or a choice of the user's could cure is in the plan; anything else is an error.
func (r *Repairer) Preview(ctx context.Context, request plan.Request) (*plan.Plan, error) {
	d := &draft{Repairer: r, Request: request, recordTimes: map[model.TopicPartition]time.Time{}}
	for _, step := range []func(context.Context) error{d.readJournal, d.readGroup, d.choose, d.locate} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	p, err := plan.New(d.Request, d.positions)
	if err != nil {
		return nil, err
	}
	p.Undoes, p.Warnings, p.EarlierChanges = d.undoes, d.warnings, finishedChanges(d.entries)
	if err := d.checkKeep(ctx, p); err != nil {
		return nil, &plan.Refusal{Cause: plan.CannotKeep, Text: err.Error()}
	}
	d.observeActivity(ctx, p)
	r.describeRecords(ctx, p, d.recordTimes)
	p.Warn(d.view.group)
	warnOfEarlierSkips(p, d.entries)
	return p, nil
}

// draft gathers what a plan is made from.
type draft struct {
	*Repairer
	plan.Request

	// entries are the group's, from before the view. Only an undo needs to know if any is missing.
	entries    []journal.Entry
	unreadable []journal.Unreadable
	view       *groupView

	positions []plan.Position
	// recordTimes has the times that finding the targets brought with it.
	recordTimes map[model.TopicPartition]time.Time
	undoes      string
	warnings    []string
}

func (d *draft) readJournal(ctx context.Context) error {
	changes, err := d.Journal(ctx)
	if err != nil {
		return err
	}
	d.entries, d.unreadable, err = changes.EntriesOf(d.Group)
	if d.Mode == plan.Undo {
		return err
	}
	return nil
}

func (d *draft) readGroup(ctx context.Context) (err error) {
	look := d.lookAtExisting
	if d.MayCreate() {
		look = d.look
	}
	d.view, err = look(ctx, d.Group)
	return err
}

// locate gives each position its commit, its log, and the offset for a time.
func (d *draft) locate(ctx context.Context) error {
	partitions := make([]model.TopicPartition, len(d.positions))
	for i := range d.positions {
		partitions[i] = d.positions[i].TopicPartition
	}
	// Ends come first: a record that arrives between the two requests is then never skipped.
	logs, err := d.logs(ctx, partitions)
	if err != nil && d.Mode != plan.Delete {
		return err
	}
	var found map[model.TopicPartition]admin.Listed
	if d.Mode == plan.ToTime {
		found = d.admin.ListOffsets(ctx, partitions, admin.At(d.Time))
	}
	for i, p := range partitions {
		position := &d.positions[i]
		position.Old, position.Log = d.view.commits.At(p), logs[p]
		switch at := found[p]; {
		case at.Err != nil:
			return fmt.Errorf("looking up that time in %s: %s", p, admin.Explain(at.Err))
		case at.Offset.Known && at.Offset.Value < position.Log.End.Value:
			position.Given, d.recordTimes[p] = model.Some(model.Commit{Offset: at.Offset.Value}), time.UnixMilli(at.Timestamp)
		}
	}
	return nil
}
