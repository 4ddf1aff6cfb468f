package poll_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
)

const (
	bothRows = "ok Empty, 0 members, lag 14 | 4-10=6 ok | 2-10=8 ok"
	lastSeen = "stale Empty, 0 members, lag 14+ | 4-10=6 ok stale | 2-10=8 ok stale"
)

// pair is two brokers behind a proxy. Broker 0 coordinates the group "near" and
// leads partition 0; broker 1 has "far" and partition 1. Both groups are as bothRows.
type pair struct {
	*kafkatest.Cluster
	proxy            *kafkatest.Proxy
	topic, near, far string
}

func newPair(t *testing.T, opts ...kfake.Opt) *pair {
	t.Parallel()
	k := kafkatest.Embedded(t, append(opts, kfake.NumBrokers(2))...)
	p := &pair{Cluster: k, topic: k.Topic(t, 2)}
	for broker, group := range []*string{&p.near, &p.far} {
		if err := k.Fake.MoveTopicPartition(p.topic, int32(broker), int32(broker)); err != nil {
			t.Fatal(err)
		}
		for n := 0; *group == "" || k.Fake.CoordinatorFor(*group) != int32(broker); n++ {
			*group = fmt.Sprint("group-", n)
		}
		k.Fill(t, p.topic, int32(broker), 10)
		k.Commit(t, *group, p.topic, 4, 2)
	}
	p.proxy = k.Proxy(t)
	return p
}

// atFarBroker judges the requests to broker 1.
func (p *pair) atFarBroker(judge func(kafkatest.Request) kafkatest.Verdict) {
	far := p.Fake.ListenAddrs()[1]
	p.proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Broker != far {
			return kafkatest.Forward
		}
		return judge(r)
	})
}

// hang holds broker 1's requests, other than Metadata and its greeting, until release.
func (p *pair) hang(t *testing.T) (held *atomic.Int32, release func()) {
	held, released := new(atomic.Int32), make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	p.atFarBroker(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key == kmsg.ListGroups {
			held.Add(1)
		}
		if r.Key != kmsg.Metadata && r.Key != kmsg.ApiVersions {
			<-released
		}
		return kafkatest.Forward
	})
	return held, release
}

func (p *pair) fail(fault kfake.Fault) *kfake.FaultHandle {
	fault.Count = -1
	return p.Fake.Fault(fault)
}

func TestDeadBrokerSpoilsOnlyItsRows(t *testing.T) {
	p := newPair(t)
	w := watch(t, p.proxy.Addr)
	readAt := w.shows(p.far, bothRows).Group(p.far).ReadAt

	p.atFarBroker(func(kafkatest.Request) kafkatest.Verdict { return kafkatest.Drop })
	p.Fill(t, p.topic, 0, 1)
	w.comesToShow(p.near, "ok Empty, 0 members, lag 7+ | 4-11=7 ok | 2-?=? unreachable")
	snapshot := w.shows(p.far, lastSeen)
	wantProblem(t, snapshot, "broker 1 (")
	if got := snapshot.Group(p.far).ReadAt; !got.Equal(readAt) {
		t.Errorf("the stale group dates from %v, want %v", got, readAt)
	}

	p.proxy.Intercept(nil)
	w.comesToShow(p.far, "ok Empty, 0 members, lag 15 | 4-11=7 ok | 2-10=8 ok")
	if problems := w.read().Problems; len(problems) > 0 {
		t.Errorf("after recovery: %v", problems)
	}
}

func TestOversizedAnswerIsRefusedUnreadAndSpoilsOnlyItsRows(t *testing.T) {
	p := newPair(t)
	w := watchWith(t, p.proxy.Addr, time.Hour, time.Hour) // so it is no timeout that ends the wait
	for _, key := range []kmsg.Key{kmsg.ListGroups, kmsg.OffsetFetch} {
		p.proxy.Intercept(nil)
		w.comesToShow(p.far, bothRows)
		p.atFarBroker(func(r kafkatest.Request) kafkatest.Verdict {
			if r.Key == key {
				return kafkatest.Oversize
			}
			return kafkatest.Forward
		})
		snapshot := w.shows(p.far, lastSeen)
		wantProblem(t, snapshot, "1073741824")
		if got := brief(snapshot.Group(p.near)); !strings.Contains(got, "| 4-10=6 ok |") {
			t.Errorf("the other broker's group is %s", got)
		}
	}
}

