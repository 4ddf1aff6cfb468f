package rebalance_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lagtop/model"
	"lagtop/model/rebalance"
)

// owners gives who had the first partition in each of the last ten minutes, with a space for unknown.
func (w *world) owners() string {
	chart := w.history().Chart(w.now.Add(-10*time.Minute), w.now, 10)
	var cells strings.Builder
	for _, cell := range chart.Rows[0].Cells {
		if cell == rebalance.Unseen {
			cells.WriteString(" ")
		} else {
			cells.WriteString(chart.Owners[cell].Name)
		}
	}
	return cells.String()
}

func TestTheChartShowsMissingEventsAsAGap(t *testing.T) {
	for _, assignor := range []string{"range", "uniform"} {
		// The records of a's time are read, and those of b's and c's are lost.
		withGap := func() *world {
			w := newWorld(assignor, true)
			w.settle("a:0")
			read := w.unread
			w.now = w.now.Add(4 * time.Minute)
			w.settle("b:0")
			w.settle("c:0")
			w.lose()
			w.unread = read
			w.now = w.now.Add(4*time.Minute + 30*time.Second)
			return w
		}
		w := withGap()
		w.refresh()
		if got := w.owners(); got != " a       c" {
			t.Errorf("%s: with no event since the gap, the owners are %q", assignor, got)
		}
		w = withGap()
		w.settle("d:0")
		w.now = w.now.Add(90 * time.Second)
		w.refresh()
		if got := w.owners(); got != "        dd" {
			t.Errorf("%s: with an event after the gap, the owners are %q", assignor, got)
		}
	}
}

func TestThePastSaysWhatItLacks(t *testing.T) {
	partly := model.Coverage{Stretch: 5, Since: dawn.Add(-20 * time.Minute), ReadAt: dawn}
	timedOut := partly
	timedOut.TimedOut = true
	for name, c := range map[string]struct {
		coverage       model.Coverage
		want, notice   string
		unread, failed bool
	}{
		"all of it":   {coverage: model.Coverage{ReadAt: dawn}, want: "0 rebalances in the last 60m"},
		"the budget":  {coverage: partly, want: "complete only for the last 20m, since older records are compacted or beyond the byte budget"},
		"the timeout": {coverage: timedOut, want: "complete only for the last 20m, since older records were not read in time", unread: true},
		"none yet":    {want: "no rebalance seen", unread: true},
		"an error":    {coverage: model.Coverage{Failure: "oops"}, want: "no rebalance seen", notice: "Cannot read __consumer_offsets/0 (oops)", failed: true},
	} {
		s := &model.Snapshot{
			Time: dawn, Groups: []model.Group{{Name: "g", Status: model.GroupOK, Type: model.TypeClassic, ReadAt: dawn}},
			OffsetLog: model.OffsetLog{Horizon: dawn.Add(-time.Hour), Coverage: []model.Coverage{c.coverage}},
		}
		view := rebalance.NewTimeline().Add(s)
		past := view.Past(s)
		if !strings.Contains(past.Sentence(), c.want) || slices.Contains(past.Unread, "g") != c.unread || slices.Contains(past.Failed, "g") != c.failed {
			t.Errorf("%s: %q, %+v", name, past.Sentence(), past)
		}
		if !strings.HasPrefix(view.Notice, c.notice) || c.failed && view.Group("g").Loading {
			t.Errorf("%s: the notice is %q, and the history %+v", name, view.Notice, view.Group("g"))
		}
	}
}

func TestRecordsThatAreReadAgainKeepTheirTimes(t *testing.T) {
	w := newWorld("range", true)
	w.now = dawn.Add(-30 * time.Minute)
	w.settle("a:01")
	w.settle("a:0 b:1")
	w.lose()
	w.settle("a:01")
	records, happened := slices.Clone(w.unread), w.now
	w.now = dawn
	w.refresh()
	w.unread = records
	if e := w.lastRebalance(); !e.Time.Equal(happened) || len(w.history().Events) != 1 {
		t.Errorf("the rebalance of %v is dated %v, among %d events", happened, e.Time, len(w.history().Events))
	}
}
