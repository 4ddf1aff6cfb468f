package model

import (
	"slices"
	"time"
)

// ActivityRecorder builds an [Activity] from what one source shows of a group, in the order of time. The zero value is ready.
type ActivityRecorder struct {
	activity Activity
	members  Maybe[bool]
	// unbroken is how many of the latest runs have come since the last break.
	unbroken int
	movedAt  Timestamp
	// silentSince is set from Resume to the next sign of life.
	silentSince Timestamp
}

// Activity is what has been recorded so far.
func (r *ActivityRecorder) Activity() Activity {
	a := r.activity
	a.Runs = slices.Clone(a.Runs)
	return a
}

// Created says that the group did not exist before what follows.
func (r *ActivityRecorder) Created() {
	*r = ActivityRecorder{activity: Activity{Complete: true}, members: Some(false)}
}

// Break says that something may have been missed since the last call.
func (r *ActivityRecorder) Break() {
	r.members, r.unbroken, r.silentSince = Maybe[bool]{}, 0, 0
}

// Resume says that nothing has been missed since that time. A group whose first record after it is a join was idle until then.
func (r *ActivityRecorder) Resume(since time.Time) { r.silentSince = TimestampOf(since) }

// HasMembers says that the group has members at that time, one of them with that client id.
func (r *ActivityRecorder) HasMembers(at time.Time, clientID string) {
	if !r.members.Known && r.silentSince.Known() {
		r.Idle(r.silentSince.Time())
	}
	r.creditMembers()
	r.active(Run{From: at, To: at, Joined: true})
	r.activity.ClientID, r.members = clientID, Some(true)
}

// LastMemberLeft says that the group had members until that time.
func (r *ActivityRecorder) LastMemberLeft(at time.Time) {
	r.creditMembers()
	if stayedEmpty := r.members == Some(false); !stayedEmpty {
		r.active(Run{From: at, To: at, Joined: true})
	}
	r.Idle(at)
}

// creditMembers makes one run of the commits since the break, when the first word of members comes after them.
// Had the group been empty in between, the source would have said so.
func (r *ActivityRecorder) creditMembers() {
	if r.members.Known || r.unbroken == 0 {
		return
	}
	runs := r.activity.Runs
	first := len(runs) - r.unbroken
	for _, run := range runs[first+1:] {
		runs[first].To, runs[first].Moves = run.To, runs[first].Moves+run.Moves
	}
	runs[first].Joined = true
	r.activity.Runs, r.members, r.unbroken = runs[:first+1], Some(true), 1
}

// Idle says that the group has had no member and no commit since that time.
func (r *ActivityRecorder) Idle(since time.Time) {
	r.members = Some(false)
	if r.activity.IdleSince.IsZero() {
		r.activity.IdleSince = since
	}
}

// NothingAfter says that the source has no later word of the group, which has no members now.
func (r *ActivityRecorder) NothingAfter(at time.Time) {
	if leftUnseen := r.members.Value; !leftUnseen {
		r.Idle(at)
	}
}

// Commit says that an offset was committed at that time, and whether it differs from the one before.
func (r *ActivityRecorder) Commit(at time.Time, moved bool) {
	run := Run{From: at, To: at, Joined: r.members.Value}
	if moved && TimestampOf(at).Sub(r.movedAt).Abs() >= time.Second {
		run.Moves, r.movedAt = 1, TimestampOf(at)
	}
	r.active(run)
}

// active takes in a sign of life, which is a run of no length.
func (r *ActivityRecorder) active(run Run) {
	a := &r.activity
	switch last := a.Last(); {
	case r.members.Value:
		run.From = last.To // its members have been there since
	case !a.IdleSince.IsZero():
		run.IdleBefore = max(0, run.From.Sub(a.IdleSince))
	case r.unbroken > 0 && (r.members.Known || !run.Joined):
		run.IdleBefore = max(0, run.From.Sub(last.To))
	}
	if begins := len(a.Runs) == 0 || !a.Last().continuesAt(run.From, run.Joined); begins || r.unbroken == 0 {
		r.unbroken = min(r.unbroken+1, MaxRuns)
	}
	a.add(run)
	a.IdleSince, r.silentSince = time.Time{}, 0
}