func TestHungBrokerDelaysOnlyItsRowsAndIsAskedOnce(t *testing.T) {
	p := newPair(t)
	w := watchWith(t, p.proxy.Addr, 50*time.Millisecond, time.Hour)
	kafkatest.Until(t, "a complete refresh", func() bool { return len(w.read().Problems) == 0 })

	held, release := p.hang(t)
	for end := 11; end <= 13; end++ {
		p.Fill(t, p.topic, 0, 1)
		want := fmt.Sprintf("ok Empty, 0 members, lag %d+ | 4-%d=%d ok | 2-10=8 ok stale", end+4, end, end-4)
		snapshot := w.comesToShow(p.near, want)
		wantProblem(t, snapshot, "slow to answer")
		if got := brief(snapshot.Group(p.far)); got != lastSeen {
			t.Errorf("got %s", got)
		}
	}
	kafkatest.Until(t, "the request to arrive", func() bool { return held.Load() > 0 })
	if held.Load() != 1 {
		t.Errorf("the hung broker was asked for its groups %d times", held.Load())
	}
	release()
	w.comesToShow(p.far, "ok Empty, 0 members, lag 17 | 4-13=9 ok | 2-10=8 ok")
}

func TestLateEndGoesWithTheCommitReadBeforeIt(t *testing.T) {
	p := newPair(t)
	w := watchWith(t, p.proxy.Addr, 50*time.Millisecond, time.Hour)
	kafkatest.Until(t, "a complete refresh", func() bool { return len(w.read().Problems) == 0 })

	passes := make(chan struct{}, 3)
	p.atFarBroker(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key == kmsg.ListOffsets {
			select {
			case <-passes:
			case <-t.Context().Done():
			}
		}
		return kafkatest.Forward
	})
	p.Commit(t, p.near, p.topic, 4, 3)
	w.comesToShow(p.near, "ok Empty, 0 members, lag 14+ | 4-10=6 ok | 2-10=8 ok stale")
	p.Fill(t, p.topic, 1, 10)
	p.Commit(t, p.near, p.topic, 4, 19)
	for range cap(passes) {
		passes <- struct{}{}
	}
	w.comesToShow(p.near, "ok Empty, 0 members, lag 23+ | 4-10=6 ok | 3-20=17 ok stale")
}

func TestNamedGroupDoesNotWaitForAnUnrelatedBroker(t *testing.T) {
	p := newPair(t)
	p.DeleteGroup(t, p.near)
	p.Commit(t, p.near, p.topic, 4)
	p.hang(t)
	w := watchWith(t, p.proxy.Addr, time.Hour, time.Hour)
	w.focus = model.Focus{Named: []string{p.near}, Only: true}
	if problems := w.shows(p.near, "ok Empty, 0 members, lag 6 | 4-10=6 ok").Problems; len(problems) > 0 {
		t.Error(problems)
	}
}

func TestCancellingEndsARefresh(t *testing.T) {
	p := newPair(t)
	held, _ := p.hang(t)
	ctx, cancel := context.WithCancel(t.Context())
	failure := make(chan error)
	go func() {
		_, err := watchWith(t, p.proxy.Addr, time.Hour, time.Hour).Read(ctx, model.Focus{})
		failure <- err
	}()
	kafkatest.Until(t, "the request to arrive", func() bool { return held.Load() > 0 })
	cancel()
	if err := <-failure; !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestPartitionWithoutLeader(t *testing.T) {
	p := newPair(t)
	p.fail(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Partitions: []int32{1}, Err: kerr.LeaderNotAvailable})
	snapshot := watch(t, p.Addr).shows(p.near, "ok Empty, 0 members, lag 6+ | 4-10=6 ok | 2-?=? no-leader")
	wantProblem(t, snapshot, "no broker leads partition "+p.topic+"/1")
}

