//go:build kafka

package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lagtop/internal/testkit/kafkatest"
)

// kafkaResets runs Kafka's own tool with each list of arguments, and returns what each run printed.
func kafkaResets(t *testing.T, k *kafkatest.Cluster, runs ...[]string) []string {
	t.Helper()
	var lines strings.Builder
	for _, args := range runs {
		fmt.Fprintln(&lines, strings.Join(append([]string{"--bootstrap-server", k.Addr, "--reset-offsets"}, args...), "\t"))
	}
	program, err := filepath.Abs("testdata/ManyResets.java")
	if err != nil {
		t.Fatal(err)
	}
	printed, err := kafkatest.Tool(nil, program, newUser(t).writeFile("runs", lines.String()))
	if err != nil || strings.Contains(printed, "Error") {
		t.Fatalf("Kafka's tool: %v\n%s", err, printed)
	}
	return strings.Split(printed, "\n====\n")
}

// randomLogs fills a topic with what makes offsets hard: times out of order, transactions that
// were committed and aborted, deleted starts and an empty partition. Times lie on whole hours after base.
func randomLogs(t *testing.T, k *kafkatest.Cluster, random *rand.Rand, base time.Time) (topic string, ends []int64) {
	const partitions = 5
	topic = k.Topic(t, partitions, "retention.ms=-1")
	for p := range int32(partitions - 1) {
		records := kafkatest.Records(topic, p, 20+random.IntN(60))
		for i, record := range records {
			record.Timestamp = base.Add(time.Duration(i/4+random.IntN(3)) * time.Hour)
		}
		k.Produce(t, records[5:]...)
		switch p {
		case 1:
			k.Begin(t, records[:5]...).Commit(t)
		case 2:
			k.Begin(t, records[:5]...).Abort(t)
		}
		k.DeleteRecords(t, topic, p, random.Int64N(12))
	}
	for p := range int32(partitions) {
		ends = append(ends, k.End(t, topic, p))
	}
	return topic, ends
}

