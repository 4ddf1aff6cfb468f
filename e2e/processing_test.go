package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

var processingScenarios = scenarios{
	"a command gets the record as data":   commandGetsTheRecord,
	"a failure is retried and then stops": failureStopsTheRun,
	"a parked record is sent back":        parkAndSendBack,
	"workers keep each partition's order": workersKeepOrder,
	"slow work keeps the membership":      slowWorkKeepsMembership,
	"several members":                     severalMembers,
	"a full state directory":              fullStateDirectoryRunsNothing,
}

func TestProcessing(t *testing.T) { processingScenarios.run(t, embedded) }

// readFile is empty for a file that does not exist yet.
func (u *user) readFile(name string) string {
	content, _ := os.ReadFile(filepath.Join(u.Home, name))
	return string(content)
}

func commandGetsTheRecord(t *testing.T, k *kafkatest.Cluster) {
	topic := k.Topic(t, 1)
	const hostile = "$(touch run); `touch run` ' \" \n"
	k.Produce(t, &kgo.Record{Topic: topic, Key: []byte(hostile), Value: []byte("\x00\xff" + hostile), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("1")}}})
	u := newUser(t, "LAGTOP_SCHEMA_REGISTRY_OAUTH_TOKEN=hunter2", "PROD_PASSWORD=hunter2", "OWN=kept")
	u.writeFile(".config/lagtop/config.yaml", "contexts:\n  prod:\n    bootstrap_server: prod.invalid:9092\n    sasl: {mechanism: PLAIN, username: u, password_env: PROD_PASSWORD}\n  dev:\n    bootstrap_server: "+k.Addr)
	u.run("consume", "--context", "dev", topic, "--until", "end", "--exec", `cat > value; printf %s "$LAGTOP_KEY" > key; env`).exits(0).
		prints("LAGTOP_TOPIC="+topic, "LAGTOP_PARTITION=0", "LAGTOP_OFFSET=0", `LAGTOP_HEADERS=[{"key":"h","value":"1"}]`, "OWN=kept")
	if u.readFile("value") != "\x00\xff"+hostile || u.readFile("key") != hostile {
		t.Errorf("the command got %q and %q", u.readFile("key"), u.readFile("value"))
	}
	if _, err := os.Stat(filepath.Join(u.Home, "run")); err == nil {
		t.Error("the record's text was run")
	}
	u.run("consume", "--context", "dev", topic, "--until", "end", "--exec", "! env | grep hunter").exits(0)
	u.run("consume", "--context", "dev", topic, "--until", "end", "--exec", binary+` consume --context dev "$LAGTOP_TOPIC" -n 1 -f %o`).exits(0).printsExactly("0")
}

func failureStopsTheRun(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 10, 0)
	const command = `printf '%s ' $LAGTOP_OFFSET; case $LAGTOP_OFFSET/$LAGTOP_ATTEMPT in 1/1 | 3/*) exit 9; esac`
	args := []string{"--group", group, "--join", "--commit", "sync", "--until", "end"}
	newUser(t).consume(k, append(args, "--retries", "2", "--exec", command)...).exits(1).printsExactly("0 1 1 2 3 3 3 ").
		complains("retry 2 of 2 in 400ms", "exit status 9", "read 4, filtered 0, done 3, failed 1, committed 3")
	wantOffsets(t, k, group, topic, 3)

	// A misspelt command is not the records' fault, so none is parked for it.
	newUser(t).consume(k, append(args, "--park", k.Topic(t, 1), "--exec", "no-such-program")...).exits(1).complains("could not be run")
	wantOffsets(t, k, group, topic, 3)
}

