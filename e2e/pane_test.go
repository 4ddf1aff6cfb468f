package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/kafkatest"
	"lagtop/internal/termtest"
)

// scenarios are tests by name, which run on the embedded cluster and again on Apache Kafka.
type scenarios map[string]func(*testing.T, *kafkatest.Cluster)

func (s scenarios) run(t *testing.T, cluster func(testing.TB) *kafkatest.Cluster) {
	t.Parallel()
	for name, scenario := range s {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, cluster(t))
		})
	}
}

func embedded(t testing.TB) *kafkatest.Cluster { return kafkatest.Embedded(t) }

var paneScenarios = scenarios{
	"C commits and the lag above drops":    commitLowersTheLag,
	"A commits what is above the cursor":   commitAllPartitions,
	"a blind commit needs the name":        blindCommitNeedsTheName,
	"no journal, no commit":                noJournalNoCommit,
	"read-only":                            readOnlyPane,
	"ending commits nothing":               endingCommitsNothing,
	"automatic modes commit what was seen": automaticCommits,
	"a seek ends automatic commits":        seekEndsAutomaticCommits,
	"moving":                               moving,
	"pausing":                              pausing,
	"markers":                              markersOnRequest,
	"filter":                               filterInThePane,
	"odd ones out":                         oddOnesOut,
	"join and leave":                       joinAndLeave,
}

func TestThePane(t *testing.T) { paneScenarios.run(t, embedded) }

// backlog makes a topic of one partition with n records, and a group whose commit is at an offset.
func backlog(t *testing.T, k *kafkatest.Cluster, n int, commit int64) (topic, group string) {
	topic, group = k.Topic(t, 1), kafkatest.Name("billing")
	k.Fill(t, topic, 0, n)
	k.Commit(t, group, topic, commit)
	return topic, group
}

// pane opens lagtop consume in a terminal that is wide enough for the tests' long names. Its list has 13 rows.
func (u *user) pane(k *kafkatest.Cluster, args ...string) *termtest.Terminal {
	u.t.Helper()
	return u.openIn(termtest.Options{Width: 130, Height: 32}, append([]string{"consume", "-b", k.Addr, "--interval", "300ms"}, args...)...)
}

// cursorOn waits until the selected row ends in that value.
func cursorOn(tm *termtest.Terminal, value string) {
	tm.WaitForMatch(`(?m)^ > .* ` + regexp.QuoteMeta(value) + `$`)
}

func agree(tm *termtest.Terminal) {
	tm.WaitFor("[y/N]")
	tm.Press("y")
}

func agreeByName(tm *termtest.Terminal, name string) {
	tm.WaitFor("Type " + name + " to confirm")
	tm.Press(name, termtest.Enter)
}

func goTo(tm *termtest.Terminal, place string) { tm.Press("o", place, termtest.Enter) }

func wantCommits(t *testing.T, k *kafkatest.Cluster, group, topic string, want ...int64) {
	t.Helper()
	for partition, offset := range want {
		if got := k.Committed(t, group, topic, int32(partition)); got != offset {
			t.Fatalf("partition %d is committed at %d, want %d", partition, got, offset)
		}
	}
}

func awaitCommit(t *testing.T, k *kafkatest.Cluster, group, topic string, want int64) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		if got := k.Committed(t, group, topic, 0); got != want {
			return fmt.Errorf("the commit is at %d, want %d", got, want)
		}
		return nil
	})
}

func quit(t *testing.T, tm *termtest.Terminal) {
	t.Helper()
	if tm.Press("q"); tm.WaitExit() != 0 || !tm.Restored() {
		t.Fatalf("exit code %d, terminal restored: %v\n%s", tm.ExitCode(), tm.Restored(), tm.Screen())
	}
}

