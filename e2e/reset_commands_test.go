package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/text/encoding/unicode"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

func TestNothingIsWrittenWithoutExecuteOrWhenReadOnly(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	u, proxy := newRepairUser(t, k), k.Proxy(t)
	group, topic := stoppedGroup(t, k, 10)
	u.run("reset", group, "--all-topics", "--shift-by", "1", "--execute").exits(0)

	for _, change := range [][]string{
		{"reset", group, "--all-topics", "--to-latest", "--park", k.Topic(t, 1)},
		{"reset", group, "--all-topics", "--to-latest", "--keep", "kept.jsonl"},
		{"undo", group}, {"delete", group}, {"delete", group, "--topic", topic},
	} {
		change = append(change, "-b", proxy.Addr)
		u.run(change...).exits(0).complains("add --execute")
		u.run(append(change, "--execute", "--read-only")...).exits(1).complains("read-only")
	}
	u.run("export", group, "--read-only").exits(0).prints(topic + ",0,11\n")
	for _, key := range []kmsg.Key{kmsg.OffsetCommit, kmsg.OffsetDelete, kmsg.DeleteGroups, kmsg.Produce} {
		if proxy.Counts()[key] > 0 {
			t.Errorf("lagtop sent %s", key.Name())
		}
	}
	if _, err := os.Stat(filepath.Join(u.Home, "kept.jsonl")); err == nil {
		t.Error("a preview wrote the copy")
	}
	if listed := u.run("undo", "--list", "--read-only").exits(0); strings.Count(listed.Stdout, group) != 1 {
		t.Errorf("want one change: %v", listed)
	}
}

func TestAMistakenResetWritesNothing(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	u := newRepairUser(t, k)
	group, topic := stoppedGroup(t, k, 10, 20)
	reset := func(args ...string) result { return u.run(append([]string{"reset", group, "--execute"}, args...)...) }

	reset("--all-topics").exits(2).complains("say where to")
	reset("--to-latest").exits(2).complains("say which partitions")
	reset("--all-topics", "--to-latest", "--shift-by", "1").exits(2).complains("cannot be combined")
	reset("--all-topics", "--to-latest", "--dry-run").exits(2)
	reset("--all-topics", "--to-latest", "--park", "").exits(2).complains("empty")
	reset("--all-topics", "--to-datetime", "04/01/2027").exits(2).complains("is not a time")
	reset("--topic", topic+":2", "--to-latest").exits(1).complains("the topic has 2 partitions")
	reset("--topic", topic+"x", "--to-latest").exits(1).complains("did you mean", topic)
	reset("--from-file", u.writeFile("twice.csv", topic+",0,1\n"+topic+",0,2\n")).exits(1).complains("twice.csv: line 2")
	reset("--from-file", u.writeFile("extra.csv", topic+",0,1\n\n"+topic+",7,2\n")).exits(1).complains("extra.csv: line 3")
	reset("--all-topics", "--to-latest", "--keep", u.writeFile("precious", "x")).exits(1).complains("exists already")
	reset("--all-topics", "--to-latest", "--state-dir", u.writeFile("no-directory", "")).exits(1).complains("journal")
	wantOffsets(t, k, group, topic, 10, 20)
}

func TestSkippedRecordsAreKeptInAFile(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	u := newRepairUser(t, k)
	group, topic := stoppedGroup(t, k, 99)
	odd := kafkatest.Records(topic, 0, 2)
	odd[0].Key, odd[0].Value = []byte{}, []byte("\xff\x1b")
	k.Produce(t, odd...)

	change := decodeJSON[struct {
		Complete   bool
		Skipped    int
		Partitions []struct{ Old, New, Stored int }
	}](u.run("reset", group, "--all-topics", "--shift-by", "2", "--keep", "kept.jsonl", "--execute", "-o", "json").exits(0))
	if !change.Complete || change.Skipped != 2 || change.Partitions[0].Stored != 101 {
		t.Errorf("got %+v", change)
	}
	kept := readKeptFile(t, filepath.Join(u.Home, "kept.jsonl"))
	if len(kept) != 2 || kept[0].Key != nil || kept[0].Value != "record-99" || kept[1].Key == nil || kept[1].Value != "/xs=" {
		t.Errorf("kept %+v", kept)
	}
}

func TestAnExportIsReadBackAfterWindowsHasSavedIt(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	u := newRepairUser(t, k)
	group, topic := stoppedGroup(t, k, 10, 20)
	exported := u.run("export", group).exits(0).Stdout
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(exported))
	if err != nil {
		t.Fatal(err)
	}
	k.Commit(t, group, topic, 90, 90)
	u.run("reset", group, "--from-file", u.writeFile("unicode.txt", saved), "--execute").exits(0)
	wantOffsets(t, k, group, topic, 10, 20)
}

func TestThreeKeysCureTheDemosBlockedGroup(t *testing.T) {
	t.Parallel()
	screen := newUser(t).open("demo")
	screen.WaitFor("billing")
	screen.Press("/", "billing", termtest.Enter)
	screen.WaitFor("1 of 12 groups", "orders/3")
	screen.Press("v")
	screen.WaitFor("12,50 EUR", "2 Partitions (6)")
	screen.Press("S")
	agreeTo(screen, "Only this record would be skipped", "copied to")
	screen.WaitFor("A copy of 1 record is kept", "The group is moving")
}
