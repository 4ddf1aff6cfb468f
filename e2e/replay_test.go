//go:build kafka

package e2e

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// contents is the keys, values and headers of records, with null apart from empty.
func contents(records []*kgo.Record) (texts []string) {
	for _, r := range records {
		texts = append(texts, fmt.Sprintf("%#v %.40q %d %v %#v", r.Key, r.Value, len(r.Value), r.Value == nil, r.Headers))
	}
	return texts
}

func TestAReplayReturnsEachRecordIntactAndOnce(t *testing.T) {
	t.Parallel()
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, _ kafkatest.Release) {
		u, billing, audit := newRepairUser(t, k), kafkatest.Name("billing"), kafkatest.Name("audit")
		topic, parked, other := k.Topic(t, 2), k.Topic(t, 1), k.Topic(t, 2)
		records := []*kgo.Record{
			{},
			{Key: []byte{}, Value: []byte{}},
			{Key: []byte("\xff\x00"), Value: []byte("null"), Headers: []kgo.RecordHeader{{Key: "a"}, {Key: "a", Value: []byte{}}, {Key: "b", Value: []byte("\xfe")}}},
			{Value: bytes.Repeat([]byte("fits only when compressed "), 100_000)},
			{Value: []byte("bad")},
		}
		for _, record := range records {
			record.Topic, record.Partition = topic, 1
		}
		k.ProduceWith(t, []kgo.Opt{kgo.ProducerBatchCompression(kgo.GzipCompression()), kgo.ProducerBatchMaxBytes(8 << 20)}, records...)
		originals, file := contents(k.Read(t, topic, 1)), filepath.Join(u.Home, "kept.jsonl")
		k.Commit(t, audit, topic, noCommit, 5)
		for _, keep := range [][]string{{"--keep", file}, {"--park", parked}} {
			k.Commit(t, billing, topic, noCommit, 0)
			u.run(append([]string{"reset", billing, "--all-topics", "--to-latest", "--execute"}, keep...)...).exits(0)
		}
		wantLog := func(topic string, want ...[]string) {
			t.Helper()
			if diff := cmp.Diff(slices.Concat(want...), contents(k.Read(t, topic, 1))); diff != "" {
				t.Fatal(diff)
			}
		}
		replay := func(args ...string) result { return u.run(append([]string{"replay"}, args...)...) }

		replay("--from-file", file).exits(0).prints("5 records would be sent", "cannot be undone", "newer records of the same key", audit+" reads "+topic+", and will see them twice")
		replay("--from-file", file, "--only", topic+"/1:4").exits(0).prints("1 record would be sent", "It goes to the end", "will see it twice")
		replay("--from-file", file, "--execute", "--read-only").exits(1)
		replay("--from-file", file, "--execute", "--except", topic+"/0:4").exits(1).complains("has no record")
		replay("--from-file", file, "--execute", "--to", topic+"x").exits(1).complains("creates no topic")
		replay("--from-topic", topic, "--execute").exits(1).complains("where it came from")
		wantLog(topic, originals)

		replay("--from-file", file, "--execute", "--except", topic+"/1:4").exits(0).prints("Sent 4 records", "change 3")
		wantLog(topic, originals, originals[:4])
		replay("--from-topic", parked, "--execute").exits(0).prints("Change 3 already sent 4 records", "Sent 1 record.")
		replay("--from-file", file, "--execute").exits(0).prints("Nothing would be sent")
		wantLog(topic, originals, originals)
		replay("--from-topic", parked, "--execute", "--again", "--only", topic+"/1:0-3", "--filter", ".key != null").exits(0)
		wantLog(topic, originals, originals, originals[1:3])
		replay("--from-topic", parked, "--execute", "--to", other).exits(0)
		wantLog(other, originals)

		u.run("undo", "--list").exits(0).prints("4 records sent", "replay from "+file)
		u.run("undo", billing, "--change", "3").exits(1).complains("a replay", "cannot be undone")
		u.run("reset", billing, "--all-topics", "--to-earliest").exits(0).prints("the bad record comes again")
		if slices.Contains(k.Topics(t), topic+"x") {
			t.Error("a topic was created")
		}
	})
}