func fullStateDirectoryRunsNothing(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 3, 0)
	u := newUser(t)
	args := []string{"consume", "-b", k.Addr, "--group", group, "--until", "end", "--exec", "printf ran"}
	for _, mode := range [][]string{{"--commit", "sync"}, {"--commit", "auto", "--join"}} {
		// Files can be made, and take no bytes.
		full := exec.Command("/bin/sh", slices.Concat([]string{"-c", `ulimit -f 0; exec "$@"`, "sh", binary}, args, mode)...)
		full.Env = u.Env
		u.startCommand(full).wait().exits(1).printsExactly("").complains("journal")
		wantOffsets(t, k, group, topic, 0)
	}
	u.run(append(args, "--commit", "sync")...).exits(0).printsExactly("ranranran")
}

func parkAndSendBack(t *testing.T, k *kafkatest.Cluster) {
	topic, parked, group := k.Topic(t, 3), k.Topic(t, 1), kafkatest.Name("billing")
	records := kafkatest.Records(topic, 2, 5)
	records[2].Key, records[2].Headers = []byte{}, []kgo.RecordHeader{{Key: "trace"}}
	k.Produce(t, records...)
	u := newUser(t)
	u.consume(k, topic, "--group", group, "--commit", "sync", "--until", "end", "--retries", "0", "--park", parked, "--exec", "! grep -q 2").
		exits(0).complains("done 4, failed 1, committed 5 (1 parked)")
	if got := k.Committed(t, group, topic, 2); got != 5 {
		t.Errorf("the commit is at %d", got)
	}
	kept := k.Read(t, parked, 0)[0]
	for _, want := range []string{"done 1, failed 0, committed 1", "read 0,"} {
		u.consume(k, parked, "--group", group+"-redo", "--join", "--until", "end", "--forward", topic).exits(0).complains(want)
	}
	back := k.Read(t, topic, 2)[5:]
	if len(back) != 1 || string(back[0].Value) != "record-2" || back[0].Key == nil || !back[0].Timestamp.Equal(kept.Timestamp) ||
		back[0].Headers[0].Value != nil || fmt.Sprint(back[0].Headers) != fmt.Sprint(kept.Headers) {
		t.Errorf("%+v came back as %+v", kept, back)
	}
	u.consume(k, parked, "--group", group, "--join", "--forward", parked).exits(1).complains("go round for ever")
}

func workersKeepOrder(t *testing.T, k *kafkatest.Cluster) {
	topic, group := k.Topic(t, 3), kafkatest.Name("billing")
	for p := range int32(3) {
		k.Fill(t, topic, p, 20)
	}
	// Partition 0 stays at its fifth record until the test lets it go.
	const command = `if [ $LAGTOP_PARTITION/$LAGTOP_OFFSET = 0/4 ]; then until [ -e go ]; do sleep 0.05; done; fi; { cat; echo; } >> $LAGTOP_PARTITION`
	u := newUser(t)
	running := u.startConsume(k, topic, "--group", group, "--commit", "async", "--until", "end", "--workers", "3", "--exec", command)
	kafkatest.Until(t, "the other partitions are done", func() bool { return k.Committed(t, group, topic, 1)+k.Committed(t, group, topic, 2) == 40 })
	awaitCommit(t, k, group, topic, 4)
	u.writeFile("go", "")
	running.wait().exits(0).complains("done 60, failed 0, committed 60")
	for _, name := range []string{"0", "1", "2"} {
		if got := u.readFile(name); got != values(0, 20) {
			t.Errorf("partition %s was processed as %q", name, got)
		}
	}
}

func slowWorkKeepsMembership(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 2, 0)
	r := newUser(t).consume(k, "--group", group, "--join", "--commit", "sync", "--until", "end", "--exec", "[ $LAGTOP_OFFSET = 1 ] || sleep 7",
		"-Xsession.timeout.ms=6000", "-Xheartbeat.interval.ms=200", "-Xmax.poll.interval.ms=1000").exits(0).complains("done 2, failed 0, committed 2")
	if strings.Count(r.Stderr, "assigned") != 1 {
		t.Errorf("it rebalanced: %v", r)
	}
	wantOffsets(t, k, group, topic, 2)
}

