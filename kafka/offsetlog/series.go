package offsetlog

import "lagtop/model"

// commitSeries is the commits of one key, walking back from a checkpoint.
type commitSeries struct {
	// committed and timestamp are those of the last commit seen. Since the checkpoint there have been so many different times, and moves.
	committed, timestamp     int64
	checkpoint, times, moves int32
	// firstRepeat is the index in kept of the earliest commit of the same offset beyond commitsPerTrail, or zero.
	firstRepeat int32
	// sign is the index of that commit's among the group's signs, if it has one.
	sign model.Maybe[int32]
	// waiting is nil unless records wait on the partition, and its commit has been seen to move.
	waiting *moves
	later   laterCommits
}

const seriesPerBlock = 16

// seriesBlock has the series of one group on neighbouring partitions of a topic. They are
// committed together, so most records need no look-up in a map.
type seriesBlock struct {
	// first is the key of the first series.
	first  commitKey
	group  *groupCheckpoints
	series [seriesPerBlock]*commitSeries
}

// seriesOf begins a series for a key that is new.
func (b *backfill) seriesOf(key commitKey) (*commitSeries, *groupCheckpoints) {
	i := key.partition & (seriesPerBlock - 1)
	first := commitKey{key.groupTopic, key.partition - i}
	if b.block == nil || b.block.first != first {
		if b.block = b.series[first]; b.block == nil {
			b.block = &seriesBlock{first: first, group: b.group(key.group)}
			b.series[first] = b.block
		}
	}
	if b.block.series[i] == nil {
		b.block.series[i] = &commitSeries{checkpoint: -1}
		b.block.group.partitions++
	}
	return b.block.series[i], b.block.group
}
