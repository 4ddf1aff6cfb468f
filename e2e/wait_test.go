//go:build kafka

package e2e

import (
	"sync/atomic"
	"testing"

	"lagtop/internal/testkit/kafkatest"
)

func TestWaitEndsPastMarkersOnATopicThatGoesOn(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, group, topic := newRepairUser(t, k), kafkatest.Name("billing"), k.Topic(t, 1)
	k.Begin(t, kafkatest.Records(topic, 0, 10)...).Commit(t)
	k.Begin(t, kafkatest.Records(topic, 0, 5)...).Abort(t)
	kafkatest.Until(t, "both markers are written", func() bool { return k.Stable(t, topic, 0) == 17 })
	k.Commit(t, group, topic, 9)
	u.run("wait", group, "--until", "caught-up", "--for", "1s").exits(1).complains("not caught up after 1s", "left on "+topic+"/0")
	u.run("wait", group, "--until", "caught-up", "--max-lag", "8", "--for", "0").exits(0)

	screen := u.open("wait", group, "--until", "caught-up")
	screen.WaitFor("at most", "8 records")
	k.Fill(t, topic, 0, 50)
	k.Commit(t, group, topic, 10)
	screen.WaitFor("is caught up")
}

func TestWaitFollowsADeployThroughAnOutage(t *testing.T) {
	t.Parallel()
	for _, kind := range []kafkatest.Kind{kafkatest.Classic, kafkatest.KIP848} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			k := sharedKafka(t)
			u, group, topic := newRepairUser(t, k), kafkatest.Name("deploy"), k.Topic(t, 2)
			u.run("wait", group, "--until", "empty", "--for", "0").exits(1).complains("no such group")
			proxy, asksOnlyOfIt := k.Proxy(t), kafkatest.OnlyAbout(t, group, topic)
			var down atomic.Bool
			proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
				if down.Load() {
					return kafkatest.Drop
				}
				return asksOnlyOfIt(r)
			})
			stable := u.start("wait", group, "--until", "stable", "--members", "2", "-b", proxy.Addr)
			awaitComplaint(t, stable, "no such group")
			down.Store(true)
			awaitComplaint(t, stable, proxy.Addr)
			consumer := kafkatest.Consumer{Group: group, Topics: []string{topic}, Kind: kind}
			first := k.Consume(t, consumer)
			k.AwaitState(t, group, "Stable")
			down.Store(false)
			u.run("wait", group, "--until", "stable", "--members", "2", "--for", "1s").exits(1).complains("1 of 2 members")
			second := k.Consume(t, consumer)
			stable.wait().exits(0).prints(group + " is stable")

			empty := u.start("wait", group, "--until", "empty")
			awaitComplaint(t, empty, "it has 2 members")
			first.Close(t)
			second.Close(t)
			empty.wait().exits(0)
		})
	}
}
