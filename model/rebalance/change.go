package rebalance

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/model"
)

// maxChangeDelay is how long after its journal entry a change may be written, since skipped records are copied first.
const maxChangeDelay = 10 * time.Minute

type changeKey struct {
	id    int
	group string
}

// addChanges gives each of the journal's entries an event, which it keeps up to date: a run of commits is one entry that grows.
func (t *Timeline) addChanges(view *View, s *model.Snapshot) {
	var fresh []*Event
	for i := range s.Changes {
		change := &s.Changes[i]
		key := changeKey{change.ID, change.Group}
		old := t.changes[key]
		if change.Time.Before(s.OffsetLog.Horizon) || old != nil && slices.Equal(old.Change.Moves, change.Moves) {
			continue
		}
		e := changeEvent(change)
		t.changes[key] = e
		if old == nil {
			fresh = append(fresh, e)
		} else if at := slices.Index(t.added, old); at >= 0 {
			e.ID, t.added = old.ID, slices.Clone(t.added)
			t.added[at] = e
		}
	}
	view.added = t.added
	t.Complete(view, fresh)
}

func changeEvent(change *model.OffsetChange) *Event {
	e := &Event{Kind: KindChange, Group: change.Group, Time: change.Time, Change: change}
	var unconfirmed []model.TopicPartition
	for _, move := range change.Moves {
		if move.From.Known {
			e.Offsets = append(e.Offsets, OffsetChange{TopicPartition: move.TopicPartition, From: move.From.Value, To: move.To})
		}
		if move.Unconfirmed {
			unconfirmed = append(unconfirmed, move.TopicPartition)
		}
	}
	e.Evidence = []string{fmt.Sprintf("It is change %d in the journal.", change.ID)}
	if change.Detail != "" {
		e.Evidence[0] = fmt.Sprintf("It is change %d in the journal: %s.", change.ID, change.Detail)
	}
	if len(unconfirmed) > 0 {
		e.Evidence = append(e.Evidence, "Kafka did not confirm the write of "+partitionList(unconfirmed)+".")
	}
	return e
}

// changeSummary gives "ana on ops-1 ran lagtop skip: offsets of orders/3 moved forward by 1; copy in /tmp/bad.jsonl".
func (e *Event) changeSummary() string {
	c := e.Change
	summary := c.User + " on " + c.Host + " ran lagtop " + string(c.Kind) + ": "
	var moved, removed Event
	var first []model.TopicPartition
	for _, move := range c.Moves {
		change := OffsetChange{TopicPartition: move.TopicPartition, From: move.From.Value, To: move.To}
		switch {
		case !move.To.Known:
			removed.Offsets = append(removed.Offsets, change)
		case !move.From.Known || move.From == move.To:
			first = append(first, move.TopicPartition)
		default:
			moved.Offsets = append(moved.Offsets, change)
		}
	}
	var parts []string
	if len(moved.Offsets) > 0 {
		parts = append(parts, moved.resetSummary())
	}
	if len(first) > 0 {
		parts = append(parts, "offsets of "+partitionList(first)+" were set")
	}
	if len(removed.Offsets) > 0 {
		parts = append(parts, "offsets of "+removed.changedPartitions()+" were deleted")
	}
	if c.Copy != "" {
		parts = append(parts, "the copy is in "+c.Copy)
	}
	return summary + strings.Join(parts, "; ")
}

// WithoutOwnChanges leaves out each move or removal of offsets that one of lagtop's changes among the events accounts for.
func WithoutOwnChanges(events []*Event) []*Event {
	changes := slices.DeleteFunc(slices.Clone(events), func(e *Event) bool { return e.Kind != KindChange })
	if len(changes) == 0 {
		return events
	}
	return slices.DeleteFunc(slices.Clone(events), func(e *Event) bool {
		return e.Kind != KindChange && slices.ContainsFunc(changes, func(change *Event) bool { return change.accountsFor(e) })
	})
}

func (e *Event) accountsFor(seen *Event) bool {
	delay := seen.Time.Sub(e.Time)
	seenInTime := -maxSnapshotGap <= delay && delay <= maxChangeDelay
	if len(seen.Offsets) == 0 || seen.Group != e.Group || !seenInTime {
		return false
	}
	return !slices.ContainsFunc(seen.Offsets, func(move OffsetChange) bool { return !e.Has(move) })
}

// Has reports whether the event has a move, or one that crosses some of the same
// offsets the same way: a consumer may have moved on before a refresh saw it.
func (e *Event) Has(move OffsetChange) bool {
	i, found := slices.BinarySearchFunc(e.Offsets, move.TopicPartition, OffsetChange.Compare)
	if !found {
		return false
	}
	own := e.Offsets[i]
	if !own.To.Known || !move.To.Known {
		return own.To == move.To
	}
	back := max(own.To.Value, move.To.Value) < min(own.From, move.From)
	forward := max(own.From, move.From) < min(own.To.Value, move.To.Value)
	return back || forward
}
