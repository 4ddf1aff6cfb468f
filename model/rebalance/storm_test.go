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

// flap has a client join, stay for 20 s, leave, and be away for 10 s.
func (w *world) flap(times int, client func(int) string) {
	for i := range times {
		w.settle(fmt.Sprintf("a:0 %s#%d:1", client(i), i))
		w.watch(20 * time.Second)
		w.settle("a:01")
		w.watch(10 * time.Second)
	}
}

func always(client string) func(int) string { return func(int) string { return client } }

// deploy replaces six members one by one. With surge each new one starts before the old one stops.
func (w *world) deploy(release int, surge bool) {
	settle := func(ids []string) {
		var spec []string
		for i, id := range ids {
			spec = append(spec, id+":"+"012345"[6*i/len(ids):6*(i+1)/len(ids)])
		}
		w.settle(strings.Join(spec, " "))
		w.watch(6 * time.Second)
	}
	var ids []string
	for _, m := range w.group.Members {
		ids = append(ids, m.ID)
	}
	for i := range 6 {
		next := fmt.Sprintf("api-%d#%d", i, release)
		if surge {
			settle(append(slices.Clone(ids), next))
		} else {
			settle(ids[1:])
		}
		ids = append(ids[1:], next)
		settle(ids)
	}
}

func TestStorm(t *testing.T) {
	const fleet = "api-0:0 api-1:1 api-2:2 api-3:3 api-4:4 api-5:5"
	for _, c := range []struct {
		name, begin string
		act         func(*world)
		want        string // empty for no storm
	}{
		{"a flapping member", "a:01", func(w *world) { w.flap(3, always("b")) }, "b (host-b) left 3 times, about every 30s; if it is restarting, static membership"},
		{"a new name each time", "a:01", func(w *world) { w.flap(4, func(i int) string { return fmt.Sprint("pod", i) }) }, "One new member after another left 4 times"},
		{"twice", "a:01", func(w *world) { w.flap(2, always("b")) }, ""},
		{"calm again", "a:01", func(w *world) { w.flap(5, always("b")); w.watch(3 * time.Minute) }, ""},
		{"a rolling deploy", fleet, func(w *world) { w.deploy(1, false) }, ""},
		{"a deploy that starts before it stops", fleet, func(w *world) { w.deploy(1, true) }, ""},
		{"a deploy, rolled back", fleet, func(w *world) { w.deploy(1, false); w.deploy(2, true) }, ""},
		{"scaling out", "a:0", func(w *world) {
			for spec := "a:0"; len(spec) < 60; w.refresh() {
				spec += fmt.Sprintf(" m%d:", len(spec))
				w.settle(spec)
			}
		}, ""},
		{"a job that runs alone", "a:0", func(w *world) {
			for i := range 8 {
				w.settle("")
				w.watch(10 * time.Second)
				w.settle(fmt.Sprintf("a#%d:0", i))
				w.watch(10 * time.Second)
			}
		}, ""},
		{"the same members again and again", "a:0 b:1", func(w *world) {
			for i := range 6 {
				w.settle([]string{"a:1 b:0", "a:0 b:1"}[i%2])
				w.watch(10 * time.Second)
			}
		}, "They come about every 10s, and no member is seen to leave"},
	} {
		t.Run(c.name, func(t *testing.T) {
			everyWay(t, func(t *testing.T, w *world) {
				w.begin(c.begin)
				c.act(w)
				storm, sentence := rebalance.FindStorm(w.history(), w.now), ""
				found := storm != nil
				if found {
					sentence = storm.Sentence()
				}
				if found != (c.want != "") || !strings.Contains(sentence, c.want) {
					t.Fatalf("got %q, want %q", sentence, c.want)
				}
				if found && (strings.HasPrefix(storm.Sentence(), "At least") == w.readable || !strings.Contains(storm.Advice(), "broker 1")) {
					t.Errorf("got %q and %q", storm.Sentence(), storm.Advice())
				}
			})
		})
	}
}

func TestStormNamesTheSetting(t *testing.T) {
	for silence, want := range map[time.Duration]string{
		45 * time.Second: "6 rebalances in 5m, with at least 21% of the time spent not consuming. b (host-b) left 3 times, about every 105s; " +
			"it likely times out, so look for crashes or long pauses, or raise session.timeout.ms (45s).",
		5 * time.Minute: "6 rebalances in 18m, with at least 41% of the time spent not consuming. b (host-b) left 3 times, about every 6m; " +
			"it likely exceeds max.poll.interval.ms (5m), so raise that or lower max.poll.records.",
	} {
		w := newWorld("range", true)
		w.begin("a:01")
		for i := range 3 {
			w.settle(fmt.Sprintf("a:0 b#%d:1", i))
			w.commitFor(time.Minute, "01", false)
			w.commitFor(silence, "0", false)
			w.settle("a:01")
		}
		w.refresh()
		if storm := rebalance.FindStorm(w.history(), w.now); storm.Sentence() != want || !storm.Severe() {
			t.Errorf("got %v %q\nwant %q", storm.Severe(), storm.Sentence(), want)
		}
	}
}

func TestChartShowsAnAbsenceShorterThanAColumn(t *testing.T) {
	w := newWorld("range", true)
	w.begin("a:0 b#0:1")
	from := w.now
	w.now = from.Add(25 * time.Second)
	w.settle("a:01")
	w.settle("a:0 b#1:1")
	w.refresh()
	want := rebalance.Chart{
		Owners: []rebalance.Owner{{Name: "a", Host: "host-a"}, {Name: "b", Host: "host-b", Departures: 1}},
		Rows: []rebalance.ChartRow{
			{TopicPartition: model.TopicPartition{Topic: topic}, Cells: []int{0, 0, 0, 0, 0}},
			{TopicPartition: model.TopicPartition{Topic: topic, Partition: 1}, Cells: []int{1, 1, 0, 1, 1}},
		},
		Rebalances: []int{0, 0, 2, 0, 0},
	}
	if diff := cmp.Diff(want, w.history().Chart(from, from.Add(50*time.Second), 5)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
