//go:build kafka

package e2e

import (
	"fmt"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
	"lagtop/model/rebalance"
)

// These tests take turns with the others, and their faults with each other: three brokers are load enough.

func TestTheMonitorAndThePaneOutlastFaults(t *testing.T) {
	shop := newHealthyShop(t)
	for _, fault := range []struct {
		name   string
		happen func(*nightShift)
	}{
		{"a broker is frozen", brokerFrozen},
		{"a broker is killed and its groups move", brokerKilled},
		{"a rolling restart", rollingRestart},
		{"the cluster goes and comes back", clusterGone},
		{"a topic is deleted and created again", topicRecreated},
		{"the laptop sleeps, and its clock is set", laptopAsleep},
	} {
		t.Run(fault.name, func(t *testing.T) {
			shop.electPreferredLeaders(t)
			fault.happen(shop.watch(t, shop.Addr))
		})
	}
	t.Run("connections are closed, cut and slowed", func(t *testing.T) {
		shop.electPreferredLeaders(t)
		proxy := shop.Proxy(t)
		badNetwork(shop.watch(t, proxy.Addr), proxy)
	})
}

// electPreferredLeaders waits until every replica is in step, and each broker leads and coordinates what it did at first.
func (s *healthyShop) electPreferredLeaders(t *testing.T) {
	kafkatest.Eventually(t, func() error {
		s.Request(t, kmsg.NewPtrElectLeadersRequest())
		for _, topic := range s.Request(t, kmsg.NewPtrMetadataRequest()).(*kmsg.MetadataResponse).Topics {
			for _, p := range topic.Partitions {
				if p.Leader != p.Replicas[0] || len(p.ISR) < len(p.Replicas) {
					return fmt.Errorf("%s: %+v", *topic.Topic, p)
				}
			}
		}
		return nil
	})
}

func brokerFrozen(n *nightShift) {
	n.Freeze(3)
	defer n.Thaw(3) // or one failure would fail the faults that follow
	n.monitor.WaitFor(n.BrokerAddr(3))
	if offset, claimed := n.tryCommit(); claimed { // Kafka may have replaced the coordinator by now
		if stored := n.Committed(n.t, n.group, "ledger", 0); stored != offset {
			n.t.Errorf("the pane reported a commit at %d, and the broker holds %d", offset, stored)
		}
	}
	n.monitor.WaitFor("2 brokers")
	n.Thaw(3)
	n.recovers()

	if !slices.ContainsFunc(n.sawNothingFalse(), func(s *monitor.State) bool {
		healthy, cutOff := s.Group(n.groups[0]), s.Group(n.groups[2])
		return healthy.Status == model.GroupOK && !healthy.Rows[0].Stale && healthy.Total().Partial &&
			cutOff.Status == model.GroupStale && cutOff.ReadAt.Before(s.Snapshot.Time)
	}) {
		n.t.Error("no refresh had fresh rows from the healthy brokers beside the frozen one's old values")
	}
}

func brokerKilled(n *nightShift) {
	n.Kill(3)
	n.monitor.WaitForLine(n.BrokerAddr(3), "refused")
	n.monitor.WaitFor("2 brokers")
	n.Restart(n.t, 3)
	n.recovers()

	states := n.sawNothingFalse()
	events := states[len(states)-1].Group(n.groups[2]).History.Events
	if !slices.ContainsFunc(events, func(e *rebalance.Event) bool { return e.Kind == rebalance.KindCoordinatorMoved }) {
		n.t.Errorf("the coordinator's move is not among %v", events)
	}
}

func rollingRestart(n *nightShift) {
	for _, broker := range []int{2, 3, 1} {
		n.Stop(broker)
		n.Restart(n.t, broker)
		n.electPreferredLeaders(n.t)
	}
	n.recovers()
	n.sawNothingFalse()
}

func clusterGone(n *nightShift) {
	for broker := range 3 {
		n.Kill(broker + 1)
	}
	n.monitor.WaitFor(append([]string{"Connection lost", "this is as of"}, n.groups...)...)
	if _, claimed := n.tryCommit(); claimed {
		n.t.Error("the pane reported a commit with no cluster")
	}
	for broker := range 3 {
		n.Restart(n.t, broker+1)
	}
	n.recovers()
	n.sawNothingFalse()
}

