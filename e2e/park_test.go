//go:build kafka

package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

func parkedHeader(record *kgo.Record, key string) string {
	i := slices.IndexFunc(record.Headers, func(h kgo.RecordHeader) bool { return h.Key == key })
	if i < 0 {
		return ""
	}
	return string(record.Headers[i].Value)
}

func TestParkCopiesBytesAndHeadersIntact(t *testing.T) {
	t.Parallel()
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, _ kafkatest.Release) {
		u, group := newRepairUser(t, k), kafkatest.Name("billing")
		topic, parked := k.Topic(t, 2, "retention.ms=-1"), k.Topic(t, 1)
		records := []*kgo.Record{
			{},
			{Key: []byte{}, Value: []byte{}},
			{Key: []byte("\xff\x00"), Value: []byte("null"), Timestamp: time.Now().AddDate(-1, 0, 0),
				Headers: []kgo.RecordHeader{{Key: "a"}, {Key: "a", Value: []byte{}}, {Key: "b", Value: []byte("\xfe")}}},
			{Value: bytes.Repeat([]byte("fits only when compressed "), 200_000)},
		}
		for _, record := range records {
			record.Topic, record.Partition = topic, 1
		}
		k.ProduceWith(t, []kgo.Opt{kgo.ProducerBatchCompression(kgo.GzipCompression()), kgo.ProducerBatchMaxBytes(8 << 20)}, records...)
		k.Begin(t, kafkatest.Records(topic, 1, 2)...).Abort(t)
		k.Commit(t, group, topic, noCommit, 0)

		open := k.Begin(t, kafkatest.Records(topic, 1, 1)...)
		park := []string{"reset", group, "--all-topics", "--to-latest", "--execute", "--park"}
		u.run(append(park, parked)...).exits(1).complains("open transaction")
		open.Abort(t)
		u.run(append(park, parked+"x")...).exits(1).complains("no topic")
		u.run(append(park, k.Topic(t, 1, "cleanup.policy=compact"))...).exits(1).complains("compacted")
		u.run(append(park, k.Topic(t, 1, "max.message.bytes=300"))...).exits(1).complains("max.message.bytes", "no offset was changed")
		wantOffsets(t, k, group, topic, noCommit, 0)
		if slices.Contains(k.Topics(t), parked+"x") {
			t.Error("parking created a topic")
		}

		u.run(append(park, parked)...).exits(0).prints("A copy of 4 records", "3 records of aborted transactions")
		wantOffsets(t, k, group, topic, noCommit, k.End(t, topic, 1))
		copies := k.Read(t, parked, 0)
		if len(copies) != len(records) {
			t.Fatalf("parked %d records, want %d", len(copies), len(records))
		}
		for i, original := range k.Read(t, topic, 1)[:len(records)] {
			want := kgo.Record{Key: original.Key, Value: original.Value, Headers: append(original.Headers,
				kgo.RecordHeader{Key: "lagtop.group", Value: []byte(group)},
				kgo.RecordHeader{Key: "lagtop.topic", Value: []byte(topic)},
				kgo.RecordHeader{Key: "lagtop.partition", Value: []byte("1")},
				kgo.RecordHeader{Key: "lagtop.offset", Value: fmt.Append(nil, i)},
				kgo.RecordHeader{Key: "lagtop.timestamp", Value: fmt.Append(nil, original.Timestamp.UnixMilli())})}
			got := copies[i]
			same := func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
			if !same(want.Key, got.Key) || !same(want.Value, got.Value) || !cmp.Equal(want.Headers, got.Headers) {
				t.Errorf("record %d was parked as %.80q, %.80q, %q", i, got.Key, got.Value, got.Headers)
			}
		}
	})
}

// The steps of a park are the requests that read or write records or commits. lagtop is killed
// at each in turn, both before the broker has it and after the broker has acted on it.
func TestKillingAParkAtAnyStepLosesNoRecord(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, random := k.Topic(t, 2), rand.NewChaCha8([32]byte{})
	const each = 4
	for p := range int32(2) {
		records := kafkatest.Records(topic, p, each)
		for _, record := range records {
			record.Value = make([]byte, 200<<10) // so that a partition takes several requests
			_, _ = random.Read(record.Value)
		}
		k.Produce(t, records...)
	}
	for name, verdict := range map[string]kafkatest.Verdict{"before the broker has it": kafkatest.Drop, "after": kafkatest.DropAnswer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, parked := newRepairUser(t, k), k.Topic(t, 1)
			var spare, skipped int
			// Made beforehand, because lagtop watches a group that has only just committed for some seconds.
			groups := make([]string, 30)
			for i := range groups {
				groups[i] = kafkatest.Name("killed")
				k.Commit(t, groups[i], topic, 0, 0)
			}
			for i, group := range groups {
				step := int32(i + 1)
				survived := parkUntil(t, u, k, step, verdict, "reset", group, "--all-topics", "--to-latest", "--park", parked, "--execute")

				// A write that the broker still has in hand would land after this read, so commits are read first.
				commits := []int64{k.Committed(t, group, topic, 0), k.Committed(t, group, topic, 1)}
				copies := map[string]bool{}
				for _, record := range k.Read(t, parked, 0) {
					if parkedHeader(record, "lagtop.group") == group {
						copies[parkedHeader(record, "lagtop.partition")+"/"+parkedHeader(record, "lagtop.offset")] = true
					}
				}
				k.DeleteRecords(t, parked, 0, k.End(t, parked, 0))
				for p, commit := range commits {
					for offset := range commit {
						if !copies[strconv.Itoa(p)+"/"+fmt.Sprint(offset)] {
							t.Fatalf("killed at step %d: %d/%d was skipped with no copy", step, p, offset)
						}
					}
				}
				if commits[0] > 0 {
					skipped++
					u.run("undo", group, "--execute").exits(0)
					wantOffsets(t, k, group, topic, 0, 0)
				} else if len(copies) > 0 {
					spare++
				}
				if survived {
					break
				}
			}
			if u.run("undo", "--list").exits(0); spare == 0 || skipped < 2 {
				t.Errorf("%d kills left a spare copy and %d runs a skip: the kills missed some steps", spare, skipped)
			}
		})
	}
}

// parkUntil runs lagtop, and kills it at its nth step from the first Produce on. It reports whether there were fewer.
func parkUntil(t *testing.T, u *user, k *kafkatest.Cluster, n int32, verdict kafkatest.Verdict, args ...string) (survived bool) {
	proxy := k.Proxy(t)
	defer proxy.Close()
	var steps atomic.Int32
	running := make(chan *job, 1)
	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		isStep := r.Key == kmsg.Produce || steps.Load() > 0 && (r.Key == kmsg.Fetch || r.Key == kmsg.OffsetFetch || r.Key == kmsg.OffsetCommit)
		if !isStep || steps.Add(1) != n {
			return kafkatest.Forward
		}
		(<-running).Kill()
		return verdict
	})
	j := u.start(append(args, "-b", proxy.Addr)...)
	running <- j
	if ended := j.wait(); steps.Load() < n {
		ended.exits(0)
		return true
	}
	return false
}
