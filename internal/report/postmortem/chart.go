package postmortem

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/incident"
	"lagtop/model/rebalance"
)

// The chart is ASCII, since it is pasted into tickets and mail.
const chartColumns, chartRows = 72, 8

// chartMarks are the events on the time axis. Of several in one column the last of these shows.
var chartMarks = []struct {
	mark  byte
	means string
	kinds []rebalance.Kind
}{
	{'^', "rebalance", []rebalance.Kind{rebalance.KindRebalance}},
	{'D', "deploy", []rebalance.Kind{rebalance.KindDeploy}},
	{'!', "finding", []rebalance.Kind{rebalance.KindFindingRaised}},
	{'O', "offsets changed", offsetKinds},
}

func (a *account) chart() []string {
	lags, peak := a.columnLags(), max(1, incident.Highest(a.curve.Samples).Lag.Value)
	lines := []string{"   lag"}
	for row := chartRows; row > 0; row-- {
		cells := make([]byte, chartColumns)
		for x, lag := range lags {
			cells[x] = chartCell(lag, peak, row)
		}
		label := ""
		if row == chartRows || row == chartRows/2 && peak > 1 {
			label = format.Compact(float64(peak) * float64(row) / chartRows)
		}
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%6s |%s", label, cells), " "))
	}
	var legend []string
	axis := bytes.Repeat([]byte{'-'}, chartColumns)
	for _, m := range chartMarks {
		for _, e := range a.between(a.From, a.To, m.kinds...) {
			axis[a.column(e.Time)] = m.mark
		}
	}
	for _, m := range chartMarks {
		if bytes.IndexByte(axis, m.mark) >= 0 {
			legend = append(legend, string(m.mark)+" "+m.means)
		}
	}
	if strings.Contains(lines[chartRows], unknown) {
		legend = append(legend, unknown+" not known")
	}
	const margin = "        "
	lines = append(lines, "     0 +"+string(axis), margin+a.timeLabels())
	if len(legend) > 0 {
		lines = append(lines, margin+strings.Join(legend, "   "))
	}
	return lines
}

// chartCell is that of a row, counted from 1 at the bottom. A dot is a lag that fills less than half of it.
func chartCell(lag model.Maybe[int64], peak int64, row int) byte {
	height := float64(lag.Value) / float64(peak) * chartRows
	switch {
	case !lag.Known && row == 1:
		return unknown[0]
	case int(math.Round(height)) >= row:
		return '#'
	case lag.Known && row == 1:
		return '.'
	}
	return ' '
}

func (a *account) column(t time.Time) int {
	x := int(chartColumns * float64(t.Sub(a.From)) / float64(max(a.To.Sub(a.From), 1)))
	return max(0, min(x, chartColumns-1))
}

// columnLags has the highest lag in each column. One without a sample has the lag before it, unless it lies in a gap.
func (a *account) columnLags() []model.Maybe[int64] {
	lags := make([]model.Maybe[int64], chartColumns)
	for i, s := range a.curve.Samples {
		x, until := a.column(s.Time), a.To
		lags[x] = model.Some(max(lags[x].Value, s.Lag.Value))
		if i+1 < len(a.curve.Samples) {
			until = a.curve.Samples[i+1].Time
		}
		for x++; x < a.column(until) && until.Sub(s.Time) <= a.curve.Step(); x++ {
			lags[x] = s.Lag
		}
	}
	return lags
}

// timeLabels begin at round times.
func (a *account) timeLabels() string {
	span, layout := a.To.Sub(a.From), "15:04"
	days := int(span.Hours()/24)/4 + 1
	every := time.Duration(days) * 24 * time.Hour
	for _, seconds := range []int{43200, 21600, 10800, 7200, 3600, 1800, 1200, 900, 600, 300, 120, 60, 30, 15, 10, 5, 2, 1} {
		if step := time.Duration(seconds) * time.Second; span/step <= 6 {
			every = step
		}
	}
	if every < time.Minute {
		layout = time.TimeOnly
	}
	_, offset := a.From.In(a.Zone).Zone()
	shift := time.Duration(offset) * time.Second
	var line string
	for t := a.From.Add(shift).Truncate(every).Add(-shift); !t.After(a.To); t = t.Add(every) {
		if x := a.column(t); !t.Before(a.From) && (line == "" || x > len(line)) {
			line = fmt.Sprintf("%-*s%s", x, line, a.dated(t, layout))
		}
	}
	return line
}