func TestLoadingCoordinatorKeepsLastValuesAndMembers(t *testing.T) {
	p := newPair(t)
	own(t, p.Cluster, p.far, p.topic, 0, 1)
	w := watch(t, p.Addr)
	w.shows(p.far, "ok Stable, 1 members, lag 14 | 4-10=6 ok | 2-10=8 ok")
	for _, key := range []kmsg.Key{kmsg.DescribeGroups, kmsg.OffsetFetch} {
		fault := p.fail(kfake.Fault{Keys: []kmsg.Key{key}, Group: p.far, Err: kerr.CoordinatorLoadInProgress})
		for range 3 {
			wantProblem(t, w.shows(p.far, "stale Stable, 1 members, lag 14+ | 4-10=6 ok stale | 2-10=8 ok stale"), p.far)
		}
		w.shows(p.near, bothRows)
		watch(t, p.Addr).shows(p.far, "unreachable")
		fault.Remove()
	}
}

func TestCoordinatorMoves(t *testing.T) {
	p := newPair(t)
	w := watch(t, p.Addr)
	w.shows(p.far, bothRows)
	for p.Fake.CoordinatorFor(p.far) == 1 {
		p.Fake.RehashCoordinators()
	}
	if g := w.shows(p.far, bothRows).Group(p.far); g.Coordinator != model.Some[int32](0) {
		t.Errorf("coordinator %v", g.Coordinator)
	}
}

// list makes every broker list these groups, as of that type, for as long as more returns true.
func (p *pair) list(groupType string, more func() bool, groups ...string) {
	p.Fake.ControlKey(kmsg.ListGroups.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		p.Fake.KeepControl()
		answer := request.ResponseKind().(*kmsg.ListGroupsResponse)
		for _, group := range groups {
			answer.Groups = append(answer.Groups, kmsg.ListGroupsResponseGroup{Group: group, GroupType: groupType})
		}
		return answer, nil, more()
	})
}

func always() bool { return true }

func TestGroupListedByTwoBrokersIsOneRow(t *testing.T) {
	p := newPair(t)
	p.list("classic", always, p.near, p.far)
	snapshot := watch(t, p.Addr).shows(p.far, bothRows)
	if len(snapshot.Groups) != 2 || len(snapshot.Problems) > 0 {
		t.Errorf("groups %q, problems %v", snapshot.GroupNames(), snapshot.Problems)
	}
}

func TestUnlistedGroupOpensByNameAndStaysWhileWatched(t *testing.T) {
	p := newPair(t)
	watching := watch(t, p.Addr)
	watching.shows(p.far, bothRows)
	p.list("classic", always)
	for range 3 {
		watching.shows(p.far, bothRows)
	}
	named := watch(t, p.Addr)
	named.shows(p.far, "absent")
	named.focus.Named = []string{p.far}
	named.shows(p.far, bothRows)
}

func TestGroupThatChangesTypeIsListedAgain(t *testing.T) {
	p := newPair(t)
	var misled atomic.Bool
	p.list("consumer", func() bool { return p.Fake.CurrentNode() == 1 && !misled.Swap(true) }, p.far)
	if g := watch(t, p.Addr).shows(p.far, bothRows).Group(p.far); g.Type != model.TypeClassic || !misled.Load() {
		t.Errorf("type %q, misled %v", g.Type, misled.Load())
	}
}

func TestKIP848GroupWithItsMembersShownOrHidden(t *testing.T) {
	p := newPair(t)
	p.DeleteGroup(t, p.near)
	member := p.Client(t, kgo.ConsumerGroup(p.near), kgo.ConsumeTopics(p.topic), kgo.DisableAutoCommit(), kgo.ServerSideBalancer())
	for polled := 0; polled < 20; {
		polled += member.PollFetches(t.Context()).NumRecords()
	}
	if err := member.CommitUncommittedOffsets(t.Context()); err != nil {
		t.Fatal(err)
	}
	w := watch(t, p.Addr)
	g := w.comesToShow(p.near, "ok Stable, 1 members, lag 0 | 10-10=0 ok | 10-10=0 ok").Group(p.near)
	if g.Type != model.TypeConsumer || !g.Epoch.Known || g.Rows[1].Owner != g.Members[0].ID {
		t.Errorf("got %+v", g)
	}
	p.fail(kfake.Fault{Keys: []kmsg.Key{kmsg.ConsumerGroupDescribe}, Err: kerr.TopicAuthorizationFailed})
	snapshot := w.shows(p.near, "ok Stable, 0 members, lag 0+ | 10-10=0 ok | 10-10=0 ok")
	if wantProblem(t, snapshot, "hidden"); snapshot.Group(p.near).MembersKnown() {
		t.Error("hidden members pass for none")
	}
}

