package chart

import (
	"math"
	"slices"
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

// minRatesHeight is the height from which input and consumption get a heading and three rows each.
const minRatesHeight = MinLagHeight + 10

// Lag is a group's lag over time, with its rebalances and resets marked on the time axis. That is dashed where the lag is rebuilt.
type Lag struct {
	Group   string
	Trend   *history.Trend
	History *rebalance.History
	// Now is in the zone that the screen uses.
	Now time.Time
	// Role colours the line.
	Role theme.Role
	// Viewport may be nil.
	Viewport *Viewport
	// WithRates adds input and consumption below, if there is room.
	WithRates bool
}

// View draws at most height lines, or none if there is too little room.
func (c Lag) View(t *theme.Theme, width, height int) []string {
	columns, rows, rateRows := width-labelWidth-2, height-3, 0
	if height < MinLagHeight || columns < 20 {
		return nil
	}
	if c.WithRates && height >= minRatesHeight {
		rateRows = oddAbove(4, max(3, height/5))
		rows -= 2 * (rateRows + 1)
	}
	lag := c.Trend.LagGraph()
	window, cursor := c.Viewport.show(c.Group, windowSince(c.start(lag), c.Now))
	area := area{window: window, columns: columns, cursor: window.column(cursor, columns)}
	samples, rebuilt := lag.Sample(window.from(), c.Now, 2*columns)

	marks, legend := c.marks(t, window, columns)
	if slices.Contains(rebuilt, true) {
		legend = t.Join(t.Paint(theme.Muted, t.Dashed+" "+c.rebuiltLabel()), legend)
	}
	for x := range columns {
		if _, marked := marks[x]; !marked && rebuilt[2*x] {
			marks[x] = t.Paint(theme.Muted, t.Dashed)
		}
	}
	heading := c.heading(t, area, samples, legend, width)
	if area.cursor >= 0 {
		heading, marks[area.cursor] = c.reading(t, lag, cursor, window.span/time.Duration(2*columns), width), t.Paint(theme.Accent, t.Bar)
	}
	lines := append([]string{heading}, area.plot(t, c.Role, samples, roundUp(peak(samples)), oddAbove(4, rows))...)
	if rateRows > 0 {
		lines = append(lines, c.rates(t, area, rateRows)...)
	}
	corner := t.Paint(theme.Muted, layout.PadLeft(t.Corner, labelWidth+2))
	return append(lines, layout.Hang(corner, window.axis(t, marks, columns))...)
}

// oddAbove makes a number of rows odd, so that one lies at half height, unless they are few.
func oddAbove(few, rows int) int {
	if rows > few && rows%2 == 0 {
		return rows - 1
	}
	return rows
}

// start is where the chart begins unless the user has chosen. It keeps the length of a rebuilt past as time goes on.
func (c Lag) start(lag history.Graph) time.Time {
	start, rebuilt := lag.Start(), c.Trend.Rebuilt
	if rebuilt.Len() == 0 {
		return start
	}
	length := max(rebuilt.Time(rebuilt.Len()-1).Sub(rebuilt.From), c.Now.Sub(c.Trend.Lag.Start()))
	if earliest := c.Now.Add(-length); start.Before(earliest) {
		return earliest
	}
	return start
}

func (c Lag) rebuiltLabel() string {
	switch rebuilt := c.Trend.Rebuilt; {
	case rebuilt.Pending:
		return "rebuilding"
	case rebuilt.Estimated:
		return "rebuilt from samples"
	}
	return "rebuilt"
}

// heading also says why the latest gap is one, in place of the title if both do not fit.
func (c Lag) heading(t *theme.Theme, in area, samples []model.Maybe[float64], legend string, width int) string {
	title := "LAG OF THE GROUP"
	if gap := c.latestGap(in.window, samples); gap != 0 && gap != model.GapNoCommit {
		reason := "gap: " + gap.String()
		if title += "  " + reason; len(title)+layout.Width(legend)+2 > width {
			title = "LAG  " + reason
		}
	}
	return layout.Spread(t, t.Paint(theme.Muted, title), legend, width)
}

// latestGap also looks just before the window, which by default begins where the past does.
func (c Lag) latestGap(w window, samples []model.Maybe[float64]) model.GapReason {
	rebuilt := c.Trend.Rebuilt
	if rebuilt.Len() == 0 || rebuilt.Pending {
		return 0
	}
	for i := rebuilt.Len() - 1; i >= 0; i-- {
		x := w.column(rebuilt.Time(i), len(samples))
		if rebuilt.Gaps[i] != 0 && (x < 0 || !samples[x].Known) {
			return rebuilt.Gaps[i]
		}
		if x < 0 {
			break
		}
	}
	return 0
}

// reading gives the figures at the cursor, each the highest of the dot that it is on.
func (c Lag) reading(t *theme.Theme, lag history.Graph, at time.Time, dot time.Duration, width int) string {
	value := func(g history.Graph) (model.Maybe[float64], bool) {
		parts, rebuilt := g.Sample(at, at.Add(dot), 1)
		return parts[0], rebuilt[0]
	}
	layoutOfTime := time.TimeOnly
	if c.Now.Sub(at) >= 24*time.Hour {
		layoutOfTime = "Mon " + time.TimeOnly
	}
	phrases := []string{t.Paint(theme.Accent, at.In(c.Now.Location()).Format(layoutOfTime))}
	total, rebuilt := value(lag)
	switch gap := c.Trend.Gap(at); {
	case total.Known:
		phrases = append(phrases, t.Paint(theme.Muted, "lag ")+format.Number(int64(math.Round(total.Value))))
	case gap != 0:
		phrases = append(phrases, t.Paint(theme.Muted, "lag unknown: "+gap.String()))
	default:
		phrases = append(phrases, t.Paint(theme.Muted, "lag unknown"))
	}
	if in, _ := value(c.Trend.InGraph()); in.Known {
		phrases = append(phrases, t.Paint(theme.Muted, "in ")+format.Compact(in.Value)+"/s")
	}
	if out, _ := value(c.Trend.OutGraph()); out.Known {
		phrases = append(phrases, t.Paint(theme.Muted, "out ")+format.Compact(out.Value)+"/s")
	}
	if rebuilt {
		phrases = append(phrases, t.Paint(theme.Muted, c.rebuiltLabel()))
	}
	return layout.Flow(t, width, phrases...)[0]
}

// rates draws input and consumption to one scale.
func (c Lag) rates(t *theme.Theme, in area, rows int) []string {
	written, _ := c.Trend.InGraph().Sample(in.window.from(), c.Now, 2*in.columns)
	consumed, _ := c.Trend.OutGraph().Sample(in.window.from(), c.Now, 2*in.columns)
	// Catching up can be so fast that the usual rates would lie flat on the floor.
	const maxOverInput = 5
	ceiling := roundUp(peak(written))
	ceiling = roundUp(min(max(ceiling, peak(consumed)), maxOverInput*ceiling))
	consumedTitle := "CONSUMED A SECOND"
	if highest := peak(consumed); highest > ceiling {
		consumedTitle += ", up to " + format.Compact(highest)
	}
	return slices.Concat(
		[]string{t.Paint(theme.Muted, "WRITTEN A SECOND")}, in.plot(t, theme.Plain, written, ceiling, rows),
		[]string{t.Paint(theme.Muted, consumedTitle)}, in.plot(t, theme.Good, consumed, ceiling, rows))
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