func commitLowersTheLag(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 100, 23)
	u := newUser(t)
	tm := u.openIn(termtest.Options{Width: 130, Height: 40}, "-b", k.Addr, group)
	tm.WaitForMatch(topic + `/0 +- +23 +100 +77 `)
	tm.Press("v")
	tm.WaitFor("As group " + group + ", not joined")
	cursorOn(tm, "record-23")
	tm.Press("jj", "C")
	tm.WaitFor("This passes 3 records, and none that was not on screen")
	tm.WaitForMatch(topic + `/0 +23 +26 +3 +0`)
	agree(tm)
	tm.WaitFor("committed " + topic + "/0 at 26, and read it back")
	tm.WaitForMatch(topic + `/0 +- +26 +100 +74 `)
	wantCommits(t, k, group, topic, 26)

	tm.Press("j", "S")
	tm.WaitFor("Skip " + group + " past " + topic + "/0 at 26")
	tm.Press(termtest.Esc)
	quit(t, tm)

	entries, _ := filepath.Glob(filepath.Join(u.Home, ".local/state/lagtop/journal/*/*.json"))
	if len(entries) != 1 {
		t.Fatalf("the journal has %q", entries)
	}
	info, _ := os.Stat(entries[0])
	entry, _ := os.ReadFile(entries[0])
	if info.Mode().Perm() != 0o600 || !regexp.MustCompile(`"version":1,"cluster_id":".+"before":\{"offset":23\b`).Match(entry) {
		t.Errorf("the entry has mode %v: %s", info.Mode(), entry)
	}
}

func commitAllPartitions(t *testing.T, k *kafkatest.Cluster) {
	topic, group := k.Topic(t, 3), kafkatest.Name("billing")
	began := time.Now().Add(-time.Hour)
	var records []*kgo.Record
	for i := range 300 {
		// The third partition's records are all later than the others.
		partition := max(i%2, i/200*2)
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(partition), Value: fmt.Appendf(nil, "record-%d", i), Timestamp: began.Add(time.Duration(i) * time.Second)})
	}
	k.Produce(t, records...)
	k.Commit(t, group, topic, 0, 0, 0)
	tm := newUser(t).pane(k, "--group", group)
	tm.WaitFor("record-0", "record-9")
	tm.Press("jjjj")
	cursorOn(tm, "record-4")
	tm.Press("A")
	tm.WaitFor("This passes 5 records", "Commit 2 partitions?")
	agree(tm)
	tm.WaitFor("/0 at 3, and read it back", "/1 at 2, and read it back")
	wantCommits(t, k, group, topic, 3, 2, 0)
}

func blindCommitNeedsTheName(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 1000, 0)
	tm := newUser(t).pane(k, "--group", group)
	tm.WaitFor("13 records would be read again after a crash")
	goTo(tm, "500")
	cursorOn(tm, "record-500")
	tm.WaitFor("26 records would be read again")
	tm.Press("C")
	tm.WaitFor("This passes 501 records", "Never on screen: 487 of them", "to confirm")
	tm.Press("y", termtest.Enter)
	tm.WaitFor("That is not the name")
	wantCommits(t, k, group, topic, 0)
	tm.Press(termtest.CtrlU)
	agreeByName(tm, group)
	awaitCommit(t, k, group, topic, 501)

	tm.WaitFor("read it back")
	goTo(tm, "490")
	cursorOn(tm, "record-490")
	tm.Press("C")
	tm.WaitFor("This moves the commit back: the group will read 10 records again")
	agree(tm)
	awaitCommit(t, k, group, topic, 491)
}

func noJournalNoCommit(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 10, 2)
	u := newUser(t)
	tm := u.pane(k, "--group", group, "--state-dir", u.writeFile("not-a-directory", ""))
	cursorOn(tm, "record-2")
	tm.Press("C")
	agree(tm)
	tm.WaitFor("nothing is committed unless the old offsets are in the journal")
	wantCommits(t, k, group, topic, 2)
}

func readOnlyPane(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 10, 2)
	u := newUser(t)
	tm := u.pane(k, "--group", group, "--read-only")
	cursorOn(tm, "record-2")
	for _, key := range []string{"C", "A", "J", "S"} {
		tm.Press(key)
		tm.WaitFor("is read-only")
		tm.Press("r")
		tm.WaitGone("is read-only")
	}
	for _, flag := range []string{"--join", "--commit=sync", "-Xenable.auto.commit=true"} {
		u.run("consume", "-b", k.Addr, "--group", group, "--read-only", flag).exits(1).complains("read-only")
	}
	wantCommits(t, k, group, topic, 2)
}

func endingCommitsNothing(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 100, 23)
	for _, end := range []func(*termtest.Terminal){
		(*termtest.Terminal).HangUp,
		func(tm *termtest.Terminal) { tm.Press("q") },
		func(tm *termtest.Terminal) { tm.Press(termtest.CtrlC) },
		func(tm *termtest.Terminal) { tm.Signal(syscall.SIGTERM) },
	} {
		tm := newUser(t).pane(k, "--group", group, "--join", "-X", "session.timeout.ms=300000")
		tm.WaitFor("Member of "+group, "13 records would be read again")
		end(tm)
		tm.WaitExit()
		if state := k.Groups(t)[group]; state != "Empty" {
			t.Errorf("the group is %s", state)
		}
		wantCommits(t, k, group, topic, 23)
	}
}

