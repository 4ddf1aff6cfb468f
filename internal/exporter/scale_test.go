package exporter

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
)

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// It is not parallel, since it measures the heap.
func TestADayOfGroupsThatComeAndGoLeavesNothingBehind(t *testing.T) {
	const refreshes, alive = 24 * 60 / 5, 40
	e, c := serving(Options{Partitions: true, Compat: []Compat{KafkaExporter, KafkaLagExporter}})
	memory := monitor.NewMemory(nil)
	var heap, series []int
	for step := 1; step <= refreshes; step++ {
		// Every five minutes 20 groups come and 20 go, and every group has a new member.
		var groups []model.Group
		for n := range alive {
			groups = append(groups, parttest.Group(fmt.Sprintf("job-%05d", 20*step+n), "orders", []string{fmt.Sprintf("api-%04d", step)}, 0, 0))
		}
		c.publish(memory.Fold(parttest.Snapshot(start.Add(time.Duration(step)*5*time.Minute), groups...)))
		scrapeText(t, e)
		if step%(refreshes/2) == 0 {
			series, heap = append(series, len(scrape(t, e, "lagtop_"))+len(scrape(t, e, "kafka_"))), append(heap, liveHeap())
		}
	}
	runtime.KeepAlive(memory)
	t.Logf("at noon and at midnight: %d series, %d bytes", series, heap)
	if series[1] != series[0] || heap[1] > heap[0]+heap[0]/20 {
		t.Error("that is not flat")
	}
}
