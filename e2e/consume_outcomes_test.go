package e2e

import (
	"bytes"
	varint "encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

var outcomeScenarios = scenarios{
	"a refusal after q is told on stderr":              refusalAfterQuitting,
	"a refusal after esc is told on the screen":        refusalAfterClosingThePane,
	"a late answer after q is waited for":              lateAnswerAfterQuitting,
	"a lost commit is unknown":                         lostCommitAfterQuitting,
	"a deleted topic of a pattern is dropped":          deletedTopicOfAPattern,
	"the pane drops a deleted topic and goes on":       deletedTopicInThePane,
	"a search finds the text of a decoded record":      searchDecodedText,
	"the merge keeps its order or says that it cannot": mergeByTime,
	"eight members share connections and watching":     eightMembers,
	"a slow link brings the first record soon":         slowLink,
	"the last records are fetched by broker":           lastOfManyPartitions,
}

func TestConsumeOutcomes(t *testing.T) { outcomeScenarios.run(t, embedded) }

// through is a cluster's address for the helpers that start lagtop.
func through(proxy *kafkatest.Proxy) *kafkatest.Cluster { return &kafkatest.Cluster{Addr: proxy.Addr} }

// holdCommits keeps OffsetCommit requests from the broker until release.
func holdCommits(t *testing.T, proxy *kafkatest.Proxy) (release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key == kmsg.OffsetCommit {
			<-released
		}
		return kafkatest.Forward
	})
	return release
}

func joinAsApplication(t *testing.T, k *kafkatest.Cluster, group, topic string) {
	k.Client(t, kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit())
	k.AwaitState(t, group, "Stable")
}

// wantExit checks the exit code, and what was printed once the screen had ended.
func wantExit(t *testing.T, tm *termtest.Terminal, code int, text string) {
	t.Helper()
	got := tm.WaitExit()
	if printed := strings.ReplaceAll(tm.Screen(), "\n", ""); got != code || !strings.Contains(strings.ReplaceAll(printed, " ", ""), strings.ReplaceAll(text, " ", "")) {
		t.Errorf("want exit code %d and %q, got %d and\n%s", code, text, got, tm.Screen())
	}
}

func refusalAfterQuitting(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 10, 2)
	tm := newUser(t).pane(k, "--group", group)
	cursorOn(tm, "record-2")
	tm.Press("C")
	tm.WaitFor("[y/N]")
	joinAsApplication(t, k, group, topic)
	tm.Press("y", "q")
	wantExit(t, tm, 1, "commit refused for "+topic+"/0 at 3: the group has members")
	wantOffsets(t, k, group, topic, 2)
}

func refusalAfterClosingThePane(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 10, 2)
	proxy := k.Proxy(t)
	release := holdCommits(t, proxy)
	tm := newUser(t).openIn(termtest.Options{Width: 130, Height: 40}, "-b", proxy.Addr, group)
	tm.WaitFor(topic)
	tm.Press("v")
	cursorOn(tm, "record-2")
	tm.Press("C")
	tm.WaitFor("[y/N]")
	joinAsApplication(t, k, group, topic)
	tm.Press("y", termtest.Esc)
	tm.WaitGone("As group")
	release()
	tm.WaitFor("commit refused for " + topic + "/0 at 3")
}

func lateAnswerAfterQuitting(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 10, 2)
	proxy := k.Proxy(t)
	answered := make(chan struct{})
	proxy.InterceptAnswers(func(r kafkatest.Request) {
		if r.Key == kmsg.OffsetCommit {
			select {
			case <-answered:
			case <-t.Context().Done():
			}
		}
	})
	tm := newUser(t).pane(through(proxy), "--group", group, "--timeout", "60s")
	cursorOn(tm, "record-2")
	tm.Press("C")
	agreeTo(tm)
	tm.Press("q")
	tm.WaitFor("waiting for Kafka's answer")
	close(answered)
	wantExit(t, tm, 0, "committed "+topic+"/0 at 3, and read it back")
}

func lostCommitAfterQuitting(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 10, 2)
	proxy := k.Proxy(t)
	holdCommits(t, proxy)
	tm := newUser(t).pane(through(proxy), "--group", group, "--timeout", "3s")
	cursorOn(tm, "record-2")
	tm.Press("C")
	agreeTo(tm)
	tm.Press("q")
	wantExit(t, tm, 1, "it is unknown whether the commit of "+topic+"/0 at 3 is stored")
}

