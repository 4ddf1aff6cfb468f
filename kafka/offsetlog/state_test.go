package offsetlog

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"lagtop/model"
)

func TestManyPastsAreTakenInOverSeveralSnapshots(t *testing.T) {
	t.Parallel()
	pendingAfterEach := func(mayHold bool) (pending [][]int) {
		s := newTopicState(&model.Topic{Leaders: make([]int32, 4)}, time.Time{})
		s.partitions[3].named = true
		for partition := range int32(4) {
			past := &pastSigns{groups: map[string]*groupSigns{}}
			for i := range minPastsAtOnce {
				past.groups[fmt.Sprint(partition, "-", i)] = &groupSigns{}
			}
			s.receive(update{partition: partition, past: past, coverage: model.Coverage{ReadAt: time.Now()}})
		}
		for len(s.pending) > 0 {
			var partitions []int
			for i, coverage := range s.offsetLog(&model.Snapshot{Time: time.Now()}, mayHold, &pasts{}).Coverage {
				if coverage.Pending() {
					partitions = append(partitions, i)
				}
			}
			pending = append(pending, partitions)
		}
		return pending
	}
	if got := pendingAfterEach(true); !slices.EqualFunc(got, [][]int{{1, 2}, {2}, nil}, slices.Equal) {
		t.Errorf("a watch had these partitions pending: %v", got)
	}
	if got := pendingAfterEach(false); !slices.EqualFunc(got, [][]int{nil}, slices.Equal) {
		t.Errorf("a single look had these partitions pending: %v", got)
	}
}
