package journal

import (
	"slices"
	"time"

	"lagtop/model"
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

// Entry is one change to one group's offsets.
type Entry struct {
	// ID counts a cluster's entries from 1. It, Time, User and Host are set by the first save.
	ID         int
	Time       time.Time
	User, Host string

	Group string
	Kind  Kind
	// Detail says what was asked for, such as "to earliest".
	Detail  string
	Changes []Change // by partition
}

// Change is one partition's part in an entry. An unknown commit is no commit.
type Change struct {
	model.TopicPartition
	// Before is what was stored, and After what was asked for.
	Before, After model.Maybe[model.Commit]
	// Settled means that the outcome was learned, and is Stored. A change that
	// is not settled may or may not have been made.
	Settled bool
	Stored  model.Maybe[model.Commit]
	// Refusal is why the write failed, if it did.
	Refusal string
}

// Changed reports whether the partition was changed, or may have been.
func (c *Change) Changed() bool {
	if c.Settled {
		return c.Stored != c.Before
	}
	return c.After != c.Before
}

// Intend notes a write that is about to be made. A partition that the entry
// already has keeps its first Before, so that a run of commits is undone as one.
func (e *Entry) Intend(p model.TopicPartition, before, after model.Maybe[model.Commit]) {
	i, found := e.find(p)
	if found {
		e.Changes[i] = Change{TopicPartition: p, Before: e.Changes[i].Before, After: after}
		return
	}
	e.Changes = slices.Insert(e.Changes, i, Change{TopicPartition: p, Before: before, After: after})
}

// Settle notes what became of the writes.
func (e *Entry) Settle(results []model.WriteResult) {
	for _, result := range results {
		i, found := e.find(result.TopicPartition)
		if !found {
			continue
		}
		change := &e.Changes[i]
		switch {
		case result.Err == nil:
			// What was read back may already be a consumer's newer commit, which is not ours.
			change.Settled, change.Stored = true, change.After
		case result.ReadBack:
			change.Settled, change.Stored = true, result.Stored
		}
		if result.Err != nil {
			change.Refusal = result.Err.Error()
		}
	}
}

func (e *Entry) find(p model.TopicPartition) (int, bool) {
	return slices.BinarySearchFunc(e.Changes, p, func(c Change, p model.TopicPartition) int { return c.Compare(p) })
}
