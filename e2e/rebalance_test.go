//go:build kafka

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/kafkatest"
)

func TestRebalanceOfJoinLeaveRestartAndGrowth(t *testing.T) {
	forEachRebalanceProtocol(t, func(s *rebalanceStory) {
		a := s.start("a")
		s.begin(a)
		b := s.start("b")
		s.expect(told{Cause: "member-joined", Joined: []string{"b"}}, 4, a, b)
		s.awaitCommits(b)
		b.Close(s.T)
		s.expect(told{Cause: "member-left", Left: []string{"b"}}, 4, a)

		static := func(c *kafkatest.Consumer) { c.InstanceID = "seat-1" }
		c := s.start("c", static)
		s.expect(told{Cause: "member-joined", Joined: []string{"c"}}, 4, a, c)
		c.Close(s.T)
		c = s.start("c", static)
		s.expect(told{Kind: "static-restart", Restarted: []string{"c"}}, 4, a, c)

		s.k.AddPartitions(s.T, s.topic, 6)
		s.expect(told{Cause: "partitions-added"}, 6, a, c)
		s.end()
	})
}

func TestRebalanceOfNewMatchingTopic(t *testing.T) {
	forEachRebalanceProtocol(t, func(s *rebalanceStory) {
		a := s.start("a", func(c *kafkatest.Consumer) { c.Topics, c.Pattern = nil, s.topic+".*" })
		s.begin(a)
		s.k.CreateTopic(s.T, s.topic+"-eu", 2)
		s.expect(told{Cause: "subscription-changed"}, 6, a)
		s.end()
	})
}

func TestRebalanceOfKilledMember(t *testing.T) {
	forEachRebalanceProtocol(t, func(s *rebalanceStory) {
		if s.kind == kafkatest.KIP848 {
			s.k.ConfigureGroup(s.T, s.group, "consumer.session.timeout.ms=8000")
		}
		a := s.start("a")
		s.begin(a)
		b := s.start("b", func(c *kafkatest.Consumer) {
			if s.kind == kafkatest.Classic {
				c.Properties["session.timeout.ms"] = "8000"
			}
		})
		s.expect(told{Cause: "member-joined", Joined: []string{"b"}}, 4, a, b)
		s.awaitCommits(b)
		b.Kill(s.T)
		s.expect(told{Cause: "member-timed-out", Left: []string{"b"}}, 4, a)
		s.end()
	})
}

func TestRebalanceOfMemberThatStopsPolling(t *testing.T) {
	forEachRebalanceProtocol(t, func(s *rebalanceStory) {
		if s.kind == kafkatest.KIP848 {
			s.k.ConfigureGroup(s.T, s.group, "consumer.session.timeout.ms=45000")
		}
		a := s.start("a")
		s.begin(a)
		b := s.start("b", func(c *kafkatest.Consumer) {
			c.Properties["max.poll.interval.ms"] = "8000"
			if s.kind == kafkatest.Classic {
				c.Properties["session.timeout.ms"] = "45000"
			}
		})
		s.expect(told{Cause: "member-joined", Joined: []string{"b"}}, 4, a, b)
		s.awaitCommits(b)
		b.StopPolling(s.T)
		s.expect(told{Cause: "poll-interval-exceeded", Left: []string{"b"}}, 4, a)
		b.ResumePolling(s.T)
		s.expect(told{Cause: "member-joined", Joined: []string{"b"}}, 4, a, b)
		s.end()
	})
}

func TestFiftyQuickRebalancesAreAllCounted(t *testing.T) {
	forEachRebalanceProtocol(t, func(s *rebalanceStory) {
		if s.kind == kafkatest.KIP848 {
			s.k.ConfigureGroup(s.T, s.group, "consumer.heartbeat.interval.ms=100")
		}
		steady := s.start("steady", s.quick)
		s.settle(4, steady)
		u := newUser(s.T)
		follower := u.start("events", "-b", s.k.Addr, "--follow", "-o", "json", s.group)
		follower.waitForOutput("member-joined")
		s.flap(25, steady)

		want := map[string]int{"member-joined": 1 + 25, "member-left": 25}
		count := func(output string) error {
			causes := map[string]int{}
			for _, e := range membershipEvents(s.T, output) {
				causes[e.Cause]++
			}
			if !maps.Equal(causes, want) {
				return fmt.Errorf("causes are %v, want %v, in\n%s", causes, want, output)
			}
			return nil
		}
		kafkatest.Eventually(s.T, func() error { return count(follower.Stdout.String()) })
		past := u.run("events", "-b", s.k.Addr, "-o", "json", s.group).exits(0).
			complains("lagtop: 51 rebalances in the last 60m", "rebalance storm", "flapper (127.0.0.1) left 25 times", "log of broker 1")
		if err := count(past.Stdout); err != nil {
			s.Error(err)
		}
	})
}

