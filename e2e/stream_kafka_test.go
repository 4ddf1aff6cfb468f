//go:build kafka

package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/testkit/kafkatest"
)

func TestTheStreamOnKafka(t *testing.T)  { streamScenarios.run(t, sharedKafka) }
func TestProcessingOnKafka(t *testing.T) { processingScenarios.run(t, sharedKafka) }
func TestDecodingOnKafka(t *testing.T)   { decodingScenarios.run(t, sharedKafka) }

// equalsKcat compares every field of partition 0, and returns the number of records.
func equalsKcat(t *testing.T, k *kafkatest.Cluster, topic string, isolation string) int {
	t.Helper()
	const format = `%t %p %o %T %K:%k %S:%R%s [%h]<end>\n`
	kcat := exec.Command("kcat", "-C", "-b", k.Addr, "-t", topic, "-e", "-q", "-f", format, "-X", "isolation.level="+isolation)
	want, err := kcat.Output()
	if err != nil {
		t.Fatalf("kcat: %v", err)
	}
	got := newUser(t).consume(k, topic, "--until", "end", "-f", format, "-X", "isolation.level="+isolation).exits(0).Stdout
	if got != string(want) {
		t.Fatalf("lagtop read\n%.3000q\nand kcat\n%.3000q", got, want)
	}
	return strings.Count(got, "<end>\n")
}

// variedRecords has every mix of null, empty, text and binary in key, value and header.
func variedRecords(topic string) (records []*kgo.Record) {
	fields := [][]byte{nil, {}, []byte("null"), []byte("{ \"a\": 1 }"), {0, 0xff, '\n'}, bytes.Repeat([]byte("订单"), 3000)}
	for _, key := range fields {
		for _, value := range fields {
			records = append(records, &kgo.Record{Topic: topic, Key: key, Value: value})
			for _, header := range fields[:3] {
				records = append(records, &kgo.Record{Topic: topic, Key: key, Value: value, Headers: []kgo.RecordHeader{{Key: "h", Value: header}, {Key: "h", Value: []byte("again")}}})
			}
		}
	}
	return records
}

func TestTheStreamEqualsKcat(t *testing.T) {
	t.Parallel()
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, _ kafkatest.Release) {
		// The producer's codecs, and then the broker's own, whose framing is Java's.
		topic := k.Topic(t, 1)
		for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
			k.ProduceWith(t, []kgo.Opt{kgo.ProducerBatchCompression(codec), kgo.ProducerLinger(20 * time.Millisecond)}, variedRecords(topic)...)
		}
		counts := []int{equalsKcat(t, k, topic, "read_committed") / 5}
		for _, codec := range []string{"uncompressed", "gzip", "snappy", "lz4", "zstd"} {
			topic := k.Topic(t, 1, "compression.type="+codec, "message.timestamp.type=LogAppendTime")
			k.ProduceWith(t, []kgo.Opt{kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(20 * time.Millisecond)}, variedRecords(topic)...)
			counts = append(counts, equalsKcat(t, k, topic, "read_committed"))
		}
		if !slices.Equal(slices.Compact(counts), []int{144}) {
			t.Errorf("they read %v records", counts)
		}

		topic = k.Topic(t, 1)
		kept, undone := k.Begin(t, kafkatest.Records(topic, 0, 3)...), k.Begin(t, kafkatest.Records(topic, 0, 4)...)
		k.Fill(t, topic, 0, 1)
		kept.Produce(t, kafkatest.Records(topic, 0, 2)...)
		undone.Abort(t)
		kept.Commit(t)
		k.Begin(t, kafkatest.Records(topic, 0, 5)...).Abort(t)
		if committed, all := equalsKcat(t, k, topic, "read_committed"), equalsKcat(t, k, topic, "read_uncommitted"); committed != 6 || all != 15 {
			t.Errorf("they read %d committed records, and %d in all", committed, all)
		}
	})
}

func TestReadingACompactedTopic(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic := k.Topic(t, 1, "cleanup.policy=compact", "segment.ms=100", "min.cleanable.dirty.ratio=0", "delete.retention.ms=0")
	// A producer's last batch stays in the log when its records have gone, so each of these leaves an empty one.
	write := func(keys string) {
		var records []*kgo.Record
		for _, key := range strings.Split(keys, "") {
			records = append(records, &kgo.Record{Topic: topic, Key: []byte(key), Value: []byte("of " + key)})
		}
		k.ProduceWith(t, []kgo.Opt{kgo.ProducerLinger(20 * time.Millisecond)}, records...)
	}
	for _, keys := range []string{"abb", "cc", "bcbcc"} {
		write(keys)
	}
	// The broker cleans only closed segments, and an aborted transaction closes one without adding a record.
	u := newUser(t)
	kafkatest.Eventually(t, func() error {
		k.Begin(t, &kgo.Record{Topic: topic, Key: []byte("x")}).Abort(t)
		if got := u.consume(k, topic, "--until", "end", "-f", "%o ").exits(0).Stdout; got != "0 7 9 " {
			return fmt.Errorf("the offsets are %s", got)
		}
		return nil
	})
	if n := equalsKcat(t, k, topic, "read_committed"); n != 3 {
		t.Errorf("they read %d records", n)
	}
	for from, want := range map[string]string{"-3": "0 7 9 ", "-2": "7 9 ", "3": "7 9 ", "10": ""} {
		u.consume(k, topic, "--from", from, "--until", "end", "-f", "%o ", "-Xmax.partition.fetch.bytes=1").exits(0).printsExactly(want)
	}
	tm := u.pane(k, topic, "--from", "9", "-Xmax.partition.fetch.bytes=1")
	cursorOn(tm, "of c")
	tm.Press("k")
	cursorOn(tm, "of b")
	tm.Press("k")
	cursorOn(tm, "of a")
}

