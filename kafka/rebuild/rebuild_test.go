package rebuild

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// story is two hours of a group that reads one record a second, on an embedded cluster with an ordinary topic of the offsets topic's name.
type story struct {
	*testing.T
	k        *kafkatest.Cluster
	network  *kafkatest.Proxy
	producer *kgo.Client
	began    time.Time
	// committed is the group's commit at each second.
	committed []int64
	end       int64
	closed    bool
}

// telling says what happens in a story. All times are in seconds from its beginning.
type telling struct {
	// The group commits every 5 s from first on, but not from down to up, after which it reads speed times as fast.
	first, down, up, speed int
	// noise is how many commits another group makes every second.
	noise int
	// skew is added to the records' time stamps.
	skew time.Duration
}

const storySeconds = 7200

var outage = telling{down: 3000, up: 4800, speed: 4}

func commitRecord(group string, offset int64, at time.Time) *kgo.Record {
	key, value := kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "orders"}, kmsg.OffsetCommitValue{Version: 3, Offset: offset}
	return &kgo.Record{Topic: model.OffsetsTopic, Key: key.AppendTo(nil), Value: value.AppendTo(nil), Timestamp: at}
}

func tell(t *testing.T, how telling) *story {
	t.Parallel()
	s := &story{T: t, k: kafkatest.Embedded(t), began: time.Now().Add(-storySeconds * time.Second).Truncate(time.Second), end: storySeconds}
	s.k.CreateTopic(t, model.OffsetsTopic, 1)
	s.k.CreateTopic(t, "orders", 1)
	s.producer = s.k.Client(t, kgo.ProducerLinger(time.Millisecond), kgo.ProducerBatchMaxBytes(4<<10), kgo.ProducerBatchCompression(kgo.NoCompression()))
	var records []*kgo.Record
	var position, committed int64
	for second := range storySeconds {
		at := s.began.Add(time.Duration(second) * time.Second)
		s.committed = append(s.committed, committed)
		records = append(records, &kgo.Record{Topic: "orders", Timestamp: at.Add(how.skew)})
		if running := second >= how.first && (second < how.down || second >= how.up); running {
			position = min(int64(second), position+int64(how.speed))
			if second%5 == 2 {
				committed, records = position, append(records, commitRecord("billing", position, at))
			}
		}
		for range how.noise {
			records = append(records, commitRecord("noise", 1, at))
		}
	}
	s.produce(records...)
	s.network = s.k.Proxy(t)
	return s
}

func (s *story) produce(records ...*kgo.Record) {
	if err := s.producer.ProduceSync(s.Context(), records...).FirstErr(); err != nil {
		s.Fatal(err)
	}
}

func (s *story) snapshot() *model.Snapshot {
	row := model.Row{
		TopicPartition: model.TopicPartition{Topic: "orders"}, Committed: model.OffsetOf(s.committed[storySeconds-1]),
		Log: model.Log{Start: model.OffsetOf(0), End: model.OffsetOf(s.end)},
	}
	snapshot := &model.Snapshot{Time: time.Now(), Groups: []model.Group{{Name: "billing", Status: model.GroupOK, Rows: []model.Row{row}}}}
	if !s.closed {
		snapshot.OffsetLog.Coverage = []model.Coverage{{ReadAt: snapshot.Time}}
	}
	return snapshot
}

func (s *story) open(options Options) *Rebuilder {
	r := New(conn.New(conn.Settings{Bootstrap: []string{s.network.Addr}, ClientID: "lagtop", Timeout: kafkatest.Timeout}), options)
	s.Cleanup(r.Close)
	return r
}

func (s *story) rebuild(budget int64) *model.Rebuilt {
	options := ForReport(90*time.Minute, kafkatest.Timeout, func(string) bool { return true })
	options.Budget = budget
	snapshot := s.snapshot()
	s.open(options).Annotate(s.Context(), snapshot, model.Focus{})
	return snapshot.RebuiltOf("billing")
}

// compare returns the largest error in records, and how many points have each gap.
func (s *story) compare(r *model.Rebuilt) (worst float64, gaps map[model.GapReason]int) {
	gaps = map[model.GapReason]int{}
	for i := range r.Len() {
		second := min(storySeconds-1, int64(r.Time(i).Sub(s.began)/time.Second))
		if lag, known := r.Lag(i).Get(); known {
			worst = max(worst, math.Abs(float64(lag-(second-s.committed[second]))))
		} else {
			gaps[r.Gaps[i]]++
		}
	}
	return worst, gaps
}

func TestASmallOffsetsTopicGivesTheLagAsItWas(t *testing.T) {
	s := tell(t, outage)
	r := s.rebuild(64 << 20)
	if worst, gaps := s.compare(r); worst > 1 || len(gaps) > 0 || r.Estimated || r.Pending || r.Step != 30*time.Second || r.Len() != 181 {
		t.Errorf("off by %v, with gaps %v in %d points %v apart", worst, gaps, r.Len(), r.Step)
	}
	for second, want := range map[int]float64{2500: 1, 4000: 0, 5000: 4} {
		if i := int(s.began.Add(time.Duration(second)*time.Second).Sub(r.From) / r.Step); r.In(i) != model.Some(1.0) || r.Out(i) != model.Some(want) {
			t.Errorf("at %d s: in %v, out %v", second, r.In(i), r.Out(i))
		}
	}
}

