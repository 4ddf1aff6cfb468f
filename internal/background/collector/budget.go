package collector

import (
	"math"
	"slices"
	"time"
)

const (
	// A heap may hold roomPercent of garbage, and even a small one minRoom.
	roomPercent, minRoom = 23, 5 << 20
	// Go begins a collection when the heap has grown at least triggerPercent of the way to its goal.
	triggerPercent = 70
	// Once a heap is beyond its budget it may grow by minPercent between collections, and even a small one by minGrowth.
	minPercent, minGrowth = 6, 2 << 20
)

// budget is how large the heap may get, in bytes.
type budget struct {
	// rests has what was in use at the last collections between refreshes, the latest first.
	rests [3]int64
	// allocated has the process's total as of the last refreshes, the latest first.
	allocated [6]int64
}

func (b *budget) noteRest(live int64)         { pushFront(b.rests[:], live) }
func (b *budget) noteRefresh(allocated int64) { pushFront(b.allocated[:], allocated) }

// noteCollection takes one that comes long after a refresh as finding the heap at rest. With a long interval, only that shows what a consume pane holds.
func (b *budget) noteCollection(live int64, sinceRefresh time.Duration) {
	const restAfter = 5 * time.Second
	if sinceRefresh > restAfter {
		b.noteRest(live)
	}
}

// pushFront drops the last.
func pushFront(latest []int64, n int64) {
	copy(latest[1:], latest)
	latest[0] = n
}

// atRest is the least of them, since reading in the background may have added to any. It is zero at first.
func (b *budget) atRest() int64 { return slices.Min(b.rests[:]) }

func (b *budget) room() int64 { return max(b.atRest()*roomPercent/100, minRoom) }

// garbage is that of a usual refresh. It is the mean of several, since consumers commit less often than lagtop refreshes.
func (b *budget) garbage() int64 {
	refreshes := len(b.allocated) - 1
	return (b.allocated[0] - b.allocated[refreshes]) / int64(refreshes)
}

func (b *budget) limit() int64 { return b.atRest() + b.room() }

// isSpent reports whether to collect before the next refresh.
func (b *budget) isSpent(heap int64) bool { return heap+b.garbage() > b.limit() }

// percent is the GOGC for a heap with that much in use, with which Go begins no collection below the limit.
func (b *budget) percent(live int64) int {
	growth := max((b.limit()-live)*100/triggerPercent, minGrowth)
	return max(int(math.Round(100*float64(growth)/float64(live))), minPercent)
}
