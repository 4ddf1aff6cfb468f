package offsetlog

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
)

var onlyBilling = model.Focus{Named: []string{"billing"}, Only: true}

func waiting(budget int64) Options {
	return Options{Budget: budget, Wait: kafkatest.Timeout}
}

// largeGroup is the record of a generation of billing with 200 members, about 60 kB.
func largeGroup(generation int32) *kgo.Record {
	value := kmsg.GroupMetadataValue{Version: 3, ProtocolType: "connect", Generation: generation}
	for i := range 200 {
		value.Members = append(value.Members, kmsg.GroupMetadataValueMember{MemberID: fmt.Sprint("m", i), Subscription: make([]byte, 280)})
	}
	return &kgo.Record{Key: classicRecord("billing", generation, 3).Key, Value: value.AppendTo(nil)}
}

func (r *rig) writeLarge(at time.Time, generation int32) {
	record := largeGroup(generation)
	record.Topic, record.Partition, record.Timestamp = model.OffsetsTopic, r.partition, at
	r.k.Produce(r.T, record)
}

func (r *rig) writeCommits(at time.Time, group string, n int) {
	commits := make([]*kgo.Record, n)
	for i := range commits {
		commits[i] = commitRecord(group, int32(i%10), int64(i), 3)
	}
	r.write(at, commits...)
}

func upTo(first, last int32) (list []int32) {
	for ; first <= last; first++ {
		list = append(list, first)
	}
	return list
}

func TestUnderAnyBudgetTheNewestRebalancesComeWithoutAHole(t *testing.T) {
	for _, commits := range []int{0, 300, 8000} {
		t.Run(fmt.Sprint(commits, " commits follow"), func(t *testing.T) {
			r := newRig(t, Options{})
			r.focus = onlyBilling
			began := time.Now().Add(-30 * time.Minute).Truncate(time.Second)
			at := func(generation int32) time.Time { return began.Add(time.Duration(generation) * time.Second) }
			for _, generation := range upTo(1, 61) {
				r.writeLarge(at(generation), generation)
			}
			r.writeCommits(at(100), "others", commits)

			r.open(waiting(256 << 20))
			if covered := r.refresh().OffsetLog.Covers("billing"); !slices.Equal(r.generations(), upTo(1, 61)) || !covered.Since.IsZero() {
				t.Errorf("generations %v, complete since %v", r.generations(), covered.Since)
			}
			if fetches, bytes := r.network.Counts()[kmsg.Fetch], r.network.AnswerBytes()[kmsg.Fetch]; fetches > 25 || bytes > 6<<20 {
				t.Errorf("about 4 MB took %d fetches of %d bytes", fetches, bytes)
			}
			for _, budget := range []int64{1 << 20, 4 << 20, 12 << 20} {
				r.open(waiting(budget))
				covered, got := r.refresh().OffsetLog.Covers("billing"), r.generations()
				if len(got) == 0 || len(got) == 61 || !slices.Equal(got, upTo(got[0], 61)) || !covered.Since.Equal(at(got[0])) {
					t.Errorf("on %d bytes: generations %v, complete since %v", budget, got, covered.Since)
				}
			}
		})
	}
}

// The commits make the backfill guess too far back, so its answers fall short, and their memory is reused for the next.
func TestAChunkThatIsSetAsideKeepsItsRecords(t *testing.T) {
	const generations = 200
	r := newRig(t, Options{})
	r.focus = onlyBilling
	for _, generation := range upTo(1, generations) {
		r.writeLarge(time.Now(), generation)
	}
	r.writeCommits(time.Now(), "others", 60_000)

	r.open(waiting(1 << 30))
	if skipped := r.refresh().OffsetLog.Skipped; skipped > 0 || !slices.Equal(r.generations(), upTo(1, generations)) {
		t.Errorf("skipped %d, and read the generations %v", skipped, r.generations())
	}
}

// The past is read backwards and most of its commits are dropped. That must change nothing.
func TestThePastReadsAsIfItHadBeenFollowed(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, random := newRig(t, Options{Budget: 1 << 30}), rand.New(rand.NewPCG(seed, 0))
			r.catchUp()
			at, offsets := time.Now().Add(-50*time.Minute).Truncate(time.Second), [3]int64{}
			var records []*kgo.Record
			for i := range int32(4000) {
				p := random.IntN(len(offsets))
				if random.IntN(1+p*p*10) == 0 {
					offsets[p]++
				}
				record := commitRecord("billing", int32(p), offsets[p], 3)
				switch random.IntN(150) {
				case 0, 1:
					record = classicRecord("billing", i, 3)
				case 2:
					record.Value = nil
				}
				at = at.Add(time.Duration(random.IntN(3)) * 100 * time.Millisecond)
				record.Timestamp = at
				records = append(records, record)
			}
			r.write(at, records...)
			followed := r.catchUp().OffsetLog
			followed.Records = r.records

			r.open(waiting(1 << 30))
			past := r.refresh().OffsetLog
			if diff := cmp.Diff(followed.Records, past.Records) + cmp.Diff(followed.Commits, past.Commits); diff != "" || len(past.Records) == 0 {
				t.Errorf("(-followed +past):\n%s", diff)
			}
		})
	}
}

