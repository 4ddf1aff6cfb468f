package chart

import (
	"math"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
	"lagtop/model/rebalance"
	"lagtop/theme"
	"lagtop/tui/widget/layout"
)

const (
	// MinLagHeight is a heading, three rows of plot, the time axis and its labels.
	MinLagHeight = 6
	labelWidth   = 4
	resetMark    = "R"
)

// Lag is a group's lag over time, with its rebalances and resets marked on the time axis.
type Lag struct {
	Trend   *history.Trend
	History *rebalance.History
	Now     time.Time
	// Role colours the line.
	Role theme.Role
}

// View draws at most height lines, or none if there is too little room.
func (c Lag) View(t *theme.Theme, width, height int) []string {
	columns, rows := width-labelWidth-2, height-3
	if height < MinLagHeight || columns < 20 {
		return nil
	}
	if rows > 4 && rows%2 == 0 {
		rows-- // so that a row lies at half height
	}
	window := windowSince(c.Trend.Lag.Start(), c.Now)
	samples := c.Trend.Lag.Sample(window.from(), c.Now, 2*columns)
	ceiling := roundUp(peak(samples))
	plot := trace(samples, ceiling, rows)

	marks, legend := c.marks(t, window, columns)
	lines := []string{layout.Spread(t, t.Paint(theme.Muted, "LAG OF THE GROUP"), legend, width)}
	for y, cells := range plot {
		label, edge := "", t.Bar
		isMiddle := rows > 3 && 2*y == rows-1
		if y == 0 || y == rows-1 || isMiddle {
			label, edge = strings.Replace(format.Compact(ceiling*float64(rows-1-y)/float64(rows-1)), ".0", "", 1), t.Tick
		}
		var line strings.Builder
		for _, dots := range cells {
			line.WriteString(t.Plot(dots))
		}
		lines = append(lines, t.Paint(theme.Muted, layout.PadLeft(label, labelWidth)+" "+edge)+t.Paint(c.Role, line.String()))
	}
	corner := t.Paint(theme.Muted, layout.PadLeft(t.Corner, labelWidth+2))
	return append(lines, layout.Hang(corner, window.axis(t, marks, columns))...)
}

func (c Lag) marks(t *theme.Theme, window window, columns int) (marks map[int]string, legend string) {
	marks = map[int]string{}
	var rebalances, resets string
	for _, event := range c.History.Rebalances(window.from()) {
		if x := window.column(event.Time, columns); x >= 0 {
			marks[x] = t.Paint(theme.Warning, t.Up)
			rebalances = marks[x] + t.Paint(theme.Muted, " rebalance")
		}
	}
	for _, at := range c.Trend.Resets {
		if x := window.column(at, columns); x >= 0 {
			marks[x] = t.Paint(theme.Accent, resetMark)
			resets = marks[x] + t.Paint(theme.Muted, " reset")
		}
	}
	return marks, t.Join(rebalances, resets)
}

// trace joins the samples with a line, two to a cell.
func trace(samples []model.Maybe[float64], ceiling float64, rows int) [][]theme.Dots {
	plot := make([][]theme.Dots, rows)
	for y := range plot {
		plot[y] = make([]theme.Dots, len(samples)/2)
	}
	floor := 4*rows - 1
	depth := func(value float64) int { return floor - int(math.Round(value/ceiling*float64(floor))) }
	for x, sample := range samples {
		if !sample.Known {
			continue
		}
		to := depth(sample.Value)
		from := to
		if x > 0 && samples[x-1].Known {
			from = depth(samples[x-1].Value)
		}
		for y := min(from, to); y <= max(from, to); y++ {
			if y != from || from == to {
				plot[y/4][x/2][x%2][y%4] = true
			}
		}
	}
	return plot
}

// roundUp is the round number at the top of an axis that must reach value. Half of it is round too.
func roundUp(value float64) float64 {
	for scale := 1.0; ; scale *= 10 {
		for _, round := range []float64{10, 12, 16, 20, 30, 40, 50, 60, 80} {
			if round*scale >= value {
				return round * scale
			}
		}
	}
}
