//go:build kafka

package kafkatest

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestHarnessOnApacheKafka(t *testing.T) {
	c := Start(t, Config{}).Cluster
	t.Run("operations", func(t *testing.T) { t.Parallel(); testOperations(t, c) })
	for _, kind := range []Kind{Classic, KIP848} {
		t.Run(string(kind), func(t *testing.T) { t.Parallel(); testMembers(t, c, kind) })
	}
	for _, kind := range []Kind{Standalone, Share, Streams, ClassicStreams} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			topic := c.Topic(t, 2)
			c.Fill(t, topic, 1, 30)
			m := c.Consume(t, Consumer{Group: Name("g"), Topics: []string{topic}, Kind: kind})
			Settle(t, m)
			m.Await(t, func(s State) bool { return s.Processed == 30 })
			m.Close(t)
		})
	}
}

func testMembers(t *testing.T, c *Cluster, kind Kind) {
	topic, group := c.Topic(t, 2), Name("g")
	bad := Partition{topic, 1}
	c.Fill(t, topic, 1, 50)
	c.Commit(t, group, topic, 0, 5)
	config := Consumer{Group: group, Topics: []string{topic}, Kind: kind, BlockAt: map[Partition]int64{bad: 20}}
	a := c.Consume(t, config)
	Until(t, "the commit reaches the block", func() bool { return c.Committed(t, group, topic, 1) == 20 })
	if first := a.State(t).First[bad]; first != 5 {
		t.Errorf("began at %d, want 5", first)
	}
	b := c.Consume(t, config)
	Settle(t, a, b)
	b.Close(t)
	Settle(t, a)
	a.BlockAt(t, nil)
	Until(t, "all is committed", func() bool { return c.Committed(t, group, topic, 1) == 50 })

	a.Kill(t)
	out := c.Tool(t, ConsumerGroups, "--describe", "--group", group)
	if !strings.Contains(out, topic) || a.Network.Counts()[kmsg.LeaveGroup] > 0 {
		t.Errorf("a killed member sent %v, and Kafka's tool printed:\n%s", a.Network.Counts(), out)
	}
	c.AwaitState(t, group, "Empty")
}
