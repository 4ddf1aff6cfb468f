package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/child"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

var streamScenarios = scenarios{
	"a backlog is printed and nothing changes": printBacklog,
	"from, until and a count":                  fromAndUntil,
	"the fields of a record":                   jsonFields,
	"a filter":                                 filterTheStream,
	"only what was written is committed":       commitAfterWriting,
	"a signal leaves the group":                signalLeavesTheGroup,
}

func TestTheStream(t *testing.T) { streamScenarios.run(t, embedded) }

// consume runs lagtop consume with no terminal, to its end.
func (u *user) consume(k *kafkatest.Cluster, args ...string) result {
	u.t.Helper()
	return u.startConsume(k, args...).wait()
}

func (u *user) startConsume(k *kafkatest.Cluster, args ...string) *job {
	u.t.Helper()
	return u.start(append([]string{"consume", "-b", k.Addr}, args...)...)
}

// values is the values of [kafkatest.Records] from from up to to, as -o raw prints them.
func values(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintln(&text, fmt.Sprint("record-", i))
	}
	return text.String()
}

func printBacklog(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 100, 23)
	proxy := k.Proxy(t)
	newUser(t).run("consume", "-b", proxy.Addr, "--group", group, "--until", "end", "-o", "raw").exits(0).
		printsExactly(values(23, 100)).complains("read 77, filtered 0, done 77, failed 0, committed 0")
	if counts := proxy.Counts(); counts[kmsg.JoinGroup]+counts[kmsg.OffsetCommit] > 0 {
		t.Errorf("it sent %v", counts)
	}
	wantOffsets(t, k, group, topic, 23)
}

func fromAndUntil(t *testing.T, k *kafkatest.Cluster) {
	topic := k.Topic(t, 1)
	records, now := kafkatest.Records(topic, 0, 10), time.Now()
	for i, r := range records {
		r.Timestamp = now.Add(time.Duration(i-10)*time.Hour + 30*time.Minute)
	}
	k.Produce(t, records...)
	stamp := func(i int) string { return records[i].Timestamp.UTC().Format("2006-01-02T15:04:05") }
	for args, want := range map[string]string{
		"--from earliest --until latest":              values(0, 10),
		"--from 3 --until 6":                          values(3, 6),
		"--from -4 --until -1":                        values(6, 9),
		"--from 3h --until 1h":                        values(7, 9),
		"--from " + stamp(2) + " --until " + stamp(4): values(2, 4),
		"--from 5 -n 2":                               values(5, 7),
		"--from end --until end":                      "",
		"--from 8 --until 3":                          "",
		"--until 500":                                 values(0, 10),
	} {
		newUser(t).consume(k, append(strings.Fields(args), topic, "-oraw")...).exits(0).printsExactly(want)
	}
}

func jsonFields(t *testing.T, k *kafkatest.Cluster) {
	topic, at := k.Topic(t, 1), time.Date(2026, 3, 29, 1, 30, 0, 7e6, time.UTC)
	cases := []struct {
		record kgo.Record
		want   string
	}{
		{kgo.Record{}, `"key":null,"key_format":"null","value":null,"value_format":"null","headers":[]`},
		{kgo.Record{Key: []byte{}, Value: []byte{}}, `"key":"","key_format":"text","value":"","value_format":"text","headers":[]`},
		{
			kgo.Record{Key: []byte("null"), Value: []byte("{\n \"n\": 12345678901234567890.10 }"), Headers: []kgo.RecordHeader{{Key: "a"}, {Key: "a", Value: []byte{}}, {Key: "", Value: []byte{255}}}},
			`"key":"null","key_format":"text","value":{"n":12345678901234567890.10},"value_format":"json",` +
				`"headers":[{"key":"a","value":null},{"key":"a","value":""},{"key":"","value":"/w==","value_format":"base64"}]`,
		},
		{
			kgo.Record{Value: []byte{0xff, 0}},
			`"key":null,"key_format":"null","value":"/wA=","value_format":"base64","value_error":"it is neither text nor JSON; say what it is with --value-format","headers":[]`,
		},
	}
	var want string
	for i, c := range cases {
		c.record.Topic, c.record.Timestamp = topic, at
		k.Produce(t, &c.record)
		want += fmt.Sprintf(`{"topic":%q,"partition":0,"offset":%d,"timestamp":1774747800007,"time":"2026-03-29T01:30:00.007Z",%s}`+"\n", topic, i, c.want)
	}
	newUser(t).consume(k, topic, "--until", "end").exits(0).printsExactly(want)
}

