package repair

import (
	"fmt"
	"slices"

	"lagtop/internal/repair/journal"
	"lagtop/model"
	"lagtop/model/plan"
)

// groupsOfChange names the groups that a numbered change has, or may have, changed.
func (p *preview) groupsOfChange() (groups []string, err error) {
	found := false
	for group, entries := range p.byGroup {
		for _, e := range entries {
			if int64(e.ID) != p.common.Number || e.Kind == journal.Replay {
				continue
			}
			if found = true; !e.Refused() {
				groups = append(groups, group)
			}
		}
	}
	switch {
	case !found:
		return nil, p.missingChange("")
	case len(groups) == 0:
		return nil, fmt.Errorf("change %d failed, so there is nothing to undo", p.common.Number)
	}
	return groups, nil
}

// missingChange says why the numbered change is not among the entries. whose ends the sentence.
func (p *preview) missingChange(whose string) error {
	number := p.common.Number
	for _, unreadable := range p.unreadable {
		if int64(unreadable.ID) == number {
			return unreadable
		}
	}
	if slices.ContainsFunc(p.byGroup[""], func(e journal.Entry) bool { return int64(e.ID) == number && e.Kind == journal.Replay }) {
		return fmt.Errorf("change %d is a replay, which cannot be undone", number)
	}
	return fmt.Errorf("the journal has no change %d%s", number, whose)
}

// findUndone finds the group's entry that is to be undone.
func (d *draft) findUndone() (err error) {
	find := d.numberedEntry
	if d.Number == 0 {
		find = d.latestEntry
	}
	switch d.undone, err = find(); {
	case err != nil:
		return err
	case d.undone == nil && !d.view.exists():
		return d.unknownGroup(d.Group)
	case d.undone == nil:
		return fmt.Errorf("the journal in %s has no change to group %q", d.options.StateDir, d.Group)
	}
	d.Number = int64(d.undone.ID)
	return nil
}

// chooseFromJournal takes the partitions that the change to be undone has touched.
func (d *draft) chooseFromJournal() {
	var gone []model.TopicPartition
	for _, change := range d.undone.Changes {
		switch _, exists := d.metadata.Topic(change.Topic).Leader(change.Partition); {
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
}

func (d *draft) numberedEntry() (*journal.Entry, error) {
	for i := range d.entries {
		if int64(d.entries[i].ID) == d.Number {
			return &d.entries[i], nil
		}
	}
	return nil, d.missingChange(fmt.Sprintf(" to group %q", d.Group))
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
