package collector

import "slices"

const (
	// minRoom is the garbage that even a small heap may hold.
	minRoom = 2 << 20
	// minPercent is how much a heap may grow between collections once it is beyond its budget.
	minPercent = 12
)

// budget is how large the heap may get, in bytes.
type budget struct {
	// rests has what was in use at the last collections between refreshes, the latest first.
	rests [3]int64
	// allocated is the process's total as of the last refresh.
	allocated int64
}

func (b *budget) noteRest(live int64) {
	copy(b.rests[1:], b.rests[:])
	b.rests[0] = live
}

// atRest is the least of them, since reading in the background may have added to any. It is zero at first.
func (b *budget) atRest() int64 { return slices.Min(b.rests[:]) }

// room is for garbage. A refresh of a large cluster makes less than half of that.
func (b *budget) room() int64 { return max(b.atRest()/3, minRoom) }

// isSpent takes in the end of a refresh, and reports whether the garbage of another like it would not fit.
func (b *budget) isSpent(heap, allocated int64) bool {
	garbage := allocated - b.allocated
	b.allocated = allocated
	return heap+garbage > b.atRest()+b.room()
}

// percent is the GOGC for a heap with that much in use. Go begins to collect some way before its goal, which is
// therefore a fifth of the room further.
func (b *budget) percent(live int64) int {
	goal := b.atRest() + b.room()*6/5
	return int(max(100*(goal-live)/live, minPercent))
}
