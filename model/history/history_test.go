package history_test

import (
	"math"
	"testing"
	"time"

	"lagtop/model"
	"lagtop/model/history"
)

const refresh = 2 * time.Second

// offsets are a partition's commit and end, so many seconds into a test.
type offsets func(second int64) (committed, end int64)

// stepped is a consumer that commits every so many seconds, and starts with a backlog.
func stepped(in, out, every, backlog int64) offsets {
	return func(second int64) (int64, int64) {
		committedAt := second / every * every
		return min(out*committedAt, backlog+in*committedAt), backlog + in*second
	}
}

// watcher shows a tracker one group, in which member "a" owns partition 0, "b" partition 1, and so on.
type watcher struct {
	tracker    history.Tracker
	partitions []offsets
	elapsed    time.Duration
	clockError time.Duration
	topicID    byte
	empty      bool

	group *model.Group
	trend history.Trend
	watch history.Observation
}

func (w *watcher) now() time.Time { return time.Unix(1_800_000_000, 0).Add(w.elapsed + w.clockError) }

func (w *watcher) look() {
	g := model.Group{Name: "billing", Status: model.GroupOK, Type: model.TypeClassic, ProtocolType: model.ProtocolConsumer, State: model.StateEmpty}
	for i, at := range w.partitions {
		committed, end := at(int64(w.elapsed.Seconds()))
		row := model.Row{
			TopicPartition: model.TopicPartition{Topic: "orders", Partition: int32(i)}, Committed: model.OffsetOf(committed),
			Log: model.Log{Start: model.OffsetOf(0), Stable: model.OffsetOf(end), End: model.OffsetOf(end)},
		}
		if !w.empty {
			row.Owner, g.State = string(rune('a'+i)), model.StateStable
			g.Members = append(g.Members, model.Member{ID: row.Owner, Assigned: []model.TopicPartition{row.TopicPartition}})
		}
		g.Rows = append(g.Rows, row)
	}
	s := &model.Snapshot{Time: w.now(), Groups: []model.Group{g}, Topics: []model.Topic{{Name: "orders", ID: [16]byte{15: w.topicID}}}}
	w.group = &s.Groups[0]
	w.trend = w.tracker.Observe(s, w.group, history.Membership{}, &w.watch)
}

// run looks at every refresh for a while, and calls each after every look.
func (w *watcher) run(span time.Duration, each ...func()) {
	for until := w.elapsed + span; w.elapsed < until; w.elapsed += refresh {
		w.look()
		for _, f := range each {
			f()
		}
	}
}

func near(got model.Maybe[float64], want float64) bool {
	return got.Known && math.Abs(got.Value-want) <= want/20
}

func TestRatesHoldAtEveryRefresh(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		offsets offsets
		in, out float64
		outlook history.Outlook
	}{
		"commits every second":          {stepped(100, 999, 1, 0), 100, 100, history.KeepingUp},
		"commits every five seconds":    {stepped(100, 999, 5, 0), 100, 100, history.KeepingUp},
		"commits every minute":          {stepped(100, 999, 60, 0), 100, 100, history.KeepingUp},
		"commits every five minutes":    {stepped(100, 999, 300, 0), 100, 100, history.KeepingUp},
		"a backlog that shrinks":        {stepped(100, 150, 30, 1e6), 100, 150, history.CatchingUp},
		"a backlog that grows":          {stepped(100, 60, 30, 0), 100, 60, history.Never},
		"a topic on which nothing goes": {stepped(0, 0, 5, 0), 0, 0, history.KeepingUp},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := &watcher{partitions: []offsets{c.offsets}}
			w.run(11 * time.Minute)
			w.run(20*time.Minute, func() {
				if f := w.trend.Figures; !near(f.In, c.in) || !near(f.Out, c.out) || f.ETA.Outlook != c.outlook {
					t.Fatalf("at %v: in %v, out %v, ETA %v", w.elapsed, f.In, f.Out, f.ETA)
				}
			})
		})
	}
}

func TestOneLookGivesNoRates(t *testing.T) {
	t.Parallel()
	w := &watcher{partitions: []offsets{stepped(100, 150, 1, 5000)}}
	if w.look(); w.trend.Figures != (history.Figures{}) {
		t.Errorf("got %+v", w.trend.Figures)
	}
}

