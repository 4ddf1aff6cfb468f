package journal

import (
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/plan"
)

// Kind is the action that made a change.
type Kind string

// The actions that change offsets.
const (
	Reset  Kind = "reset"
	Skip   Kind = "skip"
	Undo   Kind = "undo"
	Delete Kind = "delete"
	Commit Kind = "commit"
)

// Entry is one group's part in a change.
type Entry struct {
	// ID counts a cluster's changes from 1, and is the same for all groups of one. It, Time, User and Host are set by the first save.
	ID         int
	Time       time.Time
	User, Host string

	Group string
	Kind  Kind
	// Detail says what was asked for, such as "to earliest".
	Detail  string
	Changes []Change // by partition
	// Copy is where the skipped records go, if anywhere. A file's path is absolute.
	Copy plan.Keep
	// Sending is set for a [Replay].
	Sending *Sending
}

// Change is one partition's part in an entry. An unknown commit is no commit.
type Change struct {
	model.TopicPartition
	// Before is what was stored, and After what was asked for.
	Before, After model.Maybe[model.Commit]
	// Stored is where lagtop last knew that it had left the partition. Unless
	// the change is Settled, the write of After may or may not have been made since.
	Settled bool
	Stored  model.Maybe[model.Commit]
	// Refusal is why the write failed, if it did.
	Refusal string
}

// Changed reports whether the partition was changed, or may have been.
func (c *Change) Changed() bool {
	return c.Stored != c.Before || !c.Settled && c.After != c.Before
}

// Left is where the change left the partition. The current commit decides for a write that got no answer.
func (c *Change) Left(current model.Maybe[model.Commit]) model.Maybe[model.Commit] {
	if !c.Settled && current == c.After {
		return c.After
	}
	return c.Stored
}

// Intend notes a write that is about to be made. A partition that the entry
// already has keeps its first Before, so that a run of commits is undone as one.
func (e *Entry) Intend(p model.TopicPartition, before, after model.Maybe[model.Commit]) {
	i, found := e.find(p)
	if found {
		e.Changes[i] = Change{TopicPartition: p, Before: e.Changes[i].Before, After: after, Stored: before}
		return
	}
	e.Changes = slices.Insert(e.Changes, i, Change{TopicPartition: p, Before: before, After: after, Stored: before})
}

// Settle notes what became of the writes.
func (e *Entry) Settle(results []model.WriteResult) {
	for _, result := range results {
		i, found := e.find(result.TopicPartition)
		if !found {
			continue
		}
		change := &e.Changes[i]
		change.Settled = result.Outcome != model.WriteUnknown
		if result.Err == nil {
			change.Stored = change.After
		} else {
			change.Refusal = result.Err.Error()
		}
	}
}

// Abandon notes that none of the intended writes was sent.
func (e *Entry) Abandon(reason error) {
	for i := range e.Changes {
		e.Changes[i].Settled, e.Changes[i].Refusal = true, reason.Error()
	}
}

func (e *Entry) find(p model.TopicPartition) (int, bool) {
	return slices.BinarySearchFunc(e.Changes, p, func(c Change, p model.TopicPartition) int { return c.Compare(p) })
}

// Refused reports whether the change is known to have failed on every partition.
func (e *Entry) Refused() bool {
	return len(e.Changes) > 0 && !slices.ContainsFunc(e.Changes, func(c Change) bool { return c.Refusal == "" || c.Changed() })
}

// Settled reports whether it is known what became of every write.
func (e *Entry) Settled() bool {
	return !slices.ContainsFunc(e.Changes, func(c Change) bool { return !c.Settled })
}

// Complete reports whether every write is known to have been stored.
func (e *Entry) Complete() bool {
	return e.Settled() && !e.Refused() && !slices.ContainsFunc(e.Changes, func(c Change) bool { return c.Stored != c.After })
}
