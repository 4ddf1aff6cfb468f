package history

import (
	"time"

	"lagtop/model"
)

// ActivityTracker follows when one group is in use. The zero ActivityTracker is ready.
type ActivityTracker struct {
	recorder   model.ActivityRecorder
	hadMembers bool
	// changesUntil is the time of the latest change of membership that has been taken in. It is zero before the first snapshot.
	changesUntil model.Timestamp
}

// Created says that the group has come into being since the last snapshot. Call it before Observe.
func (t *ActivityTracker) Created() { t.recorder.Created() }

// Observe takes in a group of the next snapshot, and returns all that is known of its activity, the snapshot's past included.
// broken is [Tracker.BreaksAt]. A snapshot that the tracker skips can be left out.
func (t *ActivityTracker) Observe(s *model.Snapshot, g *model.Group, changes []Change, broken bool) model.Activity {
	now := s.Time.Round(0)
	first := !t.changesUntil.Known()
	if first {
		t.changesUntil = model.TimestampOf(now)
	} else if broken || g.Status != model.GroupOK {
		t.recorder.Break()
		t.hadMembers, t.changesUntil = false, model.TimestampOf(now)
	}
	if g.Status == model.GroupOK {
		t.observeMembers(g, now, first)
	}
	activity := t.recorder.Activity()
	if last := len(changes) - 1; last >= 0 && model.TimestampOf(changes[last].Time) > t.changesUntil && hasNoMembers(g) {
		// A member came and went between two refreshes.
		t.changesUntil = model.TimestampOf(changes[last].Time)
		t.recorder.HasMembers(changes[last].Time, activity.ClientID)
		t.recorder.LastMemberLeft(changes[last].Time)
		activity = t.recorder.Activity()
	}
	if past := s.PastOf(g.Name); past != nil {
		return activity.With(past.Activity)
	}
	return activity
}

func (t *ActivityTracker) observeMembers(g *model.Group, now time.Time, first bool) {
	switch {
	case len(g.Members) > 0:
		t.recorder.HasMembers(now, g.Members[0].ClientID)
	case g.MembersHidden:
		t.recorder.HasMembers(now, "")
	case t.hadMembers:
		t.recorder.LastMemberLeft(now)
		t.changesUntil = model.TimestampOf(now.Add(MinWatch)) // the offsets topic is about to tell of the same change
	case first && everJoined(g):
		t.recorder.Idle(now.Add(-youngestBacklog(g, now)))
	default:
		t.recorder.Idle(now)
	}
	t.hadMembers = !hasNoMembers(g)
}

// youngestBacklog is about how long a group without members has not consumed, if it had caught up by then. It is zero if unknown.
func youngestBacklog(g *model.Group, now time.Time) (youngest time.Duration) {
	for i := range g.Rows {
		youngest = minNonZero(youngest, g.Rows[i].Age(now).Value)
	}
	return youngest
}

// NoteMove says that a commit has moved since the snapshot before. The next Observe shows it.
func (t *ActivityTracker) NoteMove(now time.Time) { t.recorder.Commit(now, true) }
