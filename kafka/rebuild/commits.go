package rebuild

import (
	"slices"
	"time"

	"lagtop/kafka/offsetlog"
	"lagtop/model"
)

// maxInterpolated is the most steps between two commits across which a straight line may stand for those that were not read.
const maxInterpolated = coarseStride + 2

// basis says how a commit at some point is known.
type basis uint8

const (
	unknown basis = iota
	// absent means that the group had not committed on the partition yet.
	absent
	// inferred means that the records just before the point were not all read.
	inferred
	read
)

// commit is a partition's at one point.
type commit struct {
	offset int64
	basis  basis
}

// sample is a commit that was read, at its position in the offsets topic. The zero sample is none.
type sample struct {
	position, offset int64
	// at is in milliseconds.
	at int64
}

func (s sample) exists() bool { return s.at != 0 }

// step has the first and the last commit that were read of those between one point and the one before.
type step struct{ first, last sample }

// series is what has been read of one partition's commits.
type series struct {
	// steps has one for each point, and one for the time after the last.
	steps []step
	// deleted is the last tombstone, before which the commits were on another topic of that name.
	deleted sample
}

// commitLog is what has been read of a group's commits, and from which parts of the offsets topic.
type commitLog struct {
	grid   grid
	series map[model.TopicPartition]*series
	// active has, for each step, whether the group committed in it.
	active []bool
	// born is when the group came into being, or zero.
	born time.Time

	// The offsets topic reaches from start to end, and stood at positions at the points that have been listed.
	start, end int64
	positions  []int64
	covered    spans
	compacted  bool
}

func newCommitLog(g grid, rows []model.Row) *commitLog {
	l := &commitLog{grid: g, series: map[model.TopicPartition]*series{}, active: make([]bool, g.points+1), positions: make([]int64, g.points)}
	for i := range rows {
		l.series[rows[i].TopicPartition] = &series{steps: make([]step, g.points+1)}
	}
	return l
}

// add takes commits in any order.
func (l *commitLog) add(c offsetlog.Commit) {
	s, next := l.series[c.TopicPartition], sample{c.Position, c.Offset, max(1, c.At.UnixMilli())}
	switch {
	case s == nil:
	case c.Deleted && c.Position >= s.deleted.position:
		s.deleted = next
	case !c.Deleted:
		point := l.grid.pointAfter(c.At)
		step := &s.steps[point]
		if !step.first.exists() || next.position < step.first.position {
			step.first = next
		}
		if !step.last.exists() || next.position > step.last.position {
			step.last = next
		}
		l.active[point] = l.active[point] || l.grid.from.Sub(c.At) < l.grid.step
	}
}

// bracket is the commits that were read on either side of a point, and their steps. If none follows, after is the present commit.
type bracket struct {
	before, after         sample
	beforeStep, afterStep int
}

// brackets has one for each point.
func (l *commitLog) brackets(row *model.Row, now time.Time) []bracket {
	s, brackets := l.series[row.TopicPartition], make([]bracket, l.grid.points)
	counts := func(c sample) bool { return c.exists() && (!s.deleted.exists() || c.position > s.deleted.position) }
	var b bracket
	for i := range brackets {
		if counts(s.steps[i].last) {
			b.before, b.beforeStep = s.steps[i].last, i
		}
		brackets[i] = b
	}
	after, afterStep := sample{l.end, row.Committed.Value(), now.UnixMilli()}, l.grid.points
	for i := range slices.Backward(brackets) {
		if counts(s.steps[i+1].first) {
			after, afterStep = s.steps[i+1].first, i+1
		}
		brackets[i].after, brackets[i].afterStep = after, afterStep
	}
	return brackets
}

