package consume

import (
	"testing"
	"time"
)

func TestTheFetchSizeFollowsTheLink(t *testing.T) {
	const maxWait = 500 * time.Millisecond
	for name, link := range map[string]struct {
		start          fetchSize
		bytesPerSecond float64
		roundTrip      time.Duration
		min, max       fetchSize
	}{
		"a fast link is filled":           {minFetchSize, 100e6, time.Millisecond, maxFetchSize, maxFetchSize},
		"so is a distant one":             {minFetchSize, 100e6, 200 * time.Millisecond, maxFetchSize, maxFetchSize},
		"a slow one gets two seconds":     {minFetchSize, 80e3, 50 * time.Millisecond, 150e3, 160e3},
		"also when it was fast before":    {maxFetchSize, 80e3, 50 * time.Millisecond, 150e3, 160e3},
		"a crawling one gets the minimum": {minFetchSize, 1e3, time.Second, minFetchSize, minFetchSize},
	} {
		size := link.start
		for range 3 {
			size.adapt(int(size), link.roundTrip+time.Duration(float64(size)/link.bytesPerSecond*float64(time.Second)), maxWait)
		}
		if size < link.min || size > link.max {
			t.Errorf("%s: after three answers the size is %d", name, size)
		}
	}
	size := maxFetchSize
	size.adapt(100, maxWait, maxWait)
	if size != maxFetchSize {
		t.Errorf("a long poll for one record shrank the size to %d", size)
	}
}

func TestASmallFetchIsSharedOut(t *testing.T) {
	user := DefaultSettings().Fetch
	if got := fetchSize(640<<10).limit(user, 10, 1<<20); got.MaxBytes != 640<<10 || got.PartitionBytes != 64<<10 {
		t.Errorf("ten partitions get %+v", got)
	}
	user.MaxBytes = 3 << 20
	if got := maxFetchSize.limit(user, 10, 6<<20); got.MaxBytes != user.MaxBytes || got.PartitionBytes != user.PartitionBytes {
		t.Errorf("a fast link gets %+v", got)
	}
}
