package groupcache

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/role"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// sight is a group at one time, on a cluster whose offsets topic is closed.
type sight struct {
	members   bool
	committed int64
	// waited is the age of the first unread record, or zero if there is none.
	waited time.Duration
}

// watch runs one lagtop over a group, and returns it as last judged.
func watch(dir, name string, from, span time.Duration, at func(time.Duration) sight) *monitor.Group {
	cache, memory := New(dir), monitor.NewMemory(nil)
	defer cache.Close()
	var state *monitor.State
	for t := from; t <= from+span; t += 2 * time.Second {
		seen, now := at(t), noon.Add(t)
		row := model.Row{TopicPartition: model.TopicPartition{Topic: "orders"}, Committed: model.OffsetOf(seen.committed)}
		row.Start, row.End = model.OffsetOf(0), model.OffsetOf(seen.committed+int64(seen.waited/time.Second))
		if row.Stable = row.End; seen.waited > 0 {
			row.Head.Time = model.TimestampOf(now.Add(-seen.waited))
		}
		g := model.Group{Name: name, Status: model.GroupOK, ReadAt: now, Type: model.TypeClassic, ProtocolType: model.ProtocolConsumer, State: model.StateEmpty}
		if seen.members {
			g.State, row.Owner = model.StateStable, "m1"
			g.Members = []model.Member{{ID: "m1", ClientID: "api", Assigned: []model.TopicPartition{row.TopicPartition}}}
		}
		g.Rows = []model.Row{row}
		snapshot := &model.Snapshot{Time: now, ClusterID: "../a cluster", Groups: []model.Group{g}, OffsetLog: model.OffsetLog{Closed: "denied"}}
		cache.Recall(context.Background(), snapshot, model.Focus{})
		cache.Amend(context.Background(), snapshot, model.Focus{})
		state = memory.Fold(snapshot)
		cache.Observe(state)
	}
	return state.Groups[0].Current()
}

// serviceUntil consumes all the time, and then stops.
func serviceUntil(stop time.Duration) func(time.Duration) sight {
	return func(t time.Duration) sight {
		return sight{members: t < stop, committed: int64(min(t, stop) / time.Second), waited: max(0, t-stop)}
	}
}

func hourlyJob(t time.Duration) sight {
	ran := t.Truncate(time.Hour) + min(t%time.Hour, 4*time.Minute)
	return sight{members: t == ran, committed: int64(ran / time.Second), waited: t - ran}
}

func entriesIn(path string, now time.Time) (entries []entry) {
	for e := range load(path, now) {
		entries = append(entries, e.clone())
	}
	return entries
}

// fileOf writes a file with entries of any size, and returns its path.
func fileOf(t *testing.T, entries ...entry) string {
	w, path := newWriter(0), filepath.Join(t.TempDir(), "groups")
	for i := range entries {
		one := writer{}
		one.entry(&entries[i])
		w.data = append(w.data, one.data...)
	}
	if err := os.WriteFile(path, w.file(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAServiceSeenDaysAgoIsKnownWhenItHasStopped(t *testing.T) {
	t.Parallel()
	const stop = 72 * time.Hour
	if g := watch(t.TempDir(), "billing", stop+time.Hour, 0, serviceUntil(stop)); g.Health == diagnose.HealthCritical {
		t.Fatal("it is critical without a cache")
	}
	dir := t.TempDir()
	watch(dir, "billing", 0, time.Minute, serviceUntil(stop))
	g := watch(dir, "billing", stop+time.Hour, 0, serviceUntil(stop))
	if g.Role.Role != role.Service || g.Health != diagnose.HealthCritical || g.Role.Idle.Value != time.Hour {
		t.Errorf("got %v, %+v", g.Health, g.Role)
	}
}

func TestAJobThatRanUnseenIsNotOverdue(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	watch(dir, "export", 50*time.Minute, 4*time.Hour, hourlyJob)
	for _, later := range []time.Duration{30*time.Hour + 20*time.Minute, 30*time.Hour + 40*time.Minute, 50*time.Hour + 30*time.Minute} {
		if g := watch(dir, "export", later, 0, hourlyJob); g.Role.Role != role.Batch || g.Health != diagnose.HealthOK || g.Role.Schedule.Value.Every != time.Hour {
			t.Errorf("after %v: %v, %+v", later, g.Health, g.Role)
		}
	}
}

func TestACommitThatStandsStillIsRememberedFromTheFirstSight(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, at := range []time.Duration{time.Minute, 5 * time.Minute} {
		watch(dir, "billing", at, 0, func(t time.Duration) sight { return sight{members: true, committed: 7, waited: t} })
	}
	waits := entriesIn(pathOf(dir, "../a cluster"), noon.Add(time.Hour))[0].Waits
	if len(waits) != 1 || waits[0].Since != model.TimestampOf(noon.Add(time.Minute)) || waits[0].Offset != 7 {
		t.Errorf("got %+v", waits)
	}
}

func TestABadFileIsAsGoodAsNone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := pathOf(dir, "../a cluster")
	watch(dir, "billing", 0, time.Minute, serviceUntil(time.Hour))
	good, _ := os.ReadFile(path)
	sealed := func(data []byte) string { return string(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))) }
	newer, cutOff := sealed(append(binary.AppendVarint(nil, version+1), good[1:len(good)-crc32.Size]...)), sealed(slices.Clone(good[:len(good)-crc32.Size-1]))
	for _, bad := range []string{"", "\x00\xff", string(good[:len(good)/2]), strings.Replace(string(good), "api", "apj", 1), newer, cutOff} {
		if err := os.WriteFile(path, []byte(bad), 0o600); err != nil {
			t.Fatal(err)
		}
		if g := watch(dir, "billing", 2*time.Hour, 0, serviceUntil(time.Hour)); g.Role.Role != "" || len(entriesIn(path, noon.Add(2*time.Hour))) != 1 {
			t.Errorf("after %q: role %q", bad, g.Role.Role)
		}
	}
	if g := watch(path, "billing", 0, 0, serviceUntil(time.Hour)); g == nil { // a directory that cannot be made
		t.Error("no group")
	}
}