func filterTheStream(t *testing.T, k *kafkatest.Cluster) {
	topic := k.Topic(t, 1)
	records := orders(topic, 300)
	records[7].Headers = []kgo.RecordHeader{{Key: "source", Value: []byte("import")}}
	records[8].Value = []byte(`{"id":9007199254740993}`)
	records[9].Value = []byte{0xff}
	k.Produce(t, records...)
	u := newUser(t, "SECRET=1")
	for filter, want := range map[string]string{
		`.value.total == 99`:            "9 99 199 299 ",
		`header("source") == "import"`:  "7 ",
		`.value.id == 9007199254740993`: "8 9 ",
		`.value.id == 9007199254740992`: "9 ",
		`.value_error`:                  "9 ",
		`$ENV.SECRET`:                   "",
	} {
		u.consume(k, topic, "--until", "end", "-f", "%o ", "--filter", filter).exits(0).printsExactly(want)
	}
	u.consume(k, topic, "--until", "end", "--filter", ".offset < 5").exits(0).complains("read 300, filtered 295, done 5")
}

// piped starts lagtop with a pipe on its stdout, which nobody reads yet.
func (u *user) piped(args ...string) (*child.Process, *os.File) {
	output, input, err := os.Pipe()
	if err != nil {
		u.t.Fatal(err)
	}
	defer input.Close()
	cmd := u.command(args...)
	cmd.Stdout = input
	process, err := child.Start(cmd)
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { process.Kill(); _ = output.Close() })
	return process, output
}

func commitAfterWriting(t *testing.T, k *kafkatest.Cluster) {
	for _, mode := range []string{"sync", "async", "auto"} {
		topic, group := backlog(t, k, 30_000, 0)
		args := []string{"consume", "-b", k.Addr, "--group", group, "--commit", mode, "-Xauto.commit.interval.ms=10", "-oraw"}
		u := newUser(t)
		process, output := u.piped(args...)
		kafkatest.Until(t, "it commits", func() bool { return k.Committed(t, group, topic, 0) > 0 })
		process.Kill()
		written, _ := io.ReadAll(output)
		lines := strings.Count(string(written), "\n")
		committed := int(k.Committed(t, group, topic, 0))
		if committed > lines || lines == 30_000 {
			t.Fatalf("%s: %d records were written, and %d committed", mode, lines, committed)
		}

		process, output = u.piped(append(args, "--join")...)
		if first, _ := bufio.NewReader(output).ReadString('\n'); !strings.HasPrefix(first, "record-") {
			t.Fatalf("%s: the next run starts with %q", mode, first)
		}
		_ = output.Close()
		if err := process.Wait(); err != nil || k.Groups(t)[group] != "Empty" {
			t.Fatalf("%s: after a closed pipe: %v, and the group is %s", mode, err, k.Groups(t)[group])
		}
		committed = int(k.Committed(t, group, topic, 0))
		u.run(append(args, "--until", "end")...).exits(0).printsExactly(values(committed, 30_000))
		wantOffsets(t, k, group, topic, 30_000)
	}
}

func signalLeavesTheGroup(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 10, 2)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		running := newUser(t).startConsume(k, "--group", group, "--join")
		running.waitForOutput("record-9")
		running.Signal(signal)
		running.wait().exits(0).complains("read 8,", "committed 0")
		if state := k.Groups(t)[group]; state != "Empty" {
			t.Errorf("after %v the group is %s", signal, state)
		}
	}
	wantOffsets(t, k, group, topic, 2)
}

func TestALongReadShowsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	topic, _ := backlog(t, k, 10, 0)
	var records liveOutput
	cmd := newUser(t).command("consume", "-b", k.Addr, topic, "--filter", ".offset == 3")
	cmd.Stdout = &records
	termtest.Start(t, cmd, termtest.Options{}).WaitFor("read 10, matched 1, following")
	if !json.Valid([]byte(records.String())) {
		t.Errorf("stdout has %q", &records)
	}
}
