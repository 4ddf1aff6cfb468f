//go:build kafka

package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/registrytest"
	"lagtop/internal/testkit/termtest"
	"lagtop/kafka/write"
)

type foundRecord struct {
	Partition int32
	Offset    int64
	Groups    []struct {
		Group         string
		CommittedPast *bool      `json:"committed_past"`
		PassedAt      *time.Time `json:"passed_at"`
		JumpedOver    *struct {
			Action string
		} `json:"jumped_over"`
		Behind *int64
	}
}

// findPlaces gives each hit as "partition:offset".
func findPlaces(u *user, args ...string) string {
	u.t.Helper()
	var places []string
	for _, hit := range decodeJSONLines[foundRecord](u.t, u.run(append([]string{"find", "-o", "json"}, args...)...).exits(0).Stdout) {
		places = append(places, fmt.Sprintf("%d:%d", hit.Partition, hit.Offset))
	}
	return strings.Join(places, " ")
}

func TestFindSearchesEveryPartitionAndSaysWhatItCouldNot(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, topic, began := newRepairUser(t, k), k.Topic(t, 8), time.Now().Add(-time.Hour)
	for p := range int32(8) {
		k.Produce(t, &kgo.Record{Topic: topic, Partition: p, Key: []byte("4711"), Value: fmt.Appendf(nil, `{"n": %d}`, p), Timestamp: began.Add(time.Duration(7-p) * time.Minute)})
	}
	k.Begin(t, &kgo.Record{Topic: topic, Key: []byte("4711")}).Abort(t)
	k.Produce(t,
		&kgo.Record{Topic: topic, Partition: 2, Key: longNaming(7), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("a=b")}}},
		&kgo.Record{Topic: topic, Partition: 3, Key: framed(8, []byte("\x54"))})
	for want, args := range map[string][]string{
		"7:0 6:0 5:0 4:0 3:0 2:0 1:0 0:0": {"--key", "4711"},
		"5:0 4:0":                         {"--key", "4711", "--from", began.Add(90 * time.Second).Format(time.RFC3339), "--until", began.Add(210 * time.Second).Format(time.RFC3339)},
		"6:0":                             {"--key", "4711", "--contains", `"n":6`},
		"1:0 0:0":                         {"--key", "4711", "--filter", ".value.n < 2"},
		"2:1":                             {"--header", "trace=a=b"},
	} {
		if got := findPlaces(u, append(args, topic)...); got != want {
			t.Errorf("%q: got %s, want %s", args, got, want)
		}
	}
	registry := registrytest.Start(t, http.StatusNotFound, registrytest.Schema{Subject: topic + "-key", ID: 8, Text: `"int"`})
	if got := findPlaces(u, topic, "--key", "42", "--schema-registry", registry.URL); got != "3:1" {
		t.Errorf("the Avro key is at %s", got)
	}
	u.run("find", topic, "--key", "42").exits(1).complains("no match in 10 records", "did not decode", "--schema-registry")

	open := k.Begin(t, &kgo.Record{Topic: topic, Key: []byte("late")})
	u.run("find", topic, "--key", "late").exits(1).complains("open transaction", "that could be read")
	open.Commit(t)
	u.run("find", topic+"x", "--key", "late").exits(1).complains("does not exist")
	u.run("find", topic).exits(2)
}

func TestFindSaysWhereEachGroupStands(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, topic := newRepairUser(t, k), k.Topic(t, 1)
	k.Fill(t, topic, 0, 100)
	behind, passed, skipped := kafkatest.Name("a-behind"), kafkatest.Name("b-passed"), kafkatest.Name("c-skipped")
	for _, group := range []string{behind, passed, skipped} {
		k.Commit(t, group, topic, 40)
	}
	k.Commit(t, kafkatest.Name("elsewhere"), k.Topic(t, 1), 0)
	before := time.Now().Truncate(time.Millisecond)
	k.Commit(t, passed, topic, 51)
	after := time.Now()
	k.Commit(t, passed, topic, 60)
	u.run("reset", skipped, "--all-topics", "--to-offset", "51", "--execute").exits(0)

	hits := decodeJSONLines[foundRecord](t, u.run("find", topic, "--contains", "record-50", "-o", "json").exits(0).Stdout)
	if len(hits) != 1 || len(hits[0].Groups) != 3 {
		t.Fatalf("got %+v", hits)
	}
	if g := hits[0].Groups[0]; *g.CommittedPast || *g.Behind != 11 {
		t.Errorf("%+v", g)
	}
	if g := hits[0].Groups[1]; !*g.CommittedPast || g.JumpedOver != nil || g.PassedAt == nil || g.PassedAt.Before(before) || g.PassedAt.After(after) {
		t.Errorf("%+v, want it passed between %v and %v", g, before, after)
	}
	if g := hits[0].Groups[2]; !*g.CommittedPast || g.JumpedOver == nil {
		t.Errorf("%+v", g)
	}

	screen := u.open(behind)
	screen.WaitFor(topic + "/0")
	screen.Press("f")
	screen.WaitFor("Find:")
	screen.Press("contains:record-50", termtest.Enter)
	screen.WaitFor("1 match in 100 records", "10 offsets before it", "jumped over it")
	k.Commit(t, behind, topic, 51)
	screen.WaitGone("10 offsets before it")
	screen.Press(termtest.Enter)
	screen.WaitFor("record-51")
}

// franz-go has Java's partitioner apart from sarama's, and kcat is librdkafka.
func TestTheUsualPartitionsAreThoseOfOtherClients(t *testing.T) {
	t.Parallel()
	const partitions, keys = 7, 60
	k := sharedKafka(t)
	topic := k.Topic(t, partitions)
	var lines strings.Builder
	for i := range keys {
		key := []byte("ord-é" + strconv.Itoa(i*i*i))
		if java := kgo.StickyKeyPartitioner(nil).ForTopic(topic).Partition(&kgo.Record{Key: key}, partitions); write.UsualPartitions(key, partitions)[0] != int32(java) {
			t.Errorf("Java puts %s in %d", key, java)
		}
		fmt.Fprintf(&lines, "%s:\n", key)
	}
	kcat := exec.Command("kcat", "-P", "-b", k.Addr, "-t", topic, "-K:")
	kcat.Stdin = strings.NewReader(lines.String())
	if out, err := kcat.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var records []*kgo.Record
	for p := range int32(partitions) {
		records = slices.Concat(records, k.Read(t, topic, p))
	}
	wrong := func(r *kgo.Record) bool { return write.UsualPartitions(r.Key, partitions)[1] != r.Partition }
	if len(records) != keys || slices.ContainsFunc(records, wrong) {
		t.Errorf("librdkafka put some of its %d records elsewhere", len(records))
	}
}
