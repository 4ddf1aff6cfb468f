package simulation

import (
	"runtime"
	"testing"
	"time"

	"lagtop/internal/monitor"
)

// retained is the heap that a monitor holds after watching members come and go for that long.
func retained(span time.Duration) int64 {
	w := New(App{
		Partitions: 4, Members: 2, Traffic: func(time.Duration) float64 { return 5 },
		Capacity: 100, Batch: 500, Fetch: 500, CommitEvery: 5 * time.Second, Session: 45 * time.Second,
	}, 1)
	o, memory := &Observer{World: w}, monitor.NewMemory(nil)
	for ; w.Now < span; w.Run(20 * time.Second) {
		if w.Now%(40*time.Second) == 0 {
			w.Stop(1)
		} else {
			w.Start(1)
		}
		memory.Fold(o.Snapshot())
	}
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	with := heap()
	runtime.KeepAlive(memory)
	return with - heap()
}

// It is not parallel, since it measures the heap.
func TestMemoryIsFlatThroughADay(t *testing.T) {
	skipIfShort(t)
	early, late := retained(4*time.Hour), retained(24*time.Hour)
	if t.Logf("%d bytes after 4 hours, %d after 24", early, late); early <= 0 || late > early+early/10 {
		t.Error("that is not flat")
	}
}