func TestRebalancesWithTheOffsetsTopicClosed(t *testing.T) {
	t.Parallel()
	k := startKafkaWithACLs(t)
	closeOffsetsTopic(t, k)
	for _, protocol := range rebalanceProtocols[:3] {
		t.Run(protocol.name, func(t *testing.T) {
			t.Parallel()
			s, u := newRebalanceStory(t, k, protocol), newUser(t)
			s.k.Fill(t, s.topic, 0, 5)
			a := s.start("a")
			s.settle(4, a)
			follower := u.start("events", "-b", k.Addr, "--follow", "--interval", "200ms", "-o", "json", s.group)
			kafkatest.Until(t, "the notice", func() bool { return strings.Contains(follower.Stderr.String(), "Counts are lower bounds") })
			b := s.start("b")
			follower.waitForOutput("member-joined")
			b.Close(t)
			events := membershipEvents(t, follower.waitForOutput("member-left"))
			if len(events) != 2 || events[0].Source != "polling" || events[0].Joined[0].ClientID != "b" || len(events[0].Moved) != 2 ||
				events[1].Left[0].ClientID != "b" || len(events[1].Moved) != 2 {
				t.Errorf("want b to join and leave, moving two partitions each time:\n%s", &follower.Stdout)
			}
			if n := strings.Count(follower.Stderr.String(), "Without __consumer_offsets"); n != 1 {
				t.Errorf("the notice came %d times:\n%s", n, &follower.Stderr)
			}
			screen := u.open("-b", k.Addr, "--interval", "200ms", s.group)
			screen.WaitFor("Stable")
			screen.Press("3")
			s.flap(2, a)
			screen.WaitFor("So far at least", "lower bounds")
			u.run("events", "-b", k.Addr, s.group).exits(1).complains("this user may not read it")
			if lag := u.describe(k.Addr, s.group).Lag; lag == nil {
				t.Error("lag must not depend on the offsets topic")
			}
		})
	}
}

func TestARollingDeployIsNoStorm(t *testing.T) {
	forEachRebalanceProtocol(t, func(s *rebalanceStory) {
		var members []*kafkatest.Member
		for i := range 4 {
			members = append(members, s.start(fmt.Sprint("api-", i), s.quick))
		}
		s.settle(4, members...)
		for i, old := range members {
			old.Close(s.T)
			s.settle(4, slices.Delete(slices.Clone(members), i, i+1)...)
			members[i] = s.start(old.ClientID, s.quick)
			s.settle(4, members...)
		}
		past := newUser(s.T).run("events", "-b", s.k.Addr, "-o", "json", s.group).exits(0)
		if len(membershipEvents(s.T, past.Stdout)) < 9 || strings.Contains(past.Stderr, "storm") {
			s.Error(past)
		}
	})
}

func TestAStormNamesTheMemberAndTheSetting(t *testing.T) {
	t.Parallel()
	s, u := newRebalanceStory(t, sharedKafka(t), rebalanceProtocols[0]), newUser(t)
	steady := s.start("steady", s.quick)
	slow := s.start("slow", s.quick, func(c *kafkatest.Consumer) {
		c.CommitEvery, c.Properties["max.poll.interval.ms"], c.Properties["session.timeout.ms"] = 200*time.Millisecond, "8000", "45000"
	})
	for range 3 {
		s.settle(4, steady, slow)
		s.awaitCommits(slow)
		slow.StopPolling(t)
		s.settle(4, steady)
		slow.ResumePolling(t)
	}
	u.run("check", "-b", s.k.Addr, "--for", "0s", s.group).exits(2).
		prints("rebalance-storm", "of the time spent not consuming", "slow (127.0.0.1) left 3 times, about every", "exceeds max.poll.interval.ms (8s)", "log of broker 1")

	screen := u.open("-b", s.k.Addr, s.group)
	screen.WaitFor("rebalance storm")
	screen.Press("3")
	screen.WaitFor("Complete for the last", "likely poll", "slow left 3 times")
	screen = u.open("-b", s.k.Addr, "--since", "48h", s.group)
	screen.WaitFor("rebalance storm")
	screen.Press("3")
	screen.WaitFor("Complete for the last 2d")
}

