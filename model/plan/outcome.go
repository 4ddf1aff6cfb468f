package plan

import (
	"context"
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
	// Err is a failure that is no one partition's, that of deleting the group, and ErrOutcome what it means.
	Err        error
	ErrOutcome model.WriteOutcome
	// Copied is how many of the skipped records are in the copy.
	Copied int64
	// Notes are sentences on what else happened, such as the copy that was kept.
	Notes []string
}

// LeftoverError is why a change wrote no offset, after it had begun to copy records.
type LeftoverError struct {
	Reason error
	// Leftover says in a sentence what became of the copies.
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

// NotSent is the outcome of a plan that was given up for that reason.
func (p *Plan) NotSent(reason error) *Outcome {
	if errors.Is(reason, context.Canceled) {
		reason = errors.New("interrupted")
	}
	outcome := &Outcome{Plan: p}
	for _, partition := range p.Partitions((*Move).written) {
		outcome.Results = append(outcome.Results, model.WriteResult{TopicPartition: partition, Outcome: model.WriteNotSent, Err: reason})
	}
	if p.DeletesGroup() {
		outcome.Err, outcome.ErrOutcome = reason, model.WriteNotSent
	}
	return outcome
}

// NotSent reports whether any write never left this host.
func (o *Outcome) NotSent() bool {
	return o.ErrOutcome == model.WriteNotSent || len(o.with(NotSent)) > 0
}

// Result is the partition's result, or nil if it was not written.
func (o *Outcome) Result(p model.TopicPartition) *model.WriteResult {
	i, found := slices.BinarySearchFunc(o.Results, p, func(r model.WriteResult, p model.TopicPartition) int { return r.Compare(p) })
	if !found {
		return nil
	}
	return &o.Results[i]
}

// Status is what is known of one partition after a write.
type Status string

// The statuses of a partition.
const (
	Untouched   Status = "untouched"
	Written     Status = "written"
	Overwritten Status = "overwritten" // stored, and something else was read back
	Unverified  Status = "unverified"  // stored, and nothing could be read back
	Refused     Status = "refused"
	NotSent     Status = "not-sent"
	Unknown     Status = "unknown" // sent, never answered, and not read back
)

// Status judges one partition, and says the same in words.
func (o *Outcome) Status(m *Move) (Status, string) {
	r := o.Result(m.TopicPartition)
	switch {
	case r == nil:
		return Untouched, "left alone: " + m.Note
	case r.Outcome == model.WriteRefused:
		return Refused, "refused: " + r.Err.Error()
	case r.Outcome == model.WriteNotSent:
		return NotSent, "not sent: " + r.Err.Error()
	case r.Outcome == model.WriteUnknown:
		return Unknown, "not confirmed: " + r.Err.Error()
	case !r.ReadBack:
		return Unverified, "accepted, but could not be read back"
	case !sameOffset(r.Stored, m.New):
		return Overwritten, "accepted, then replaced by another commit"
	case !m.New.Known:
		return Written, "removed"
	}
	return Written, "ok"
}

func (o *Outcome) with(statuses ...Status) []model.TopicPartition {
	return o.Plan.Partitions(func(m *Move) bool {
		status, _ := o.Status(m)
		return slices.Contains(statuses, status)
	})
}

// Complete reports whether everything was written and read back as planned.
func (o *Outcome) Complete() bool {
	return o.Err == nil && len(o.with(Written, Untouched)) == len(o.Plan.Moves)
}

// Changed reports whether there is, or may be, something to undo.
func (o *Outcome) Changed() bool { return len(o.with(Written, Overwritten, Unverified, Unknown)) > 0 }

// Summary says in a sentence or two which partitions changed.
func (o *Outcome) Summary() string {
	written := format.Count(len(o.with(Written)), "partition")
	switch {
	case o.Err != nil && o.ErrOutcome == model.WriteUnknown:
		return fmt.Sprintf("It is unknown whether the group was deleted: %v.", o.Err)
	case o.Err != nil:
		return fmt.Sprintf("The group was not deleted: %v.", o.Err)
	case !o.Complete():
		return o.failureSummary()
	case o.Plan.DeletesGroup():
		return "The group is deleted."
	case len(o.Plan.Partitions((*Move).Counted)) == 0:
		return fmt.Sprintf("Written and read back on %s.", written)
	}
	skipped, readAgain := o.Plan.Totals()
	return fmt.Sprintf("Written and read back on %s: %s skipped, %s to read again.", written, format.Count(skipped, "record"), format.Number(readAgain))
}

func (o *Outcome) failureSummary() string {
	switch {
	case !o.Changed():
		first := o.Results[0]
		return fmt.Sprintf("Nothing was changed. The write was %s: %v.", first.Outcome, first.Err)
	case len(o.with(Unknown)) == len(o.Results):
		return fmt.Sprintf("It is unknown whether the change was stored, and it may still be: %v.", o.Results[0].Err)
	}
	summary := "Only partly done."
	for _, part := range []struct {
		label      string
		partitions []model.TopicPartition
	}{
		{"Changed", o.with(Written)}, {"Not changed", o.with(Refused, NotSent)},
		{"Already overwritten", o.with(Overwritten)}, {"Not read back", o.with(Unverified)}, {"Unknown", o.with(Unknown)},
	} {
		if len(part.partitions) > 0 {
			summary += fmt.Sprintf(" %s: %s.", part.label, brief(part.partitions))
		}
	}
	return summary
}