func topicRecreated(n *nightShift) {
	n.DeleteTopic(n.t, "ledger")
	n.monitor.WaitForLine(n.group, " ? ")
	if slices.Contains(n.Topics(n.t), "ledger") {
		n.t.Fatal("lagtop created the topic again")
	}
	n.CreateTopicOn(n.t, "ledger", []int32{3, 2, 1})
	n.Fill(n.t, "ledger", 0, 200)
	n.pane.WaitFor("created again")
	n.recovers()
	n.sawNothingFalse()
}

// laptopAsleep stops both programs while the cluster works on. A test cannot set the clock,
// so it then folds the same refreshes again as a clock that was set would have dated them.
func laptopAsleep(n *nightShift) {
	n.monitor.Signal(syscall.SIGSTOP)
	n.pane.Signal(syscall.SIGSTOP)
	slept := n.End(n.t, "orders", 0)
	kafkatest.Until(n.t, "the consumers are far ahead", func() bool { return n.Committed(n.t, n.groups[0], "orders", 0) > slept+120 })
	n.monitor.Signal(syscall.SIGCONT)
	n.pane.Signal(syscall.SIGCONT)
	woke := n.End(n.t, "orders", 0)
	kafkatest.Until(n.t, "the monitor has had time to err", func() bool { return n.End(n.t, "orders", 0) > woke+150 })
	n.recovers()

	seen := n.sawNothingFalse()
	for _, step := range []time.Duration{time.Hour, -time.Hour} {
		for _, from := range []int{1, len(seen) / 2} {
			memory := monitor.NewMemory(nil)
			var states []*monitor.State
			for i, state := range seen {
				switch {
				case state.Err != nil:
				case i < from:
					states = append(states, memory.Fold(state.Snapshot))
				default:
					states = append(states, memory.Fold(withClockSet(state.Snapshot, step)))
				}
			}
			n.findsNothingIn(states)
		}
	}
}

// withClockSet moves the times that come from lagtop's clock, and leaves those from the cluster's.
func withClockSet(original *model.Snapshot, step time.Duration) *model.Snapshot {
	s := *original
	s.Time, s.Groups, s.OffsetLog.Coverage = s.Time.Add(step), slices.Clone(s.Groups), slices.Clone(s.OffsetLog.Coverage)
	for i := range s.Groups {
		g := &s.Groups[i]
		g.ReadAt, g.Rows = g.ReadAt.Add(step), slices.Clone(g.Rows)
		for j := range g.Rows {
			g.Rows[j].ReadAt = model.TimestampOf(g.Rows[j].ReadAt.Time().Add(step))
		}
	}
	for i := range s.OffsetLog.Coverage {
		if read := &s.OffsetLog.Coverage[i].ReadAt; !read.IsZero() {
			*read = read.Add(step)
		}
	}
	return &s
}

func badNetwork(n *nightShift, proxy *kafkatest.Proxy) {
	refreshes := func(more int) {
		want := proxy.Counts()[kmsg.ListGroups] + 6*more
		kafkatest.Until(n.t, "both programs have refreshed", func() bool { return proxy.Counts()[kmsg.ListGroups] >= want })
	}
	proxy.CloseIdle()
	if _, claimed := n.tryCommit(); !claimed {
		n.t.Errorf("a commit fails after idle connections were closed:\n%s", n.pane.Screen())
	}

	// Every commit is lost on its way, and the pane must not claim one.
	var requests atomic.Int64
	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		switch count := requests.Add(1); {
		case r.Key == kmsg.OffsetCommit || count%11 == 0:
			return kafkatest.Drop
		case count%13 == 0:
			return kafkatest.DropAnswer
		}
		return kafkatest.Forward
	})
	if _, claimed := n.tryCommit(); claimed {
		n.t.Error("the pane reported a commit that never reached the broker")
	}
	refreshes(5)

	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if time.Sleep(150 * time.Millisecond); r.Broker == n.BrokerAddr(2) {
			time.Sleep(time.Second)
		}
		return kafkatest.Forward
	})
	n.monitor.WaitFor("slow to answer")
	refreshes(5)

	proxy.Intercept(nil)
	n.recovers()
	n.sawNothingFalse()
}
