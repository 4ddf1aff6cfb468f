package history

import (
	"testing"
	"time"

	"lagtop/model"
)

func TestAnIdleGroupStaysSmallThroughASlowRefreshAndABreak(t *testing.T) {
	t.Parallel()
	began := time.Unix(1_700_000_000, 0)
	var tracker Tracker
	var o Observation
	for _, refresh := range []struct {
		second int
		status model.GroupStatus
		stale  bool
	}{
		{0, model.GroupOK, false}, {2, model.GroupOK, false}, {4, model.GroupOK, true}, {6, model.GroupOK, false},
		{8, model.GroupStale, true}, {10, model.GroupOK, false}, {600, model.GroupOK, false}, {602, model.GroupOK, false},
	} {
		g := model.Group{Name: "export", Status: refresh.status, Type: model.TypeClassic, State: model.StateEmpty}
		for partition, committed := range []int64{40, 100} {
			g.Rows = append(g.Rows, model.Row{
				TopicPartition: model.TopicPartition{Topic: "orders", Partition: int32(partition)}, Committed: model.OffsetOf(committed), Stale: refresh.stale,
				Log: model.Log{Start: model.OffsetOf(0), Stable: model.OffsetOf(100), End: model.OffsetOf(100)},
			})
		}
		tracker.Observe(&model.Snapshot{Time: began.Add(time.Duration(refresh.second) * time.Second)}, &g, Membership{}, &o)
		if tracker.inUse != nil {
			t.Fatalf("after %ds it holds %+v", refresh.second, tracker.partitions)
		}
	}
}

func TestIdleGroupsOnOneTopicShareTheirPartitionsUntilOneCommits(t *testing.T) {
	t.Parallel()
	var first, second Tracker
	var o Observation
	observe := func(tracker *Tracker, second, committed int64) {
		tracker.Observe(&model.Snapshot{Time: time.Unix(1_700_000_000+second, 0)}, &model.Group{
			Status: model.GroupOK, Type: model.TypeClassic, State: model.StateEmpty, Rows: []model.Row{{
				TopicPartition: model.TopicPartition{Topic: "orders"}, Committed: model.OffsetOf(committed),
				Log: model.Log{Start: model.OffsetOf(0), Stable: model.OffsetOf(100), End: model.OffsetOf(100)},
			}},
		}, Membership{}, &o)
	}
	observe(&first, 0, 40)
	observe(&second, 0, 70)
	if len(first.still) != 1 || !model.Same(first.still, second.still) {
		t.Fatalf("they hold %+v and %+v", first.still, second.still)
	}
	was := first.still[0]
	observe(&second, 2, 70)
	observe(&second, 4, 80)
	if first.still[0] != was {
		t.Errorf("observing the second changed the first from %+v to %+v", was, first.still[0])
	}
}
