package kafkatest

import (
	"context"
	"maps"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestOperationsOnTheEmbeddedCluster(t *testing.T) {
	testOperations(t, Embedded(t, kfake.NumBrokers(3)))
}

func testOperations(t *testing.T, c *Cluster) {
	topic, group := c.Topic(t, 2), Name("g")
	yesterday := time.Now().Add(-24 * time.Hour).Truncate(time.Millisecond)
	c.FillAt(t, topic, 0, 10, yesterday)
	c.ProduceWith(t, []kgo.Opt{kgo.ProducerBatchCompression(kgo.ZstdCompression())}, Records(topic, 0, 90)...)
	c.DeleteRecords(t, topic, 0, 4)
	if read := c.Read(t, topic, 0); len(read) != 96 || !read[0].Timestamp.Equal(yesterday) || read[95].Attrs.CompressionType() != 4 {
		t.Errorf("read %d records from %+v to %+v", len(read), read[0], read[len(read)-1])
	}

	c.Begin(t, Records(topic, 1, 1)...).Commit(t)
	c.Begin(t, Records(topic, 1, 2)...).Abort(t)
	c.Begin(t, Records(topic, 1, 3)...)
	if stable, end := c.Stable(t, topic, 1), c.End(t, topic, 1); stable != 5 || end != 8 {
		t.Errorf("stable %d and end %d, want 5 and 8", stable, end)
	}

	c.AddPartitions(t, topic, 3)
	c.Fill(t, topic, 2, 1)
	c.Commit(t, group, topic, 7, -1, 1)
	want := map[Partition]Commit{{topic, 0}: {Offset: 7}, {topic, 2}: {Offset: 1}}
	if got := c.Commits(t, group); !maps.Equal(got, want) {
		t.Errorf("commits %v, want %v", got, want)
	}
	c.DeleteGroup(t, group)
	if got := c.Committed(t, group, topic, 0); got != -1 {
		t.Errorf("a deleted group has the commit %d", got)
	}

	c.DeleteTopic(t, topic)
	c.CreateTopic(t, topic, 1)
	c.Fill(t, topic, 0, 2)
	if end := c.End(t, topic, 0); end != 2 {
		t.Errorf("the recreated topic ends at %d, want 2", end)
	}
}

func TestProxySeesRequestsToEveryBroker(t *testing.T) {
	c := Embedded(t, kfake.NumBrokers(3))
	proxy := c.Proxy(t)
	client := c.Client(t, kgo.SeedBrokers(proxy.Addr), kgo.RequestRetries(0))
	if _, err := kmsg.NewPtrListGroupsRequest().RequestWith(context.Background(), client); err != nil {
		t.Fatal(err)
	}
	if n := proxy.Counts()[kmsg.ListGroups]; n != 3 {
		t.Errorf("saw %d ListGroups, want 3", n)
	}
	proxy.Intercept(func(Request) Verdict { return Drop })
	if err := client.Ping(context.Background()); err == nil {
		t.Error("a dropped request was answered")
	}
}
