package offsetlog

import (
	"slices"
	"testing"

	"lagtop/model"
)

func TestOnlyTrailsWithACommitSinceTheLastGapAreSure(t *testing.T) {
	t.Parallel()
	var commits trails
	commit := func(partition int32, second, stretch int64) {
		commits.commit(model.TopicPartition{Topic: "orders", Partition: partition}, second, model.UnixMilli(1000*second), stretch)
	}
	expect := func(stretch int64, want ...int32) {
		t.Helper()
		var got []int32
		for _, trail := range commits.within(stretch) {
			got = append(got, trail.Partition)
		}
		if !slices.Equal(got, want) {
			t.Errorf("stretch %d has the partitions %v, want %v", stretch, got, want)
		}
	}
	commit(0, 1, 0)
	commit(1, 1, 0)
	expect(0, 0, 1)
	expect(500)
	commit(1, 9, 500)
	expect(500, 1)
	commit(0, 10, 500)
	commit(1, 10, 500)
	expect(500, 0, 1)
	if first, second := commits.all[0].Pace().Gaps, commits.all[1].Pace().Gaps; first[0] != 0 || second[0] == 0 || second[1] != 0 {
		t.Errorf("the times between commits reach over the gap: %v and %v", first, second)
	}
}