func TestDeniedGroupSpoilsOnlyItself(t *testing.T) {
	p := newPair(t)
	p.fail(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups, kmsg.OffsetFetch}, Group: p.far, Err: kerr.GroupAuthorizationFailed})
	w := watch(t, p.Addr)
	wantProblem(t, w.shows(p.far, "denied"), "may not describe group "+p.far)
	w.shows(p.near, bothRows)
}

func TestBrokersBeforeBatchedOffsetFetch(t *testing.T) {
	p := newPair(t, kfake.MaxVersions(kversion.V2_8_0()))
	p.Commit(t, "another", p.topic, 1)
	w := watch(t, p.Addr)
	w.shows(p.near, bothRows)
	w.shows(p.far, bothRows)
	w.shows("another", "ok Empty, 0 members, lag 9 | 1-10=9 ok")
}

func TestClusterThatComesBackIsPickedUp(t *testing.T) {
	t.Parallel()
	port, err := kafkatest.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	w := watch(t, net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	for _, group := range []string{"first", "second"} {
		if _, err := w.Read(t.Context(), w.focus); err == nil {
			t.Fatal("read a cluster that is not there")
		}
		k := kafkatest.Embedded(t, kfake.Ports(port), kfake.ClusterID(group))
		k.Commit(t, group, k.Topic(t, 1), 0)
		if snapshot := w.shows(group, "ok Empty, 0 members, lag 0 | 0-0=0 ok"); len(snapshot.Groups) != 1 {
			t.Errorf("another cluster's groups remain: %q", snapshot.GroupNames())
		}
		k.Fake.Close()
	}
}

func TestRefreshSurvivesClosedIdleConnections(t *testing.T) {
	p := newPair(t)
	w := watch(t, p.proxy.Addr)
	w.shows(p.far, bothRows)
	var closed atomic.Bool
	p.atFarBroker(func(kafkatest.Request) kafkatest.Verdict {
		if closed.Swap(true) {
			return kafkatest.Forward
		}
		return kafkatest.Drop
	})
	if w.shows(p.far, bothRows); !closed.Load() {
		t.Error("no connection was closed")
	}
}

func TestConnectionsToABrokerThatHasLeftAreClosed(t *testing.T) {
	p := newPair(t)
	w, far := watch(t, p.proxy.Addr), p.Fake.ListenAddrs()[1]
	if w.shows(p.far, bothRows); p.proxy.Connections()[far] == 0 {
		t.Fatal("the broker was never asked")
	}
	if err := p.Fake.RemoveNode(1); err != nil {
		t.Fatal(err)
	}
	w.comesToShow(p.far, bothRows)
	kafkatest.Until(t, "the connections close", func() bool { return p.proxy.Connections()[far] == 0 })
}

// What a screen keeps during an outage is the last snapshot, so that must not be the half that was read as the cluster went.
func TestRefreshDuringWhichTheClusterIsLostFails(t *testing.T) {
	p := newPair(t)
	w := watch(t, p.proxy.Addr)
	for _, key := range []kmsg.Key{kmsg.ListGroups, kmsg.OffsetFetch, kmsg.ListOffsets} {
		p.proxy.Intercept(nil)
		w.comesToShow(p.far, bothRows)
		var lost atomic.Bool
		p.proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
			if r.Key == key || lost.Load() {
				lost.Store(true)
				return kafkatest.Drop
			}
			return kafkatest.Forward
		})
		if snapshot, err := w.Read(t.Context(), w.focus); err == nil {
			t.Errorf("lost at %s, and yet read as %s", key.Name(), brief(snapshot.Group(p.far)))
		}
	}
	p.proxy.Intercept(nil)
	w.comesToShow(p.far, bothRows)
}