// survive keeps two runs going under steady traffic, and twenty times kills one of them while it is at work. It
// then has a last run finish the backlog, and returns the values that were written.
func survive(t *testing.T, k *kafkatest.Cluster, u *user, topic string, args ...string) (written []string) {
	group, random := kafkatest.Name("billing"), rand.New(rand.NewPCG(4, 9))
	args = append(args, topic, "--group", group, "--join", "-Xsession.timeout.ms=1500", "-Xheartbeat.interval.ms=100")
	progress := func() (sum int64) {
		for _, commit := range k.Commits(t, group) {
			sum += commit.Offset
		}
		return sum
	}
	write := func() {
		records := make([]*kgo.Record, 8)
		for i := range records {
			written = append(written, fmt.Sprint("record-", len(written)))
			records[i] = &kgo.Record{Topic: topic, Partition: int32(i % 4), Value: []byte(written[len(written)-1])}
		}
		k.Produce(t, records...)
	}
	runs := []*job{u.startConsume(k, args...), u.startConsume(k, args...)}
	for range 20 {
		before, victim := progress(), random.IntN(len(runs))
		kafkatest.Eventually(t, func() error {
			for _, run := range runs {
				if run.Ended() {
					t.Fatalf("a run ended by itself: %v", run.wait())
				}
			}
			if write(); progress() > before && strings.Contains(runs[victim].Stderr.String(), "assigned") {
				return nil
			}
			return fmt.Errorf("no progress:\n%s\n%s", &runs[0].Stderr, &runs[1].Stderr)
		})
		write()
		time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
		runs[victim].Kill()
		runs[victim] = u.startConsume(k, args...)
	}
	for _, run := range runs {
		kafkatest.Until(t, "the run has begun", func() bool { return run.Stderr.String() != "" })
		run.Signal(syscall.SIGTERM)
		run.wait()
	}
	k.AwaitState(t, group, "Empty")
	u.consume(k, append(args, "--until", "end")...).exits(0)
	if done := progress(); done != int64(len(written)) {
		t.Errorf("%d of %d records are committed", done, len(written))
	}
	slices.Sort(written)
	return written
}

func TestKilledCommandsMissNoRecord(t *testing.T) {
	t.Parallel()
	k, u := sharedKafka(t), newUser(t)
	written := survive(t, k, u, k.Topic(t, 4), "--commit", "async", "--workers", "2", "--exec", `read -r value; echo "$value" >> done`)
	done := slices.Sorted(strings.FieldsSeq(u.readFile("done")))
	t.Logf("%d records, %d commands", len(written), len(done))
	if done = slices.Compact(done); !slices.Equal(done, written) {
		t.Errorf("%d of %d records were processed", len(done), len(written))
	}
}

func TestKilledForwardsDeliverEachRecordOnce(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	to := k.Topic(t, 4)
	written := survive(t, k, newUser(t), k.Topic(t, 4), "--forward", to)
	arrivedOnce(t, k, to, written)
}

// arrivedOnce reads a topic of four partitions with a read-committed Java consumer, up to a last record in each.
func arrivedOnce(t *testing.T, k *kafkatest.Cluster, topic string, want []string) {
	aborted := -len(want)
	for p := range int32(4) {
		kafkatest.Until(t, "open transactions have timed out", func() bool { return k.Stable(t, topic, p) == k.End(t, topic, p) })
		aborted += len(k.Read(t, topic, p))
		k.Produce(t, &kgo.Record{Topic: topic, Partition: p, Value: []byte("~last")})
	}
	t.Logf("%d records, and %d more in aborted transactions", len(want), aborted)
	want = append(want, slices.Repeat([]string{"~last"}, 4)...)
	read := k.Tool(t, kafkatest.ConsoleConsumer, "--topic", topic, "--from-beginning", "--isolation-level", "read_committed",
		"--max-messages", fmt.Sprint(len(want)), "--timeout-ms", "60000")
	if got := slices.Sorted(strings.FieldsSeq(read)); !slices.Equal(got, want) {
		t.Errorf("Java read %d records of %d, with %d distinct values", len(got), len(want), len(slices.Compact(got)))
	}
}

func TestAForwardGoesOnAfterItsBrokerRestarts(t *testing.T) {
	t.Parallel()
	k := kafkatest.Start(t, kafkatest.Config{})
	from, to := k.Topic(t, 1), k.Topic(t, 4)
	records := kafkatest.Records(from, 0, 200)
	running := newUser(t).startConsume(k.Cluster, from, "--group", "g", "--join", "--forward", to, "--timeout", "1m", quickBeat)
	k.Produce(t, records[:100]...)
	awaitCommit(t, k.Cluster, "g", from, 100)
	k.Restart(t, 1)
	k.Produce(t, records[100:]...)
	awaitCommit(t, k.Cluster, "g", from, 200)
	running.Signal(syscall.SIGTERM)
	running.wait().exits(0).complains("done 200, failed 0, committed 200")
	arrivedOnce(t, k.Cluster, to, slices.Sorted(strings.FieldsSeq(values(0, 200))))
}
