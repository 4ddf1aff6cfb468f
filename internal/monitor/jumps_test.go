package monitor_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/rebalance"
)

func TestEachMoveOfOffsetsIsToldOnce(t *testing.T) {
	start := time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)
	const end = 2_000_000
	orders := func(n int32) model.TopicPartition { return model.TopicPartition{Topic: "orders", Partition: n} }
	logged := []model.CommitJump{
		{TopicPartition: orders(0), At: start.Add(-20 * time.Minute), From: 900, To: 100, Outside: true},
		{TopicPartition: orders(1), At: start.Add(-20 * time.Minute), From: 500, To: 300, Outside: true},
		{TopicPartition: orders(1), At: start.Add(-10 * time.Minute), From: 700, To: 750, Outside: true},
	}
	change := model.OffsetChange{
		ID: 7, Time: start.Add(7 * time.Second), User: "ana", Host: "ops-1", Group: "billing", Kind: "skip", Copy: "/kept.jsonl",
		Moves: []model.OffsetMove{{TopicPartition: orders(0), From: model.Some[int64](end - 5000), To: model.Some[int64](end - 4999)}},
	}
	memory := monitor.NewMemory(diagnose.Policy{})
	var state *monitor.State
	var fresh []string
	for i, lag := range []int64{0, 0, 5000, 5000, 4999, 4999, 4999} {
		s := parttest.Snapshot(start.Add(time.Duration(i)*2*time.Second), parttest.Group("billing", "orders", nil, lag, 0))
		if i == 3 { // the offsets topic confirms what the refresh before has seen
			logged = append(logged, model.CommitJump{TopicPartition: orders(0), At: start.Add(3 * time.Second), From: end, To: end - 5000, Outside: true})
		}
		if i >= 4 {
			s.Changes = []model.OffsetChange{change}
		}
		s.OffsetLog = model.OffsetLog{Horizon: start.Add(-time.Hour), Commits: []model.GroupCommits{{Group: "billing", Jumps: logged}}}
		state = memory.Fold(s)
		for _, e := range state.Timeline.Fresh {
			if e.Finding == nil {
				fresh = append(fresh, string(e.Kind))
			}
		}
	}
	if diff := cmp.Diff([]string{"offsets-reset", "offsets-reset", "offsets-reset", "lagtop-change", "offsets-reset"}, fresh); diff != "" {
		t.Errorf("fresh events:\n%s", diff)
	}
	var rows []string
	for _, e := range rebalance.Fold(state.Timeline.Of("billing")) {
		if e.Finding == nil {
			rows = append(rows, e.Summary())
		}
	}
	want := []string{
		"offsets of orders/0-1 moved back by 1,000",
		"offsets of orders/1 moved forward by 50",
		"offsets of orders/0 moved back by 5,000",
		"ana on ops-1 ran lagtop skip: offsets of orders/0 moved forward by 1; the copy is in /kept.jsonl",
	}
	if diff := cmp.Diff(want, rows); diff != "" {
		t.Errorf("rows:\n%s", diff)
	}
}
