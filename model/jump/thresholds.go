package jump

import "time"

const (
	// maxDelay is how far apart two sources may date one jump, and maxCopyTime that for a journal
	// entry, which is written before the skipped records are copied.
	maxDelay    = 90 * time.Second
	maxCopyTime = 10 * time.Minute
	// A member's own commits may arrive out of order, by maxReordering offsets and the input of reorderingTime.
	maxReordering  = 100
	reorderingTime = time.Minute
	// maxRefreshGap is the longest between two refreshes in which no consumer is expected to join, read and leave.
	maxRefreshGap = 10 * time.Second
	// maxJumps is how many are kept of one partition, the latest.
	maxJumps = 8
)
