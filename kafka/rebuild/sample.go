package rebuild

import (
	"context"
	"maps"
	"slices"
	"time"

	"lagtop/kafka/offsetlog"
	"lagtop/model"
)

const (
	// firstWindow is how many records are read before a point at first. Each further reading there takes twice as many.
	firstWindow = 400
	// The whole span is read if that takes at most one in so many parts of the budget.
	coarseWholeShare, wholeShare = 64, 8
	// Likewise the most for the records before the first point, for the middle of long
	// silences, and for finding commits where a straight line would do.
	leadInShare, silenceShare, exactShare = 4, 3, 4
)

// sampler chooses which parts of the offsets topic to read, and reads them.
type sampler struct {
	*commitLog
	scanner *offsetlog.Scanner
	rows    []model.Row
	now     time.Time
	budget  int64
	// windows has, for each point, how many records were last read before it.
	windows     []int64
	leadInBytes int64
	// placed means that the positions of the points are known.
	placed bool
	err    error
}

func (s *sampler) canRead(limit int64) bool { return s.err == nil && s.scanner.Bytes < limit }

// read reads what is missing of a span.
func (s *sampler) read(ctx context.Context, wanted span) {
	for _, part := range s.covered.missing(span{max(wanted.from, s.start), wanted.until}) {
		if !s.canRead(s.budget) {
			return
		}
		had := s.scanner.Bytes
		var next int64
		next, s.err = s.scanner.Scan(ctx, part.from, part.until, s.budget, s.add)
		s.covered, s.compacted = s.covered.with(span{part.from, next}), s.scanner.Compacted || s.start > 0
		if part.until <= s.positions[0] {
			s.leadInBytes += s.scanner.Bytes - had
		}
	}
}

// readAround reads the whole span if it fits into the limit, and otherwise a window around each point.
func (s *sampler) readAround(ctx context.Context, points []int, limit int64) {
	if whole := (span{s.positions[0] - firstWindow, s.end}); (whole.until-whole.from)*s.scanner.RecordBytes() <= limit {
		s.read(ctx, whole)
		return
	}
	for _, i := range points {
		s.read(ctx, span{s.positions[i] - firstWindow, min(s.end, s.positions[i]+firstWindow/4)})
	}
}

// refine reads further back from the points whose commits are unknown and then, on a smaller budget, from those where they are inferred.
func (s *sampler) refine(ctx context.Context) {
	for s.canRead(s.budget) && s.readBefore(ctx, s.unknownPoints(), s.budget) {
	}
	for s.canRead(s.budget/exactShare) && s.readBefore(ctx, s.inferredPoints(), s.budget/exactShare) {
	}
}

// readBefore extends what has been read before some points, and reports whether there was anything to read.
func (s *sampler) readBefore(ctx context.Context, points map[int]bool, limit int64) (progressed bool) {
	last := int64(-1)
	for _, i := range slices.Sorted(maps.Keys(points)) {
		until := s.covered.startOf(s.positions[i])
		leadInSpent := until <= s.positions[0] && s.leadInBytes >= s.budget/leadInShare
		if nothingNew := until <= s.start || until == last; nothingNew || leadInSpent || !s.canRead(limit) {
			continue
		}
		// It stays within the part of the budget that is left, since a window that is cut short does not reach the point.
		affordable := min(s.budget/leadInShare/2, s.budget-s.scanner.Bytes) / s.scanner.RecordBytes()
		s.windows[i] = max(firstWindow, min(2*s.windows[i], affordable))
		s.read(ctx, span{until - s.windows[i], until})
		last, progressed = s.covered.startOf(until), true
	}
	return progressed
}

// unknownPoints picks, of each run of points at which a commit is unknown, its two edges and a few in between.
func (s *sampler) unknownPoints() map[int]bool {
	points, cadence := map[int]bool{}, s.cadence()
	maxSilenceWindow := s.budget / silenceShare / int64(s.grid.points/coarseStride+1) / s.scanner.RecordBytes() / 2
	for r := range s.rows {
		brackets, afterKnown := s.brackets(&s.rows[r], s.now), true
		for i, b := range brackets {
			if s.commitAt(i, s.rows[r].TopicPartition, b, cadence).basis != unknown {
				afterKnown = true
				continue
			}
			isFirst := afterKnown && !s.isSilentAfter(b, cadence)
			isLast := i == b.afterStep-1 && b.before.exists() && !s.isSilentBefore(b, cadence)
			isCoarse := i%coarseStride == 0 && s.windows[i] < maxSilenceWindow
			if isFirst || isLast || isCoarse {
				points[i] = true
			}
			afterKnown = false
		}
	}
	return points
}

func (s *sampler) inferredPoints() map[int]bool {
	points, cadence := map[int]bool{}, s.cadence()
	for r := range s.rows {
		for i, b := range s.brackets(&s.rows[r], s.now) {
			if s.commitAt(i, s.rows[r].TopicPartition, b, cadence).basis == inferred && b.afterStep-b.beforeStep <= maxInterpolated {
				points[i] = true
			}
		}
	}
	return points
}
