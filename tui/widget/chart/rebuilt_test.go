package chart

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"lagtop/model"
	"lagtop/model/history"
	"lagtop/model/rebalance"
	"lagtop/theme"
)

// rebuiltHour has a point a minute: 60 records come in each, and none is consumed in the second half. Minutes 10 to 19 are a gap.
func rebuiltHour(now time.Time) *model.Rebuilt {
	r := &model.Rebuilt{From: now.Add(-time.Hour), Step: time.Minute, Gaps: make([]model.GapReason, 61), Partitions: []model.RebuiltPartition{{}}}
	p := &r.Partitions[0]
	for i := range int64(61) {
		p.End, p.Committed = append(p.End, model.OffsetOf(60*i)), append(p.Committed, model.OffsetOf(60*min(i, 30)))
		if i/10 == 1 {
			p.Committed[i], r.Gaps[i] = model.Offset{}, model.GapCompacted
		}
	}
	return r
}

func TestTheRebuiltPastIsMarkedAndCanBeReadOff(t *testing.T) {
	t.Parallel()
	now, view := time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC), &Viewport{}
	trend := history.Trend{Rebuilt: rebuiltHour(now)}
	trend.Lag = trend.Lag.With(now.Add(-2*time.Second), now, 1800)
	look := theme.New(theme.Terminal{Unicode: true})
	draw := func() []string {
		chart := Lag{Group: "billing", Trend: &trend, History: &rebalance.History{}, Now: now, Viewport: view, WithRates: true}
		return strings.Split(ansi.Strip(strings.Join(chart.View(look, 126, 20), "\n")), "\n")
	}
	sees := func(line int, texts ...string) {
		t.Helper()
		lines := draw()
		for _, text := range texts {
			if !strings.Contains(lines[(line+len(lines))%len(lines)], text) {
				t.Fatalf("line %d lacks %q in\n%s", line, text, strings.Join(lines, "\n"))
			}
		}
	}
	sees(0, "rebuilt", "gap: its commits have been compacted")
	sees(-1, "-60m")
	sees(-2, look.Dashed+strings.Repeat(look.Rule, 21)+look.Dashed)

	for range 10 {
		view.Earlier()
	}
	sees(0, "02:50:00", "lag 1,200", "in 1/s", "out 0/s", "rebuilt")
	for range 35 {
		view.Earlier()
	}
	sees(0, "02:15:00", "lag unknown: its commits have been compacted", "in 1/s")

	view.Narrow()
	view.Narrow()
	sees(-1, "-30m")
	sees(0, "LAG OF THE GROUP") // the cursor has left the window
	for range 3 {
		view.Widen()
	}
	sees(-1, "-2h")
	if view.Earlier(); view.Span != 2*time.Hour || view.Group != "billing" {
		t.Errorf("got %+v", view)
	}
	view.Later()
	view.Later()
	sees(0, "LAG OF THE GROUP")
}
