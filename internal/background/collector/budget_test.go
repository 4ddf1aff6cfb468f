package collector

import (
	"slices"
	"testing"
)

const mb = 1 << 20

func TestACollectionComesWhenAnotherRefreshWouldNotFit(t *testing.T) {
	t.Parallel()
	for garbage, want := range map[int64][]int{8 * mb: {3, 6}, 12 * mb: {2, 4, 6}, 16 * mb: {1, 2, 3, 4, 5, 6}} {
		b := budget{rests: [...]int64{100 * mb, 90 * mb, 95 * mb}}
		var collectedAfter []int
		for refresh, heap := 1, b.atRest(); refresh <= 6; refresh++ {
			if heap += garbage; b.isSpent(heap, int64(refresh)*garbage) {
				collectedAfter, heap = append(collectedAfter, refresh), b.atRest()
			}
		}
		if !slices.Equal(collectedAfter, want) {
			t.Errorf("at %d MB a refresh: collected after %v, want %v", garbage/mb, collectedAfter, want)
		}
	}
}

func TestWhatARefreshHoldsDoesNotRaiseTheGoal(t *testing.T) {
	t.Parallel()
	b := budget{rests: [...]int64{100 * mb, 90 * mb, 95 * mb}}
	for live, want := range map[int64]int{90 * mb: 28, 96 * mb: 20, 300 * mb: minPercent} {
		if got := b.percent(live); got != want {
			t.Errorf("with %d MB in use: %d%%, want %d%%", live/mb, got, want)
		}
	}
	if b.isSpent(95*mb, 5*mb) || b.percent(90*mb) != 35 {
		t.Errorf("with room for another refresh: %d%%", b.percent(90*mb))
	}
}
