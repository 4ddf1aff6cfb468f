//go:build kafka

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

// fillWithNoise gives a partition records that do not compress.
func fillWithNoise(t *testing.T, k *kafkatest.Cluster, topic string, partition int32, n, size int) {
	random, records := rand.NewChaCha8([32]byte{}), kafkatest.Records(topic, partition, n)
	for _, record := range records {
		record.Value = make([]byte, size)
		_, _ = random.Read(record.Value)
	}
	k.ProduceWith(t, []kgo.Opt{kgo.ProducerBatchMaxBytes(int32(size + 20<<10))}, records...)
}

// skipAll is the command that skips a topic's records for a new group.
func skipAll(group, topic string, more ...string) []string {
	return append([]string{"reset", group, "--create", "--topic", topic, "--to-latest", "--execute"}, more...)
}

func TestACopyThatStopsHalfWayCanBeRunAgain(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	const records = 30
	topic := k.Topic(t, 1)
	fillWithNoise(t, k, topic, 0, records, 100<<10)
	for name, tc := range map[string]struct {
		park              bool
		signal            os.Signal // nil for a broker that fails
		left, leftWarning string
	}{
		"a file, and the broker fails":  {false, nil, "kept.jsonl was removed", ""},
		"a file, and a kill":            {false, os.Kill, "", "Change 1 did not finish"},
		"a topic, and the broker fails": {true, nil, "stays in topic", "may have parked"},
		"a topic, and ctrl-c":           {true, os.Interrupt, "stays in topic", "may have parked"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, proxy, group := newRepairUser(t, k), k.Proxy(t), kafkatest.Name("billing")
			command := skipAll(group, topic, "-b", proxy.Addr, "--keep", "kept.jsonl")
			if tc.park {
				command = skipAll(group, topic, "-b", proxy.Addr, "--park", k.Topic(t, 1))
			}
			var running atomic.Pointer[job]
			proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
				if r.Key != kmsg.Fetch || proxy.AnswerBytes()[kmsg.Fetch] < 1<<20 {
					return kafkatest.Forward
				}
				if tc.signal != nil {
					running.Load().Signal(tc.signal)
					<-running.Load().Done()
				}
				return kafkatest.Drop
			})
			running.Store(u.start(command...))
			running.Load().wait().complains(tc.left)
			wantOffsets(t, k, group, topic, noCommit)

			proxy.Intercept(nil)
			u.run(command...).exits(0).prints(tc.leftWarning, fmt.Sprintf("A copy of %d records", records))
			wantOffsets(t, k, group, topic, records)
			if !tc.park {
				if kept := readKeptFile(t, filepath.Join(u.Home, "kept.jsonl")); len(kept) != records || kept[records-1].Offset != records-1 {
					t.Errorf("the file has %d records", len(kept))
				}
			}
		})
	}
}

func TestACopyUnderAFetchQuotaFinishesAndSaysSo(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	// Kafka allows a burst of ten seconds' worth, which this exceeds by half.
	const records, bytesPerSecond = 30, 200 << 10
	topic := k.Topic(t, 1)
	fillWithNoise(t, k, topic, 0, records, 100<<10)
	for flag, to := range map[string]string{"--keep": "kept.jsonl", "--park": k.Topic(t, 1)} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			u, group, clientID := newRepairUser(t, k), kafkatest.Name("billing"), kafkatest.Name("limited")
			u.writeFile(".config/lagtop/config.yaml", "client_id: "+clientID+"\n")
			k.Request(t, &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
				Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "client-id", Name: &clientID}},
				Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "consumer_byte_rate", Value: bytesPerSecond}},
			}}})
			kafkatest.Until(t, "the broker has the quota", func() bool {
				request := &kmsg.DescribeClientQuotasRequest{Components: []kmsg.DescribeClientQuotasRequestComponent{{EntityType: "client-id", Match: &clientID}}}
				return len(k.Request(t, request).(*kmsg.DescribeClientQuotasResponse).Entries) > 0
			})
			u.run(skipAll(group, topic, flag, to)...).exits(0).prints(fmt.Sprintf("A copy of %d records", records)).complains("throttled")
			wantOffsets(t, k, group, topic, records)
		})
	}
}

func TestSkippingOneRecordOverASlowLinkReadsLittleMore(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, proxy, group, topic := newRepairUser(t, k), k.Proxy(t), kafkatest.Name("billing"), k.Topic(t, 1)
	fillWithNoise(t, k, topic, 0, 3000, 1<<10)
	proxy.LimitBandwidth(80_000)
	r := u.run("reset", group, "--create", "--topic", topic, "--to-offset", "1", "--keep", "kept.jsonl", "--execute", "-b", proxy.Addr).
		exits(0).prints("A copy of 1 record")
	if fetched := proxy.AnswerBytes()[kmsg.Fetch]; fetched > 200_000 {
		t.Errorf("fetched %d bytes: %v", fetched, r)
	}
}

func TestACopyOfManyPartitionsIsBatched(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	const partitions = 200
	u, proxy, topic, parked := newRepairUser(t, k), k.Proxy(t), k.Topic(t, partitions), k.Topic(t, 1)
	var records []*kgo.Record
	for p := range int32(partitions) {
		records = append(records, kafkatest.Records(topic, p, 20)...)
	}
	k.Produce(t, records...)
	r := u.run("reset", kafkatest.Name("wide"), "--create", "--topic", topic, "--to-offset", "10", "--park", parked, "--execute", "-b", proxy.Addr).
		exits(0).prints("A copy of 2,000 records")
	if counts := proxy.Counts(); counts[kmsg.Fetch] > 8 || counts[kmsg.ListOffsets] > 12 || counts[kmsg.Produce] > partitions/4 || strings.Contains(r.Stdout, "?") {
		t.Errorf("sent %v: %v", counts, r)
	}
	if got := k.End(t, parked, 0); got != 2000 {
		t.Errorf("parked %d records", got)
	}
}
