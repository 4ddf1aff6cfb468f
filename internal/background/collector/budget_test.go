package collector

import (
	"slices"
	"testing"
	"time"
)

const mb = 1 << 20

// after is the budget of a heap of 90 MB at rest, after refreshes that made that much garbage each.
func after(garbage ...int64) *budget {
	b := &budget{rests: [...]int64{100 * mb, 90 * mb, 95 * mb}}
	for _, n := range slices.Repeat(garbage, len(b.allocated)) {
		b.noteRefresh(b.allocated[0] + n*mb)
	}
	return b
}

func TestACollectionComesWhenAUsualRefreshWouldNotFit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		garbage []int64
		want    []int
	}{
		{[]int64{6}, []int{3, 6}},
		{[]int64{10}, []int{2, 4, 6}},
		{[]int64{11, 6}, []int{2, 4, 6}},
		{[]int64{12}, []int{1, 2, 3, 4, 5, 6}},
	} {
		b := after(c.garbage...)
		var collectedAfter []int
		for i, heap := 0, b.atRest(); i < 6; i++ {
			garbage := c.garbage[i%len(c.garbage)] * mb
			b.noteRefresh(b.allocated[0] + garbage)
			if heap += garbage; b.isSpent(heap) {
				collectedAfter, heap = append(collectedAfter, i+1), b.atRest()
			}
		}
		if !slices.Equal(collectedAfter, c.want) {
			t.Errorf("at %v MB a refresh: collected after %v, want %v", c.garbage, collectedAfter, c.want)
		}
	}
}

func TestWhatARefreshHoldsDoesNotRaiseTheGoal(t *testing.T) {
	t.Parallel()
	for live, want := range map[int64]int{90 * mb: 33, 96 * mb: 22, 300 * mb: minPercent} {
		if got := after(20).percent(live); got != want {
			t.Errorf("with %d MB in use: %d%%, want %d%%", live/mb, got, want)
		}
	}
}

func TestWhatIsHeldLongAfterARefreshRaisesTheGoal(t *testing.T) {
	t.Parallel()
	for sinceRefresh, want := range map[time.Duration]int{time.Second: minPercent, time.Minute: 33} {
		b := after(10)
		for range b.rests {
			b.noteCollection(200*mb, sinceRefresh)
		}
		if got := b.percent(200 * mb); got != want {
			t.Errorf("%s after a refresh: %d%%, want %d%%", sinceRefresh, got, want)
		}
	}
}

func TestASmallHeapMayGrowByMoreThanItsShare(t *testing.T) {
	t.Parallel()
	b := after(4)
	b.rests = [...]int64{10 * mb, 10 * mb, 10 * mb}
	for live, want := range map[int64]int{10 * mb: 71, 20 * mb: 10} {
		if got := b.percent(live); got != want {
			t.Errorf("with %d MB in use: %d%%, want %d%%", live/mb, got, want)
		}
	}
}
