package e2e

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

// fillEvenly writes n records of that size, which no compression shrinks, to each partition in batches of 16 KB.
func fillEvenly(t *testing.T, k *kafkatest.Cluster, topic string, partitions int32, n, size int) {
	var records []*kgo.Record
	for i := range n {
		for p := range partitions {
			value := make([]byte, size)
			_, _ = rand.Read(value) // never fails
			records = append(records, &kgo.Record{Topic: topic, Partition: p, Key: fmt.Append(nil, "key-", i), Value: value})
		}
	}
	k.ProduceWith(t, []kgo.Opt{kgo.ProducerBatchMaxBytes(16 << 10)}, records...)
}

func eightMembers(t *testing.T, k *kafkatest.Cluster) {
	// A join and up to two fetches of each member wait at the broker. All else is shared.
	const members, maxConnections = 8, 3*8 + 8
	prefix, proxy := kafkatest.Name("d"), k.Proxy(t)
	k.CreateTopic(t, prefix+".a", members)
	k.Commit(t, prefix, prefix+".a", 0)
	fillEvenly(t, k, prefix+".a", members, 1, 1)
	running := newUser(t).startConsume(through(proxy), "--include", prefix+`\..*`, "-g", prefix, "--join", "--members", fmt.Sprint(members),
		"--commit=sync", "-f", `<%p>`, "--interval", "200ms", "-Xheartbeat.interval.ms=200")
	for p := range members {
		running.waitForOutput(fmt.Sprint("<", p, ">"))
	}
	// Heartbeats, of which each member sends one an interval, are the clock.
	before := proxy.Counts()
	kafkatest.Until(t, "ten intervals have passed", func() bool { return proxy.Counts()[kmsg.Heartbeat] >= before[kmsg.Heartbeat]+10*members })
	after, connections := proxy.Counts(), 0
	for _, n := range proxy.Connections() {
		connections += n
	}
	looks := after[kmsg.DescribeGroups] - before[kmsg.DescribeGroups]
	t.Logf("%d connections; in ten intervals %d DescribeGroups and %d Metadata", connections, looks, after[kmsg.Metadata]-before[kmsg.Metadata])
	if connections > maxConnections || looks > 20 || after[kmsg.Metadata]-before[kmsg.Metadata] > 60 || after[kmsg.ListGroups] > 0 {
		t.Errorf("%d connections; the requests went from %v to %v", connections, before, after)
	}
}

func slowLink(t *testing.T, k *kafkatest.Cluster) {
	const maxBytes = 300_000
	topic, proxy := k.Topic(t, 3), k.Proxy(t)
	fillEvenly(t, k, topic, 3, 1500, 1000)
	proxy.LimitBandwidth(80_000)
	newUser(t).consume(through(proxy), topic, "-n", "1", "-f", "%k").exits(0).printsExactly("key-0")
	printing := proxy.AnswerBytes()[kmsg.Fetch]
	newUser(t).pane(through(proxy), topic).WaitFor("key-0", "key-3")
	if pane := proxy.AnswerBytes()[kmsg.Fetch] - printing; printing > maxBytes || pane > 2*maxBytes {
		t.Errorf("one record took %d bytes, and the pane's first screen %d", printing, pane)
	}
}

func lastOfManyPartitions(t *testing.T, k *kafkatest.Cluster) {
	const partitions, maxFetches = 200, 15
	topic, proxy := k.Topic(t, partitions), k.Proxy(t)
	fillEvenly(t, k, topic, partitions, 40, 10)
	newUser(t).consume(through(proxy), topic, "--from", "-1", "--until", "end", "-f", "%k ").exits(0).printsExactly(strings.Repeat("key-39 ", partitions))
	printing := proxy.Counts()[kmsg.Fetch]

	// With this wait, polls at the end of the logs do not add to the count.
	tm := newUser(t).pane(through(proxy), topic, "-Xfetch.max.wait.ms=60000")
	tm.WaitFor("key-")
	before := proxy.Counts()[kmsg.Fetch]
	tm.Press("G")
	tm.WaitForMatch(`(?s)> [^\n]*key-39 .*following *\n`)
	jumping := proxy.Counts()[kmsg.Fetch] - before
	t.Logf("--from -1 took %d fetches, and G %d", printing, jumping)
	if printing > maxFetches || jumping > maxFetches {
		t.Fail()
	}
}
