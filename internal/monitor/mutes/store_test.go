package mutes

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lagtop/model"
	"lagtop/model/diagnose"
)

func timed(group string, span time.Duration) diagnose.Mute {
	now := time.Now()
	return diagnose.Mute{Group: group, Since: now, Until: now.Add(span)}
}

func add(t *testing.T, s *Store, mutes ...diagnose.Mute) {
	t.Helper()
	if err := s.Add("prod", mutes); err != nil {
		t.Error(err)
	}
}

func holds(t *testing.T, s *Store, want ...diagnose.Mute) {
	t.Helper()
	if diff := cmp.Diff(want, append([]diagnose.Mute(nil), s.Current("prod")...)); diff != "" || s.Err() != nil {
		t.Errorf("%v\n%s", s.Err(), diff)
	}
}

func TestMutesAreKeptForEachClusterUntilReplacedOrLifted(t *testing.T) {
	dir := t.TempDir()
	whole, other, stall := timed("billing", time.Hour), timed("../\x1b 订单", time.Hour), timed("billing", time.Hour)
	stall.Kind, stall.While = diagnose.Stalled, model.Some(diagnose.Condition{
		Severity: diagnose.Critical, Stalled: 2, Partition: model.TopicPartition{Topic: "orders", Partition: 3}, Offset: model.OffsetOf(0),
	})
	add(t, New(dir, ""), whole, other, stall, timed("deleted", -time.Second))
	longer, next := timed("billing", 4*time.Hour), New(dir, "")
	add(t, next, longer)
	holds(t, next, other, stall, longer)
	if got := next.Current("staging"); len(got) > 0 {
		t.Errorf("another cluster has %v", got)
	}

	command := Reader{New(dir, "")}
	command.End("prod", []diagnose.Mute{stall})
	holds(t, command.Store, other, longer)
	holds(t, next, other, stall, longer)

	next.End("prod", []diagnose.Mute{whole, stall})
	holds(t, New(dir, ""), other, longer)
	if err := next.Lift("prod", []string{"billing"}); err != nil {
		t.Fatal(err)
	}
	holds(t, New(dir, ""), other)
}

func TestSeveralLagtopsLoseNoMute(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() { add(t, New(dir, ""), timed(fmt.Sprint(i), time.Hour)) })
	}
	writers.Wait()
	if got := New(dir, "").Current("prod"); len(got) != 8 {
		t.Errorf("%d of 8 are left", len(got))
	}
}

func storeWith(t *testing.T, content string) *Store {
	s := New(t.TempDir(), "")
	if err := os.MkdirAll(filepath.Dir(s.path("prod")), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(s.path("prod"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestVersion1AsAnEditorMaySaveIt(t *testing.T) {
	s := storeWith(t, "\ufeff"+`{"version": 1, "mutes": [`+"\r\n"+
		`{"group": "billing", "finding": "skew", "since": "2027-01-04T03:00:00Z", "until": "2027-01-11T03:00:00Z", "while": {"critical": false}}]}`)
	since := time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)
	holds(t, s, diagnose.Mute{
		Group: "billing", Kind: diagnose.Skew, Since: since, Until: since.AddDate(0, 0, 7), While: model.Some(diagnose.Condition{Severity: diagnose.Warning}),
	})
}

func TestAFileThatCannotBeReadMutesNothingAndIsKept(t *testing.T) {
	for content, want := range map[string]string{
		`{"version": 1, "mutes": [{"gro`: "it is damaged",
		`{"version": 2, "mutes": {}}`:    "it is of version 2",
		`{}`:                             "it has no version",
	} {
		s := storeWith(t, content)
		if got := s.Current("prod"); len(got) > 0 || !strings.Contains(fmt.Sprint(s.Err()), s.path("prod")+": "+want) {
			t.Errorf("%s gives %v and %v", content, got, s.Err())
		}
		err := s.Add("prod", []diagnose.Mute{timed("billing", time.Hour)})
		if kept, _ := os.ReadFile(s.path("prod")); err == nil || string(kept) != content {
			t.Errorf("adding to %s gives %v, and leaves %s", content, err, kept)
		}
	}
}
