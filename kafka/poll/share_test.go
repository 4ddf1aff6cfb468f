package poll_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
)

func TestAPollerThatSharesRowsReadsWhatANewOneDoes(t *testing.T) {
	t.Parallel()
	testSharing(t, kafkatest.Embedded(t))
}

// testSharing changes one thing at random between two refreshes.
func testSharing(t *testing.T, k *kafkatest.Cluster) {
	random := rand.New(rand.NewPCG(19, 0))
	topics, groups := []string{k.Topic(t, 2), k.Topic(t, 3)}, []string{kafkatest.Name("a"), kafkatest.Name("b"), kafkatest.Name("c")}
	for i, group := range groups {
		k.Commit(t, group, topics[i%2], 0, 0)
	}
	w, shared, sharedWithMember, leave := watch(t, k.Addr), 0, 0, func() {}
	before := w.read()
	for step := range 60 {
		topic, group, partition := topics[random.IntN(2)], groups[random.IntN(2)], random.Int32N(2)
		changes := []func(){
			func() {},
			func() { k.Fill(t, topic, partition, 3) },
			func() { k.DeleteRecords(t, topic, partition, k.End(t, topic, partition)) },
			func() { k.Commit(t, group, topic, random.Int64N(9), random.Int64N(9)) },
			func() {
				k.SetCommits(t, group, map[kafkatest.Partition]kafkatest.Commit{{Topic: topic}: {Offset: 1, Metadata: kafkatest.Name("m")}})
			},
			func() { leave(); leave = own(t, k, groups[2], topic, partition) },
			func() { leave(); leave = func() {} },
		}
		var published [][]model.Row
		for i := range before.Groups {
			published = append(published, slices.Clone(before.Groups[i].Rows))
		}
		changes[random.IntN(len(changes))]()
		fresh := watch(t, k.Addr)
		got, want := w.read(), fresh.read()
		fresh.Close()
		for _, name := range groups {
			if diff := cmp.Diff(want.Group(name), got.Group(name), cmpopts.IgnoreFields(model.Group{}, "ReadAt", "Summary"), cmpopts.IgnoreFields(model.Row{}, "Unsubscribed")); diff != "" {
				t.Fatalf("step %d:\n%s", step, diff)
			}
			if model.Same(got.Group(name).Rows, before.Group(name).Rows) {
				shared, sharedWithMember = shared+1, sharedWithMember+len(got.Group(name).Members)
			}
		}
		for i := range before.Groups {
			if !slices.Equal(before.Groups[i].Rows, published[i]) {
				t.Fatalf("step %d changed the snapshot before", step)
			}
		}
		before = got
	}
	if shared < 60 || sharedWithMember < 5 {
		t.Errorf("rows were shared only %d times of 180, %d of them by a group with a member", shared, sharedWithMember)
	}
}

func TestAnEmptyGroupIsNotDescribedAndADormantOneNotRead(t *testing.T) {
	p := newPair(t)
	w := watch(t, p.proxy.Addr)
	w.shows(p.far, bothRows)
	fetches := p.proxy.Counts()[kmsg.OffsetFetch]

	w.focus.Dormant = slices.Sorted(slices.Values([]string{p.near, p.far}))
	p.Fill(t, p.topic, 0, 1)
	w.shows(p.far, "ok Empty, 0 members, lag 15 | 4-11=7 ok | 2-10=8 ok")
	if counts := p.proxy.Counts(); counts[kmsg.DescribeGroups] > 0 || counts[kmsg.OffsetFetch] > fetches {
		t.Errorf("after %d OffsetFetch at first, the requests were %v", fetches, counts)
	}

	leave := own(t, p.Cluster, p.far, p.topic, 0, 1)
	w.shows(p.far, "ok Stable, 1 members, lag 15 | 4-11=7 ok | 2-10=8 ok")
	leave()
	p.DeleteGroup(t, p.near)
	w.comesToShow(p.near, "absent")
}
