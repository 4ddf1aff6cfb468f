package rebalance

import (
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// minQuietBeforeReset is how long the commits of a group without members must have
// stood still for a move forward to be a reset, and not a consumer such as Flink.
const minQuietBeforeReset = 15 * time.Minute

// offsetWatch finds commits that were reset or removed between two refreshes.
type offsetWatch struct {
	// emptyFor counts the refreshes in a row without members, and advancedAt is the last to show commits advance all the same.
	emptyFor   int
	advancedAt model.Timestamp
	// due is when the offsets of an empty group were to expire. The offsets topic no longer tells once they are gone.
	due model.Timestamp
}

func (w *offsetWatch) note(g *model.Group, log *model.OffsetLog) {
	if due := log.Expiry(g); due.Known || g.State != model.StateEmpty {
		w.due = model.TimestampOf(due.Value)
	}
}

// sameExpiry reports whether two of a group's entries in the offsets topic, which may be nil, make the same rows due at the same time.
func sameExpiry(a, b *model.GroupCommits) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.EmptySince == b.EmptySince
}

// groupChange is two descriptions of one group, each with its snapshot. after has no rows if the group is gone.
type groupChange struct {
	before, after *model.Group
	was, now      *model.Snapshot
}

func (w *offsetWatch) observe(s groupChange) []*Event {
	var back, forward, removed, dropped []OffsetChange
	var topic, former *model.Topic
	for i := range s.before.Rows {
		old := &s.before.Rows[i]
		row := s.after.Row(old.TopicPartition)
		if !old.Committed.Known() || showsNoChange(old, row) {
			continue
		}
		change := OffsetChange{TopicPartition: old.TopicPartition, From: old.Committed.Value()}
		if topic == nil || topic.Name != old.Topic {
			topic, former = s.now.Topic(old.Topic), s.was.Topic(old.Topic)
		}
		deleted := row != nil && row.Fault == model.StatusTopicMissing
		recreated := topic != nil && former != nil && topic.ID != former.ID
		switch {
		case deleted, recreated:
			dropped = append(dropped, change)
		case topic == nil: // Kafka leaves out the commits of a topic that we may no longer describe
		case row == nil || !row.Committed.Known():
			removed = append(removed, change)
		case row.Committed.Value() < old.Committed.Value():
			change.To = row.Committed.Maybe()
			back = append(back, change)
		case s.after.State == model.StateEmpty: // members move commits forward all the time
			change.To = row.Committed.Maybe()
			forward = append(forward, change)
		}
	}

	var events []*Event
	if reset := w.reset(s, back, forward); reset != nil {
		events = append(events, reset)
	}
	if len(dropped) > 0 {
		events = append(events, &Event{Kind: KindOffsetsDeleted, Offsets: dropped, Evidence: []string{"Their topic was deleted."}})
	}
	if len(removed) > 0 {
		events = append(events, w.removal(s, removed))
	}
	return events
}

// showsNoChange reports whether a row, which may be nil, has the old commit or was not read.
func showsNoChange(old, row *model.Row) bool {
	if row == nil {
		return false
	}
	return row.Committed == old.Committed || row.Stale || row.Fault == model.StatusDenied
}

func (w *offsetWatch) reset(s groupChange, back, forward []OffsetChange) *Event {
	// Members and commits are read side by side, so a last commit can show one refresh after its member left.
	idle := w.emptyFor >= 1 && s.before.State == model.StateEmpty && s.after.State == model.StateEmpty
	w.emptyFor++
	if s.before.State != model.StateEmpty {
		w.emptyFor = 0
	}
	quiet := s.after.ReadAt.Sub(w.advancedAt.Time()) >= minQuietBeforeReset
	if idle && len(forward) > 0 && len(back) == 0 {
		w.advancedAt = model.TimestampOf(s.after.ReadAt)
	}
	usuallyHasMembers := s.after.ProtocolType != ""
	skippedForward := len(forward) > 0 && quiet && usuallyHasMembers
	switch {
	case idle && (len(back) > 0 || skippedForward):
		return &Event{Kind: KindOffsetsReset, Offsets: merged(back, forward), Evidence: []string{"The group had no members."}}
	case len(back) > 0:
		return &Event{Kind: KindOffsetsReset, Offsets: back}
	}
	return nil
}

func merged(a, b []OffsetChange) []OffsetChange {
	all := append(a, b...)
	slices.SortFunc(all, func(a, b OffsetChange) int { return a.Compare(b.TopicPartition) })
	return all
}

// removal tells deletion from expiry where the offsets topic has told when they were due.
func (w *offsetWatch) removal(s groupChange, removed []OffsetChange) *Event {
	e := &Event{Kind: KindOffsetsRemoved, Offsets: removed}
	retention := s.was.OffsetLog.Retention
	due, known := w.due.Get()
	if at := s.before.Row(removed[0].TopicPartition).CommittedAt; s.before.State != model.StateEmpty && at.Known() {
		due, known = at.Time().Add(retention.Value), true // a topic that the members no longer read
	}
	switch {
	case !known || !retention.Known:
	case due.After(s.now.Time.Add(timerSlack)):
		e.Kind, e.Evidence = KindOffsetsDeleted, []string{fmt.Sprintf("They were not due to expire for another %s.", ago(s.now.Time, due))}
	default:
		e.Kind, e.Evidence = KindOffsetsExpired, []string{fmt.Sprintf("They had gone unused for the cluster's offsets.retention.minutes, %s.", format.Duration(retention.Value))}
	}
	return e
}