func TestAReaderThatFallsFarBehindTurnsToTheNewest(t *testing.T) {
	r := newRig(t, Options{Budget: 2 << 20})
	r.focus = onlyBilling
	r.catchUp()
	// No job may start before all is written.
	kafkatest.Until(t, "the reader is idle", func() bool { r.reader.jobs.Collect(r.reader.finishJob); return !r.reader.jobs.Busy(0) })
	began := time.Now().Truncate(time.Second)
	for _, generation := range upTo(1, 61) {
		r.writeLarge(began.Add(time.Duration(generation)*time.Millisecond), generation)
	}
	covered := r.catchUp().OffsetLog.Covers("billing")
	newest := slices.DeleteFunc(slices.Clone(r.records), func(record model.GroupRecord) bool { return record.Stretch != covered.Stretch })
	if len(r.records) == 61 || len(newest) < 5 || int(newest[0].Epoch) != 62-len(newest) || !covered.Since.Equal(newest[0].Time) {
		t.Errorf("generations %v, of which %d are in the stretch since %v", r.generations(), len(newest), covered.Since)
	}
}

func TestAWaitThatRunsOutKeepsTheNewest(t *testing.T) {
	r := newRig(t, Options{})
	r.focus = onlyBilling
	for _, generation := range upTo(1, 20) {
		r.writeLarge(time.Now(), generation)
	}
	r.writeCommits(time.Now(), "billing", 1000)
	r.open(waiting(256 << 20))
	r.reader.topicState = newTopicState(&model.Topic{Leaders: make([]int32, rigPartitions)}, time.Now().Add(-time.Hour))
	limit := newDeadline(t.Context())
	r.network.Intercept(func(request kafkatest.Request) kafkatest.Verdict {
		if request.Key == kmsg.Fetch && r.network.Counts()[kmsg.Fetch] > 1 {
			limit.cancel()
			return kafkatest.Drop
		}
		return kafkatest.Forward
	})
	snapshot := &model.Snapshot{Time: time.Now(), Topics: []model.Topic{{Name: model.OffsetsTopic, Leaders: make([]int32, rigPartitions)}}}
	r.reader.startJobs(snapshot, r.focus, limit)
	r.reader.jobs.Wait(t.Context(), nil, r.reader.finishJob)
	log := r.reader.offsetLog(snapshot, false, &r.reader.pasts)
	if covered := log.Covers("billing"); !covered.TimedOut || covered.Pending() || covered.Since.IsZero() || log.Group("billing").Trails[9].Offset != 999 {
		t.Errorf("got %+v", covered)
	}
}

// answerFetches answers the fetches for which answer returns true, with no records.
func (r *rig) answerFetches(answer func(*kmsg.FetchRequest, *kmsg.FetchResponse) bool) {
	r.k.Fake.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		r.k.Fake.KeepControl()
		response := request.ResponseKind().(*kmsg.FetchResponse)
		if !answer(request.(*kmsg.FetchRequest), response) {
			return nil, nil, false
		}
		return response, nil, true
	})
}

func TestEmptyAnswersDoNotEndThePast(t *testing.T) {
	var throttled atomic.Bool
	options := waiting(1 << 20)
	options.OnThrottle = func() { throttled.Store(true) }
	r := newRig(t, options)
	r.focus = onlyBilling
	r.write(time.Now(), classicRecord("billing", 1, 3), classicRecord("billing", 2, 3))
	fetches := 0
	r.answerFetches(func(_ *kmsg.FetchRequest, response *kmsg.FetchResponse) bool {
		if fetches++; fetches == 1 {
			response.ThrottleMillis = 5
		} else {
			response.Topics = []kmsg.FetchResponseTopic{{Topic: model.OffsetsTopic, Partitions: []kmsg.FetchResponseTopicPartition{{Partition: r.partition, HighWatermark: 2}}}}
		}
		return fetches <= 3
	})
	if r.refresh(); !slices.Equal(r.generations(), []int32{1, 2}) || !throttled.Load() {
		t.Errorf("generations %v, throttled %t", r.generations(), throttled.Load())
	}
}

