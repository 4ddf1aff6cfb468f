package diagnose_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/simulation"
	"lagtop/model"
)

func TestSharedCauses(t *testing.T) {
	t.Parallel()
	// Partition p of every topic is led by broker p, and group i is coordinated by broker i%3.
	hang := func(w *simulation.World) { w.Hang(0) }
	for name, c := range map[string]struct {
		fault func(i int, w *simulation.World)
		want  string
	}{
		"one leader": {func(_ int, w *simulation.World) { w.Block(2) }, "Broker 2 (b2:9092) leads every partition on which 9 groups are in trouble"},
		"one coordinator": {func(i int, w *simulation.World) {
			if i%3 == 1 {
				hang(w)
			}
		}, "Broker 1 (b1:9092) coordinates 3 groups that are in trouble: g1, g4 and g7."},
		"everything at once": {func(_ int, w *simulation.World) { hang(w) }, ""},
		"a partition each":   {func(i int, w *simulation.World) { w.Block(i / 3) }, ""},
		"three of a leader's nine": {func(i int, w *simulation.World) {
			if i < 3 {
				w.Block(0)
			}
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var estate simulation.Estate
			for i := range 9 {
				estate.Observers = append(estate.Observers, newScene(t, func(app *simulation.App) {
					app.GroupName, app.TopicName, app.Partitions, app.Members = fmt.Sprint("g", i), fmt.Sprint("t", i), 3, 1
				}).Observer)
				c.fault(i, estate.Observers[i].World)
			}
			memory, state := monitor.NewMemory(nil), new(monitor.State)
			for range 2 * time.Minute / refresh {
				estate.Run(refresh)
				s := estate.Snapshot()
				for i := range 9 {
					s.Topics[i].Leaders, s.Groups[i].Coordinator = []int32{0, 1, 2}, model.Some(int32(i%3))
				}
				s.Brokers = []model.Broker{{ID: 0, Address: "b0:9092"}, {ID: 1, Address: "b1:9092"}, {ID: 2, Address: "b2:9092"}}
				state = memory.Fold(s)
			}
			var got string
			for _, shared := range state.Shared {
				got += shared.Sentence()
			}
			if state.Count("critical") < 3 || len(state.Shared) > 1 || !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
				t.Errorf("%d groups are critical; got %q, want %q", state.Count("critical"), got, c.want)
			}
		})
	}
}
