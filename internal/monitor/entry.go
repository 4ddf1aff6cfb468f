package monitor

import (
	"time"

	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
	"lagtop/model/role"
)

// Entry is a group's place in a state. A group that is carried over shares its last verdict with earlier states, and its
// times are brought up to date only when somebody asks. So whoever goes through every entry at every refresh should use
// the other methods, and [Entry.Current] only for the groups that are shown.
type Entry struct {
	*model.Group
	// judged is the group when it was last judged, elapsed ago. Once it is carried over, it no longer points into that snapshot.
	judged  *Group
	elapsed time.Duration
	// standing is set once it is carried over.
	standing diagnose.Standing
}

// EntryOf returns the entry of a group that has just been judged.
func EntryOf(g *Group) Entry { return Entry{Group: g.Group, judged: g} }

// carriedOver is the entry in a snapshot that is a step later, in which nothing has happened to the group.
func (e *Entry) carriedOver(polled *model.Group, step time.Duration) Entry {
	judged := e.judged
	if !e.isCarried() {
		judged = new(*judged)
		judged.Group = nil
	}
	return Entry{polled, judged, e.elapsed + step, e.Standing()}
}

func (e *Entry) isCarried() bool { return e.elapsed > 0 }

// Current is the group as of the entry's state.
func (e *Entry) Current() *Group {
	if !e.isCarried() {
		return e.judged
	}
	g := e.judged.after(e.elapsed)
	g.Group = e.Group
	return &g
}

// Figures are those of the current trend.
func (e *Entry) Figures() history.Figures { return e.judged.Trend.Figures.After(e.elapsed) }

// Health is that of the verdict.
func (e *Entry) Health() diagnose.Health { return e.judged.Health }

// Role is that of the verdict.
func (e *Entry) Role() role.Role { return e.judged.Role.Role }

// Activity is the group's, which time alone does not change.
func (e *Entry) Activity() model.Activity { return e.judged.Activity }

// Standing is [diagnose.Verdict.Standing].
func (e *Entry) Standing() diagnose.Standing {
	if e.isCarried() {
		return e.standing
	}
	return e.judged.Standing()
}

// Alarming is [diagnose.Verdict.Alarming].
func (e *Entry) Alarming() bool { return e.judged.Alarming() }

// Noteworthy is [diagnose.Verdict.Noteworthy].
func (e *Entry) Noteworthy() bool { return e.judged.Noteworthy() }

// Idle is [diagnose.Verdict.Idle].
func (e *Entry) Idle() bool { return e.Standing().IsIdle() }

// HasMute is [diagnose.Verdict.HasMute].
func (e *Entry) HasMute() bool { return e.judged.HasMute() }
