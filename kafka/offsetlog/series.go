package offsetlog

import "slices"

// commitSeries is the commits of one key, walking back from a checkpoint. The zero commitSeries has had none.
type commitSeries struct {
	// last is the commit that was seen last, and lastMove the first after it in the log with another offset.
	last, lastMove commitEntry
	// waiting is nil unless records wait on the partition, and its commit has been seen to move.
	waiting *moves
	// firstRepeat is where the earliest commit of the same offset beyond commitsPerTrail is kept, or nil.
	firstRepeat *entry
	// checkpoint counts from 1. Since then there have been so many different times, and moves.
	checkpoint, times, moves int32
	// sign is the number of the last commit's among the group's signs, from 1, or zero.
	sign int32
}

// commitEntry is an [entry] for a commit, without its key.
type commitEntry struct{ offset, timestamp, committed int64 }

// isKnown is false for the zero commitEntry, and after a deletion. Walking back, no commit comes after the log's first record.
func (c commitEntry) isKnown() bool { return c.offset > 0 }

const seriesPerBlock = 16

// seriesBlock has the series of one group on neighbouring partitions of a topic. They are
// committed together, so most records need no look-up in a map.
type seriesBlock struct {
	// first is the key of the first series.
	first  commitKey
	group  *groupCheckpoints
	series []commitSeries
}

// seriesOf returns the zero series for a key that is new. It holds until the next call.
func (b *backfill) seriesOf(key commitKey) (*commitSeries, *groupCheckpoints) {
	i := key.partition & (seriesPerBlock - 1)
	first := commitKey{key.groupTopic, key.partition - i}
	if b.block == nil || b.block.first != first {
		if b.block = b.series[first]; b.block == nil {
			b.block = &seriesBlock{first: first, group: b.group(key.group)}
			b.series[first] = b.block
		}
	}
	for missing := int(i) + 1 - len(b.block.series); missing > 0; missing-- {
		b.block.series = append(slices.Grow(b.block.series, missing), commitSeries{})
	}
	s := &b.block.series[i]
	if s.checkpoint == 0 {
		b.block.group.partitions++
	}
	return s, b.block.group
}