func TestAnUnexpectedErrorSpoilsOnePartitionForAWhile(t *testing.T) {
	r := newRig(t, waiting(1<<20))
	r.write(time.Now(), classicRecord("billing", 1, 3))
	const broken = 7
	var mended atomic.Bool
	r.answerFetches(func(request *kmsg.FetchRequest, response *kmsg.FetchResponse) bool {
		response.Topics = []kmsg.FetchResponseTopic{{Topic: model.OffsetsTopic, Partitions: []kmsg.FetchResponseTopicPartition{{Partition: broken, ErrorCode: kerr.UnknownServerError.Code}}}}
		return !mended.Load() && slices.ContainsFunc(request.Topics[0].Partitions, func(p kmsg.FetchRequestTopicPartition) bool { return p.Partition == broken })
	})
	log := r.refresh().OffsetLog
	for partition, covered := range log.Coverage {
		if failed := partition == broken; covered.Pending() || strings.Contains(covered.Failure, "server error") != failed {
			t.Errorf("partition %d has %+v", partition, covered)
		}
	}
	if log.Closed != "" || !slices.Equal(r.generations(), []int32{1}) {
		t.Errorf("closed %q, generations %v", log.Closed, r.generations())
	}
	mended.Store(true)
	r.reader.partitions[broken].retryAt = time.Now()
	kafkatest.Until(t, "it is read again", func() bool {
		covered := r.refresh().OffsetLog.Coverage[broken]
		return covered.Failure == "" && !covered.ReadAt.IsZero()
	})
}

func TestAGroupIsFoundWhereTheClusterPutsIt(t *testing.T) {
	kafka, redpanda := model.PlacementKafka.Partition("billing", rigPartitions), model.PlacementRedpanda.Partition("billing", rigPartitions)
	for name, c := range map[string]struct {
		clusterID string
		partition int32
		want      model.Placement
		fetches   int
	}{
		"Kafka":                         {"", kafka, model.PlacementKafka, 1},
		"Redpanda":                      {"redpanda.4f1c", redpanda, model.PlacementRedpanda, 1},
		"Redpanda under another id":     {"proxy", redpanda, model.PlacementRedpanda, 3},
		"Kafka under an id of Redpanda": {"redpanda.4f1c", kafka, model.PlacementKafka, 3},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, waiting(1<<20))
			r.focus, r.clusterID, r.partition = onlyBilling, c.clusterID, c.partition
			r.write(time.Now(), classicRecord("billing", 1, 3), commitRecord("billing", 0, 100, 3))
			s := r.refresh()
			if s.OffsetLog.Placement != c.want || len(r.records) != 1 || s.OffsetLog.Covers("billing").Pending() || !s.Groups[0].Rows[0].CommittedAt.Known() {
				t.Errorf("got %+v", s.OffsetLog)
			}
			if fetches := r.network.Counts()[kmsg.Fetch]; fetches > c.fetches {
				t.Errorf("%d fetches", fetches)
			}
		})
	}
	t.Run("a rule that we do not know is said", func(t *testing.T) {
		r := newRig(t, waiting(1<<20))
		for r.partition == kafka || r.partition == redpanda {
			r.partition = (r.partition + 1) % rigPartitions
		}
		r.write(time.Now(), classicRecord("billing", 1, 3))
		if closed := r.refresh().OffsetLog.Closed; !strings.Contains(closed, "rule that lagtop does not know") {
			t.Errorf("got %q", closed)
		}
	})
}

func TestAPartitionThatNeverSendsRecordsHoldsUpNoOther(t *testing.T) {
	r := newRig(t, waiting(1<<20))
	r.focus.Named = []string{"billing"}
	r.write(time.Now(), classicRecord("billing", 1, 3))
	silent := r.partition
	r.partition = model.OffsetsPartition("shipping", rigPartitions)
	r.write(time.Now(), classicRecord("shipping", 7, 3))
	r.answerFetches(func(request *kmsg.FetchRequest, response *kmsg.FetchResponse) bool {
		response.Topics = []kmsg.FetchResponseTopic{{Topic: model.OffsetsTopic, Partitions: []kmsg.FetchResponseTopicPartition{{Partition: silent, HighWatermark: 1}}}}
		return request.Topics[0].Partitions[0].Partition == silent
	})
	if covered := r.refresh().OffsetLog.Covers("billing"); !strings.Contains(covered.Failure, "no records") || !covered.ReadAt.IsZero() || !slices.Equal(r.generations(), []int32{7}) {
		t.Errorf("billing has %+v, and the generations are %v", covered, r.generations())
	}
}
