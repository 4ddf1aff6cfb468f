package offsetlog

import (
	"fmt"
	"slices"
	"testing"

	"lagtop/model"
)

func TestWholeRowsAreDatedAndTheMostUsefulFirst(t *testing.T) {
	newestFirst := []model.PastCommit{{Offset: 30}, {Offset: 20}, {Offset: 10}}
	rowOf := func(group string, partition int32, members ...model.Member) rowMoves {
		row := &model.Row{TopicPartition: model.TopicPartition{Topic: "orders", Partition: partition}}
		return rowMoves{&model.Group{Name: group, Status: model.GroupOK, Members: members}, row, newestFirst}
	}
	for name, c := range map[string]struct {
		partitionOf func(row int32) int32
		limit       int
	}{
		"one partition":   {func(int32) int32 { return 0 }, maxMovesPerPartition},
		"many partitions": {func(row int32) int32 { return row }, maxMovesDated},
	} {
		t.Run(name, func(t *testing.T) {
			var rows []rowMoves
			for i := range int32(maxMovesDated) {
				rows = append(rows, rowOf(fmt.Sprint("idle-", i), c.partitionOf(i)))
			}
			rows = append(rows, rowOf("running", 0, model.Member{ID: "m"}), rowOf("named", 0))

			moves := mostUseful(rows, model.Focus{Named: []string{"named"}})
			if want := c.limit - c.limit%len(newestFirst); len(moves) != want {
				t.Fatalf("%d moves, want %d", len(moves), want)
			}
			var first []string
			for _, m := range moves[:7] {
				first = append(first, fmt.Sprint(m.group, " ", m.Offset))
			}
			if want := []string{"named 10", "named 20", "named 30", "running 10", "running 20", "running 30", "idle-0 10"}; !slices.Equal(first, want) {
				t.Errorf("the first are %q, want %q", first, want)
			}
		})
	}
}