func automaticCommits(t *testing.T, k *kafkatest.Cluster) {
	for _, mode := range [][]string{{"--commit=sync"}, {"--commit=async", "--join"}, {"-Xenable.auto.commit=true", "-Xauto.commit.interval.ms=100"}} {
		topic, group := backlog(t, k, 1000, 20)
		tm := newUser(t).pane(k, append(mode, "--group", group)...)
		awaitCommit(t, k, group, topic, 33)
		tm.Press(termtest.PageDown)
		awaitCommit(t, k, group, topic, 46)
		quit(t, tm)
		wantCommits(t, k, group, topic, 46)
	}

	topic, group := backlog(t, k, 1000, 20)
	tm := newUser(t).pane(k, "--group", group, "--join", "--commit=auto", "-Xauto.commit.interval.ms=3600000")
	tm.WaitFor("auto commit", "13 records would be read again")
	wantCommits(t, k, group, topic, 20)
	quit(t, tm)
	wantCommits(t, k, group, topic, 33)
}

func seekEndsAutomaticCommits(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 1000, 20)
	tm := newUser(t).pane(k, "--group", group, "--commit=sync")
	awaitCommit(t, k, group, topic, 33)
	goTo(tm, "33")
	tm.WaitFor("manual commit", "13 records would be read again")
	quit(t, tm)
	wantCommits(t, k, group, topic, 33)
}

func moving(t *testing.T, k *kafkatest.Cluster) {
	topic := k.Topic(t, 2)
	records, now := kafkatest.Records(topic, 1, 3000), time.Now()
	for i, r := range records {
		r.Timestamp = now.Add(time.Duration(i-3000)*time.Hour + 30*time.Minute)
	}
	records[1700].Key, records[2900].Headers = []byte("Needle"), []kgo.RecordHeader{{Key: "note", Value: []byte("a needle")}}
	k.Produce(t, records...)
	k.Fill(t, topic, 0, 5)
	tm := newUser(t).pane(k, topic+":1", "--from", "100")
	tm.WaitFor("Browsing", topic+":1")
	cursorOn(tm, "record-100")
	tm.Press("k")
	cursorOn(tm, "record-99")
	for _, step := range [][2]string{
		{"-3", "record-2997"}, {"beginning", "record-0"}, {"5h ago", "record-2995"},
		{records[42].Timestamp.UTC().Format(time.DateTime), "record-42"},
	} {
		goTo(tm, step[0])
		cursorOn(tm, step[1])
	}
	tm.Press("/needle", termtest.Enter)
	cursorOn(tm, "record-1700")
	tm.Press("n")
	cursorOn(tm, "record-2900")
	tm.Press("n")
	tm.WaitFor(`"needle" is not in the 99 records from here to the end`)
	tm.Press("N")
	cursorOn(tm, "record-1700")
	tm.Press("G")
	cursorOn(tm, "record-2999")
	k.Produce(t, &kgo.Record{Topic: topic, Partition: 1, Value: []byte("fresh")})
	cursorOn(tm, "fresh")
	tm.WaitFor("last consumed 3,000 · position 3,001 · end 3,001")
	goTo(tm, "end")
	tm.WaitFor("There are no records from here to the end")
}

func pausing(t *testing.T, k *kafkatest.Cluster) {
	topic := k.Topic(t, 2)
	write := func(partition int32, value string) {
		k.Produce(t, &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)})
	}
	write(0, "first")
	tm := newUser(t).pane(k, topic)
	cursorOn(tm, "first")
	tm.Press(" ")
	tm.WaitFor("1 paused")
	write(0, "held")
	write(1, "other")
	if screen := tm.WaitFor("other", "end 2"); strings.Contains(screen, "held") {
		t.Fatalf("a paused partition was read:\n%s", screen)
	}
	tm.Press("p")
	tm.WaitFor("held")
	tm.WaitGone("1 paused")
	tm.Press("p", "2")
	tm.WaitFor("2 paused")
	tm.WaitForMatch(`LAST CONSUMED +POSITION +COMMITTED +END +STATUS\n.*/0 +1 +2 +- +2 +paused`)
}

