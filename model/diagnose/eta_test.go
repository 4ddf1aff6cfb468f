package diagnose_test

import (
	"math"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/simulation"
	"lagtop/model/history"
)

// The rows keep each refresh's own estimate, so the worst of them is what the group would show unsteadied.
func TestTheTimeToCatchUpIsSteady(t *testing.T) {
	t.Parallel()
	s := newScene(t, func(app *simulation.App) {
		app.Capacity, app.Batch, app.Fetch = 200, 500, 2000
		app.Traffic = func(at time.Duration) float64 { return 200 + 120*math.Sin(at.Seconds()/7) }
	})
	s.Rewind(15 * minute)
	memory := monitor.NewMemory(nil)
	var raw, steadied []time.Duration // when each estimate says that it ends
	for began := s.Now; s.Lag(0)+s.Lag(1)+s.Lag(2)+s.Lag(3) > 5000; s.Run(refresh) {
		trend := memory.Fold(s.Snapshot()).Groups[0].Current().Trend
		if trend.ETA.Outlook == history.CatchingUp && s.Now > began+minute {
			var worst time.Duration
			for i := range 4 {
				worst = max(worst, trend.Row(i).ETA.Left)
			}
			raw, steadied = append(raw, s.Now+worst), append(steadied, s.Now+trend.ETA.Left)
		}
	}
	measure := func(ends []time.Duration) (jump, miss time.Duration) {
		for i := 1; i < len(ends); i++ {
			jump, miss = jump+(ends[i]-ends[i-1]).Abs(), miss+(ends[i]-s.Now).Abs()
		}
		return jump / time.Duration(len(ends)), miss / time.Duration(len(ends))
	}
	rawJump, rawMiss := measure(raw)
	jump, miss := measure(steadied)
	t.Logf("over %d refreshes it jumps by %v and misses by %v; unsteadied, by %v and %v", len(raw), jump, miss, rawJump, rawMiss)
	if 5*jump > rawJump || miss > rawMiss {
		t.Error("that is not five times steadier and as near")
	}
}