// commitAt says what a partition's commit was at a point. cadence is that of [commitLog.cadence].
//
// Compaction leaves only a key's last commit of those that it has come to. So it
// can remove the commit before a point, but never one between two that were read.
func (l *commitLog) commitAt(point int, partition model.TopicPartition, b bracket, cadence int) commit {
	readFrom := l.covered.startOf(l.positions[point])
	switch {
	case !b.before.exists() && b.after.position == l.end && l.covered.contains(l.positions[point], l.end):
		return commit{b.after.offset, read} // it has not committed since
	case !b.before.exists() && l.isBeforeFirstCommit(point, l.series[partition], readFrom):
		return commit{basis: absent}
	case !b.before.exists():
		return commit{}
	case b.before.position >= readFrom, b.before.offset == b.after.offset:
		return commit{b.before.offset, read}
	case b.afterStep-b.beforeStep <= maxInterpolated && b.after.offset > b.before.offset:
		share := float64(l.grid.time(point).UnixMilli()-b.before.at) / float64(max(1, b.after.at-b.before.at))
		return commit{b.before.offset + int64(share*float64(b.after.offset-b.before.offset)), inferred}
	case l.isSilentAfter(b, cadence) && l.isSilentBefore(b, cadence):
		return commit{b.before.offset, inferred}
	}
	return commit{}
}

func (l *commitLog) isBeforeFirstCommit(point int, s *series, readFrom int64) bool {
	at := l.grid.time(point)
	deletedSince := s.deleted.exists() && (s.deleted.at >= at.UnixMilli() || s.deleted.position >= readFrom)
	return at.Before(l.born) || deletedSince || readFrom == 0 && !l.compacted
}

// cadence is the fewest steps between two in which the group committed, or zero if it did in too few to tell.
func (l *commitLog) cadence() (steps int) {
	last, count := 0, 0
	for i, active := range l.active {
		if !active {
			continue
		}
		if count == 1 || count > 1 && i-last < steps {
			steps = i - last
		}
		last, count = i, count+1
	}
	if count < 3 {
		return 0
	}
	return steps
}

// isSilentAfter reports whether the commits are known to have ended with the first of a bracket: the next was due, and all was read.
func (l *commitLog) isSilentAfter(b bracket, cadence int) bool {
	due := b.beforeStep + cadence
	wasDue := cadence > 0 && b.before.exists() && due < l.grid.points
	return wasDue && l.covered.contains(b.before.position, l.positions[due])
}

// isSilentBefore reports whether they are known to have begun again with the second, likewise.
func (l *commitLog) isSilentBefore(b bracket, cadence int) bool {
	due := b.afterStep - 1 - cadence
	return cadence > 0 && due >= 0 && l.covered.contains(l.positions[due], l.positions[b.afterStep-1])
}

// span is the offsets from one up to another.
type span struct{ from, until int64 }

// spans are in order, and neither overlap nor touch.
type spans []span

// find is the index of the first span that reaches an offset.
func (s spans) find(offset int64) int {
	i, _ := slices.BinarySearchFunc(s, offset, func(s span, offset int64) int { return int(min(1, max(-1, s.until-offset))) })
	return i
}

// startOf is the offset from which all up to that one are in a span.
func (s spans) startOf(offset int64) int64 {
	if i := s.find(offset); i < len(s) {
		return min(offset, s[i].from)
	}
	return offset
}

func (s spans) contains(from, until int64) bool { return s.startOf(until) <= from }

func (s spans) with(added span) spans {
	first := s.find(added.from)
	last := first
	for ; last < len(s) && s[last].from <= added.until; last++ {
		added = span{min(added.from, s[last].from), max(added.until, s[last].until)}
	}
	return slices.Replace(s, first, last, added)
}

// missing lists the parts of a span that are in none.
func (s spans) missing(wanted span) (parts []span) {
	for _, have := range s[s.find(wanted.from):] {
		if until := min(have.from, wanted.until); wanted.from < until {
			parts = append(parts, span{wanted.from, until})
		}
		wanted.from = max(wanted.from, have.until)
	}
	if wanted.from < wanted.until {
		parts = append(parts, wanted)
	}
	return parts
}
