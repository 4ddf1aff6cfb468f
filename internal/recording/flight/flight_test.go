package flight

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/recording"
	"lagtop/internal/recording/playback"
	"lagtop/internal/testkit/parttest"
	"lagtop/internal/testkit/simulation"
	"lagtop/model/diagnose"
)

var roomy = Limits{Age: 7 * 24 * time.Hour, Bytes: 1 << 30}

func newRecorder(t *testing.T, dir string, interval time.Duration, limits Limits) *Recorder {
	t.Helper()
	r, err := NewRecorder(dir, recording.Header{Cluster: "prod", Interval: interval}, limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func refreshAt(at time.Time) recording.Refresh {
	return recording.Refresh{Time: at, Snapshot: parttest.Snapshot(at, parttest.Group("billing", "orders", nil, at.Unix()%1000))}
}

func add(t *testing.T, r *Recorder, refresh recording.Refresh) {
	t.Helper()
	if err := r.Add(refresh); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *recording.File {
	t.Helper()
	file, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func kinds(state *monitor.State) (kinds []diagnose.Kind) {
	for _, f := range state.Groups[0].Current().Findings {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

func TestHoursAndRestartsPlayAsOneRecording(t *testing.T) {
	const interval = 10 * time.Second
	w := simulation.New(simulation.App{
		Partitions: 2, Members: 1, Traffic: func(time.Duration) float64 { return 1 },
		Capacity: 100, Batch: 100, Fetch: 100, CommitEvery: 5 * time.Second, Session: 45 * time.Second,
	}, 1)
	w.In(58*time.Minute, func() { w.Block(1) })
	w.In(100*time.Minute, func() { w.Unblock(1) })
	dir := t.TempDir()
	var live [][]diagnose.Kind
	for _, until := range []time.Duration{90 * time.Minute, 150 * time.Minute} {
		r, observer, memory := newRecorder(t, dir, interval, roomy), &simulation.Observer{World: w}, monitor.NewMemory(nil)
		for w.Run(time.Minute); w.Now < until; w.Run(interval) {
			snapshot := observer.Snapshot()
			add(t, r, recording.Refresh{Time: snapshot.Time, Snapshot: snapshot})
			live = append(live, kinds(memory.Fold(snapshot)))
		}
		if err := r.Close(); err != nil {
			t.Fatal(err)
		}
	}
	states := playback.NewFlight(open(t, dir))
	if files, _ := list(dir); len(files) != 4 || states.Len() != len(live) || states.Flaws != nil {
		t.Fatalf("got %d files, %d of %d refreshes, and %q", len(files), states.Len(), len(live), states.Flaws)
	}
	for step := range live {
		index := step * 5 % len(live) // forwards, and at times far back
		if state, err := states.State(context.Background(), index); err != nil || !slices.Equal(kinds(state), live[index]) {
			t.Fatalf("refresh %d: got %v and %v, want %v", index, kinds(state), err, live[index])
		}
	}
	stalls := func(m playback.Mark) bool { return m.Severity == diagnose.Critical }
	marks, err := playback.NewFlight(states.File).Before(context.Background(), states.Last(), stalls)
	if err != nil || len(marks) == 0 || !slices.Contains(live[marks[0].Index], diagnose.Stalled) {
		t.Errorf("going back from the end finds %v and %v", marks, err)
	}
}

func TestTheEndOfALongRecordingNeedsOnlyItsLeadIn(t *testing.T) {
	dir, began := t.TempDir(), time.Now().Add(-5*time.Hour)
	r := newRecorder(t, dir, 2*time.Second, roomy)
	for n := range 5 * 1800 {
		add(t, r, refreshAt(began.Add(time.Duration(n)*2*time.Second)))
	}
	states := playback.NewFlight(open(t, dir))
	// Reading the first file would now fail.
	if err := os.Truncate(r.path(began), 0); err != nil {
		t.Fatal(err)
	}
	if state, err := states.State(context.Background(), states.Last()); err != nil || !state.Snapshot.Time.Equal(states.Time(states.Last())) {
		t.Fatalf("got %v", err)
	}
	if _, err := states.State(context.Background(), 0); err == nil {
		t.Error("the first file was not needed for its own refresh")
	}
	if file := open(t, dir); len(file.Flaws) != 1 || !strings.Contains(file.Flaws[0], "is empty") {
		t.Errorf("got %q", file.Flaws)
	}
}

func TestOnlyItsOwnOldestFilesAreDeleted(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	old, recent, other := now.Add(-48*time.Hour), now.Add(-2*time.Hour), filepath.Join(dir, "incident.rec")
	r := newRecorder(t, dir, time.Second, Limits{Age: 24 * time.Hour, Bytes: 8000})
	for _, path := range []string{r.path(old), r.path(recent), other} {
		if err := os.WriteFile(path, []byte("x"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	add(t, r, refreshAt(now))
	if exists(r.path(old)) || !exists(r.path(recent)) {
		t.Error("the age does not decide")
	}
	for n := 1; n < 1000; n++ {
		add(t, r, refreshAt(now.Add(time.Duration(n)*time.Second)))
		var total int64
		files, _ := list(dir)
		for _, file := range files {
			total += file.Size()
		}
		if total != r.Bytes() || total > 8000 || n > 500 && total < 6000 {
			t.Fatalf("after %d refreshes it holds %d bytes, and says %d", n, total, r.Bytes())
		}
	}
	if file := open(t, dir); !exists(other) || !file.Time(file.Len()-1).Equal(now.Add(999*time.Second)) {
		t.Error("too much was deleted")
	}
}

func TestARecordingThatFailsIsTriedAgain(t *testing.T) {
	dir, now := filepath.Join(t.TempDir(), "prod"), time.Now()
	r := newRecorder(t, dir, time.Second, roomy)
	add(t, r, recording.Refresh{Time: now, Err: errors.New("no file begins with this")})
	add(t, r, refreshAt(now))
	if err := errors.Join(os.RemoveAll(dir), os.WriteFile(dir, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if r.Add(refreshAt(now.Add(time.Second))) == nil || os.Remove(dir) != nil || r.Add(refreshAt(now.Add(2*time.Second))) == nil {
		t.Fatal("the failure is not reported until the next try")
	}
	add(t, r, refreshAt(now.Add(time.Second+retryAfter)))
	if file := open(t, dir); file.Len() != 1 || !file.Midway {
		t.Errorf("got %d refreshes and %+v", file.Len(), file.Header)
	}
}

func TestEachClusterHasADirectoryOfItsOwn(t *testing.T) {
	state := t.TempDir()
	for _, cluster := range []string{"..", "eu/prod"} {
		dir, err := Dir(state, cluster)
		if err != nil || filepath.Dir(dir) != filepath.Join(state, "recordings") {
			t.Fatalf("got %q and %v", dir, err)
		}
		add(t, newRecorder(t, dir, time.Second, roomy), refreshAt(time.Now()))
		if _, err := NewRecorder(dir, recording.Header{}, roomy); err == nil || !strings.Contains(err.Error(), "another lagtop serve") {
			t.Errorf("a second recorder gets %v", err)
		}
	}
	if _, err := OpenCluster(state, "prod"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "eu/prod") {
		t.Errorf("got %v", err)
	}
}
