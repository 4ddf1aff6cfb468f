package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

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
	wantOffsets(t, k, group, topic, 13)

	tm.Press("f", termtest.CtrlU, ".value.id == (50, 60, 29000)", termtest.Enter)
	tm.WaitFor("3 of 30,000 match", `"id":29000`)
	tm.Press("j", "C")
	tm.WaitFor("This passes 48 records", "Never on screen: 46 of them", "Hidden by the filter: 46 of them")
	agreeTo(tm)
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
	agreeTo(tm)
	tm.WaitFor("Member of "+group, "assigned "+topic+"/0", "leader")
	tm.Press("C")
	agreeTo(tm)
	awaitCommit(t, k, group, topic, 24)
	tm.Press("L")
	tm.WaitFor("left "+group, "not joined")
	k.AwaitState(t, group, "Empty")
}
