// Package chart draws values over time: a sparkline, the lag chart, and who owned which partition.
// Time runs to the right and ends now. What was not seen is left blank.
package chart

import (
	"math"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/history"
	"lagtop/theme"
)

const (
	sparkSpan = 5 * time.Minute
	// A sparkline's full height is at least this much traffic and this many
	// records, so that the saw-tooth of a healthy group stays low.
	calmSeconds, calmLag = 30, 10
)

// Sparkline draws the lag of the last few minutes, from zero to its peak.
func Sparkline(t *theme.Theme, trend *history.Trend, now time.Time, width int) string {
	from := now.Add(-sparkSpan)
	if start := trend.Lag.Start(); start.After(from) {
		from = start
	}
	samples := trend.Lag.Sample(from, now, width)
	ceiling := max(peak(samples), calmSeconds*trend.In.Value, calmLag)
	var line strings.Builder
	for _, sample := range samples {
		if sample.Known {
			line.WriteString(t.Levels[int(math.Round(sample.Value/ceiling*float64(len(t.Levels)-1)))])
		} else {
			line.WriteString(" ")
		}
	}
	return line.String()
}

func peak(samples []model.Maybe[float64]) float64 {
	highest := 0.0
	for _, sample := range samples {
		highest = max(highest, sample.Value)
	}
	return highest
}
