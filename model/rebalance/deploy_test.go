package rebalance_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lagtop/model"
	"lagtop/model/rebalance"
)

// rows gives each row of the folded timeline: a deploy's summary, or a dot for any other event.
func rows(events []*rebalance.Event) string {
	var words []string
	for _, e := range rebalance.Fold(events) {
		switch e.Kind {
		case rebalance.KindDeploy:
			words = append(words, e.Summary())
		case rebalance.KindRebalance, rebalance.KindStaticRestart:
			words = append(words, ".")
		}
	}
	return strings.Join(words, " ")
}

func TestARollingDeployIsOneRow(t *testing.T) {
	for _, c := range []struct {
		name  string
		steps []string
		want  string
	}{
		{"each stops before the next starts", []string{"b:0 c:1", "x:0 b:1 c:2", "x:0 c:1", "x:0 y:1 c:2", "x:0 y:1", "x:0 y:1 z:2"}, "3 members replaced in 50s"},
		{"each starts before the old one stops", []string{"a:0 b:1 c:2 x:", "b:1 c:2 x:0", "b:1 c:2 x:0 y:", "c:2 x:0 y:1"}, "2 members replaced in 30s"},
		{"each is replaced in one rebalance", []string{"x:0 b:1 c:2", "x:0 y:1 c:2", "x:0 y:1 z:2"}, "3 members replaced in 20s"},
		{"a member joined just before", []string{"a:0 b:1 c:2 d:", "b:0 c:1 d:2", "x: b:0 c:1 d:2", "x:0 c:1 d:2", "x:0 y: c:1 d:2"}, ". 2 members replaced in 30s"},
		{"it is rolled back", []string{"x:0 b:1 c:2", "x:0 y:1 c:2", "p:0 y:1 c:2", "p:0 q:1 c:2"}, "2 members replaced in 10s 2 members replaced in 10s"},
		{"one member restarts", []string{"b:0 c:1", "x:0 b:1 c:2"}, ". ."},
		{"one member flaps", []string{"b:0 c:1", "a#2:0 b:1 c:2", "b:0 c:1", "a#3:0 b:1 c:2", "b:0 c:1", "a#4:0 b:1 c:2"}, ". . . . . ."},
		{"the group is empty in between", []string{"b:0 c:1", "c:0", "", "x:0", "x:0 y:1", "x:0 y:1 z:2"}, ". . . . . ."},
		{"members come back under their ids", []string{"b:0 c:1", "a:0 b:1 c:2", "a:0 c:1", "a:0 b:1 c:2"}, ". . . ."},
		{"it shrinks", []string{"b:0 c:1", "c:0"}, ". ."},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, assignor := range []string{"range", "uniform"} {
				w := newWorld(assignor, false)
				w.begin("a:0 b:1 c:2")
				for _, step := range c.steps {
					w.settle(step)
					w.watch(10 * time.Second)
				}
				if got := rows(w.history().Events); got != c.want {
					t.Errorf("%s: got %q, want %q", assignor, got, c.want)
				}
			}
		})
	}
}

func TestADeploySumsItsPausesAndEndsOnce(t *testing.T) {
	w := newWorld("range", false)
	w.begin("a:0 b:1 c:2")
	var told []string
	for _, step := range []string{"x:0 b:1 c:2", "x:0 y:1 c:2", "x:0 y:1 z:2"} {
		w.group.State = model.StatePreparingRebalance
		w.refresh()
		w.settle(step)
		for range 5 {
			w.refresh()
			for _, e := range w.view.WithDeploys(w.view.Fresh, false) {
				if e.Kind == rebalance.KindDeploy {
					told = append(told, e.Summary())
				}
			}
		}
	}
	if diff := cmp.Diff([]string{"3 members replaced in 26s, 6s paused"}, told); diff != "" {
		t.Error(diff)
	}
}

func TestStaticRestartsMakeADeployUnlessFarApart(t *testing.T) {
	for gap, want := range map[time.Duration]string{20 * time.Second: "2 members replaced in 20s", 6 * time.Minute: ". ."} {
		w := newWorld("range", false)
		w.begin("a#1@left:0 b#1@right:1")
		for _, step := range []string{"a#2@left:0 b#1@right:1", "a#2@left:0 b#2@right:1"} {
			w.restart(step)
			w.watch(gap)
		}
		if got := rows(w.history().Events); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARecreatedTopicIsNamed(t *testing.T) {
	const absent = 0
	for _, c := range []struct {
		name string
		ids  []byte
		gap  time.Duration
		want int
	}{
		{"between two refreshes", []byte{1, 2, 2}, 0, 1},
		{"after hours", []byte{1, absent, absent, 2, 2}, 11 * time.Hour, 1},
		{"forgotten after a day", []byte{1, absent, absent, 2, 2}, 25 * time.Hour, 0},
		{"twice", []byte{1, 2, 3}, 0, 2},
		{"only deleted", []byte{1, absent, absent}, 0, 0},
		{"hidden for a while", []byte{1, absent, 1}, 0, 0},
	} {
		w := newWorld("range", false)
		w.commit(10)
		for _, id := range c.ids {
			w.edit = func(s *model.Snapshot) {
				s.Topics[0].ID[0] = id
				if id == absent {
					s.Topics = nil
				}
			}
			w.now = w.now.Add(c.gap)
			w.refresh()
		}
		got := slices.DeleteFunc(w.fresh, func(e *rebalance.Event) bool { return e.Summary() != "topic orders was deleted and created again" })
		if len(got) != c.want {
			t.Errorf("%s: %d events, want %d", c.name, len(got), c.want)
		}
	}
}
