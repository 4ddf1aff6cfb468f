package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lagtop/model"
	"lagtop/model/plan"
)

func orders(partition int32) model.TopicPartition {
	return model.TopicPartition{Topic: "orders", Partition: partition}
}

func at(offset int64) model.Maybe[model.Commit] { return model.Some(model.Commit{Offset: offset}) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFormatOneStaysReadableAndWritable(t *testing.T) {
	want := Entry{ID: 1, Time: time.Date(2027, 1, 4, 3, 12, 9, 0, time.UTC), User: "ops", Host: "bastion", Group: "billing", Kind: Reset, Detail: "to earliest"}
	want.Intend(orders(1), model.Maybe[model.Commit]{}, at(0))
	want.Intend(orders(0), model.Some(model.Commit{Offset: 100, LeaderEpoch: model.Some[int32](0), Metadata: "m"}), at(0))
	want.Settle([]model.WriteResult{{TopicPartition: orders(0)}, {TopicPartition: orders(1), Outcome: model.WriteRefused, Err: errors.New("denied"), ReadBack: true}})

	sample, err := os.ReadFile("testdata/v1/000001.json")
	must(t, err)
	got, err := decodeOne(sample)
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	written, _ := encode("abc", &want)
	if fields, _, _ := strings.Cut(string(written), `,"checksum":`); fields+"}\n" != string(sample) {
		t.Errorf("wrote %s", written)
	}
}

func TestARunOfCommitsKeepsItsFirstOffsets(t *testing.T) {
	var e Entry
	e.Intend(orders(0), at(5), at(9))
	e.Settle([]model.WriteResult{{TopicPartition: orders(0)}})
	e.Intend(orders(0), at(9), at(20))
	if diff := cmp.Diff([]Change{{TopicPartition: orders(0), Before: at(5), After: at(20), Stored: at(9)}}, e.Changes); diff != "" {
		t.Error(diff)
	}
}

func TestWritersShareAJournalPrivately(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	const writers = 12
	var wg sync.WaitGroup
	for i := range writers {
		wg.Go(func() {
			if err := New(state, "../a/b").Save(&Entry{Group: "../" + strconv.Itoa(i)}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	entries, unreadable, err := New(state, "../a/b").Entries()
	must(t, err)
	groups := map[string]bool{}
	for _, e := range entries {
		groups[e.Group] = true
	}
	if len(groups) != writers || len(unreadable) != 0 {
		t.Errorf("read %d groups and %v, want %d", len(groups), unreadable, writers)
	}
	if other, _, err := New(state, "other").Entries(); len(other) != 0 || err != nil {
		t.Errorf("another cluster has %v, %v", other, err)
	}
	must(t, filepath.Walk(state, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestLeftoversOfAKillAndDamageSpoilNothingElse(t *testing.T) {
	j := New(t.TempDir(), "abc")
	must(t, j.Save(&Entry{Group: "first"}))
	dir, _ := j.dir()
	for name, content := range map[string]string{
		"000002.json": "", ".draft-1": `{"version":1,"gro`, "000003.json": `{"version":3,"changes":7}`, "000004.json": "{",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	must(t, j.Save(&Entry{Group: "last"}))
	entries, unreadable, err := j.Entries()
	must(t, err)
	if len(entries) != 2 || entries[0].Group != "first" || entries[1].ID != 5 {
		t.Errorf("entries: %+v", entries)
	}
	if len(unreadable) != 3 || !strings.Contains(unreadable[0].Error(), "empty") || !strings.Contains(unreadable[1].Error(), "newer lagtop") {
		t.Errorf("unreadable: %v", unreadable)
	}
}

func TestSaveFailsWithNowhereToWrite(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for _, j := range []*Journal{New("", "abc"), New(t.TempDir(), ""), New(file, "abc")} {
		if j.Save(&Entry{}) == nil || j.CheckWritable() == nil {
			t.Errorf("%+v can be written", j)
		}
	}
}

// A limit of no bytes on the size of files makes writes fail as they do on a full disk.
func TestAFullDiskIsFoundOutAndLeavesNoEntry(t *testing.T) {
	// The limit is the process's, and would also fail the log that go test keeps.
	if os.Getenv("JOURNAL_TEST_CHILD") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "JOURNAL_TEST_CHILD=1", "GORACE=atexit_sleep_ms=0")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	j, entry := New(t.TempDir(), "abc"), &Entry{Group: "billing"}
	must(t, j.CheckWritable())
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: limit.Max}))
	checked, saved := j.CheckWritable(), j.Save(entry)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	dir, _ := j.dir()
	if files, _ := os.ReadDir(dir); checked == nil || saved == nil || entry.ID != 0 || len(files) != 0 {
		t.Errorf("checked: %v; saved: %v, as %d; left: %v", checked, saved, entry.ID, files)
	}
}

func TestDamageToAnyByteIsNoticedOrHarmless(t *testing.T) {
	want := Entry{ID: 1, Group: "billing", Kind: Reset, Detail: "to <earliest>"}
	want.Intend(orders(0), at(1<<60+1), at(9))
	data, err := encode("abc", &want)
	must(t, err)
	for i := range data {
		for _, bit := range []byte{0x01, 0x20, 0x80} {
			damaged := slices.Clone(data)
			damaged[i] ^= bit
			if got, err := decodeOne(damaged); err == nil && !cmp.Equal(want, got) {
				t.Fatalf("%s is read as %+v", damaged, got)
			}
		}
	}
	var indented bytes.Buffer
	must(t, json.Indent(&indented, data, "", "  "))
	_, err = decodeOne(indented.Bytes())
	must(t, err)
}

func TestDamageToTheGroupOfAnEntryWithoutChecksum(t *testing.T) {
	sample, err := os.ReadFile("testdata/v1/000001.json")
	must(t, err)
	for _, damage := range [][2]string{{"billing", "bil\xffing"}, {"billing", "bil\x00ing"}, {`"group"`, `"grnup"`}} {
		if got, err := decodeOne(bytes.Replace(sample, []byte(damage[0]), []byte(damage[1]), 1)); err == nil {
			t.Errorf("%q is read as group %q", damage[1], got.Group)
		}
	}
}

func TestOneChangeAtATimeForAGroup(t *testing.T) {
	state := t.TempDir()
	unlock, err := New(state, "abc").TryLock("billing")
	must(t, err)
	if _, err := New(state, "abc").TryLock("billing"); !errors.Is(err, ErrLocked) {
		t.Errorf("a second lock gives %v", err)
	}
	unlockOther, err := New(state, "abc").TryLock(strings.Repeat("../other", 100))
	must(t, err)
	unlockOther()
	unlock()
	unlock, err = New(state, "abc").TryLock("billing")
	must(t, err)
	unlock()
}

func TestAConsumersCommitIsNotMistakenForARefusedWrite(t *testing.T) {
	var e Entry
	e.Intend(orders(0), at(5), at(9))
	e.Settle([]model.WriteResult{{TopicPartition: orders(0), Outcome: model.WriteRefused, Err: errors.New("fenced"), ReadBack: true, Stored: at(7)}})
	if e.Changes[0].Changed() {
		t.Errorf("%+v counts as a change", e.Changes[0])
	}
}

func TestAnUnansweredWriteThatArrivesLateCanBeUndone(t *testing.T) {
	var e Entry
	e.Intend(orders(0), at(5), at(9))
	e.Settle([]model.WriteResult{{TopicPartition: orders(0), Outcome: model.WriteUnknown, Err: errors.New("no answer"), ReadBack: true, Stored: at(5)}})
	if c := e.Changes[0]; e.Refused() || c.Left(at(9)) != at(9) || c.Left(at(5)) != at(5) {
		t.Errorf("got %+v", c)
	}
}

func FuzzDecode(f *testing.F) {
	sample, err := os.ReadFile("testdata/v1/000001.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Add([]byte(`{"version":1,"changes":[{"topic":"b","before":{"offset":-1}},{"topic":"a"},{"topic":"a"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		entry, err := decodeOne(data)
		if err != nil {
			return
		}
		for i, c := range entry.Changes {
			if c.Partition < 0 || c.Before.Value.Offset < 0 || i > 0 && entry.Changes[i-1].Compare(c.TopicPartition) >= 0 {
				t.Fatalf("an undo cannot be made of %+v", entry.Changes)
			}
		}
		if data, err = encode("abc", &entry); err != nil {
			return // a time that leaves the years 0 to 9999 in UTC
		}
		again, err := decodeOne(data)
		must(t, err)
		if diff := cmp.Diff(entry, again); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestAJournalOfTheFirstReleaseOpensWhole(t *testing.T) {
	entries, unreadable, err := New("testdata/a315815", "bG9jYWwtY2x1c3Rlci0wMQ").EntriesOf("billing")
	must(t, err)
	var got []string
	for _, e := range entries {
		c := e.Changes[0]
		got = append(got, fmt.Sprint(e.ID, " ", e.Kind, " ", len(e.Changes), " ", plan.OffsetText(c.Before), ">", plan.OffsetText(c.Stored), " ", e.Complete()))
	}
	want := []string{"1 reset 2 none>0 true", "2 reset 2 0>4 true", "3 undo 2 4>0 true", "4 delete 2 0>none true"}
	if !slices.Equal(got, want) || unreadable != nil {
		t.Errorf("read %q and %v", got, unreadable)
	}
}

func decodeOne(data []byte) (Entry, error) {
	entries, err := decode(1, data)
	if len(entries) == 0 {
		return Entry{}, err
	}
	return entries[0], err
}

func TestManyGroupsAreOneChange(t *testing.T) {
	j := New(t.TempDir(), "abc")
	a, b := &Entry{Group: "a", Kind: Delete}, &Entry{Group: "b", Kind: Delete}
	b.Intend(orders(0), at(5), model.Maybe[model.Commit]{})
	must(t, j.Save(&Entry{Group: "b"}))
	for _, settled := range []bool{false, true, true} {
		if settled {
			b.Settle([]model.WriteResult{{TopicPartition: orders(0)}})
		}
		must(t, j.Save(a, b))
		entries, _, err := j.Entries()
		must(t, err)
		if diff := cmp.Diff([]Entry{*a, *b}, entries[1:]); diff != "" || a.ID != 2 || b.ID != 2 {
			t.Fatalf("ids %d and %d: %s", a.ID, b.ID, diff)
		}
		entries[2].Changes[0].Topic = "changed by a reader"
	}
}
