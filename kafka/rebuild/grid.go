package rebuild

import "time"

const (
	// coarseStride is how many steps lie between two points of the first pass.
	coarseStride = 6
	// A grid has about usualSteps, and more if that keeps them a minute apart for up to maxMinuteSpan.
	usualSteps    = 180
	maxMinuteSpan = 6 * time.Hour
	// settleTime keeps the last point clear of records that are still on their way.
	settleTime = time.Second
)

// grid is the times at which a past is rebuilt. Its last point is a coarse one.
type grid struct {
	from   time.Time
	step   time.Duration
	points int
}

// newGrid covers the span before now with at most maxPoints, which is more than coarseStride.
func newGrid(now time.Time, span time.Duration, maxPoints int) grid {
	const s, m = time.Second, time.Minute
	wanted := span / usualSteps
	if span <= maxMinuteSpan {
		wanted = min(wanted, m)
	}
	wanted = max(wanted, span/time.Duration((maxPoints-1)/coarseStride*coarseStride))
	step := (wanted + m - 1).Truncate(m)
	for _, round := range []time.Duration{30 * s, 20 * s, 15 * s, 10 * s, 5 * s} {
		if round >= wanted {
			step = round
		}
	}
	strides := max(1, int((span+coarseStride*step-1)/(coarseStride*step)))
	last := now.Add(-settleTime).Truncate(min(step, m))
	return grid{from: last.Add(-time.Duration(strides*coarseStride) * step), step: step, points: strides*coarseStride + 1}
}

func (g grid) time(point int) time.Time { return g.from.Add(time.Duration(point) * g.step) }

// pointAfter is the first point that is later than a time. It is g.points if there is none.
func (g grid) pointAfter(at time.Time) int {
	if at.Before(g.from) {
		return 0
	}
	return int(min(int64(g.points), int64(at.Sub(g.from)/g.step)+1))
}

// every lists the points that are stride apart.
func (g grid) every(stride int) (points []int) {
	for i := 0; i < g.points; i += stride {
		points = append(points, i)
	}
	return points
}
