package model

import (
	"reflect"
	"testing"
	"time"
)

func atMinute(n int) time.Time { return time.Unix(1_700_000_000+60*int64(n), 0) }

// withMembers records members between each pair of minutes.
func withMembers(r *ActivityRecorder, minutes ...int) Activity {
	for i := 0; i < len(minutes); i += 2 {
		r.HasMembers(atMinute(minutes[i]), "app")
		r.LastMemberLeft(atMinute(minutes[i+1]))
	}
	return r.Activity()
}

func TestTwoSourcesOfOneActivityAreJoined(t *testing.T) {
	whole := withMembers(new(ActivityRecorder), 0, 5, 60, 65, 120, 125)
	early, late := withMembers(new(ActivityRecorder), 0, 5, 60, 63), withMembers(new(ActivityRecorder), 62, 65, 120, 125)
	for _, joined := range []Activity{early.With(late), late.With(early), whole.With(whole), whole.With(Activity{})} {
		if !reflect.DeepEqual(joined, whole) {
			t.Errorf("got  %+v\nwant %+v", joined, whole)
		}
	}
}

func TestAGroupIsNewUnlessTheOtherSourceKnowsAnEarlierRun(t *testing.T) {
	var watched ActivityRecorder
	watched.Created()
	appeared := withMembers(&watched, 61, 65)
	if joined := appeared.With(withMembers(new(ActivityRecorder), 60, 65)); joined.Began() != Some(atMinute(60)) {
		t.Errorf("the same run, seen a little sooner: %+v", joined)
	}
	if joined := appeared.With(withMembers(new(ActivityRecorder), 0, 5)); joined.Complete {
		t.Errorf("an earlier run: %+v", joined)
	}
}

func TestOnlyAJoinShowsThatSilenceWasAnAbsence(t *testing.T) {
	var joins, commits ActivityRecorder
	joins.Resume(atMinute(0))
	commits.Resume(atMinute(0))
	commits.Commit(atMinute(7), true)
	if got := withMembers(&joins, 8, 9).Runs[0].IdleBefore; got != 8*time.Minute {
		t.Errorf("idle for %s before a join", got)
	}
	if got := withMembers(&commits, 8, 9).Runs; len(got) != 1 || got[0].IdleBefore != 0 {
		t.Errorf("a member that commits seldom: %+v", got)
	}
}
