package chart

import (
	"strings"
	"time"

	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/widget/layout"
)

// window is the time that a chart covers. It has one of a few round lengths, so the axis seldom changes.
type window struct {
	to time.Time
	// step is the time between two labels.
	span, step time.Duration
}

// windows lists them all, shortest first.
func windows(now time.Time) []window {
	const s, m, h, d = time.Second, time.Minute, time.Hour, 24 * time.Hour
	return []window{
		{now, 30 * s, 10 * s}, {now, 45 * s, 15 * s}, {now, m, 15 * s}, {now, 90 * s, 30 * s}, {now, 2 * m, 30 * s},
		{now, 3 * m, m}, {now, 4 * m, m}, {now, 5 * m, m}, {now, 8 * m, 2 * m}, {now, 10 * m, 2 * m},
		{now, 15 * m, 5 * m}, {now, 20 * m, 5 * m}, {now, 30 * m, 10 * m}, {now, 45 * m, 15 * m},
		{now, h, 15 * m}, {now, 2 * h, 30 * m}, {now, 3 * h, h}, {now, 6 * h, 2 * h}, {now, 12 * h, 3 * h},
		{now, d, 6 * h}, {now, 2 * d, 12 * h}, {now, 4 * d, d}, {now, 7 * d, d},
	}
}

func windowSince(start, now time.Time) window {
	all := windows(now)
	for _, w := range all {
		// A little over still counts, or a history that is kept for an hour would be drawn on two.
		if start.IsZero() || now.Sub(start) <= w.span+w.span/20 {
			return w
		}
	}
	return all[len(all)-1]
}

func (w window) from() time.Time { return w.to.Add(-w.span) }

// column is where a time falls among so many columns, or -1.
func (w window) column(at time.Time, columns int) int {
	if at.Before(w.from()) || at.After(w.to) {
		return -1
	}
	return min(columns-1, int(float64(columns)*float64(at.Sub(w.from()))/float64(w.span)))
}

// axis draws the time axis with a styled mark in some columns, and the line of labels below it.
func (w window) axis(t *theme.Theme, marks map[int]string, columns int) []string {
	var line strings.Builder
	plain := 0
	for x := range columns {
		if mark, marked := marks[x]; marked {
			line.WriteString(t.Paint(theme.Muted, layout.Repeat(t.Rule, plain)) + mark)
			plain = -1
		}
		plain++
	}
	line.WriteString(t.Paint(theme.Muted, layout.Repeat(t.Rule, plain)))

	labels := ""
	for ago := w.span; ago >= 0; ago -= w.step {
		label := "-" + format.Duration(ago)
		if ago == 0 {
			label = "now"
		}
		at := max(0, min(w.column(w.to.Add(-ago), columns)-len(label)/2, columns-len(label)))
		if at == 0 || at > len(labels) {
			labels = layout.Pad(labels, at) + label
		}
	}
	return []string{line.String(), t.Paint(theme.Muted, labels)}
}
