package rebalance_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lagtop/internal/testkit/seeded"
	"lagtop/model"
	"lagtop/model/rebalance"
)

func TestMain(m *testing.M) { seeded.Main(m, 300) }

func TestFaultsMakeNoRebalance(t *testing.T) {
	for _, c := range []struct {
		name  string
		fault func(*world)
		want  []string
	}{
		{"a frozen broker", func(w *world) { w.frozen = true; w.watch(10 * time.Minute); w.frozen = false }, nil},
		{"a moved coordinator", func(w *world) {
			w.frozen = true
			w.watch(10 * time.Second)
			w.frozen, w.group.Coordinator = false, model.Some[int32](2)
		}, []string{"coordinator-moved"}},
		{"a lost cluster, or a laptop asleep", func(w *world) { w.now = w.now.Add(time.Hour) }, nil},
		{"our clock stepped back", func(w *world) { w.now, w.skew = w.now.Add(-time.Hour), time.Hour }, nil},
		{"our clock stepped forward", func(w *world) { w.now, w.skew = w.now.Add(3*time.Hour), -3*time.Hour }, nil},
		{"the coordinator's clock stepped back", func(w *world) { w.skew = -3 * time.Hour }, nil},
		{"members hidden by an ACL", func(w *world) {
			w.edit = func(s *model.Snapshot) { s.Groups[0].Members, s.Groups[0].MembersHidden = nil, true }
			w.watch(time.Minute)
			w.edit = nil
		}, nil},
		{"the group denied", func(w *world) {
			w.edit = func(s *model.Snapshot) { s.Groups[0] = model.Group{Name: name, Status: model.GroupDenied} }
			w.watch(time.Minute)
			w.edit = nil
		}, nil},
		{"a break in the records", func(w *world) { w.offset += 1000; w.lose() }, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			everyWay(t, func(t *testing.T, w *world) {
				w.begin("a:0 b:1")
				c.fault(w)
				expect(t, w, c.want...)
				w.settle("a:01")
				w.watch(time.Minute)
				expect(t, w, append(c.want, "member-left -b 1:b>a")...)
			})
		})
	}
}

func TestRebalanceThatIsLostWithItsCoordinatorIsNotCounted(t *testing.T) {
	w := newWorld("range", true)
	w.begin("a:0 b:1")
	w.group.State = model.StatePreparingRebalance
	w.refresh()
	w.group.State, w.group.Coordinator = model.StateStable, model.Some[int32](2)
	expect(t, w, "coordinator-moved")
}

func TestGroupThatWasStillLoadingHasNotJustBeenJoined(t *testing.T) {
	for _, assignor := range []string{"range", "uniform"} {
		w := newWorld(assignor, true)
		w.now = dawn.Add(-2 * time.Hour)
		w.settle("a:0 b:1")
		w.now, w.edit = dawn, func(s *model.Snapshot) { s.Groups = nil }
		w.refresh()
		w.edit = nil
		expect(t, w)
	}
}

func TestRebalanceDuringAnOutageIsNotTimed(t *testing.T) {
	w := newWorld("range", false)
	w.commit(990)
	w.begin("a:0")
	w.group.State = model.StatePreparingRebalance
	w.refresh()
	w.now = w.now.Add(time.Hour)
	w.settle("a:0 b:")
	if e := w.lastRebalance(); e.Took.Known || e.LagBuilt.Known {
		t.Errorf("took %v, lag %v", e.Took, e.LagBuilt)
	}
}

func TestCoordinatorWhoseAnswersAllComeLate(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world) {
		w.edit = func(s *model.Snapshot) {
			s.Groups[0].Status, s.Groups[0].ReadAt = model.GroupStale, s.Time.Add(-interval)
		}
		w.begin("a:01")
		w.settle("a:0 b:1")
		expect(t, w, "member-joined +b 1:a>b")
	})
}

func TestUndecodableMemberMovesNothing(t *testing.T) {
	w := newWorld("range", false)
	w.begin("a:0 b:1")
	w.group.Members = slices.Clone(w.group.Members)
	w.group.Members[1].Assigned, w.group.Members[1].Topics, w.group.Members[1].Unreadable = nil, nil, true
	expect(t, w)
}

// Whatever befalls the watching, the offsets topic gives each rebalance once, and polling never gives too many.
func TestEachRebalanceIsToldOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(rapid.SampledFrom([]string{"range", "cooperative-sticky", "uniform"}).Draw(t, "assignor"), rapid.Bool().Draw(t, "readable"))
		w.begin("m#0:012345")
		w.skew = rapid.SampledFrom([]time.Duration{0, time.Second, -5 * time.Second, time.Minute, -3 * time.Hour}).Draw(t, "skew")
		ids, want := []int{0}, []string(nil)
		rebalanceTo := func(cause rebalance.Cause) {
			var spec []string
			for i, id := range ids {
				spec = append(spec, fmt.Sprintf("m#%d:%s", id, "012345"[6*i/len(ids):6*(i+1)/len(ids)]))
			}
			w.settle(strings.Join(spec, " "))
			want = append(want, string(cause))
		}
		for step, action := range rapid.SliceOfN(rapid.IntRange(0, 6), 0, 40).Draw(t, "actions") {
			switch {
			case action == 0:
				ids = append(ids, step+1)
				rebalanceTo(rebalance.CauseMemberJoined)
			case action == 1 && len(ids) > 0:
				ids = ids[1:]
				rebalanceTo(rebalance.CauseMemberLeft)
			case action == 2:
				w.frozen = !w.frozen
			case action == 3:
				w.now = w.now.Add(20 * time.Minute)
			default:
				w.refresh()
			}
		}
		w.frozen = false
		var got []string
		for _, line := range w.told() {
			got = append(got, strings.Fields(line)[0])
		}
		if w.readable {
			slices.Sort(got)
			slices.Sort(want)
		}
		if len(got) > len(want) || w.readable && len(got) != len(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		var kept []string
		for _, e := range w.history().Events {
			if e.Kind == rebalance.KindRebalance && e.Generation().Value > 1 {
				kept = append(kept, string(e.Cause))
			}
		}
		if slices.Sort(kept); w.readable && !slices.Equal(kept, want) {
			t.Fatalf("the timeline has %v, want %v", kept, want)
		}
	})
}

func TestMemoryIsFlatWhileGroupsAndMembersComeAndGo(t *testing.T) {
	for _, w := range []*world{newWorld("range", true), newWorld("uniform", true)} {
		step := 0
		w.edit = func(s *model.Snapshot) {
			for age := range 60 { // each lives for one refresh
				passing := model.Group{Name: fmt.Sprintf("job-%06d-%02d", step, age), Status: model.GroupOK, ReadAt: s.Time, Type: model.TypeClassic, State: model.StateStable, Members: members("a:01")}
				s.Groups = append(s.Groups, passing)
			}
		}
		heapAfter := func(refreshes int) int64 {
			for range refreshes {
				step++
				w.settle(fmt.Sprintf("a:0 b#%d:1", step))
				w.now = w.now.Add(20 * time.Second)
				w.refresh()
				w.fresh = nil
			}
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		if full, later := heapAfter(50), heapAfter(50); later > full+full/10 || len(w.view.Events) > 5000 {
			t.Errorf("%s: the heap grew from %d to %d bytes, with %d events", w.group.Type, full, later, len(w.view.Events))
		}
		if count := w.history().Count(dawn); !count.LowerBound {
			t.Errorf("%s: events were dropped, and the count is %v", w.group.Type, count)
		}
	}
}
