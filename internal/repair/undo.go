package repair

import (
	"context"
	"fmt"
	"slices"

	"lagtop/internal/repair/journal"
	"lagtop/model"
	"lagtop/model/plan"
)

// chooseFromJournal takes the partitions that the change to be undone has touched.
func (d *draft) chooseFromJournal(ctx context.Context) error {
	choose := d.numberedEntry
	if d.Number == 0 {
		choose = d.latestEntry
	}
	entry, err := choose()
	switch {
	case err != nil:
		return err
	case entry == nil && !d.view.exists():
		return d.unknownGroup(ctx, d.Group)
	case entry == nil:
		return fmt.Errorf("the journal in %s has no change to group %q", d.options.StateDir, d.Group)
	}
	d.Number = int64(entry.ID)
	d.undoes = fmt.Sprintf("Change %d was %s.", entry.ID, describeEntry(entry))
	metadata, err := describeTopics(ctx, d.admin, entry.Changes, func(c journal.Change) string { return c.Topic })
	if err != nil {
		return err
	}
	var gone []model.TopicPartition
	for _, change := range entry.Changes {
		switch _, exists := metadata.Topic(change.Topic).Leader(change.Partition); {
		case !change.Changed():
		case !exists:
			gone = append(gone, change.TopicPartition)
		default:
			left := change.Left(d.view.commits.At(change.TopicPartition))
			d.positions = append(d.positions, plan.Position{TopicPartition: change.TopicPartition, Given: change.Before, Left: left})
		}
	}
	if len(gone) > 0 {
		d.warnings = append(d.warnings, fmt.Sprintf("Left out, because the topic is gone or may not be described: %s.", model.FormatPartitions(gone)))
	}
	return nil
}

func (d *draft) numberedEntry() (*journal.Entry, error) {
	for i := range d.entries {
		if int64(d.entries[i].ID) == d.Number {
			return &d.entries[i], nil
		}
	}
	for _, unreadable := range d.unreadable {
		if int64(unreadable.ID) == d.Number {
			return nil, unreadable
		}
	}
	if d.isReplay(int(d.Number)) {
		return nil, fmt.Errorf("change %d is a replay, which cannot be undone", d.Number)
	}
	return nil, fmt.Errorf("the journal has no change %d to group %q", d.Number, d.Group)
}

// latestEntry is the group's latest change that was not refused, or nil. It is an
// error if a later entry cannot be read, since nobody can tell whose that is.
func (d *draft) latestEntry() (*journal.Entry, error) {
	latest := latestChange(d.entries)
	for _, unreadable := range slices.Backward(d.unreadable) {
		if latest == nil || unreadable.ID > latest.ID {
			return nil, fmt.Errorf("%w; it may be the last change to this group, so name the one to undo: lagtop undo --list gives the number for --change", unreadable)
		}
	}
	return latest, nil
}

func latestChange(entries []journal.Entry) *journal.Entry {
	for _, entry := range slices.Backward(entries) {
		if !entry.Refused() {
			return &entry
		}
	}
	return nil
}

// isReplay follows a successful [Repairer.Journal].
func (r *Repairer) isReplay(id int) bool {
	entries, _, _ := r.journal.Load().Entries() // it only chooses between two errors
	return slices.ContainsFunc(entries, func(e journal.Entry) bool { return e.ID == id && e.Kind == journal.Replay })
}
