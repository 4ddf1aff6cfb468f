package diagnose

import (
	"testing"
	"time"

	"lagtop/model"
	"lagtop/model/history"
	"lagtop/model/rebalance"
)

func TestAFindingSaysWhenItsTroubleBegan(t *testing.T) {
	t.Parallel()
	now := time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)
	// behindFrom is an hour at 10 records a second, of which 9 are consumed from some minute on.
	behindFrom := func(minute int64, gaps ...int) *model.Rebuilt {
		r := &model.Rebuilt{From: now.Add(-time.Hour), Step: 20 * time.Second, Gaps: make([]model.GapReason, 181), Partitions: []model.RebuiltPartition{{}}}
		for i, p := int64(0), &r.Partitions[0]; i < 181; i++ {
			p.End, p.Committed = append(p.End, model.OffsetOf(200*i+1000)), append(p.Committed, model.OffsetOf(200*i+1000-30-i%3*10-max(0, 20*(i-3*minute))))
		}
		for _, i := range gaps {
			r.Gaps[i] = model.GapUnread
		}
		return r
	}
	deploy := func(ago time.Duration) []*rebalance.Event {
		return []*rebalance.Event{{Kind: rebalance.KindRebalance, Cause: rebalance.CauseRollingDeploy, Time: now.Add(-ago)}}
	}
	stalled := Finding{Kind: Stalled, Evidence: &stall{waited: 19 * time.Minute}}
	for name, c := range map[string]struct {
		finding Finding
		rebuilt *model.Rebuilt
		events  []*rebalance.Event
		want    string
	}{
		"a stall":                        {stalled, nil, nil, " Since 02:41."},
		"a stall after a deploy":         {stalled, nil, deploy(19*time.Minute + 40*time.Second), " Since 02:41, 40s after a deploy."},
		"a deploy long before":           {stalled, nil, deploy(time.Hour), " Since 02:41."},
		"a deploy afterwards":            {stalled, nil, deploy(10 * time.Minute), " Since 02:41."},
		"a stall known by an age alone":  {Finding{Kind: Stalled, Evidence: &stall{waited: time.Hour, inferred: true}}, nil, nil, ""},
		"a stall that was seen to begin": {Finding{Kind: Stalled, Evidence: &stall{waited: time.Minute}}, nil, nil, ""},
		"a slow rise":                    {Finding{Kind: FallingBehind}, behindFrom(30), deploy(31 * time.Minute), " Behind since 02:30, about 60s after a deploy."},
		"a rise from before the past":    {Finding{Kind: FallingBehind}, behindFrom(-30), nil, ""},
		"a rise with a gap in it":        {Finding{Kind: FallingBehind}, behindFrom(30, 140, 141), nil, ""},
	} {
		g := &Group{Observation: &history.Observation{Now: now}, Trend: &history.Trend{Rebuilt: c.rebuilt}, Timeline: &rebalance.History{Events: c.events}}
		f := c.finding
		f.Since, f.confirmedAt, f.Onset = now, now, g.onsetOf(&f, Onset{})
		if got := f.onsetSentence(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
