package repair

import (
	"fmt"
	"slices"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
)

// finishedChanges lists the entries whose effect a look that begins now will see.
func finishedChanges(entries []journal.Entry) (ids []int) {
	for i := range entries {
		if e := &entries[i]; e.Settled() && !e.Refused() {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// otherChanges returns what others have done to the group from outside since the
// preview, as far as the journal tells: each entry with only the writes that were made.
func (a *attempt) otherChanges(commits model.Commits) ([]journal.Entry, error) {
	entries, _, err := a.journal.EntriesOf(a.previewed.Group)
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool {
		// One who commits while consuming is a consumer, even if that is lagtop.
		return e.ID == a.entry.ID || e.Kind == journal.Commit || slices.Contains(a.previewed.EarlierChanges, e.ID)
	})
	for i := range entries {
		entries[i].Changes = slices.DeleteFunc(entries[i].Changes, func(c journal.Change) bool { return c.Left(commits.At(c.TopicPartition)) == c.Before })
	}
	return entries, err
}

// discountOtherChanges keeps the commits of other changes from being taken for those of a running consumer.
func (a *attempt) discountOtherChanges(commits model.Commits) {
	entries, _ := a.otherChanges(commits) // checkOtherChanges reports a failure
	for _, entry := range entries {
		for _, change := range entry.Changes {
			if change.After == commits.At(change.TopicPartition) {
				a.activity.Expect(change.TopicPartition, change.After)
			}
		}
	}
}

// checkOtherChanges refuses a plan whose preview another change has outdated. Two people
// who both shift past one bad record must not skip two. The group's lock must be held.
func (a *attempt) checkOtherChanges(commits model.Commits) error {
	entries, err := a.otherChanges(commits)
	for _, entry := range slices.Backward(entries) {
		for _, change := range entry.Changes {
			if a.previewed.OutdatedBy(change.TopicPartition, change.After) {
				return &plan.Refusal{Cause: plan.ChangedByAnother, Text: fmt.Sprintf("change %d moved %s to %s after the preview: it was %s",
					entry.ID, change.TopicPartition, plan.OffsetText(change.After), describeEntry(&entry))}
			}
		}
	}
	return err
}

// describeEntry says what was done, by whom and when.
func describeEntry(e *journal.Entry) string {
	return fmt.Sprintf("%q, by %s on %s at %s", string(e.Kind)+" "+e.Detail, e.User, e.Host, format.Time(e.Time.Truncate(time.Second), time.Local))
}
