package chart

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"lagtop/model/history"
	"lagtop/model/rebalance"
	"lagtop/theme"
)

func TestTheLagChartHasAxesAndMarks(t *testing.T) {
	t.Parallel()
	now := time.Unix(1_800_000_000, 0)
	trend := history.Trend{Resets: []time.Time{now.Add(-time.Minute)}}
	for i := range 145 {
		at := now.Add(time.Duration(i-144) * 2 * time.Second)
		trend.Lag = trend.Lag.With(at.Add(-2*time.Second), at, int64(i)*20)
	}
	past := &rebalance.History{Events: []*rebalance.Event{{Kind: rebalance.KindRebalance, Time: now.Add(-4 * time.Minute)}}}
	look := theme.New(theme.Terminal{Unicode: true})
	lines := Lag{Trend: &trend, History: past, Now: now}.View(look, 66, 10)
	// The plot's 60 columns follow 6 of labels, and span five minutes.
	axis := []rune(ansi.Strip(lines[len(lines)-2]))[6:]
	if string(axis[12]) != look.Up || string(axis[48]) != resetMark || !strings.Contains(lines[1], "3k") || !strings.Contains(lines[len(lines)-1], "-5m") {
		t.Errorf("got\n%s", strings.Join(lines, "\n"))
	}
}

func TestAClippedChartKeepsTheRowsThatChangedHands(t *testing.T) {
	t.Parallel()
	chart := Owners{Rows: []string{"calm", "twice", "still", "often"}, moves: []int{0, 2, 0, 9}}
	if got := chart.Busiest(2); !slices.Equal(got, []string{"twice", "often"}) {
		t.Errorf("got %v", got)
	}
}
