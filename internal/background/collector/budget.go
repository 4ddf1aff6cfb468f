package collector

import (
	"math"
	"slices"
)

const (
	// A heap may hold roomPercent of garbage, and even a small one minRoom.
	roomPercent, minRoom = 28, 4 << 20
	// minPercent is how much a heap may grow between collections once it is beyond its budget.
	minPercent = 12
)

// budget is how large the heap may get, in bytes.
type budget struct {
	// rests has what was in use at the last collections between refreshes, the latest first.
	rests [3]int64
	// allocated is the process's total as of the last refresh.
	allocated int64
	// hasRoomLeft means that no collection was due after the last refresh.
	hasRoomLeft bool
}

func (b *budget) noteRest(live int64) {
	copy(b.rests[1:], b.rests[:])
	b.rests[0] = live
}

// atRest is the least of them, since reading in the background may have added to any. It is zero at first.
func (b *budget) atRest() int64 { return slices.Min(b.rests[:]) }

// room is for garbage. A calm refresh of a large cluster makes about half of that.
func (b *budget) room() int64 { return max(b.atRest()*roomPercent/100, minRoom) }

// isSpent takes in the end of a refresh, and reports whether the garbage of another like it would not fit.
func (b *budget) isSpent(heap, allocated int64) bool {
	garbage := allocated - b.allocated
	b.allocated, b.hasRoomLeft = allocated, heap+garbage <= b.atRest()+b.room()
	return !b.hasRoomLeft
}

// percent is the GOGC for a heap with that much in use. Go begins to collect some way before its goal,
// which is therefore further off for a refresh that is expected to fill the room.
func (b *budget) percent(live int64) int {
	goal := b.atRest() + b.room()
	if b.hasRoomLeft {
		goal += b.room() / 4
	}
	return max(int(math.Round(100*float64(goal-live)/float64(live))), minPercent)
}