func TestWritersAtOnceLeaveAWholeFileAndKeepOthersGroups(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	watch(dir, "first", 0, 0, hourlyJob)
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() { watch(dir, fmt.Sprint("g", i), 0, 0, hourlyJob) })
	}
	writers.Wait()
	if entries := entriesIn(pathOf(dir, "../a cluster"), noon); len(entries) < 2 || !slices.ContainsFunc(entries, func(e entry) bool { return e.Group == "first" }) {
		t.Errorf("got %v", entries)
	}
	if entries := entriesIn(pathOf(dir, "../a cluster"), noon.Add(maxAge+time.Hour)); len(entries) > 0 {
		t.Errorf("old entries stand: %v", entries)
	}
}

func TestAnEntryIsReadAsItWasWritten(t *testing.T) {
	t.Parallel()
	at := func(d time.Duration) model.Timestamp { return model.TimestampOf(noon.Add(d)) }
	wait := func(topic string, partition int32, offset int64, since time.Duration) model.PastWait {
		return model.PastWait{TopicPartition: model.TopicPartition{Topic: topic, Partition: partition}, Offset: offset, Since: at(since)}
	}
	full := entry{sighting: sighting{at(0), role.Batch, 1 << 31}, topic: "orders", topicID: [16]byte{1, 15: 2}, GroupPast: model.GroupPast{
		Group: "export", MirroredFrom: model.Some("east"),
		Activity: model.Activity{Complete: true, ClientID: "api", Runs: []model.Run{
			{From: at(-3 * time.Hour).Time(), To: at(-2 * time.Hour).Time(), Moves: 7},
			{From: at(-time.Hour).Time(), To: at(-time.Minute).Time(), Joined: true, IdleBefore: time.Hour},
		}},
		Waits: []model.PastWait{wait("orders", 3, 1<<40, -time.Minute), wait("refunds", 0, 0, 0), wait("refunds", 9, 5, time.Second)},
	}}
	written := []entry{full, {sighting: sighting{seenAt: at(0)}}, full}
	if read := entriesIn(fileOf(t, written...), noon); !reflect.DeepEqual(read, written) {
		t.Errorf("got %+v", read)
	}
}

func TestAFullFileKeepsTheGroupsSeenLast(t *testing.T) {
	t.Parallel()
	earlier := make([]entry, 4000)
	for i := range earlier {
		e := &earlier[i]
		e.Group, e.seenAt = fmt.Sprintf("g%04d", i), model.TimestampOf(noon.Add(-time.Minute))+model.Timestamp(i)
		e.Activity.Runs = slices.Repeat([]model.Run{{From: noon, To: noon}}, model.MaxRuns)
	}
	path := fileOf(t, earlier...)
	save(path, monitor.NewMemory(nil).Fold(&model.Snapshot{Time: noon, Groups: []model.Group{{Name: "present", Status: model.GroupOK}}}))
	data, _ := os.ReadFile(path)
	kept := entriesIn(path, noon)
	if len(data) > maxBytes+maxBytes/100 || len(kept) >= len(earlier) || kept[0].Group != "present" || kept[1].Group != "g3999" {
		t.Errorf("%d groups in %d bytes", len(kept), len(data))
	}
}

func TestTheOffsetsTopicWinsOverWhatIsRemembered(t *testing.T) {
	t.Parallel()
	ran := func(from, to time.Duration) model.Run {
		return model.Run{From: noon.Add(from), To: noon.Add(to), Joined: true}
	}
	// A watch sees a member leave a refresh later than its coordinator does.
	remembered := model.GroupPast{Activity: model.Activity{Runs: []model.Run{ran(0, time.Minute), ran(time.Hour, 61*time.Minute+2*time.Second)}}}
	read := model.GroupPast{Activity: model.Activity{Runs: []model.Run{ran(time.Hour, 61*time.Minute)}, IdleSince: noon.Add(61 * time.Minute)}}
	if a := read.With(remembered).Activity; len(a.Runs) != 2 || !a.IdleSince.Equal(read.Activity.IdleSince) {
		t.Errorf("got %+v", a)
	}
	read.Activity.Complete = true // it was deleted, and made again
	if a := read.With(remembered).Activity; len(a.Runs) != 1 {
		t.Errorf("got %+v", a)
	}
}

func TestAnotherClusterOfTheSameIDIsNotRemembered(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	remembered := func(topicID byte) int {
		cache := New(dir)
		defer cache.Close()
		group := model.Group{Name: "billing", Status: model.GroupOK, Rows: []model.Row{{TopicPartition: model.TopicPartition{Topic: "orders"}}}}
		snapshot := &model.Snapshot{Time: noon, ClusterID: "image", Topics: []model.Topic{{Name: "orders", ID: [16]byte{topicID}}}, Groups: []model.Group{group}}
		cache.Recall(t.Context(), snapshot, model.Focus{})
		cache.Observe(monitor.NewMemory(nil).Fold(snapshot))
		return len(snapshot.Past)
	}
	if first, again, other := remembered(1), remembered(1), remembered(2); first != 0 || again != 1 || other != 0 {
		t.Errorf("remembered %d, %d and %d groups", first, again, other)
	}
}