func TestResetStoresWhatKafkasToolStores(t *testing.T) {
	t.Parallel()
	k, u := sharedKafka(t), newUser(t, "TZ=Asia/Kolkata")
	type twins struct {
		ours, theirs string
		args         []string
		before       map[kafkatest.Partition]kafkatest.Commit
	}
	var cases []twins
	var runs [][]string
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 7))
		base := time.Now().Add(-30*time.Hour - 30*time.Minute).Truncate(time.Second)
		topic, ends := randomLogs(t, k, random, base)
		hour := func() time.Time { return base.Add(time.Duration(random.IntN(20)) * time.Hour) }
		number := func(from, to int) string { return strconv.Itoa(from + random.IntN(to-from)) }
		file := u.writeFile(topic+".csv", fmt.Sprintf("%[1]s,0,%s\n%[1]s,3,999\n%[1]s,2,0\n", topic, number(0, 30)))
		for _, mode := range [][]string{
			{"--to-earliest"}, {"--to-latest"}, {"--to-current"},
			{"--to-offset", number(0, 40)}, {"--to-offset", "-3"}, {"--to-offset", "010"},
			{"--shift-by", number(1, 30)}, {"--shift-by", number(-30, 0)},
			{"--to-datetime", hour().UTC().Format("2006-01-02T15:04:05.000")},
			{"--to-datetime", hour().Add(time.Millisecond).In(time.FixedZone("", 19800)).Format("2006-01-02T15:04:05.000-07:00")},
			{"--to-datetime", "2999-01-01T00:00:00.000Z"},
			{"--by-duration", "PT" + number(10, 32) + "H"},
			{"--from-file", file},
		} {
			scope := [][]string{{"--all-topics"}, {"--topic", topic}, {"--topic", topic + ":0,2", "--topic", topic + ":4"}}[random.IntN(3)]
			commits := map[kafkatest.Partition]kafkatest.Commit{}
			for p, end := range ends {
				// Some commits lie outside the log, and some partitions have none, which a shift does not allow.
				if p == 0 || mode[0] == "--shift-by" || random.IntN(4) > 0 {
					commits[kafkatest.Partition{Topic: topic, Index: int32(p)}] = kafkatest.Commit{Offset: random.Int64N(end + 10), Metadata: "before"}
				}
			}
			if mode[0] == "--from-file" {
				scope = nil
			}
			c := twins{kafkatest.Name("ours"), kafkatest.Name("theirs"), slices.Concat(scope, mode, []string{"--execute"}), commits}
			k.SetCommits(t, c.ours, commits)
			k.SetCommits(t, c.theirs, commits)
			cases, runs = append(cases, c), append(runs, append([]string{"--group", c.theirs}, c.args...))
		}
	}

	kafkaResets(t, k, runs...)
	var jobs []*job
	for _, c := range cases {
		if slices.Contains(c.args, "--to-datetime") || slices.Contains(c.args, "--by-duration") {
			c.args = append(c.args, "--allow-skip")
		}
		jobs = append(jobs, u.start(slices.Concat([]string{"reset", c.ours, "-b", k.Addr, "--interval", "200ms", "--timeout", "60s"}, c.args)...))
	}
	for i, c := range cases {
		jobs[i].wait().exits(0)
		want := k.Commits(t, c.theirs)
		for p, before := range c.before {
			if want[p].Offset == before.Offset {
				want[p] = before // Kafka's tool erases the metadata even of an offset that stays
			}
		}
		if diff := cmp.Diff(want, k.Commits(t, c.ours)); diff != "" {
			t.Errorf("%v: -Kafka +lagtop\n%s", c.args, diff)
		}
	}
	// All those processes shared one journal.
	listed := decodeJSON[struct{ Changes []struct{ Result string } }](u.run("undo", "--list", "-b", k.Addr, "-o", "json").exits(0))
	if len(listed.Changes) != len(cases) {
		t.Errorf("the journal has %d changes, want %d", len(listed.Changes), len(cases))
	}
}

func TestKafkasToolAndLagtopReadEachOthersFiles(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, topic := newRepairUser(t, k), k.Topic(t, 2)
	k.Fill(t, topic, 0, 50)
	k.Fill(t, topic, 1, 50)
	odd := []string{kafkatest.Name(`a/b #1, [x] "q"`), kafkatest.Name("-x"), kafkatest.Name("订单"), kafkatest.Name("=1+1;" + strings.Repeat("n", 500))}
	fromExport, fromPlan, single := kafkatest.Name("copy"), kafkatest.Name("copy"), kafkatest.Name("single")
	k.Commit(t, single, topic, 3, 4)
	many := []string{"--all-topics", "--shift-by", "10", "--export", "--dry-run"}
	for i, group := range odd {
		k.Commit(t, group, topic, int64(i), 20)
		many = append(many, "--group="+group)
	}
	exported := u.writeFile("export.csv", u.run("export", "--", odd[0]).exits(0).Stdout)
	planned := u.writeFile("plan.csv", u.run("reset", single, "--all-topics", "--to-offset", "7", "--export").exits(0).Stdout)

	printed := kafkaResets(t, k,
		[]string{"--group", fromExport, "--from-file", exported, "--execute"},
		[]string{"--group", fromPlan, "--from-file", planned, "--execute"},
		[]string{"--group", single, "--all-topics", "--shift-by", "1", "--export", "--dry-run"},
		many)
	wantOffsets(t, k, fromExport, topic, 0, 20)
	wantOffsets(t, k, fromPlan, topic, 7, 7)

	u.run("reset", single, "--from-file", u.writeFile("three.csv", printed[2]), "--execute").exits(0)
	wantOffsets(t, k, single, topic, 4, 5)
	four := u.writeFile("four.csv", printed[3])
	for i, group := range odd {
		u.run("reset", "--from-file", four, "--execute", "--", group).exits(0)
		wantOffsets(t, k, group, topic, int64(i)+10, 30)
	}
}
