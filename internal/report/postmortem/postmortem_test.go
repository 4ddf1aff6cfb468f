package postmortem_test

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lagtop/internal/monitor"
	"lagtop/internal/report"
	"lagtop/internal/report/postmortem"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/model/diagnose"
)

var update = flag.Bool("update", false, "rewrite the expected report")

var (
	dawn = time.Date(2027, 1, 4, 2, 0, 0, 0, time.UTC)
	both = []string{"api-1", "api-2"}
)

// app reads two partitions that each get 5 records a second, as fast as its plan says at each minute.
type app struct {
	// plan gives the members, and how many records they read of each partition in a second.
	plan func(minute int) (members []string, pace [2]int64)
	edit func(*model.Snapshot)

	committed [2]int64
}

const step = 10 * time.Second

func (a *app) snapshot(at time.Time) *model.Snapshot {
	members, pace := a.plan(int(at.Sub(dawn).Minutes()))
	end := 5*int64(at.Sub(dawn).Seconds()) + 10
	g := parttest.Group("billing", "orders", members, 0, 0)
	for i := range g.Rows {
		a.committed[i] = max(a.committed[i], min(end-10, a.committed[i]+pace[i]*int64(step.Seconds())))
		row := &g.Rows[i]
		row.Committed, row.End, row.Stable = model.OffsetOf(a.committed[i]), model.OffsetOf(end), model.OffsetOf(end)
		row.Head.Time = model.TimestampOf(dawn.Add(time.Duration(a.committed[i]-10) * time.Second / 5))
	}
	s := parttest.Snapshot(at, g)
	if a.edit != nil {
		a.edit(s)
	}
	return s
}

// write reports on the hour from dawn, of which the time before watchFrom is rebuilt.
func (a *app) write(t *testing.T, as report.Format, watchFrom time.Duration, gap model.GapReason) string {
	t.Helper()
	end := dawn.Add(time.Hour)
	r := postmortem.New(postmortem.Options{Cluster: "prod", From: dawn, To: end, Zone: time.UTC})
	rebuilt := model.Rebuilt{Group: "billing", From: dawn, Step: step, Partitions: make([]model.RebuiltPartition, 2)}
	memory := monitor.NewMemory(diagnose.Policy{})
	var state *monitor.State
	for at := dawn; !at.After(end); at = at.Add(step) {
		s := a.snapshot(at)
		if at.Sub(dawn) >= watchFrom {
			s.Rebuilt = []model.Rebuilt{rebuilt}
			state = memory.Fold(s)
			r.Add(state, state.Groups[0].Current())
			continue
		}
		rebuilt.Gaps = append(rebuilt.Gaps, gap)
		for i, row := range s.Groups[0].Rows {
			p := &rebuilt.Partitions[i]
			p.TopicPartition, p.Committed, p.End = row.TopicPartition, append(p.Committed, row.Committed), append(p.End, row.End)
		}
	}
	var out strings.Builder
	if err := r.Write(&out, as, state); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// between has the members and the pace from one minute until another, and a quick group otherwise.
func between(from, until int, members []string, pace [2]int64) *app {
	return &app{plan: func(minute int) ([]string, [2]int64) {
		if minute >= from && minute < until {
			return members, pace
		}
		return both, [2]int64{15, 15}
	}}
}

func TestAWatchedOutageInFull(t *testing.T) {
	got := between(10, 30, nil, [2]int64{}).write(t, report.FormatMarkdown, 5*time.Minute, 0)
	const path = "testdata/outage.md"
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("if the change is meant, run with -update: %v\n%s", err, diff)
	}
}