func TestALargeOffsetsTopicIsSampledWithinTheBudget(t *testing.T) {
	for name, speed := range map[string]int{"it catches up slowly": 4, "it catches up with one commit": 10_000} {
		t.Run(name, func(t *testing.T) {
			const budget = 8 << 20 // of about 25 MB
			s := tell(t, telling{down: 3000, up: 4800, speed: speed, noise: 70})
			r := s.rebuild(budget)
			worst, gaps := s.compare(r)
			if bytes := s.network.AnswerBytes()[kmsg.Fetch]; worst > 20 || len(gaps) > 0 || bytes > 2*budget {
				t.Errorf("off by %v, with gaps %v, after %d bytes", worst, gaps, bytes)
			}
			if worst, gaps := s.compare(s.rebuild(budget / 40)); worst > 200 || gaps[model.GapUnread] == 0 {
				t.Errorf("on too small a budget: off by %v, with gaps %v", worst, gaps)
			}
		})
	}
}

func TestWhatCannotBeRebuiltIsAGap(t *testing.T) {
	for name, c := range map[string]struct {
		how    telling
		closed bool
		want   model.GapReason
	}{
		"a new group":            {how: telling{first: 3600, speed: 4}, want: model.GapNoCommit},
		"a closed offsets topic": {how: outage, closed: true, want: model.GapClosed},
		"time stamps ahead":      {how: telling{speed: 4, skew: 10 * time.Minute}, want: model.GapTimestamps},
	} {
		t.Run(name, func(t *testing.T) {
			s := tell(t, c.how)
			s.closed = c.closed
			if worst, gaps := s.compare(s.rebuild(64 << 20)); worst > 6 || len(gaps) != 1 || gaps[c.want] < 55 {
				t.Errorf("off by %v, with gaps %v", worst, gaps)
			}
		})
	}
}

// watch refreshes until the past is as wanted, and returns the steps of those that it saw.
func (s *story) watch(r *Rebuilder, focus model.Focus, wanted func(*model.Rebuilt) bool) (steps []time.Duration) {
	kafkatest.Until(s.T, "the past is as wanted", func() bool {
		snapshot := s.snapshot()
		r.Annotate(s.Context(), snapshot, focus)
		rebuilt := snapshot.RebuiltOf("billing")
		if rebuilt != nil {
			steps = append(steps, rebuilt.Step)
		}
		return rebuilt != nil && !rebuilt.Pending && wanted(rebuilt)
	})
	return slices.Compact(steps)
}

func TestAWatchGetsCoarsePointsFirstAndMoreWhenWidened(t *testing.T) {
	s := tell(t, outage)
	r, focus := s.open(ForWatch(time.Hour, func() {})), model.Focus{Charted: "billing"}
	if r.Annotate(t.Context(), s.snapshot(), model.Focus{Visible: []string{"billing"}}); r.running != nil {
		t.Error("a group without a chart is being rebuilt")
	}
	if steps := s.watch(r, focus, func(*model.Rebuilt) bool { return true }); !slices.Equal(steps, []time.Duration{2 * time.Minute, 20 * time.Second}) {
		t.Errorf("the steps were %v", steps)
	}
	if r.Annotate(t.Context(), s.snapshot(), focus); r.running != nil {
		t.Error("it is being rebuilt again")
	}
	focus.Span = 6 * time.Hour
	s.watch(r, focus, func(r *model.Rebuilt) bool { return r.Step == time.Minute && r.Len() == 361 })
}

func TestOldTimestampsShowOnceARecordComes(t *testing.T) {
	s := tell(t, telling{speed: 4, skew: -24 * time.Hour})
	r, focus := s.open(ForWatch(time.Hour, func() {})), model.Focus{Charted: "billing"}
	s.watch(r, focus, func(*model.Rebuilt) bool { return true })
	s.produce(&kgo.Record{Topic: "orders", Timestamp: time.Now().Add(-24 * time.Hour)})
	s.end++
	s.watch(r, focus, func(r *model.Rebuilt) bool {
		_, gaps := s.compare(r)
		return gaps[model.GapTimestamps] == r.Len()
	})
}

func TestAGridCoversItsSpanWithinItsLimit(t *testing.T) {
	now := time.Now()
	for _, span := range []time.Duration{0, time.Second, 10 * time.Minute, 2 * time.Hour, 5*time.Hour + time.Second, 6 * time.Hour, 30 * 24 * time.Hour} {
		for _, limit := range []int{7, 50, 1000} {
			g := newGrid(now, span, limit)
			last := g.time(g.points - 1)
			covers := !g.from.After(now.Add(-span)) && last.Before(now) && now.Sub(last) <= time.Minute+settleTime
			if tooCoarse := limit == 1000 && span <= 6*time.Hour && g.step > time.Minute; !covers || tooCoarse || g.points > limit {
				t.Errorf("%v in at most %d points: %+v", span, limit, g)
			}
		}
	}
}