func TestAGroupCatchesUpWhenItsWorstPartitionDoes(t *testing.T) {
	t.Parallel()
	w := &watcher{partitions: []offsets{stepped(100, 1100, 2, 120_000), stepped(100, 110, 2, 6600)}}
	w.run(time.Minute)
	left := func(f history.Figures) model.Maybe[float64] { return f.ETA.Seconds() }
	first := w.trend.Member(w.group, &w.group.Members[0])
	if !near(left(first), 62) || !near(first.Out, 1100) || !near(left(w.trend.Figures), 600) || !near(w.trend.In, 200) {
		t.Errorf("the first member has %+v, and the group %+v", first, w.trend.Figures)
	}

	w = &watcher{partitions: []offsets{stepped(100, 1100, 2, 120_000), stepped(100, 90, 2, 6600)}}
	if w.run(time.Minute); w.trend.ETA.Outlook != history.Never {
		t.Errorf("one partition loses ground, but the group catches up in %v", w.trend.ETA)
	}
}

func TestJumpsAreNotRates(t *testing.T) {
	t.Parallel()
	shifted := func(committedBy, endBy int64) offsets {
		return func(second int64) (int64, int64) { return 1e6 + 100*second + committedBy, 2e6 + 100*second + endBy }
	}
	// resetBy stops the group, moves its commit, and starts it again.
	resetBy := func(by int64) func(*watcher, func()) {
		return func(w *watcher, check func()) {
			committed, _ := w.partitions[0](int64(w.elapsed.Seconds()) - 2)
			for _, at := range []int64{committed, committed + by} {
				w.empty, w.partitions[0] = true, func(second int64) (int64, int64) { return at, 2e6 + 100*second }
				w.run(2*refresh, check)
			}
			w.empty, w.partitions[0] = false, shifted(by-800, 0)
		}
	}
	for name, c := range map[string]struct {
		jump  func(w *watcher, check func())
		marks int
	}{
		"a reset forward":           {resetBy(900_000), 1},
		"a reset back":              {resetBy(-900_000), 1},
		"a seek back by a member":   {func(w *watcher, _ func()) { w.partitions[0] = shifted(-900_000, 0) }, 1},
		"a shorter recreated topic": {func(w *watcher, _ func()) { w.partitions[0] = shifted(-1e6, -2e6) }, 1},
		"a longer recreated topic":  {func(w *watcher, _ func()) { w.topicID, w.partitions[0] = 1, shifted(5e6, 5e6) }, 1},
		"an hour asleep":            {func(w *watcher, _ func()) { w.elapsed += time.Hour }, 0},
		"a clock set back":          {func(w *watcher, _ func()) { w.clockError = -time.Hour }, 0},
		"a clock set forward":       {func(w *watcher, _ func()) { w.clockError = time.Hour }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := &watcher{partitions: []offsets{shifted(0, 0)}}
			check := func() {
				if in, out := w.trend.In, w.trend.Out; in.Known && !near(in, 100) || out.Value < 0 || out.Value > 105 {
					t.Fatalf("at %v: in %v, out %v", w.elapsed, in, out)
				}
			}
			w.run(2*time.Minute, check)
			c.jump(w, check)
			w.run(2*time.Minute, check)
			if !near(w.trend.In, 100) || !near(w.trend.Out, 100) || len(w.trend.Resets) != c.marks {
				t.Errorf("in %v, out %v, resets at %v", w.trend.In, w.trend.Out, w.trend.Resets)
			}
		})
	}
}

func TestTheCommitIntervalIsLearnedFromCommits(t *testing.T) {
	t.Parallel()
	for _, every := range []int64{2, 10, 60, 300} {
		w := &watcher{partitions: []offsets{stepped(100, 999, every, 0)}}
		if w.run(time.Duration(every) * time.Second); w.watch.CommitInterval.Known {
			t.Errorf("commits every %ds are known before the first: %v", every, w.watch.CommitInterval)
		}
		if w.run(20 * time.Minute); w.watch.CommitInterval != model.Some(time.Duration(every)*time.Second) {
			t.Errorf("commits every %ds are taken for %v", every, w.watch.CommitInterval)
		}
	}
}

func TestAnAgeIsEstimatedFromWhenTheEndPassedTheCommit(t *testing.T) {
	t.Parallel()
	w := &watcher{partitions: []offsets{
		func(second int64) (int64, int64) { return min(100*second, 6000), 100 * second },
		func(second int64) (int64, int64) { return 0, 500 + 100*second },
	}}
	w.run(5 * time.Minute)
	if age := w.trend.Row(0).Age; !near(age.Seconds(), 238) || !age.Estimated || age.AtLeast {
		t.Errorf("a commit that stopped 238s ago has the age %+v", age)
	}
	if age := w.trend.Row(1).Age; age.String() != ">4m" {
		t.Errorf("a backlog from before the watch has the age %v", age)
	}
}