func TestWhatAReportSays(t *testing.T) {
	rewound := between(0, 0, nil, [2]int64{})
	rewound.edit = func(s *model.Snapshot) {
		at := dawn.Add(20 * time.Minute)
		if s.Time.Equal(at) {
			rewound.committed[0] = 1000
			s.Groups[0].Rows[0].Committed = model.OffsetOf(1000)
		}
		if !s.Time.Before(at) {
			move := model.OffsetMove{TopicPartition: s.Groups[0].Rows[0].TopicPartition, From: model.Some[int64](6000), To: model.Some[int64](1000)}
			s.Changes = []model.OffsetChange{{ID: 3, Time: at, User: "ana", Host: "ops-1", Group: "billing", Kind: "reset", Moves: []model.OffsetMove{move}}}
		}
	}
	for _, c := range []struct {
		name      string
		app       *app
		watchFrom time.Duration
		gap       model.GapReason
		says      []string
	}{
		{"all is well", between(0, 0, nil, [2]int64{}), time.Hour, 0, []string{"kept up, with 20 records waiting at the most", "**Skipped:** unknown"}},
		{"an outage that nobody watched", between(10, 30, nil, [2]int64{}), time.Hour, 0, []string{
			"fell behind at 02:09:50, and its lag peaked at 12,020 records at 02:29:50, with the oldest waiting about 20m.",
			"None of its commits moved from 02:09:50 to 02:29:50, while records came in at 10/s.",
			"It caught up at 02:39:50, 30m after the start, having read 30/s from the peak on.", "The lag was not watched",
		}},
		{"one partition stalls", between(10, 30, both, [2]int64{15, 0}), 0, 0, []string{"The commit of orders/1 stood at offset 2950", "stalled cleared after"}},
		{"too slow", between(30, 61, both, [2]int64{2, 2}), time.Hour, 0, []string{
			"records came in at 10/s and it read 4/s, against 10/s and 10/s before", "It had not caught up by 03:00:00, when it had 2 members",
		}},
		{"our own rewind", rewound, 0, 0, []string{
			"Its offsets were moved back by 5,000 at 02:20:00, by ana with lagtop reset.", "**Read twice:** up to 5,000 records", "It is change 3 in the journal.",
		}},
		{"the past is closed", between(10, 61, nil, [2]int64{}), time.Hour, model.GapClosed, []string{
			"was already behind at 03:00:00", "the oldest unread record was written at 02:09:48",
			"The lag from 02:00:00 to 03:00:00 is unknown, because the offsets topic cannot be read.",
		}},
		{"the outage fell in a gap", between(10, 30, nil, [2]int64{}), 50 * time.Minute, model.GapCompacted, []string{"kept up in the 10m that its lag is known for"}},
	} {
		written := c.app.write(t, report.FormatMarkdown, c.watchFrom, c.gap)
		for _, want := range c.says {
			if !strings.Contains(strings.Join(strings.Fields(written), " "), want) {
				t.Errorf("%s: no %q in\n%s", c.name, want, written)
			}
		}
	}
}

func TestJSONHasHistoryAndEvents(t *testing.T) {
	var doc struct {
		Groups []struct {
			Partitions []struct{ Topic string }
			Events     []struct{ Kind string }
			History    []struct {
				Time time.Time
				Lag  *int64
			}
		}
	}
	if err := json.Unmarshal([]byte(between(20, 30, nil, [2]int64{}).write(t, report.FormatJSON, 15*time.Minute, model.GapUnread)), &doc); err != nil {
		t.Fatal(err)
	}
	g, last, peak := doc.Groups[0], dawn, int64(0)
	for _, point := range g.History {
		if watched := point.Time.Sub(dawn) >= 15*time.Minute; point.Time.Sub(last) > time.Minute || watched != (point.Lag != nil) {
			t.Errorf("%v after %v has lag %v", point.Time, last, point.Lag)
		}
		if last = point.Time; point.Lag != nil {
			peak = max(peak, *point.Lag)
		}
	}
	kinds := map[string]int{}
	for _, e := range g.Events {
		kinds[e.Kind]++
	}
	if peak != 6020 || last.Sub(dawn) != time.Hour || len(g.Partitions) != 2 || kinds["rebalance"] != 2 || kinds["finding-raised"] == 0 {
		t.Errorf("peak %d, until %v, partitions %v, events %v", peak, last, g.Partitions, kinds)
	}
}
