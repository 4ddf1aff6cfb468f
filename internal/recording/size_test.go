package recording

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lagtop/internal/monitor"
	"lagtop/model"
)

const interval, refreshesAnHour = 2 * time.Second, 1800

// cluster makes the snapshots of three brokers whose groups each have two members,
// who commit every five seconds even if idle. One group in ten has traffic on all its partitions.
type cluster struct {
	random *rand.Rand
	last   *model.Snapshot
}

func newCluster(groups, partitions int) *cluster {
	c := &cluster{random: rand.New(rand.NewPCG(1, 2))}
	now := time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)
	s := &model.Snapshot{Time: now, OffsetLog: model.OffsetLog{Horizon: now.Add(-time.Hour), Coverage: make([]model.Coverage, 50)}}
	for n := range groups {
		topic := model.Topic{Name: fmt.Sprintf("topic-%04d-%x", n, c.random.Uint32()), Leaders: make([]int32, partitions)}
		g := model.Group{
			Name: fmt.Sprintf("group-%04d-%x", n, c.random.Uint32()), Status: model.GroupOK, Type: model.TypeClassic,
			ProtocolType: model.ProtocolConsumer, State: model.StateStable, Coordinator: model.Some(c.random.Int32N(3)), Assignor: "range",
		}
		commits := model.GroupCommits{Group: g.Name}
		for half := range 2 {
			m := model.Member{ID: fmt.Sprintf("api-%d-%x%x", half, c.random.Uint64(), c.random.Uint64()), Topics: []string{topic.Name}}
			at := now.Add(-c.millis(5000))
			for p := half * partitions / 2; p < (half+1)*partitions/2; p++ {
				tp, end := model.TopicPartition{Topic: topic.Name, Partition: int32(p)}, model.OffsetOf(c.random.Int64N(1e9))
				m.Assigned = append(m.Assigned, tp)
				g.Rows = append(g.Rows, model.Row{TopicPartition: tp, Owner: m.ID, Committed: end, Log: model.Log{Start: model.OffsetOf(0), Stable: end, End: end}})
				commits.Trails = append(commits.Trails, model.CommitTrail{TopicPartition: tp, Offset: end.Value(), Since: model.TimestampOf(at), At: model.TimestampOf(at)})
			}
			g.Members = append(g.Members, m)
		}
		s.Topics, s.Groups, s.OffsetLog.Commits = append(s.Topics, topic), append(s.Groups, g), append(s.OffsetLog.Commits, commits)
	}
	c.last = s
	return c
}

func (c *cluster) millis(below int64) time.Duration {
	return time.Duration(c.random.Int64N(below)) * time.Millisecond
}

func (c *cluster) next() Refresh {
	s := new(*c.last)
	s.Time = s.Time.Add(interval + time.Duration(c.random.Int64N(1e6)))
	var readAt [3]time.Time
	for broker := range readAt {
		readAt[broker] = s.Time.Add(time.Duration(c.random.Int64N(5e6)))
	}
	log := &s.OffsetLog
	s.Groups, log.Commits, log.Coverage = slices.Clone(s.Groups), slices.Clone(log.Commits), slices.Clone(log.Coverage)
	for i := range log.Coverage {
		log.Coverage[i].ReadAt = readAt[i%3].Add(-interval)
	}
	for n := range s.Groups {
		g, commits := &s.Groups[n], &log.Commits[n]
		g.ReadAt, g.Rows, commits.Trails = readAt[g.Coordinator.Value], slices.Clone(g.Rows), slices.Clone(commits.Trails)
		var gap time.Duration
		for i := range g.Rows {
			r, trail := &g.Rows[i], &commits.Trails[i]
			if i == 0 || r.Owner != g.Rows[i-1].Owner {
				gap = 5*time.Second + c.millis(20)
			}
			// Polling sees a commit one refresh before the offsets topic does.
			if at := trail.At.Time().Add(gap); at.Before(c.last.Time) {
				trail.Add(r.Committed.Value(), model.TimestampOf(at))
			}
			r.CommittedAt = trail.At
			if n%10 != 0 {
				continue
			}
			if at := trail.At.Time().Add(gap); at.Before(s.Time) {
				r.Committed = model.OffsetOf(max(r.Committed.Value(), r.End.Value()-c.random.Int64N(100)))
				r.Head = model.Head{Time: model.TimestampOf(at.Add(-c.millis(500))), OffsetBytes: 100 + 400*c.random.Float32()}
			}
			r.End = model.OffsetOf(r.End.Value() + 1 + c.random.Int64N(1000))
			r.Stable = r.End
		}
	}
	c.last = s
	return snapshotRefresh(s)
}

