package offsetlog

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
)

func lookingBack(budget, lookBack int64) Options {
	return Options{Budget: budget, LookBack: lookBack, Wait: kafkatest.Timeout}
}

func emptyRecord(generation int32) *kgo.Record {
	value := kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", Generation: generation}
	return &kgo.Record{Key: classicRecord("billing", 0, 3).Key, Value: value.AppendTo(nil)}
}

// neighbour is a group whose records are in the same partition as billing's.
func neighbour() string {
	name := "n"
	for model.OffsetsPartition(name, rigPartitions) != model.OffsetsPartition("billing", rigPartitions) {
		name = string(rune(name[0] + 1))
	}
	return name
}

// writeHourlyRuns writes a job that ran for two minutes in each of the last hours, with others' commits between.
func (r *rig) writeHourlyRuns(runs int32, others int) (first time.Time) {
	first = time.Now().Add(-time.Duration(runs) * time.Hour).Truncate(time.Second)
	for run := range runs {
		at := first.Add(time.Duration(run) * time.Hour)
		r.write(at, classicRecord("billing", 2*run+1, 3))
		r.write(at.Add(time.Minute), commitRecord("billing", 0, int64(run), 3))
		r.write(at.Add(2*time.Minute), emptyRecord(2*run+2))
		r.writeCommits(at.Add(30*time.Minute), neighbour(), others)
	}
	return first
}

func withBacklog(s *model.Snapshot) { s.Groups[0].Rows[0].End = model.OffsetOf(1000) }

func TestAJobsRunsAreReadBeyondTheHorizonAndTheBudget(t *testing.T) {
	r := newRig(t, lookingBack(1<<20, 64<<20))
	first := r.writeHourlyRuns(6, 12_000)
	if past := r.refresh().PastOf("billing"); past != nil {
		t.Errorf("without a backlog it looked back, and found %+v", past)
	}

	r.open(lookingBack(1<<20, 64<<20))
	r.adjust = withBacklog
	s := r.refresh()
	a := s.PastOf("billing").Activity
	if len(a.Runs) != 6 || !a.Complete || a.ClientID != "api-7" || !a.Runs[0].From.Equal(first) || s.PastOf("billing").Pending {
		t.Fatalf("got %+v", a)
	}
	if run := a.Last(); run.Length() != 2*time.Minute || run.IdleBefore != 58*time.Minute || !run.Joined || run.Moves != 1 || !a.IdleSince.Equal(run.To) {
		t.Errorf("the last run is %+v", run)
	}
	if want := first.Add(330 * time.Minute); !s.OffsetLog.Newest.Equal(want) {
		t.Errorf("the newest record is of %v, want %v", s.OffsetLog.Newest, want)
	}
	if again := r.refresh(); &again.Past[0] != &s.Past[0] {
		t.Error("the past was made anew, though no more is known")
	}

	r.open(lookingBack(1<<20, 4<<20))
	a = r.refresh().PastOf("billing").Activity
	if bytes := r.network.AnswerBytes()[kmsg.Fetch]; len(a.Runs) == 6 || a.Complete || bytes > 3<<19 {
		t.Errorf("on a small allowance it read %d bytes, and found %+v", bytes, a)
	}
}

func TestTheFirstReadingBeginsBeforeItIsKnownHowFarBackToLook(t *testing.T) {
	r := newRig(t, Options{})
	r.writeHourlyRuns(4, 5000)
	r.adjust = withBacklog
	for _, c := range []struct {
		head     model.Head
		wantRuns int
	}{{model.Head{Time: model.TimestampOf(time.Now().Add(-time.Hour))}, 4}, {model.Head{NothingToRead: true}, 0}} {
		r.open(lookingBack(1<<20, 64<<20))
		r.prepare = func(s *model.Snapshot) {
			kafkatest.Until(t, "the offsets topic is fetched", func() bool { return r.network.Counts()[kmsg.Fetch] > 0 })
			s.Groups[0].Rows[0].Head = c.head
		}
		var runs []model.Run
		if past := r.refresh().PastOf("billing"); past != nil {
			runs = past.Activity.Runs
		}
		if len(runs) != c.wantRuns {
			t.Errorf("with the head %+v it found %+v", c.head, runs)
		}
	}
}

func TestAGroupThatComesToNeedARoleIsLookedBackFor(t *testing.T) {
	r := newRig(t, Options{Budget: 1 << 20, LookBack: 64 << 20})
	r.writeHourlyRuns(4, 5000)
	r.catchUp()
	r.adjust = withBacklog
	kafkatest.Until(t, "all runs are known", func() bool {
		past := r.refresh().PastOf("billing")
		return past != nil && len(past.Activity.Runs) == 4 && !past.Pending
	})
}

func TestADeletedGroupsPastIsNotItsSuccessors(t *testing.T) {
	r := newRig(t, waiting(16<<20))
	r.writeHourlyRuns(3, 1)
	r.write(time.Now().Add(-10*time.Minute), &kgo.Record{Key: emptyRecord(0).Key})
	r.write(time.Now(), commitRecord("billing", 0, 100, 3))
	if a := r.refresh().PastOf("billing").Activity; len(a.Runs) != 1 || !a.Complete || a.Last().Joined {
		t.Errorf("got %+v", a)
	}
}

