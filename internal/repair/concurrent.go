package repair

import (
	"fmt"
	"slices"
	"time"

	"lagtop/internal/repair/journal"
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

// otherChanges returns, by group, what others have done to the pending groups from outside since the
// preview, as far as the journal tells: each entry with only the writes that were made.
func (a *attempt) otherChanges() (map[string][]journal.Entry, error) {
	all, _, err := a.journal.Entries()
	byGroup := entriesByGroup(all)
	for _, g := range a.pending {
		entries := slices.DeleteFunc(byGroup[g.previewed.Group], func(e journal.Entry) bool {
			// One who commits while consuming is a consumer, even if that is lagtop.
			return e.ID == a.id() || e.Kind == journal.Commit || slices.Contains(g.previewed.EarlierChanges, e.ID)
		})
		for i := range entries {
			entries[i].Changes = slices.DeleteFunc(entries[i].Changes, func(c journal.Change) bool { return c.Left(g.view.commits.At(c.TopicPartition)) == c.Before })
		}
		byGroup[g.previewed.Group] = entries
	}
	return byGroup, err
}

// discountOtherChanges keeps the commits of other changes from being taken for those of a running consumer.
func (g *groupChange) discountOtherChanges(entries []journal.Entry) {
	for _, entry := range entries {
		for _, change := range entry.Changes {
			if change.After == g.view.commits.At(change.TopicPartition) {
				g.activity.Expect(change.TopicPartition, change.After)
			}
		}
	}
}

// checkOtherChanges refuses a plan whose preview another change has outdated. Two people
// who both shift past one bad record must not skip two. The group's lock must be held.
func (g *groupChange) checkOtherChanges(entries []journal.Entry) error {
	for _, entry := range slices.Backward(entries) {
		for _, change := range entry.Changes {
			if g.previewed.OutdatedBy(change.TopicPartition, change.After) {
				return &plan.Refusal{Cause: plan.ChangedByAnother, Text: fmt.Sprintf("change %d moved %s to %s after the preview: it was %s",
					entry.ID, change.TopicPartition, plan.OffsetText(change.After), describeEntry(&entry))}
			}
		}
	}
	return nil
}

// describeEntry says what was done, by whom and when.
func describeEntry(e *journal.Entry) string {
	return fmt.Sprintf("%q, by %s on %s at %s", string(e.Kind)+" "+e.Detail, e.User, e.Host, format.Time(e.Time.Truncate(time.Second), time.Local))
}