// hourBytes is the size of an hour of 1,000 groups of 10 partitions, from that many refreshes.
func hourBytes(t testing.TB, refreshes int) int {
	const wholes = refreshesAnHour / wholeEveryRefreshes
	c, e, total := newCluster(1000, 10), encoder{}, 0
	for i := range refreshes {
		block, err := e.refresh(c.next())
		if err != nil {
			t.Fatal(err)
		}
		if i == 0 {
			total += len(block) * wholes
		} else {
			total += len(block) * (refreshesAnHour - wholes) / (refreshes - 1)
		}
	}
	return total
}

func TestAnHourOfAThousandGroupsTakesUnder20MB(t *testing.T) {
	if testing.Short() {
		t.Skip("encodes an hour of refreshes")
	}
	if size := hourBytes(t, 61); size > 20e6 {
		t.Errorf("it takes %d bytes", size)
	}
}

func BenchmarkAnHour(b *testing.B) {
	b.ReportMetric(float64(hourBytes(b, refreshesAnHour))/1e6, "MB")
}

// BenchmarkARefresh compares keeping and reading 10,000 rows with folding them, which the monitor does anyway.
func BenchmarkARefresh(b *testing.B) {
	c, memory, e := newCluster(1000, 10), monitor.NewMemory(nil), encoder{}
	var keep, read, fold time.Duration
	timed := func(total *time.Duration, work func()) {
		start := time.Now()
		work()
		*total += time.Since(start)
	}
	was := &model.Snapshot{}
	for b.Loop() {
		refresh := c.next()
		var block []byte
		timed(&keep, func() { block, _ = e.refresh(refresh) })
		timed(&read, func() {
			_ = decode(bytes.NewReader(block[prefixBytes:]), maxMemoryBytes, func(c *coder) { c.snapshot(&model.Snapshot{}, was) })
		})
		timed(&fold, func() { memory.Fold(refresh.Snapshot) })
		was = refresh.Snapshot
	}
	b.ReportMetric(keep.Seconds()*1000/float64(b.N), "keep-ms")
	b.ReportMetric(float64(keep)/float64(fold), "keep/fold")
	b.ReportMetric(float64(read)/float64(fold), "read/fold")
}

func TestTheRecentPastIsBoundedAndEndsWithTheLatest(t *testing.T) {
	if testing.Short() {
		t.Skip("encodes an hour of refreshes")
	}
	for _, c := range []struct {
		name      string
		refreshes int
		// noise is the incompressible bytes in each refresh.
		noise           int
		atLeast, atMost time.Duration
		midway          bool
	}{
		{"all of a short watch", 400, 0, 798 * time.Second, 799 * time.Second, false},
		{"an hour of a long one", 2500, 0, time.Hour, 71 * time.Minute, true},
		{"less of a busy cluster", 100, 100 << 10, time.Minute, 90 * time.Second, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			recent, cluster, noise := NewRecent(Header{Cluster: "prod"}), newCluster(1, 2), rand.NewChaCha8([32]byte{})
			for range c.refreshes {
				refresh, message := cluster.next(), make([]byte, c.noise)
				_, _ = noise.Read(message)
				refresh.Snapshot.Problems = []model.Problem{{Message: string(message)}}
				if recent.Add(refresh); recent.bytes() > recentBytes {
					t.Fatalf("%d bytes are kept", recent.bytes())
				}
			}
			path := filepath.Join(t.TempDir(), "x.rec")
			span, err := recent.Save(path)
			if err != nil || span < c.atLeast || span > c.atMost {
				t.Fatalf("saved %v with error %v", span, err)
			}
			file, err := Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			got := readAll(t, file)[file.Len()-1].Snapshot
			if diff := cmp.Diff(cluster.last.Groups, got.Groups); diff != "" {
				t.Error(diff)
			}
			// What was let go must not pass for a time without rebalances.
			if claims := got.OffsetLog.Coverage[0].Since.Before(file.Time(0)); claims == c.midway {
				t.Errorf("the offsets topic is said to be read since %v", got.OffsetLog.Coverage[0].Since)
			}
		})
	}
}
