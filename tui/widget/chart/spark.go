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
	// A sparkline's full height stands for at least so many records, that share of
	// the lag, and so many seconds of traffic. The last two are higher for a healthy
	// group, so that the rise and fall of its lag between commits stays low.
	minScaleRecords                      = 10
	minScaleShare, healthyScaleShare     = 0.02, 0.5
	minScaleSeconds, healthyScaleSeconds = 5, 60
)

// Sparkline shows which way the lag has gone in the last few minutes: it reaches from the lowest lag to the highest.
func Sparkline(t *theme.Theme, trend *history.Trend, now time.Time, healthy bool, width int) string {
	from := now.Add(-sparkSpan)
	if start := trend.Lag.Start(); start.After(from) {
		from = start
	}
	samples := trend.Lag.Sample(from, now, width)
	highest := peak(samples)
	lowest := highest
	for _, sample := range samples {
		if sample.Known {
			lowest = min(lowest, sample.Value)
		}
	}
	height := max(highest-lowest, minScaleRecords, minScaleShare*highest, minScaleSeconds*trend.In.Value)
	if healthy {
		height = max(height, healthyScaleShare*highest, healthyScaleSeconds*trend.In.Value)
	}
	var line strings.Builder
	for _, sample := range samples {
		if sample.Known {
			line.WriteString(t.Levels[int(math.Round((sample.Value-lowest)/height*float64(len(t.Levels)-1)))])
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
