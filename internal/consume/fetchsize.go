package consume

import (
	"time"

	"lagtop/kafka/fetch"
)

// fetchSize is the most that a session's next fetch asks for, in bytes. It starts
// small and follows the speed of the answers, so that the first record comes
// soon over a slow link, and a fast one is filled after two or three requests.
type fetchSize int

const (
	// The largest holds whatever fetch.max.bytes allows.
	minFetchSize, maxFetchSize fetchSize = 64 << 10, 16 << 20
	// fetchTime is how long an answer should take to arrive.
	fetchTime = 2 * time.Second
	// fetchGrowth is the most that one quick answer multiplies the size by.
	fetchGrowth = 8

	// MinPartitionBytes is worth a partition's place in a fetch, however many there are.
	MinPartitionBytes = 32 << 10
)

// adapt takes in an answer of that many bytes. The broker may have held it for maxWait of the time that it took.
func (s *fetchSize) adapt(bytes int, took, maxWait time.Duration) {
	if bytes == 0 {
		return
	}
	fits := fetchSize(min(float64(maxFetchSize), float64(bytes)*float64(fetchTime)/float64(max(took, 1))))
	if took-maxWait > fetchTime {
		*s = max(fits, minFetchSize)
	} else {
		*s = max(*s, min(fits, *s*fetchGrowth))
	}
}

// limit lowers the user's limits for one fetch of some partitions, of each of which the output wants wantedBytes.
func (s fetchSize) limit(limits fetch.Limits, partitions, wantedBytes int) fetch.Limits {
	if size := max(int32(s), limits.MinBytes); size < limits.MaxBytes {
		limits.MaxBytes = size
		// A small answer is shared out, since an output may need some of every partition before it can use any.
		wantedBytes = min(wantedBytes, max(MinPartitionBytes, int(size)/partitions))
	}
	limits.PartitionBytes = int32(min(int(limits.PartitionBytes), wantedBytes))
	return limits
}
