package model

import (
	"slices"
	"time"
)

// Activity is when a group has been in use, as far as that is known. It is never changed once shared.
type Activity struct {
	// Runs are the latest, oldest first.
	Runs []Run
	// IdleSince is since when the group is known to have been idle after its last run, or zero.
	IdleSince time.Time
	// Complete means that the group did not exist before its first run here.
	Complete bool
	// ClientID is that of its latest member, or empty.
	ClientID string
}

// Run is a time in which a group had members or, without any, kept committing. A restart does not end it.
type Run struct {
	From, To time.Time
	// Joined means that it had members.
	Joined bool
	// Moves counts the seconds in which a commit moved.
	Moves int
	// IdleBefore is how long the group is known to have been idle before. It is zero if the run may have begun earlier.
	IdleBefore time.Duration
}

// Length is the time from the run's first sign of life to its last.
func (r Run) Length() time.Duration { return r.To.Sub(r.From) }

const (
	// MaxRuns is how many are kept: a weekend's worth of an hourly job, and the day before.
	MaxRuns = 96
	// maxRestart is the longest absence of members within one run.
	maxRestart = 30 * time.Second
	// Commits without members belong to one run while they come within pauseFactor times their usual
	// gap. That is at least minPause, and at most maxPause, which is a long time between checkpoints.
	pauseFactor = 10
	minPause    = 2 * time.Minute
	maxPause    = 16 * time.Minute
)

// continuesAt reports whether a sign of life at that time, with a member or without, is part of the run.
func (r Run) continuesAt(at time.Time, joined bool) bool {
	pause := at.Sub(r.To)
	switch {
	case r.Joined && !joined:
		return pause <= time.Second // later commits come from outside
	case r.Joined || joined:
		return pause <= maxRestart
	case r.Moves < 3:
		return pause <= maxPause
	}
	return pause <= min(maxPause, max(minPause, pauseFactor*r.Length()/time.Duration(r.Moves-1)))
}

// Last is the latest run, or the zero Run.
func (a *Activity) Last() Run {
	if len(a.Runs) == 0 {
		return Run{}
	}
	return a.Runs[len(a.Runs)-1]
}

// With joins what two sources know of one group. They may overlap.
func (a Activity) With(b Activity) Activity {
	if len(b.Runs) > 0 && (len(a.Runs) == 0 || b.Runs[0].From.Before(a.Runs[0].From)) {
		a, b = b, a
	}
	joined := Activity{Complete: a.Complete || b.Complete && a.beginsWith(b), ClientID: a.ClientID}
	if b.ClientID != "" && (a.ClientID == "" || b.Last().To.After(a.Last().To)) {
		joined.ClientID = b.ClientID
	}
	runs := slices.Concat(a.Runs, b.Runs)
	slices.SortStableFunc(runs, func(x, y Run) int { return x.From.Compare(y.From) })
	joined.Runs = runs[:0] // each is read before its place is written
	idle := [...]time.Time{a.IdleSince, b.IdleSince}
	for _, run := range runs {
		for _, since := range idle {
			if joined.isAfterLastRun(since) && since.Before(run.From) {
				run.IdleBefore = max(run.IdleBefore, run.From.Sub(since))
			}
		}
		joined.add(run)
	}
	for _, since := range idle {
		if joined.isAfterLastRun(since) && (joined.IdleSince.IsZero() || since.Before(joined.IdleSince)) {
			joined.IdleSince = since
		}
	}
	if slices.Equal(joined.Runs, a.Runs) {
		joined.Runs = a.Runs
	}
	return joined
}

// beginsWith reports whether a, which begins no later than b, knows no run before b's first.
func (a *Activity) beginsWith(b Activity) bool {
	if len(a.Runs) == 0 || len(b.Runs) == 0 {
		return len(a.Runs) == 0
	}
	return a.Runs[0].continuesAt(b.Runs[0].From, b.Runs[0].Joined)
}

// Began is when the first run did, if the group is known to have been idle or absent before.
func (a *Activity) Began() Maybe[time.Time] {
	if len(a.Runs) == 0 || !a.Complete && a.Runs[0].IdleBefore == 0 {
		return Maybe[time.Time]{}
	}
	return Some(a.Runs[0].From)
}

func (a *Activity) isAfterLastRun(at time.Time) bool { return !at.IsZero() && !at.Before(a.Last().To) }

// add appends a run that begins no earlier than the last, or joins it to that one.
func (a *Activity) add(run Run) {
	if len(a.Runs) == 0 || !a.Last().continuesAt(run.From, run.Joined) {
		a.Runs = append(a.Runs, run)
		if len(a.Runs) > MaxRuns {
			a.Runs, a.Complete = a.Runs[1:], false
		}
		return
	}
	last := &a.Runs[len(a.Runs)-1]
	if overlaps := run.From.Before(last.To); overlaps {
		last.Moves = max(last.Moves, run.Moves)
	} else {
		last.Moves += run.Moves
	}
	if run.To.After(last.To) {
		last.To = run.To
	}
	last.Joined = last.Joined || run.Joined
}