func TestDeadLettersReturnToTheOriginThatTheirHeadersGive(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, topic, dead, connector := newRepairUser(t, k), k.Topic(t, 3, "cleanup.policy=compact"), k.Topic(t, 1), kafkatest.Name("s3")
	letter := func(value string, headers ...string) *kgo.Record {
		record := &kgo.Record{Topic: dead, Key: []byte(value), Value: []byte(value), Headers: []kgo.RecordHeader{{Key: "own", Value: []byte{1}}}}
		for pair := range slices.Chunk(headers, 2) {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: pair[0], Value: []byte(pair[1])})
		}
		return record
	}
	written := time.Now()
	connect := func() *kgo.Record {
		record := letter("connect", "__connect.errors.topic", topic, "__connect.errors.partition", "2", "__connect.errors.offset", "5", "__connect.errors.connector.name", connector)
		record.Timestamp = written
		return record
	}
	k.Produce(t, connect(), connect(), letter("stray"),
		letter("spring", "kafka_dlt-original-topic", topic, "kafka_dlt-original-partition", "\x00\x00\x00\x01", "kafka_dlt-original-offset", "\x00\x00\x00\x00\x00\x00\x00\x07"))
	k.Commit(t, "connect-"+connector, topic, 0, 0, 0)

	u.run("replay", "--from-topic", dead, "--execute").exits(1).complains(dead + "/0:2 has no headers")
	u.run("replay", "--from-topic", dead, "--filter", `header("__connect.errors.topic")`).exits(0).prints("only connect-"+connector+" reads", "has not committed past")
	u.run("replay", "--from-topic", dead, "--execute", "--except", dead+"/0:2").exits(0).prints("Sent 2 records", "1 record repeats another", "is compacted", "another cluster")
	for partition, value := range map[int32]string{1: "spring", 2: "connect"} {
		if diff := cmp.Diff(contents([]*kgo.Record{letter(value)}), contents(k.Read(t, topic, partition))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAFileOfTheFirstReleaseIsReplayed(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, topic := newRepairUser(t, k), k.Topic(t, 1)
	file, err := filepath.Abs("../internal/repair/keepfile/testdata/a315815.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	u.run("replay", "--from-file", file, "--to", topic, "--execute").exits(0).prints("Sent 6 records")
	var values []string
	for _, record := range k.Read(t, topic, 0) {
		values = append(values, string(record.Value))
	}
	if want := []string{"a", "\xff\x1b", "c <é>", "d", "e", "f"}; !slices.Equal(values, want) {
		t.Errorf("got %q", values)
	}
}

func TestAReplayThatIsDisturbedSendsNothingTwice(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	// Each is given the proxy, and a function that kills the replay at its third write.
	for name, disturb := range map[string]func(proxy *kafkatest.Proxy, isThird func(kafkatest.Request) bool, kill func()){
		"killed before the answer": func(proxy *kafkatest.Proxy, isThird func(kafkatest.Request) bool, kill func()) {
			proxy.InterceptAnswers(func(r kafkatest.Request) {
				if isThird(r) {
					kill()
				}
			})
		},
		"killed before the write arrives": func(proxy *kafkatest.Proxy, isThird func(kafkatest.Request) bool, kill func()) {
			proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
				if !isThird(r) {
					return kafkatest.Forward
				}
				kill()
				return kafkatest.Drop
			})
		},
		"an answer is lost": func(proxy *kafkatest.Proxy, isThird func(kafkatest.Request) bool, _ func()) {
			proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
				if isThird(r) {
					return kafkatest.DropAnswer
				}
				return kafkatest.Forward
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const count = 300
			u, topic, proxy := newRepairUser(t, k), k.Topic(t, 2, "max.message.bytes=2000"), k.Proxy(t)
			var lines strings.Builder
			for i := range count {
				fmt.Fprintf(&lines, `{"version":1,"topic":%q,"partition":%d,"offset":%d,"key":null,"value":"%d","value_format":"text"}`+"\n", topic, i%2, i/2, i)
			}
			args := []string{"replay", "--from-file", u.writeFile("kept.jsonl", lines.String()), "--execute", "--timeout", "5s"}
			var writes atomic.Int32
			started := make(chan *job, 1)
			disturb(proxy, func(r kafkatest.Request) bool { return r.Key == kmsg.Produce && writes.Add(1) == 3 }, func() {
				running := <-started
				running.Signal(syscall.SIGKILL)
				<-running.Done()
			})
			first := u.start(append(args, "-b", proxy.Addr)...)
			started <- first
			first.wait()
			if writes.Load() < 3 {
				t.Fatal("it was not disturbed")
			}
			k.Fill(t, topic, 0, 1) // another producer's record is not taken for the batch
			second, third := u.start(args...), u.start(args...)
			second.wait().exits(0)
			third.wait().exits(0)

			for p := range int32(2) {
				records := slices.DeleteFunc(k.Read(t, topic, p), func(r *kgo.Record) bool { return bytes.HasPrefix(r.Value, []byte("record-")) })
				for i, record := range records {
					if want := fmt.Sprint(2*i + int(p)); string(record.Value) != want || len(records) != count/2 {
						t.Fatalf("partition %d has %d records, with %s in place of %s", p, len(records), record.Value, want)
					}
				}
				if len(records) == 0 {
					t.Fatalf("partition %d is empty", p)
				}
			}
		})
	}
}

