package rebalance_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lagtop/model"
	"lagtop/model/rebalance"
)

// everyWay runs a test for each protocol, with and without the offsets topic.
func everyWay(t *testing.T, test func(*testing.T, *world)) {
	for _, assignor := range []string{"range", "cooperative-sticky", "uniform"} {
		for source, readable := range map[string]bool{"polled": false, "both": true} {
			t.Run(assignor+"/"+source, func(t *testing.T) { test(t, newWorld(assignor, readable)) })
		}
	}
}

func expect(t *testing.T, w *world, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, w.told()); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
}

func TestEachChangeIsOneEvent(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"a join", "a:0123", "a:01 b:23", "member-joined +b 2:a>b 3:a>b"},
		{"a spare member", "a:0", "a:0 b:", "member-joined +b"},
		{"a leave", "a:01 b:23", "a:0123", "member-left -b 2:b>a 3:b>a"},
		{"the last member leaves", "a:01", "", "member-left -a 0:a> 1:a>"},
		{"replaced between two stable refreshes", "a:0 b:1", "a:0 c:1", "member-replaced +c -b 1:b>c"},
		{"a client rejoins under a new member id", "a:0 b#1:1", "a:0 b#2:1", "member-replaced +b -b 1:b>b"},
		{"two leave and one joins", "a:0 b:1", "c:01", "unknown +c -a -b 0:a>c 1:b>c"},
		{"partitions added", "a:0 b:1", "a:02 b:1", "partitions-added 2:>a"},
		{"partitions move for no reason that shows", "a:0 b:1", "a:1 b:0", "unknown 0:a>b 1:b>a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			everyWay(t, func(t *testing.T, w *world) {
				w.begin(c.before)
				w.settle(c.after)
				expect(t, w, c.want)
				if e := w.lastRebalance(); e.Logged != w.readable || e.Generation().Known != (w.readable || w.group.Epoch.Known) {
					t.Errorf("logged %v, generation %v", e.Logged, e.Generation())
				}
			})
		})
	}
}

func TestSubscriptionChanged(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world) {
		w.begin("a:0")
		after := members("a:0")
		after[0].Topics = []string{topic, "refunds"}
		after[0].Assigned = append(after[0].Assigned, model.TopicPartition{Topic: "refunds"})
		w.settleAs(after)
		expect(t, w, "subscription-changed 0:>a")
	})
}

func TestStaticRestartIsNoRebalance(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world) {
		w.begin("a:0 b#1@seat:1")
		if w.group.Type == model.TypeConsumer { // reads Reconciling while the member is away
			w.group.Members = slices.Clone(w.group.Members)
			w.group.State, w.group.Members[1].Epoch = model.StateReconciling, model.Some[int32](-2)
			w.watch(10 * time.Second)
			want := "Not rebalancing, but waiting for the static member b (host-b) to come back, for 8s."
			if got := w.history().Ongoing.Sentence(w.now); got != want {
				t.Errorf("got %q", got)
			}
		}
		w.restart("a:0 b#2@seat:1")
		expect(t, w, "static-restart ~b")
	})
}

func TestTwoCooperativeRoundsAreOneEvent(t *testing.T) {
	for _, readable := range []bool{false, true} {
		for _, skew := range []time.Duration{0, -2 * time.Hour, 2 * time.Hour} {
			w := newWorld("cooperative-sticky", readable)
			w.begin("a:0123")
			w.skew = skew
			w.settle("a:01 b:")
			w.watch(10 * time.Second)
			if got := w.history().Ongoing.Sentence(w.now); !strings.Contains(got, "between the two rounds") {
				t.Errorf("meanwhile: %q", got)
			}
			w.settle("a:01 b:23")
			expect(t, w, "member-joined +b 2:a>b 3:a>b")
			if e := w.lastRebalance(); e.Mode != rebalance.ModeCooperative || e.Took.Value.Round(time.Second) != 10*time.Second {
				t.Errorf("%s, and took %v", e.Mode, e.Took)
			}
		}
	}
}

func TestFirstRoundAloneIsReportedInTheEnd(t *testing.T) {
	for _, readable := range []bool{false, true} {
		w := newWorld("cooperative-sticky", readable)
		w.begin("a:01")
		w.settle("a:0 b:")
		w.watch(6 * time.Minute)
		expect(t, w, "member-joined +b 1:a>")
	}
}

func TestWatchedRebalanceHasItsDurationAndLag(t *testing.T) {
	for _, readable := range []bool{false, true} {
		w := newWorld("range", readable)
		w.commit(990)
		w.group.Rows[0].End = model.OffsetOf(1000)
		w.begin("a:0")
		w.group.State = model.StatePreparingRebalance
		w.watch(8 * time.Second)
		if got, want := w.history().Ongoing.Sentence(w.now), "Rebalancing for 6s, waiting for every member to rejoin; Kafka does not tell which has not."; got != want {
			t.Errorf("meanwhile: %q", got)
		}
		w.commit(990)
		w.group.Rows[0].End = model.OffsetOf(1500)
		w.settle("a:0 b:")
		e := w.lastRebalance()
		if e.Mode != rebalance.ModeEager || e.Took.Value < 6*time.Second || e.Took.Value > 9*time.Second || e.LagBuilt != model.Some[int64](500) {
			t.Errorf("%s, took %v, lag %v", e.Mode, e.Took, e.LagBuilt)
		}
		if leader := e.After.Leader(); (leader != nil) != readable || w.history().Ongoing != nil {
			t.Errorf("leader %v, ongoing %v", leader, w.history().Ongoing)
		}
	}
}

