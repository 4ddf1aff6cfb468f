package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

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
	agreeTo(tm)
	tm.WaitFor("committed " + topic + "/0 at 26, and read it back")
	tm.WaitForMatch(topic + `/0 +- +26 +100 +74 `)
	wantOffsets(t, k, group, topic, 26)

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
	agreeTo(tm)
	tm.WaitFor("/0 at 3, and read it back", "/1 at 2, and read it back")
	wantOffsets(t, k, group, topic, 3, 2, 0)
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
	wantOffsets(t, k, group, topic, 0)
	tm.Press(termtest.CtrlU)
	agreeByName(tm, group)
	awaitCommit(t, k, group, topic, 501)

	tm.WaitFor("read it back")
	goTo(tm, "490")
	cursorOn(tm, "record-490")
	tm.Press("C")
	tm.WaitFor("This moves the commit back: the group will read 10 records again")
	agreeTo(tm)
	awaitCommit(t, k, group, topic, 491)
}

func noJournalNoCommit(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 10, 2)
	u := newUser(t)
	tm := u.pane(k, "--group", group, "--state-dir", u.writeFile("not-a-directory", ""))
	cursorOn(tm, "record-2")
	tm.Press("C")
	agreeTo(tm)
	tm.WaitFor("nothing is committed unless the old offsets are in the journal")
	wantOffsets(t, k, group, topic, 2)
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
	wantOffsets(t, k, group, topic, 2)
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
		wantOffsets(t, k, group, topic, 23)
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
		wantOffsets(t, k, group, topic, 46)
	}

	topic, group := backlog(t, k, 1000, 20)
	tm := newUser(t).pane(k, "--group", group, "--join", "--commit=auto", "-Xauto.commit.interval.ms=3600000")
	tm.WaitFor("auto commit", "13 records would be read again")
	wantOffsets(t, k, group, topic, 20)
	quit(t, tm)
	wantOffsets(t, k, group, topic, 33)
}

func seekEndsAutomaticCommits(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 1000, 20)
	tm := newUser(t).pane(k, "--group", group, "--commit=sync")
	awaitCommit(t, k, group, topic, 33)
	goTo(tm, "33")
	tm.WaitFor("manual commit", "13 records would be read again")
	quit(t, tm)
	wantOffsets(t, k, group, topic, 33)
}