func TestARebalanceUnderWaySaysWhomItWaitsFor(t *testing.T) {
	t.Parallel()
	s, u := newRebalanceStory(t, sharedKafka(t), rebalanceProtocols[2]), newUser(t)
	a := s.start("a")
	s.begin(a)
	s.k.Traffic(t, s.topic, 20, 0)
	screen := u.open("-b", s.k.Addr, "--interval", "300ms", s.group)
	screen.WaitFor("Stable")
	screen.Press("3")
	a.StopPolling(t)
	kafkatest.Until(t, "a hangs", func() bool { return s.k.End(t, s.topic, 0)-s.k.Committed(t, s.group, s.topic, 0) > 40 })
	b := s.start("b")
	screen.WaitFor("Rebalancing for", "waiting for a (127.0.0.1) to give up")
	screen.WaitForLine("owns "+s.topic+"/0-3", "is to own "+s.topic+"/")
	a.ResumePolling(t)
	s.expect(told{Cause: "member-joined", Joined: []string{"b"}}, 4, a, b)
	screen.WaitForLine("b (127.0.0.1) joined")
}

func TestACoordinatorMoveAndAnExpiryAreNoRebalances(t *testing.T) {
	t.Parallel()
	k := kafkatest.Start(t, kafkatest.Config{Brokers: 2, Settings: []string{"offsets.retention.minutes=1", "offsets.retention.check.interval.ms=1000"}})
	u := newUser(t)
	groupOn := func(broker int32) string {
		for {
			if name := kafkatest.Name("group"); k.Coordinator(t, name) == broker {
				return name
			}
		}
	}
	moving, expiring := groupOn(2), groupOn(1)
	k.CreateTopicOn(t, "orders", []int32{1})
	k.Commit(t, expiring, "orders", 0)
	kafkatest.Settle(t, k.Consume(t, kafkatest.Consumer{Group: moving, Topics: []string{"orders"}, Properties: map[string]string{"session.timeout.ms": "120000"}}))
	follower := u.start("events", "-b", k.BrokerAddr(1), "--follow", "--interval", "500ms", "-o", "json", moving, expiring)
	follower.waitForOutput("member-joined")
	k.Kill(2)
	follower.waitForOutput("coordinator moved from broker 2 to broker 1")
	if output := follower.waitForOutput("offsets-expired"); len(membershipEvents(t, output)) != 1 {
		t.Errorf("want no rebalance but the first:\n%s", output)
	}
}

func TestEventsOfOffsetsThatAreResetAndDeleted(t *testing.T) {
	t.Parallel()
	k, u := sharedKafka(t), newUser(t)
	topic, group := k.Topic(t, 2), kafkatest.Name("=offsets")
	k.Fill(t, topic, 0, 100)
	k.Commit(t, group, topic, 90, 0)
	follower := u.start("events", "-b", k.Addr, "--follow", "--interval", "200ms", "-o", "csv", group)
	kafkatest.Until(t, "the first refresh", func() bool { return strings.Contains(follower.Stderr.String(), "0 rebalances") })
	k.Commit(t, group, topic, 40)
	follower.waitForOutput("offsets of " + topic + "/0 moved back by 50")
	k.DeleteGroup(t, group)
	if output := follower.waitForOutput("group-gone"); !strings.Contains(output, ",offsets-deleted,") || strings.Contains(output, ",=offsets") {
		t.Errorf("want a deletion, and no cell that is a formula:\n%s", output)
	}
	u.run("events", "-b", k.Addr, "no-such-"+topic).exits(1).complains("no group is named")
}
