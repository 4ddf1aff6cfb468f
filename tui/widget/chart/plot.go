package chart

import (
	"math"
	"strings"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/widget/layout"
)

// area is what the plots above one time axis share.
type area struct {
	window  window
	columns int
	// cursor is its column, or -1.
	cursor int
}

// plot draws samples, two to a column, beside an axis that goes from zero to ceiling.
func (a area) plot(t *theme.Theme, role theme.Role, samples []model.Maybe[float64], ceiling float64, rows int) (lines []string) {
	for y, cells := range trace(samples, ceiling, rows) {
		label, edge := "", t.Bar
		isMiddle := rows > 3 && 2*y == rows-1
		if y == 0 || y == rows-1 || isMiddle {
			label, edge = strings.Replace(format.Compact(ceiling*float64(rows-1-y)/float64(rows-1)), ".0", "", 1), t.Tick
		}
		lines = append(lines, t.Paint(theme.Muted, layout.PadLeft(label, labelWidth)+" "+edge)+a.row(t, role, cells))
	}
	return lines
}

func (a area) row(t *theme.Theme, role theme.Role, cells []theme.Dots) string {
	draw := func(cells []theme.Dots) string {
		var line strings.Builder
		for _, dots := range cells {
			line.WriteString(t.Plot(dots))
		}
		return t.Paint(role, line.String())
	}
	if a.cursor < 0 {
		return draw(cells)
	}
	at := t.Plot(cells[a.cursor])
	if cells[a.cursor] == (theme.Dots{}) {
		at = t.Bar
	}
	return draw(cells[:a.cursor]) + t.Paint(theme.Accent, at) + draw(cells[a.cursor+1:])
}

// trace joins the samples with a line, two to a cell.
func trace(samples []model.Maybe[float64], ceiling float64, rows int) [][]theme.Dots {
	plot := make([][]theme.Dots, rows)
	for y := range plot {
		plot[y] = make([]theme.Dots, len(samples)/2)
	}
	floor := 4*rows - 1
	depth := func(value float64) int { return floor - int(math.Round(min(1, value/ceiling)*float64(floor))) }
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