func TestASkipOffersToSendTheGoodRecordsBack(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u := newRepairUser(t, k)
	group, topic := stoppedGroup(t, k, 10)
	end := k.End(t, topic, 0)
	screen := viewRecord(u, group, topic, "13")
	screen.Press("S")
	agreeTo(screen)
	screen.WaitFor("3 of the 4 records skipped were not the bad one")
	screen.Press("P")
	screen.WaitFor("3 records would be sent", "Send 3 records?")
	agreeTo(screen)
	screen.WaitFor("Sent 3 records")
	log := contents(k.Read(t, topic, 0))
	if diff := cmp.Diff(log[10:13], log[end:]); diff != "" {
		t.Error(diff)
	}

	files, _ := filepath.Glob(filepath.Join(u.Home, ".local/state/lagtop/skipped/*"))
	u.run("replay", "--from-file", files[0]).exits(0).prints("1 record would be sent", topic+"/0:13 is the bad record")
	u.run("reset", group, "--all-topics", "--to-offset", "13").exits(0).prints("The bad record at " + topic + "/0:13")
	u.run("find", topic, "--contains", "record-11", "--until", "14").exits(0).prints("a skip jumped over it", "change 2 sent a copy back")
}

func TestForwardSaysWhoReadsTheTargetAndAsksOnATerminal(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, from, to, reader := newRepairUser(t, k), k.Topic(t, 1), k.Topic(t, 1), kafkatest.Name("reader")
	k.Fill(t, from, 0, 3)
	k.Commit(t, reader, to, 0)
	group := kafkatest.Name("unpark")
	for _, c := range []struct {
		answer    string
		exit, end int
	}{{"", 1, 0}, {"y", 0, 2}} {
		screen := u.openIn(termtest.Options{Width: 250, Height: 24}, "consume", from, "-g", group, "--join", "--until", "end", "--forward", to, "--filter", ".offset > 0")
		screen.WaitFor(reader+" reads it", "committed too", "[y/N]")
		screen.Press(c.answer, termtest.Enter)
		if exit, sent := screen.WaitExit(), len(k.Read(t, to, 0)); exit != c.exit || sent != c.end {
			t.Errorf("after %q: exit %d, with %d records", c.answer, exit, sent)
		}
	}
}