// twoTopics have five records each, and a pattern that matches just them.
func twoTopics(t *testing.T, k *kafkatest.Cluster) (kept, deleted, pattern string) {
	prefix := kafkatest.Name("d")
	kept, deleted = prefix+".kept", prefix+".deleted"
	for _, topic := range []string{kept, deleted} {
		k.CreateTopic(t, topic, 1)
		k.Fill(t, topic, 0, 5)
	}
	return kept, deleted, prefix + `\..*`
}

func deletedTopicOfAPattern(t *testing.T, k *kafkatest.Cluster) {
	for _, flags := range [][]string{{}, {"--commit=sync"}, {"--join"}, {"--join", "--commit=sync"}} {
		t.Run(strings.Join(flags, " "), func(t *testing.T) {
			t.Parallel()
			kept, deleted, pattern := twoTopics(t, k)
			group, committing := kafkatest.Name("audit"), slices.Contains(flags, "--commit=sync")
			running := newUser(t).startConsume(k, append(flags, "--include", pattern, "-g", group, "-n", "11", "-f", `%t %o\n`, "--interval", "300ms")...)
			running.waitForOutput(deleted + " 4")
			if committing {
				awaitCommit(t, k, group, deleted, 5)
			}
			k.DeleteTopic(t, deleted)
			kafkatest.Until(t, "the deletion is said", func() bool { return running.Ended() || strings.Contains(running.Stderr.String(), "is gone") })
			k.Fill(t, kept, 0, 1)
			running.wait().exits(0).prints(kept + " 5").complains("topic " + deleted + " is gone")
			if committing {
				wantOffsets(t, k, group, kept, 6)
			}
		})
	}
}

func deletedTopicInThePane(t *testing.T, k *kafkatest.Cluster) {
	kept, deleted, pattern := twoTopics(t, k)
	group := kafkatest.Name("audit")
	tm := newUser(t).pane(k, "--include", pattern, "-g", group, "--join", "--commit=sync")
	awaitCommit(t, k, group, deleted, 5)
	k.DeleteTopic(t, deleted)
	tm.WaitFor("is gone", "Partitions (1)")
	k.Fill(t, kept, 0, 1)
	awaitCommit(t, k, group, kept, 6)
	quit(t, tm)
}

func searchDecodedText(t *testing.T, k *kafkatest.Cluster) {
	topic, u := k.Topic(t, 1), newUser(t)
	records := kafkatest.Records(topic, 0, 1000)
	for i, r := range records {
		r.Value = varint.AppendVarint(nil, int64(5000+i)) // as Avro writes a long
	}
	k.Produce(t, records...)
	tm := u.pane(k, topic, "--value-format", u.writeFile("order.avsc", `{"type":"record","name":"Order","fields":[{"name":"total","type":"long"}]}`))
	cursorOn(tm, `{"total":5000}`)
	tm.Press(`/"total": 5900`, termtest.Enter)
	cursorOn(tm, `{"total":5900}`)
}

func mergeByTime(t *testing.T, k *kafkatest.Cluster) {
	const partitions, count = 24, 24 * 7
	topic, began := k.Topic(t, partitions), time.Now().Add(-time.Hour)
	// Together they are more than may wait to be merged.
	records, value := make([]*kgo.Record, count), bytes.Repeat([]byte("x"), 127_000)
	for i := range records {
		records[i] = &kgo.Record{
			Topic: topic, Partition: int32(i % partitions), Key: fmt.Appendf(nil, "key-%03d", i), Value: value,
			Timestamp: began.Add(time.Duration(i) * time.Second),
		}
	}
	k.ProduceWith(t, []kgo.Opt{kgo.ProducerBatchMaxBytes(128 << 10)}, records...)
	tm := newUser(t).pane(k, topic)
	tm.WaitFor("key-000")
	// A record that is found is the last on screen, below the twelve before it.
	for last := 23; last < count; last += 12 {
		tm.Press(fmt.Sprintf("/key-%03d", last), termtest.Enter)
		var rows string
		for i := last - 12; i <= last; i++ {
			rows += fmt.Sprintf(`.* key-%03d .*\n`, i)
		}
		tm.WaitForMatch(rows)
	}

	tm.Press("2", termtest.Enter)
	tm.WaitFor("23 paused")
	goTo(tm, "beginning")
	tm.WaitFor("key-023", "key-167")
	tm.Press("p")
	tm.WaitFor("out of time order", "because it was paused")
}
