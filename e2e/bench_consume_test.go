//go:build kafka

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

const benchRecords, benchPartitions, benchRecordBytes = 2_000_000, 6, 200

// BenchmarkConsume compares the stream with kcat. It repeats by itself, so run it once.
func BenchmarkConsume(b *testing.B) {
	k := sharedKafka(b)
	for _, codec := range []struct {
		name string
		kgo.CompressionCodec
	}{{"plain", kgo.NoCompression()}, {"zstd", kgo.ZstdCompression()}} {
		b.Run(codec.name, func(b *testing.B) {
			topic := k.Topic(b, benchPartitions)
			defer k.DeleteTopic(b, topic)
			fillWithOrders(b, k, topic, codec.CompressionCodec)
			b.Run("values", func(b *testing.B) { raceKcat(b, k, topic, "raw") })
			b.Run("json", func(b *testing.B) { raceKcat(b, k, topic, "json", "-J") })
			b.Run("find", func(b *testing.B) { raceFind(b, k, topic) })
		})
	}
}

func fillWithOrders(b *testing.B, k *kafkatest.Cluster, topic string, codec kgo.CompressionCodec) {
	client := k.Client(b, kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(128<<10), kgo.ProducerLinger(50*time.Millisecond))
	defer client.Close()
	random := rand.New(rand.NewPCG(1, 1))
	for i := range benchRecords {
		client.Produce(context.Background(), order(topic, i, random), func(_ *kgo.Record, err error) {
			if err != nil {
				b.Error(err)
			}
		})
	}
	if err := client.Flush(b.Context()); err != nil {
		b.Error(err)
	}
}

func order(topic string, i int, random *rand.Rand) *kgo.Record {
	value := fmt.Appendf(nil, `{"order":%d,"customer":"cus-%05d","amount_cents":%d,"currency":"EUR","gift":false,"trace":"%016x","note":"`,
		i, random.IntN(40_000), random.IntN(100_000), random.Uint64())
	for len(value) < benchRecordBytes-len(`"}`) {
		value = append(value, "please leave it with a neighbour "[len(value)%33])
	}
	return &kgo.Record{Topic: topic, Partition: int32(i % benchPartitions), Key: strconv.AppendInt([]byte("ord-"), int64(i), 10), Value: append(value, `"}`...)}
}

// raceKcat times both with their output going to /dev/null, once each has been seen to print every record.
func raceKcat(b *testing.B, k *kafkatest.Cluster, topic, output string, kcatFlags ...string) {
	u := newUser(b)
	args := []string{"consume", "-b", k.Addr, topic, "--until", "end", "-o", output}
	// With its default queue, kcat rests for a second whenever that is full. With a count it waits for no end of a partition.
	kcatArgs := append(kcatFlags, "-C", "-b", k.Addr, "-t", topic, "-q", "-c", strconv.Itoa(benchRecords),
		"-X", "queued.min.messages=10000000", "-X", "queued.max.messages.kbytes=2097151")
	contender := func(command func() *exec.Cmd) func() {
		var lines lineCounter
		checked := command()
		checked.Stdout = &lines
		if err := checked.Run(); err != nil || lines != benchRecords {
			b.Fatalf("%s printed %d lines: %v", checked, lines, err)
		}
		return func() {
			if err := command().Run(); err != nil {
				b.Fatal(err)
			}
		}
	}
	ms := byTurns(5,
		contender(func() *exec.Cmd { return u.command(args...) }),
		contender(func() *exec.Cmd { return exec.Command("kcat", kcatArgs...) }))
	reportAll(b, map[string]float64{"ms": ms[0], "kcat-ms": ms[1], "x-faster-than-kcat": ms[1] / ms[0], "peak-MB": u.peakMemory(args...)})
}

// raceFind times a search of the whole topic against the fastest that consume prints it.
func raceFind(b *testing.B, k *kafkatest.Cluster, topic string) {
	u := newUser(b)
	contender := func(args ...string) func() {
		return func() {
			if err := u.command(append(args, "-b", k.Addr, topic, "--until", "end")...).Run(); err != nil {
				b.Fatal(err)
			}
		}
	}
	ms := byTurns(5, contender("find", "--key", "ord-4711"), contender("consume", "-o", "raw"), contender("find", "--contains", `"order":4711,`), contender("consume", "-o", "json"))
	reportAll(b, map[string]float64{"key-ms": ms[0], "key-x-faster-than-raw": ms[1] / ms[0], "contains-x-faster-than-json": ms[3] / ms[2]})
}

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// BenchmarkPane times a key while the pane follows a topic, first a quiet one and then under a producer at full speed.
func BenchmarkPane(b *testing.B) {
	k := sharedKafka(b)
	topic := k.Topic(b, benchPartitions)
	defer k.DeleteTopic(b, topic)
	k.Fill(b, topic, 0, 100)
	tm := newUser(b).openIn(termtest.Options{Width: 160, Height: 45}, "consume", "-b", k.Addr, topic)
	tm.WaitFor("record-0")
	tm.Press("G")
	displays := []string{"as hex", "as text", "h hex"}
	key := func() {
		tm.Press("h")
		tm.WaitFor(displays[0], "following")
		displays = append(displays[1:], displays[0])
	}
	quiet := byTurns(31, key)[0]

	var producer sync.WaitGroup
	var done atomic.Bool
	began := time.Now()
	producer.Go(func() {
		defer done.Store(true)
		fillWithOrders(b, k, topic, kgo.NoCompression())
	})
	var busy []float64
	for !done.Load() {
		busy = append(busy, byTurns(1, key)[0])
	}
	producer.Wait()
	slices.Sort(busy)
	reportAll(b, map[string]float64{
		"quiet-ms": quiet, "busy-ms": busy[len(busy)/2], "worst-ms": busy[len(busy)-1], "x-quiet": busy[len(busy)/2] / quiet,
		"records/s": benchRecords / time.Since(began).Seconds(), "peak-MB": peakResidentMB(tm.Pid()),
	})
}
