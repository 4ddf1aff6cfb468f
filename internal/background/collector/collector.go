// Package collector paces the garbage collector of a process that refreshes for hours on a shared host.
//
// Left alone, Go collects in the middle of a refresh, when two snapshots and the brokers' answers are in use, and
// lets the heap grow by a share of all that. A [Pacer] collects between refreshes, and sizes the heap by what is in use then.
package collector

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// Pacer sets the pace of the whole process. The zero Pacer is ready.
type Pacer struct {
	mu     sync.Mutex
	begin  sync.Once
	budget budget
	// refreshedAt is when the budget last took in a refresh.
	refreshedAt time.Time
}

// AfterRefresh says that a refresh has ended, and that its state will have been shown after that delay.
func (p *Pacer) AfterRefresh(delay time.Duration) { time.AfterFunc(delay, p.collectIfDue) }

func (p *Pacer) collectIfDue() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.begin.Do(p.paceAfterEachCollection)
	p.refreshedAt = time.Now()
	p.budget.noteRefresh(read("/gc/heap/allocs:bytes"))
	if p.budget.isSpent(read("/memory/classes/heap/objects:bytes")) {
		runtime.GC()
		p.budget.noteRest(read(liveHeap))
	}
	p.pace()
}

func (p *Pacer) pace() { debug.SetGCPercent(p.budget.percent(read(liveHeap))) }

// paceAfterEachCollection learns of each by the cleanup of an object that nothing refers to.
func (p *Pacer) paceAfterEachCollection() {
	runtime.AddCleanup(new(*int), func(p *Pacer) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.budget.noteCollection(read(liveHeap), time.Since(p.refreshedAt))
		p.pace()
		p.paceAfterEachCollection()
	}, p)
}

const liveHeap = "/gc/heap/live:bytes"

func read(metric string) int64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