func severalMembers(t *testing.T, k *kafkatest.Cluster) {
	topic, group := k.Topic(t, 3), kafkatest.Name("billing")
	var want []string
	for p := range int32(3) {
		k.Fill(t, topic, p, 10)
		for offset := range 10 {
			want = append(want, fmt.Sprint(p, "/", offset))
		}
	}
	u := newUser(t)
	running := u.startConsume(k, topic, "--group", group, "--join", "--members", "3", "--commit", "sync", "-Xheartbeat.interval.ms=200", "-f", `%p/%o\n`)
	kafkatest.Until(t, "all is committed", func() bool {
		return k.Committed(t, group, topic, 0)+k.Committed(t, group, topic, 1)+k.Committed(t, group, topic, 2) == 30
	})
	if got := slices.Sorted(strings.FieldsSeq(running.Stdout.String())); !slices.Equal(got, want) {
		t.Errorf("it printed %v", got)
	}
	if members := decodeJSON[document](u.run("describe", "-b", k.Addr, group, "-o", "json")).group(t, group).Members; len(members) != 3 {
		t.Errorf("the members are %+v", members)
	}
}

func TestRecordsSurviveTheReuseOfBuffers(t *testing.T) {
	t.Parallel()
	const partitions, each = 5, 4_000
	k := kafkatest.Embedded(t)
	topic := k.Topic(t, partitions)
	value := func(partition, offset int) string {
		return strings.Repeat(fmt.Sprint(partition, ".", offset, ";"), 50*(1+partition))
	}
	for p := range partitions {
		records := kafkatest.Records(topic, int32(p), each)
		for i, r := range records {
			r.Value = []byte(value(p, i))
		}
		k.ProduceWith(t, []kgo.Opt{kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(10 * time.Millisecond), kgo.ProducerBatchMaxBytes(50_000)}, records...)
	}
	var next [partitions]int
	printed := newUser(t).consume(k, topic, "--until", "end", "-f", `%p%s\n`, "-Xfetch.max.bytes=600000", "-Xmax.partition.fetch.bytes=200000").exits(0).complains("done 20,000")
	for line := range strings.Lines(printed.Stdout) {
		p := int(line[0] - '0')
		if line[1:] != value(p, next[p])+"\n" {
			t.Fatalf("at offset %d it printed %.100q", next[p], line)
		}
		next[p]++
	}
}

// TestASlowConsumerStopsTheFetching holds memory by what was fetched, which is the same on any machine.
func TestASlowConsumerStopsTheFetching(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	topic, value := k.Topic(t, 4), bytes.Repeat([]byte("x"), 10_000)
	for p := range int32(4) {
		records := kafkatest.Records(topic, p, 2_000)
		for _, r := range records {
			r.Value = value
		}
		k.ProduceWith(t, []kgo.Opt{kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(10 * time.Millisecond)}, records...)
	}
	for _, slow := range []string{"-ojson", "--exec=sleep 0.2"} {
		proxy := k.Proxy(t)
		process, _ := newUser(t).piped("consume", "-b", proxy.Addr, topic, "--interval", "100ms", slow)
		awaitQuietFetching(t, proxy)
		if fetched := proxy.AnswerBytes()[kmsg.Fetch]; fetched > 16<<20 {
			t.Errorf("%s: it fetched %d of 80 MB", slow, fetched>>20)
		}
		process.Kill()
	}
}

// awaitQuietFetching waits until lagtop has fetched, and has then looked at its topics ten times without fetching more.
func awaitQuietFetching(t *testing.T, proxy *kafkatest.Proxy) {
	var fetches, looks int
	kafkatest.Until(t, "fetching stops", func() bool {
		counts := proxy.Counts()
		if counts[kmsg.Fetch] != fetches {
			fetches, looks = counts[kmsg.Fetch], counts[kmsg.Metadata]
		}
		return fetches > 0 && counts[kmsg.Metadata] >= looks+10
	})
}
