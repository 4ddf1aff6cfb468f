package plan

import (
	"errors"
	"testing"
	"time"

	"lagtop/model"
)

func TestAWriteIsJudgedByWhatWasReadBack(t *testing.T) {
	failure := errors.New("denied")
	for name, tc := range map[string]struct {
		second  model.WriteResult
		status  Status
		summary string
	}{
		"written":                        {model.WriteResult{Outcome: model.WriteStored, ReadBack: true, Stored: commit(100)}, Written, "Written and read back on 2 partitions: 0 records skipped, 100 to read again."},
		"refused":                        {model.WriteResult{Outcome: model.WriteRefused, Err: failure, ReadBack: true, Stored: commit(150)}, Refused, "Only partly done. Changed: orders/0. Not changed: orders/1."},
		"refused, and nothing read back": {model.WriteResult{Outcome: model.WriteRefused, Err: failure}, Refused, "Not changed: orders/1."},
		"not sent":                       {model.WriteResult{Outcome: model.WriteNotSent, Err: failure}, NotSent, "Not changed: orders/1."},
		"unanswered, and not there yet":  {model.WriteResult{Outcome: model.WriteUnknown, Err: failure, ReadBack: true, Stored: commit(150)}, Unknown, "Unknown: orders/1."},
		"replaced at once":               {model.WriteResult{Outcome: model.WriteStored, ReadBack: true, Stored: commit(151)}, Overwritten, "Already overwritten: orders/1."},
		"nothing read back":              {model.WriteResult{Outcome: model.WriteStored}, Unverified, "Not read back: orders/1."},
	} {
		t.Run(name, func(t *testing.T) {
			tc.second.TopicPartition = orders(1)
			o := &Outcome{
				Plan:    planned(t, Request{Mode: ToEarliest}, [2]int64{150, none}, [2]int64{150, none}),
				Results: []model.WriteResult{{TopicPartition: orders(0), ReadBack: true, Stored: commit(100)}, tc.second},
			}
			if status, _ := o.Status(&o.Plan.Moves[1]); status != tc.status || o.Complete() != (status == Written) {
				t.Errorf("the status is %s, and complete is %v", status, o.Complete())
			}
			wantIn(t, o.Summary(), tc.summary)
		})
	}
}

func TestTheThreeFailuresOfAWholeWriteAreToldApart(t *testing.T) {
	for outcome, want := range map[model.WriteOutcome]string{
		model.WriteRefused: "Nothing was changed. The write was refused: why.",
		model.WriteNotSent: "Nothing was changed. The write was not sent: why.",
		model.WriteUnknown: "It is unknown whether the change was stored, and it may still be: why.",
	} {
		o := &Outcome{
			Plan:    planned(t, Request{Mode: ToEarliest}, [2]int64{150, none}),
			Results: []model.WriteResult{{TopicPartition: orders(0), Outcome: outcome, Err: errors.New("why")}},
		}
		if wantIn(t, o.Summary(), want); o.Changed() != (outcome == model.WriteUnknown) {
			t.Errorf("%s: changed is %v", outcome, o.Changed())
		}
	}
}

// refresh is the group on orders/0 some seconds after the start of a test's story.
type refresh struct {
	second  int
	members bool
	offset  int64
}

func (r refresh) at() time.Time { return time.Unix(1_800_000_000+int64(r.second), 0) }

func (r refresh) group() *model.Group {
	g := &model.Group{Status: model.GroupOK, State: model.StateEmpty, Rows: []model.Row{{TopicPartition: orders(0), Committed: model.OffsetOf(r.offset), Log: logOf(100, 200)}}}
	if r.members {
		g.State, g.Members = model.StateStable, []model.Member{{ClientID: "api-7", Host: "10.0.4.2"}}
	}
	return g
}

func TestRecovery(t *testing.T) {
	for name, tc := range map[string]struct {
		to        int64 // from 150
		refreshes []refresh
		state     RecoveryState
		report    string
	}{
		"a refresh from before the change": {151, []refresh{{-1, false, 150}}, NotYetMoving, "The change stands"},
		"nobody comes":                     {151, []refresh{{2, false, 151}, {600, false, 151}}, NotYetMoving, "No consumer has started"},
		"a member has just joined":         {151, []refresh{{2, true, 151}, {4, true, 151}}, NotYetMoving, "has not committed yet"},
		"cured":                            {151, []refresh{{2, true, 151}, {4, true, 180}}, Moving, "29 records read"},
		"the next record blocks too":       {151, []refresh{{2, true, 151}, {4, true, 160}, {20, false, 160}, {40, true, 160}}, StuckAgain, "rested at 160 for 36s"},
		"stuck, then free":                 {151, []refresh{{2, true, 151}, {40, true, 151}, {42, true, 170}}, Moving, "19 records read"},
		"nothing left to read":             {200, []refresh{{2, true, 200}, {600, true, 200}}, CaughtUp, "caught up"},
		"a skip is overwritten":            {151, []refresh{{2, false, 150}, {4, false, 170}}, Reverted, "went back to 150"},
		"a rewind is overwritten":          {100, []refresh{{2, false, 100}, {4, false, 152}}, Doubtful, "probably overwritten"},
		"a rewind is worked off":           {100, []refresh{{2, true, 100}, {4, true, 152}}, Moving, "52 records read"},
	} {
		t.Run(name, func(t *testing.T) {
			a := Follow(Outcomes{{
				Plan:    planned(t, Request{Mode: ToOffset, Number: tc.to}, [2]int64{150, none}),
				Results: []model.WriteResult{{TopicPartition: orders(0), ReadBack: true, Stored: commit(tc.to)}},
			}}, refresh{}.at())
			for _, r := range tc.refreshes {
				a.Observe(r.group(), r.at())
			}
			state, report := a.Report()
			if wantIn(t, report, tc.report); state != tc.state {
				t.Errorf("the state is %d, want %d", state, tc.state)
			}
		})
	}
}

func TestWhatCountsAsStopped(t *testing.T) {
	for name, tc := range map[string]struct {
		looks   []refresh
		refusal string
		settled bool
	}{
		"members are named":            {[]refresh{{0, true, 150}}, "1 member: api-7 (10.0.4.2)", true},
		"one look proves nothing":      {[]refresh{{0, false, 150}}, "", false},
		"at rest for an interval":      {[]refresh{{0, false, 150}, {2, false, 150}}, "", true},
		"a member's parting commit":    {[]refresh{{0, true, 150}, {1, false, 160}}, "", true},
		"commits without members":      {[]refresh{{0, false, 150}, {2, false, 160}, {4, false, 160}}, "commits are advancing", true},
		"those commits have stopped":   {[]refresh{{0, false, 150}, {2, false, 160}, {13, false, 160}}, "", true},
		"between two slow checkpoints": {[]refresh{{0, false, 150}, {2, false, 160}, {62, false, 170}, {120, false, 170}}, "commits are advancing", true},
	} {
		t.Run(name, func(t *testing.T) {
			var a Activity
			for _, look := range tc.looks {
				a.Observe(&Request{}, look.group(), model.Commits{orders(0): {Offset: look.offset}}, look.at())
			}
			var got string
			if refusal := a.Refusal(); refusal != nil {
				got = refusal.Text
			}
			if wantIn(t, got, tc.refusal); a.Settled(2*time.Second) != tc.settled {
				t.Errorf("settled is not %v", tc.settled)
			}
		})
	}
}