func markersOnRequest(t *testing.T, k *kafkatest.Cluster) {
	topic := k.Topic(t, 1)
	k.Begin(t, &kgo.Record{Topic: topic, Value: []byte("kept")}).Commit(t)
	k.Begin(t, &kgo.Record{Topic: topic, Value: []byte("undone")}).Abort(t)
	k.Produce(t, &kgo.Record{Topic: topic, Value: []byte("plain")})
	k.Begin(t, &kgo.Record{Topic: topic, Value: []byte("undecided")})
	tm := newUser(t).pane(k, topic)
	if screen := tm.WaitFor("kept", "plain"); strings.Contains(screen, "undone") || strings.Contains(screen, "undecided") {
		t.Fatalf("it shows what was not committed:\n%s", screen)
	}
	tm.Press("m")
	tm.WaitForMatch(`kept\n.* 1 .*\(commit marker\)\n.* 2 .*\(aborted\) undone\n.* 3 .*\(abort marker\)\n.* 4 .*plain`)
	tm.Press("2")
	tm.WaitFor("open transaction")
}

// orders makes n records of one shape, whose id is their offset.
func orders(topic string, n int) []*kgo.Record {
	records := kafkatest.Records(topic, 0, n)
	for i, r := range records {
		r.Value = fmt.Appendf(nil, `{"id":%d,"total":%d}`, i, i%100)
	}
	return records
}

func filterInThePane(t *testing.T, k *kafkatest.Cluster) {
	topic, group := k.Topic(t, 1), kafkatest.Name("billing")
	k.Produce(t, orders(topic, 30_000)...)
	k.Commit(t, group, topic, 0)
	tm := newUser(t).pane(k, "--group", group, "--commit=auto", "-Xauto.commit.interval.ms=3600000")
	tm.WaitFor("13 records would be read again")
	tm.Press("f", ".value.id ==", termtest.Enter)
	tm.WaitFor("not a jq expression")
	tm.Press(" -1", termtest.Enter)
	tm.WaitFor("No record matches, from here to the end", "0 of 30,000 match", "manual commit")
	wantCommits(t, k, group, topic, 13)

	tm.Press("f", termtest.CtrlU, ".value.id == (50, 60, 29000)", termtest.Enter)
	tm.WaitFor("3 of 30,000 match", `"id":29000`)
	tm.Press("j", "C")
	tm.WaitFor("This passes 48 records", "Never on screen: 46 of them", "Hidden by the filter: 46 of them")
	agree(tm)
	awaitCommit(t, k, group, topic, 61)
	tm.Press(termtest.Esc)
	cursorOn(tm, `{"id":0,"total":0}`)

	tm = newUser(t).pane(k, topic, "--filter", "until(false; .)")
	tm.WaitFor("scanning")
	tm.Press(termtest.Esc)
	cursorOn(tm, `{"id":0,"total":0}`)
}

func oddOnesOut(t *testing.T, k *kafkatest.Cluster) {
	topic := k.Topic(t, 1)
	records := orders(topic, 5000)
	records[700].Value = []byte(`{"id":700,"total":"12,50"}`)
	records[4000].Value = []byte(`{"id":4000,`)
	k.Produce(t, records...)
	tm := newUser(t).pane(k, topic, "--value-format", "json")
	cursorOn(tm, `{"id":0,"total":0}`)
	tm.Press("!")
	tm.WaitForLine(">", " 700 ", "▲")
	tm.WaitFor(".value.total is a string, and in its neighbours a number")
	tm.Press("!")
	tm.WaitFor("the value does not decode", "it is not JSON", "7b 22 69 64")
	tm.Press("!")
	tm.WaitFor("there is no odd one out among the 999 records from here to the end")
}

func joinAndLeave(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 100, 23)
	tm := newUser(t).pane(k, "--group", group, "-X", "session.timeout.ms=300000")
	cursorOn(tm, "record-23")
	tm.Press("J")
	agree(tm)
	tm.WaitFor("Member of "+group, "assigned "+topic+"/0", "leader")
	tm.Press("C")
	agree(tm)
	awaitCommit(t, k, group, topic, 24)
	tm.Press("L")
	tm.WaitFor("left "+group, "not joined")
	k.AwaitState(t, group, "Empty")
}
