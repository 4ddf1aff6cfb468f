//go:build kafka

package e2e

import (
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
	"lagtop/model"
)

// BenchmarkTenMillionCommits compares two brokers that differ only in what their offsets topics hold.
// All the commits are in the partition of the group that is opened. Run it once.
func BenchmarkTenMillionCommits(b *testing.B) {
	const partitions, records = 200, 10_000_000
	small, huge := brokerWithCommits(b, partitions, 10*partitions), brokerWithCommits(b, partitions, records)
	u := newUser(b)
	open := func(k *kafkatest.Cluster) *termtest.Terminal {
		screen := u.open("-b", k.Addr, "billing")
		screen.WaitFor("orders/0")
		return screen
	}
	ms := byTurns(21, func() { open(small).Kill() }, func() { open(huge).Kill() })
	peakOnceRead := func(k *kafkatest.Cluster) float64 {
		screen := open(k)
		defer screen.Kill()
		screen.Press("3")
		screen.WaitFor("Complete for the last")
		return peakResidentMB(screen.Pid())
	}
	proxy := huge.Proxy(b)
	b.Log(u.run("events", "-b", proxy.Addr, "billing").exits(0).complains("complete only for the last").Stderr)
	reportAll(b, map[string]float64{
		"first-screen-ms": ms[1], "x-small": ms[1] / ms[0], "peak-MB": peakOnceRead(huge), "small-peak-MB": peakOnceRead(small),
		"events-peak-MB": u.peakMemory("events", "-b", huge.Addr, "-o", "csv", "billing"), "events-read-MB": float64(proxy.AnswerBytes()[kmsg.Fetch]) / 1e6,
	})
}

func brokerWithCommits(b *testing.B, partitions int32, records int64) *kafkatest.Cluster {
	k := kafkatest.Start(b, kafkatest.Config{}).Cluster
	k.ConfigureTopic(b, model.OffsetsTopic, "min.compaction.lag.ms=86400000")
	k.CreateTopic(b, "orders", partitions)
	k.Commit(b, "billing", "orders", make([]int64, partitions)...)
	topic := k.Request(b, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new("orders")}}}).(*kmsg.MetadataResponse).Topics[0]

	const committers = 4
	var running sync.WaitGroup
	for range committers {
		client, request := k.Client(b), kmsg.NewPtrOffsetCommitRequest()
		request.Group, request.Topics = "billing", []kmsg.OffsetCommitRequestTopic{{Topic: "orders", TopicID: topic.TopicID}}
		for p := range partitions {
			request.Topics[0].Partitions = append(request.Topics[0].Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: p, LeaderEpoch: -1})
		}
		running.Go(func() {
			for range records/int64(partitions)/committers + 1 {
				if _, err := request.RequestWith(b.Context(), client); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	running.Wait()
	if end := k.End(b, model.OffsetsTopic, model.OffsetsPartition("billing", 12)); end < records {
		b.Fatalf("the offsets topic has only %d records", end)
	}
	return k
}