func TestAKIP848GroupRunsUntilItsLastMemberLeaves(t *testing.T) {
	r := newRig(t, waiting(16<<20))
	const subscriber = version0 + "\x00\x00" + "\x06api-7" + "\x0a/10.0.4.2" + "\x02\x07orders" + "\x00" + seven + "\x00" + noTags
	began := time.Now().Add(-time.Hour).Truncate(time.Second)
	for i, record := range []*kgo.Record{
		piece(typeMember, "m1", subscriber), piece(typeMember, "m2", subscriber), piece(typeMember, "m1", ""), piece(typeMember, "m2", ""),
		piece(typeMember, "m3", subscriber), piece(typeMember, "m3", ""),
	} {
		r.write(began.Add(time.Duration(i)*5*time.Minute), record)
	}
	if runs := r.refresh().PastOf("billing").Activity.Runs; len(runs) != 2 || runs[0].Length() != 15*time.Minute || runs[1].IdleBefore != 5*time.Minute {
		t.Errorf("got %+v", runs)
	}
}

func TestABacklogsEarlierCommitsComeWithTheLogsEnds(t *testing.T) {
	r := newRig(t, lookingBack(1<<20, 64<<20))
	r.k.CreateTopic(t, "orders", 1)
	began := time.Now().Add(-20 * time.Minute).Truncate(time.Second)
	// A record comes every second, and 5 are consumed in every 10.
	var records, commits []*kgo.Record
	for i := range 1000 {
		records = append(records, &kgo.Record{Topic: "orders", Timestamp: began.Add(time.Duration(i) * time.Second)})
	}
	r.k.Produce(t, records...)
	for i := range int64(21) {
		commits = append(commits, commitRecord("billing", 0, 5*i, 3))
		commits[i].Timestamp = began.Add(time.Duration(i) * 10 * time.Second)
	}
	r.write(began, commits...)
	r.adjust = withBacklog
	s := r.refresh()
	got := s.PastOf("billing").Commits(model.TopicPartition{Topic: "orders"})
	if len(got) != 4 {
		t.Fatalf("got %+v", got)
	}
	for i, commit := range got {
		if second := int64(50 * (i + 1)); !commit.At.Equal(began.Add(time.Duration(second)*time.Second)) || commit.Offset != second/2 || commit.End != model.OffsetOf(second) {
			t.Errorf("commit %d is %+v", i, commit)
		}
	}
	if trail := s.OffsetLog.Group("billing").Trails[0]; trail.Pace().Step != 5 || trail.Pace().MoveGaps[2] != 10*time.Second {
		t.Errorf("the trail is %+v", trail)
	}
}

func TestMirrorMakersCheckpointsNameAStandby(t *testing.T) {
	const topic = "primary.checkpoints.internal"
	r := newRig(t, lookingBack(1<<20, 64<<20))
	r.k.CreateTopic(t, topic, 1)
	key := kbin.AppendInt32(kbin.AppendString(kbin.AppendString(nil, "billing"), "primary.orders"), 0)
	r.k.Produce(t, &kgo.Record{Topic: topic, Key: key, Value: []byte{0, 0}})
	r.adjust = func(s *model.Snapshot) {
		s.Groups[0].Type, s.Groups[0].Rows[0].Topic = model.TypeClassic, "primary.orders"
		if !r.focus.Only {
			s.Groups = append(s.Groups, model.Group{Name: "flink", Status: model.GroupOK, Type: model.TypeClassic})
			s.Topics = append(s.Topics, model.Topic{Name: topic})
		}
	}
	if s := r.refresh(); s.PastOf("billing").MirroredFrom != model.Some("primary") || s.PastOf("flink").MirroredFrom != model.Some("") {
		t.Errorf("got %+v", s.Past)
	}
	r.open(lookingBack(1<<20, 64<<20))
	r.focus = onlyBilling
	if s := r.refresh(); s.PastOf("billing").MirroredFrom != model.Some("primary") {
		t.Errorf("by name: %+v", s.Past)
	}
}

func TestTheCommitThatPassedAnOffsetIsFound(t *testing.T) {
	r := newRig(t, Options{})
	began := time.Now().Add(-time.Hour).Truncate(time.Second)
	for i, offset := range []int64{10, 20, 20, 5, 20, 30} {
		at := began.Add(time.Duration(i) * time.Minute)
		r.write(at, commitRecord("billing", 0, offset, 3))
		r.writeCommits(at, neighbour(), 900)
	}
	orders := model.TopicPartition{Topic: "orders"}
	found, err := CommitsPast(t.Context(), r.reader.admin, []Position{{"billing", orders, 2}})
	if err != nil {
		t.Fatal(err)
	}
	for offset, want := range map[int64]struct {
		minute    int
		exact, ok bool
	}{2: {0, false, true}, 15: {4, true, true}, 20: {5, true, true}, 30: {}} {
		at, exact, ok := found[GroupPartition{"billing", orders}].Passed(offset)
		if exact != want.exact || ok != want.ok || ok && !at.Equal(began.Add(time.Duration(want.minute)*time.Minute)) {
			t.Errorf("offset %d: passed %t at %v, exact %t", offset, ok, at.Sub(began), exact)
		}
	}
}
