package repair

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/offsetfile"
	"lagtop/model/plan"
)

// Preview works out what a request would do to some groups, and changes nothing. The requests differ only in their
// groups. What waiting or a choice of the user's could cure is in the plans; anything else is an error,
// which is a [*plan.GroupErrors] if it concerns some of several groups.
func (r *Repairer) Preview(ctx context.Context, requests ...plan.Request) (plan.Plans, error) {
	p, err := r.newPreview(ctx, requests[0])
	if err != nil {
		return nil, err
	}
	return p.run(ctx, requests)
}

// preview gathers what a change's plans are made from. Each step asks about all groups at once.
type preview struct {
	*Repairer
	hints
	// common is what all groups are asked for.
	common plan.Request

	// byGroup has the journal's entries from before the views. Only an undo needs to know if any is missing.
	byGroup    map[string][]journal.Entry
	unreadable []journal.Unreadable
	// file is that of FromFile, and source the group of ToGroup.
	file   *offsetfile.File
	source *groupView

	drafts   []*draft
	metadata *admin.Metadata
}

// draft is one group's part of a preview.
type draft struct {
	*preview
	plan.Request
	// err is the first reason why the group cannot be changed.
	err error

	entries []journal.Entry
	view    *groupView
	// rows are the file's for the group, and undone the entry that an undo takes back.
	rows   []offsetfile.Row
	undone *journal.Entry

	positions []plan.Position
	// recordTimes has the times that finding the targets brought with it.
	recordTimes map[model.TopicPartition]time.Time
	warnings    []string
	plan        *plan.Plan
}

// newPreview reads the journal and the file, which may say which groups the change is for.
func (r *Repairer) newPreview(ctx context.Context, request plan.Request) (*preview, error) {
	changes, err := r.Journal(ctx)
	if err != nil {
		return nil, err
	}
	entries, unreadable, err := changes.Entries()
	if err != nil && request.Mode == plan.Undo {
		return nil, err
	}
	p := &preview{Repairer: r, hints: r.newHints(ctx), common: request, byGroup: entriesByGroup(entries), unreadable: unreadable}
	if request.Mode != plan.FromFile {
		return p, nil
	}
	p.file, err = readOffsetFile(ctx, request.Source)
	return p, err
}

func entriesByGroup(entries []journal.Entry) map[string][]journal.Entry {
	byGroup := map[string][]journal.Entry{}
	for _, entry := range entries {
		byGroup[entry.Group] = append(byGroup[entry.Group], entry)
	}
	return byGroup
}

func (p *preview) run(ctx context.Context, requests []plan.Request) (plan.Plans, error) {
	if p.common.Keep.File != "" && len(requests) > 1 {
		return nil, &plan.Refusal{Cause: plan.CannotKeep, Text: "a file holds the skipped records of one group; copy those of several to a topic"}
	}
	for _, request := range requests {
		p.drafts = append(p.drafts, &draft{preview: p, Request: request, entries: p.byGroup[request.Group], recordTimes: map[model.TopicPartition]time.Time{}})
	}
	for _, step := range []func(context.Context) error{p.readGroups, p.choosePartitions, p.locate} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	p.eachDraft(func(d *draft) error { return d.makePlan(ctx) })
	var plans plan.Plans
	errs := plan.GroupErrors{Total: len(p.drafts)}
	for _, d := range p.drafts {
		errs.Add(d.Group, d.err)
		plans = append(plans, d.plan)
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	p.observeActivity(ctx)
	p.describeRecords(ctx)
	for _, d := range p.drafts {
		d.plan.Warn(d.view.group)
		warnOfEarlierSkips(d.plan, d.entries)
	}
	return plans, nil
}

// eachDraft takes a step for each group that has not failed yet, so that all failures can be told together.
func (p *preview) eachDraft(step func(*draft) error) {
	for _, d := range p.drafts {
		if d.err == nil {
			d.err = step(d)
		}
	}
}

func (p *preview) groups() (names []string) {
	for _, d := range p.drafts {
		names = append(names, d.Group)
	}
	return names
}

func (p *preview) readGroups(ctx context.Context) error {
	names := p.groups()
	if p.common.Mode == plan.ToGroup {
		names = append(names, p.common.Source)
	}
	views, err := p.look(ctx, names)
	if err != nil {
		return err
	}
	p.eachDraft(func(d *draft) error {
		d.view = views[d.Group]
		if d.MayCreate() {
			return d.view.err
		}
		return p.requireExisting(d.view)
	})
	if p.common.Mode != plan.ToGroup {
		return nil
	}
	p.source = views[p.common.Source]
	if err := p.requireExisting(p.source); err != nil {
		return errors.New(err.Error()) // no UnknownGroupError, since creating that group would not help
	}
	return nil
}

// locate gives each position its commit, its log, and the offset for a time.
func (p *preview) locate(ctx context.Context) error {
	var partitions []model.TopicPartition
	p.eachDraft(func(d *draft) error {
		partitions = append(partitions, d.partitions()...)
		return nil
	})
	// Ends come first: a record that arrives between the two requests is then never skipped.
	logs, err := p.readLogs(ctx, partitions)
	if err != nil {
		return err
	}
	var found map[model.TopicPartition]admin.Listed
	if p.common.Mode == plan.ToTime {
		found = p.admin.ListOffsets(ctx, distinct(partitions), admin.At(p.common.Time))
	}
	p.eachDraft(func(d *draft) error { return d.locateIn(logs, found) })
	return nil
}

func (d *draft) partitions() []model.TopicPartition {
	partitions := make([]model.TopicPartition, len(d.positions))
	for i := range d.positions {
		partitions[i] = d.positions[i].TopicPartition
	}
	return partitions
}

func (d *draft) locateIn(logs logs, atTime map[model.TopicPartition]admin.Listed) error {
	if err := logs.failure(&d.Request, d.partitions()); err != nil {
		return err
	}
	for i := range d.positions {
		position := &d.positions[i]
		p, given := position.TopicPartition, &position.Given.Value.Offset
		position.Old, position.Log = d.view.commits.At(p), logs.bounds[p]
		switch at := atTime[p]; {
		case at.Err != nil:
			return fmt.Errorf("looking up that time in %s: %s", p, admin.Explain(at.Err))
		case at.Offset.Known() && at.Offset.Value() < position.Log.End.Value():
			position.Given, d.recordTimes[p] = model.Some(model.Commit{Offset: at.Offset.Value()}), time.UnixMilli(at.Timestamp)
		case *given == offsetfile.Earliest:
			*given = position.Log.Start.Value()
		case *given == offsetfile.Latest:
			*given = position.Log.End.Value()
		}
	}
	return nil
}

func (d *draft) makePlan(ctx context.Context) (err error) {
	d.plan, err = plan.New(d.Request, d.positions)
	if err != nil {
		return err
	}
	d.plan.Warnings, d.plan.EarlierChanges = d.warnings, finishedChanges(d.entries)
	if d.undone != nil {
		d.plan.Undoes = fmt.Sprintf("Change %d was %s.", d.undone.ID, describeEntry(d.undone))
	}
	if d.file != nil {
		d.plan.FileFormat = d.file.Format
	}
	if err := d.checkKeep(ctx, d.plan); err != nil {
		return &plan.Refusal{Cause: plan.CannotKeep, Text: err.Error()}
	}
	return nil
}
