package history

import (
	"time"

	"lagtop/model"
)

// maxHandover is how long after the last rebuilt point, beyond its step, the watch may take over.
const maxHandover = 10 * time.Second

// Graph is one figure of a group over time: as it was watched and, where it was not, as it has been rebuilt.
type Graph struct {
	watched Series
	rebuilt *model.Rebuilt
	// points has the figure at each rebuilt point.
	points []model.Maybe[float64]
}

func newGraph(watched Series, rebuilt *model.Rebuilt, value func(i int) model.Maybe[float64]) Graph {
	g := Graph{watched: watched, rebuilt: rebuilt, points: make([]model.Maybe[float64], rebuilt.Len())}
	for i := range g.points {
		g.points[i] = value(i)
	}
	return g
}

// LagGraph is that of the group's total lag.
func (t *Trend) LagGraph() Graph {
	return newGraph(t.Lag, t.Rebuilt, func(i int) model.Maybe[float64] {
		lag := t.Rebuilt.Lag(i)
		return model.Maybe[float64]{Value: float64(lag.Value), Known: lag.Known}
	})
}

// InGraph is that of the offsets written in a second.
func (t *Trend) InGraph() Graph { return newGraph(t.rates.value().in, t.Rebuilt, t.Rebuilt.In) }

// OutGraph is that of the offsets consumed in a second.
func (t *Trend) OutGraph() Graph { return newGraph(t.rates.value().out, t.Rebuilt, t.Rebuilt.Out) }

// rateSeries are kept only for a group with a rebuilt past, as few have. They are never changed, and nil has no points.
type rateSeries struct{ in, out Series }

func (r *rateSeries) value() rateSeries {
	if r == nil {
		return rateSeries{}
	}
	return *r
}

func (r *rateSeries) with(from, to time.Time, trend *Trend) *rateSeries {
	if trend.Rebuilt == nil {
		return nil
	}
	r = new(r.value())
	if in, known := trend.In.Get(); known {
		r.in = r.in.withValue(from, to, float32(in))
	}
	if out, known := trend.Out.Get(); known {
		r.out = r.out.withValue(from, to, float32(out))
	}
	return r
}

// Start is the time of the oldest value, and zero if there is none.
func (g Graph) Start() time.Time {
	start := g.watched.Start()
	for i, point := range g.points {
		if at := g.rebuilt.Time(i); point.Known && (start.IsZero() || at.Before(start)) {
			return at
		}
	}
	return start
}

// Sample is [Series.Sample], and also says which of the parts are rebuilt.
func (g Graph) Sample(from, to time.Time, n int) (parts []model.Maybe[float64], rebuilt []bool) {
	parts, rebuilt = g.watched.Sample(from, to, n), make([]bool, max(0, n))
	width := to.Sub(from) / time.Duration(max(1, n))
	for i := range parts {
		if !parts[i].Known {
			begins := from.Add(time.Duration(i) * width)
			parts[i] = g.rebuiltPeak(begins, begins.Add(width))
			rebuilt[i] = parts[i].Known
		}
	}
	return parts, rebuilt
}

// rebuiltPeak is the highest of the points in a time or, if there is none, the value in its middle.
func (g Graph) rebuiltPeak(from, to time.Time) (peak model.Maybe[float64]) {
	if len(g.points) == 0 {
		return peak
	}
	for i := max(0, int(g.position(from))); i < len(g.points) && g.rebuilt.Time(i).Before(to); i++ {
		if g.points[i].Known && !g.rebuilt.Time(i).Before(from) {
			peak = model.Some(max(peak.Value, g.points[i].Value))
		}
	}
	if peak.Known {
		return peak
	}
	return g.rebuiltAt(from.Add(to.Sub(from) / 2))
}

// position is a time in steps from the first point.
func (g Graph) position(at time.Time) float64 {
	return float64(at.Sub(g.rebuilt.From)) / float64(g.rebuilt.Step)
}

// rebuiltAt joins the points with straight lines, and holds the last until the watch takes over.
func (g Graph) rebuiltAt(at time.Time) model.Maybe[float64] {
	position, last := g.position(at), len(g.points)-1
	switch i := int(position); {
	case position < 0 || at.Sub(g.rebuilt.Time(last)) > min(g.rebuilt.Step, time.Minute)+maxHandover:
	case i >= last:
		return g.points[last]
	case g.points[i].Known && g.points[i+1].Known:
		return model.Some(g.points[i].Value + (position-float64(i))*(g.points[i+1].Value-g.points[i].Value))
	}
	return model.Maybe[float64]{}
}

// Gap is the reason that the nearest rebuilt point gives for a lag that is unknown at some time, or zero.
func (t *Trend) Gap(at time.Time) model.GapReason {
	if t.Rebuilt.Len() == 0 || at.Before(t.Rebuilt.From) {
		return 0
	}
	i := int(at.Sub(t.Rebuilt.From) / t.Rebuilt.Step)
	if i+1 >= t.Rebuilt.Len() {
		return 0
	}
	return max(t.Rebuilt.Gaps[i], t.Rebuilt.Gaps[i+1])
}
