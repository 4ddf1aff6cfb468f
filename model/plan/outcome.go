package plan

import (
	"errors"
	"fmt"
	"slices"

	"lagtop/model"
	"lagtop/model/format"
)

// Outcome is what became of a plan that was sent to the broker.
type Outcome struct {
	// Plan is the plan as it stood at the moment of writing.
	Plan *Plan
	// Results has one for each partition that was written, sorted.
	Results []model.WriteResult
	// Entry is the change's number in the journal.
	Entry int
	// Err is a failure that is no one partition's: Kafka's refusal to delete the group.
	Err error
	// Notes are sentences on what else happened, such as the copy that was kept.
	Notes []string
}

// LeftoverError is why a change wrote no offset, after it had begun to copy records.
type LeftoverError struct {
	Reason error
	// Leftover says in a phrase what became of the copies.
	Leftover string
}

func (e *LeftoverError) Error() string { return e.Reason.Error() + "\n" + e.Leftover }
func (e *LeftoverError) Unwrap() error { return e.Reason }

// SplitLeftover takes a [LeftoverError] apart, and returns any other error as it is.
func SplitLeftover(err error) (leftover string, reason error) {
	if e, ok := errors.AsType[*LeftoverError](err); ok {
		return e.Leftover, e.Reason
	}
	return "", err
}

// Result is the partition's result, or nil if it was not written.
func (o *Outcome) Result(p model.TopicPartition) *model.WriteResult {
	i, found := slices.BinarySearchFunc(o.Results, p, func(r model.WriteResult, p model.TopicPartition) int { return r.Compare(p) })
	if !found {
		return nil
	}
	return &o.Results[i]
}

// Fate is what is known of one partition after a write.
type Fate string

// The fates of a partition.
const (
	Untouched   Fate = "untouched"
	Written     Fate = "written"
	Refused     Fate = "refused"
	Overwritten Fate = "overwritten" // accepted, and something else was read back
	Unverified  Fate = "unverified"  // nothing could be read back
)

// Fate judges by what was read back, and says the same in words.
func (o *Outcome) Fate(m *Move) (Fate, string) {
	r := o.Result(m.TopicPartition)
	switch {
	case r == nil:
		return Untouched, "left alone: " + m.Note
	case !r.ReadBack && r.Err == nil:
		return Unverified, "accepted, but could not be read back"
	case !r.ReadBack:
		return Unverified, "not confirmed: " + r.Err.Error()
	case r.Err != nil && (r.Stored != m.New || m.Old == m.New):
		return Refused, "refused: " + r.Err.Error()
	case !sameOffset(r.Stored, m.New):
		return Overwritten, "accepted, then replaced by another commit"
	case !m.New.Known:
		return Written, "removed"
	}
	return Written, "ok"
}

func (o *Outcome) with(fates ...Fate) []model.TopicPartition {
	return o.Plan.Partitions(func(m *Move) bool {
		fate, _ := o.Fate(m)
		return slices.Contains(fates, fate)
	})
}

// Complete reports whether everything was written and read back as planned.
func (o *Outcome) Complete() bool {
	return o.Err == nil && len(o.with(Refused, Overwritten, Unverified)) == 0
}

// Changed reports whether there is, or may be, something to undo.
func (o *Outcome) Changed() bool { return len(o.with(Written, Overwritten, Unverified)) > 0 }

// Summary says in a sentence or two which partitions changed.
func (o *Outcome) Summary() string {
	written := o.with(Written)
	switch {
	case o.Err != nil:
		return fmt.Sprintf("The group was not deleted: %v.", o.Err)
	case o.Complete() && o.Plan.DeletesGroup():
		return "The group is deleted."
	case o.Complete() && len(o.Plan.Partitions((*Move).Counted)) == 0:
		return fmt.Sprintf("Written and read back on %s.", format.Count(len(written), "partition"))
	case o.Complete():
		skipped, readAgain := o.Plan.Totals()
		return fmt.Sprintf("Written and read back on %s: %s skipped, %s to read again.",
			format.Count(len(written), "partition"), format.Count(skipped, "record"), format.Number(readAgain))
	case !o.Changed():
		return "Nothing was changed."
	}
	summary := "Only partly done."
	for _, part := range []struct {
		label string
		fate  Fate
	}{{"Changed", Written}, {"Not changed", Refused}, {"Already overwritten", Overwritten}, {"Not read back", Unverified}} {
		if partitions := o.with(part.fate); len(partitions) > 0 {
			summary += fmt.Sprintf(" %s: %s.", part.label, brief(partitions))
		}
	}
	return summary
}