func TestOngoingNamesWhoHoldsAPartition(t *testing.T) {
	w := newWorld("uniform", false)
	w.begin("a:0123")
	w.group.State, w.group.Epoch, w.group.Members = model.StateReconciling, model.Some[int32](2), members("a:0123 b:")
	w.group.Members[0].Target, w.group.Members[1].Target = partitions("01"), partitions("23")
	w.watch(20 * time.Second)
	if got, want := w.history().Ongoing.Sentence(w.now), "Rebalancing for 18s, waiting for a (host-a) to give up orders/2-3."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFiftyRebalancesBetweenTwoRefreshes(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world) {
		w.begin("a:01")
		began := w.now
		for i := range 25 {
			w.settle(fmt.Sprintf("a:0 b#%d:1", i))
			w.settle("a:01")
		}
		w.watch(2 * interval)
		if got := w.history().Count(began); w.readable && got.String() != "50 rebalances" || !w.readable && (!got.LowerBound || got.N > 1) {
			t.Errorf("got %v", got)
		}
		if closed := strings.Contains(w.view.Notice, "lower bounds"); closed == w.readable {
			t.Errorf("the notice is %q", w.view.Notice)
		}
	})
}

func TestThePast(t *testing.T) {
	for _, assignor := range []string{"range", "uniform"} {
		t.Run(assignor, func(t *testing.T) {
			past := func() *world {
				w := newWorld(assignor, true)
				w.now = dawn.Add(-2 * time.Hour)
				w.settle("a:01")
				w.now = dawn.Add(-30 * time.Minute)
				w.settle("a:0 b:1")
				w.now = dawn.Add(-10 * time.Minute)
				w.settle("a:01")
				w.now = dawn
				return w
			}
			whole := []string{"member-joined +b 1:a>b", "member-left -b 1:b>a"}
			w := past()
			expect(t, w, whole...)
			if got := w.history().Coverage(w.now); got != "Complete for the last 60m." {
				t.Errorf("got %q", got)
			}

			// A shallow reading comes first, and a deep one once the group is opened.
			w = past()
			all := slices.Clone(w.unread)
			w.unread = slices.DeleteFunc(w.unread, func(r model.GroupRecord) bool { return r.Time.Before(dawn.Add(-20 * time.Minute)) })
			w.coverage = model.Coverage{Stretch: w.unread[0].Offset, Since: dawn.Add(-20 * time.Minute)}
			for i := range w.unread {
				w.unread[i].Stretch = w.coverage.Stretch
			}
			if e := w.lastRebalance(); e.Before != nil || w.history().Coverage(w.now) != "Complete for the last 20m." {
				t.Errorf("after a shallow reading: %s. %s", e.Summary(), w.history().Coverage(w.now))
			}
			w.unread, w.coverage = all, model.Coverage{}
			w.refresh()
			var got []string
			for _, e := range w.history().Events {
				got = append(got, brief(e))
			}
			if diff := cmp.Diff(whole, got); diff != "" {
				t.Errorf("after a deep reading (-want +got):\n%s", diff)
			}
		})
	}
}

func TestLostRecordsLeavePollingToTell(t *testing.T) {
	for _, assignor := range []string{"range", "uniform"} {
		w := newWorld(assignor, true)
		w.begin("a:01")
		began := w.now
		w.settle("a:0 b:1")
		w.lose()
		w.watch(4 * interval)
		w.settle("a:01")
		expect(t, w, "member-joined +b 1:a>b", "member-left -b 1:b>a")
		if count := w.history().Count(began); !count.LowerBound {
			t.Errorf("%s: %v", assignor, count)
		}
	}
}

func TestOffsetEvents(t *testing.T) {
	week := 7 * 24 * time.Hour
	emptyFor := func(w *world, span time.Duration) {
		w.edit = func(s *model.Snapshot) {
			s.OffsetLog.Retention = model.Some(week)
			s.OffsetLog.Commits = []model.GroupCommits{{Group: name, EmptySince: model.TimestampOf(dawn.Add(-span))}}
		}
		w.refresh()
		w.edit = func(s *model.Snapshot) { s.OffsetLog.Retention = model.Some(week) } // the tombstones are read first
		w.refresh()
		w.commit()
	}
	for _, c := range []struct {
		name string
		act  func(*world)
		want string
	}{
		{"back", func(w *world) { w.commit(40, 100) }, "offsets of orders/0 moved back by 60"},
		{"both ways", func(w *world) { w.commit(40, 900) }, "offsets of orders/0-1 moved back by 60 and forward by 800"},
		{"forward", func(w *world) { w.commit(100, 900) }, "offsets of orders/1 moved forward by 800"},
		{"a consumer that never joins", func(w *world) { w.group.ProtocolType = ""; w.commit(100, 900) }, ""},
		{"gone, with no more known", func(w *world) { w.commit(100) }, "offsets of orders/1 were deleted or expired"},
		{"gone early", func(w *world) { emptyFor(w, time.Hour) }, "offsets of orders/0-1 were deleted"},
		{"gone when due", func(w *world) { emptyFor(w, week) }, "offsets of orders/0-1 expired"},
		{"hidden by an ACL", func(w *world) { w.commit(); w.edit = func(s *model.Snapshot) { s.Topics = nil } }, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld("range", true)
			w.commit(100, 100)
			w.watch(3 * interval)
			c.act(w)
			w.watch(2 * interval)
			var got []string
			for _, e := range w.fresh {
				got = append(got, e.Summary())
			}
			if strings.Join(got, "\n") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
