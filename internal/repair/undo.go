package repair

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
)

// chooseFromJournal takes the partitions that the change to be undone has touched.
func (d *draft) chooseFromJournal(ctx context.Context) error {
	entry, err := d.entryToUndo(ctx)
	if err != nil {
		return err
	}
	d.Number = int64(entry.ID)
	d.undoes = fmt.Sprintf("Change %d was %q, by %s on %s at %s.",
		entry.ID, string(entry.Kind)+" "+entry.Detail, entry.User, entry.Host, format.Time(entry.Time.Truncate(time.Second), time.Local))
	var gone []model.TopicPartition
	for _, change := range entry.Changes {
		switch {
		case !change.Changed():
		case d.exists(change.TopicPartition) != nil:
			gone = append(gone, change.TopicPartition)
		default:
			left := change.Stored
			if !change.Settled && d.sight.commits.At(change.TopicPartition) == change.After {
				left = change.After
			}
			d.positions = append(d.positions, plan.Position{TopicPartition: change.TopicPartition, Given: change.Before, Left: left})
		}
	}
	if len(gone) > 0 {
		d.warnings = append(d.warnings, fmt.Sprintf("Left out, because the topic is gone or may not be described: %s.", model.FormatPartitions(gone)))
	}
	return nil
}

func (d *draft) entryToUndo(ctx context.Context) (*journal.Entry, error) {
	entries, unreadable, err := journal.New(d.options.StateDir, d.sight.snapshot.ClusterID).Entries()
	if err != nil {
		return nil, err
	}
	var entry *journal.Entry
	for i := range entries {
		if e := &entries[i]; e.Group == d.Group && (int64(e.ID) == d.Number || d.Number == 0 && !e.Refused()) {
			entry = e
		}
	}
	for _, u := range slices.Backward(unreadable) {
		if int64(u.ID) == d.Number || d.Number == 0 && (entry == nil || u.ID > entry.ID) {
			return nil, fmt.Errorf("%w; it may be the change to undo, so name another by its number if you mean that one", u)
		}
	}
	switch {
	case entry != nil:
		return entry, nil
	case d.Number != 0:
		return nil, fmt.Errorf("the journal has no change %d to group %q", d.Number, d.Group)
	case d.sight.group.Status == model.GroupNotFound:
		return nil, d.unknownGroup(ctx, d.Group)
	}
	return nil, fmt.Errorf("the journal in %s has no change to group %q", d.options.StateDir, d.Group)
}
