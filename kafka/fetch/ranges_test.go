package fetch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// fixture reads one topic through a proxy that counts the requests.
type fixture struct {
	*testing.T
	*kafkatest.Cluster
	topic  string
	proxy  *kafkatest.Proxy
	reader *Reader
}

func newFixture(t *testing.T, k *kafkatest.Cluster, partitions int32) *fixture {
	f := &fixture{T: t, Cluster: k, topic: k.Topic(t, partitions), proxy: k.Proxy(t)}
	pool := conn.New(conn.Settings{Bootstrap: []string{f.proxy.Addr}, ClientID: f.topic, Timeout: kafkatest.Timeout}).NewPool(0)
	t.Cleanup(pool.Close)
	f.reader = NewReader(pool)
	return f
}

// fill writes batches of one record of that size to the first n partitions.
func (f *fixture) fill(partitions int32, batches, size int) {
	for range batches {
		var records []*kgo.Record
		for p := range partitions {
			value := make([]byte, size)
			_, _ = rand.Read(value)
			records = append(records, &kgo.Record{Topic: f.topic, Partition: p, Value: value})
		}
		f.Produce(f, records...)
	}
}

func (f *fixture) span(partition int32, from, until int64) Range {
	return Range{TopicPartition: model.TopicPartition{Topic: f.topic, Partition: partition}, From: from, Until: until}
}

func (f *fixture) spans(partitions int32, from, until int64) (ranges []Range) {
	for p := range partitions {
		ranges = append(ranges, f.span(p, from, until))
	}
	return ranges
}

// offsets reads the ranges, and returns the offsets of each.
func (f *fixture) offsets(limits Limits, ranges ...Range) ([][]int64, []error) {
	got := make([][]int64, len(ranges))
	errs := f.reader.Ranges(f.Context(), ranges, limits, func(i int, record *model.Record) bool {
		got[i] = append(got[i], record.Offset)
		return true
	})
	return got, errs
}

func (f *fixture) reads(want string, limits Limits, ranges ...Range) {
	f.Helper()
	if got, errs := f.offsets(limits, ranges...); fmt.Sprint(got) != want || errors.Join(errs...) != nil {
		f.Errorf("got %v and %v, want %s", got, errors.Join(errs...), want)
	}
}

func (f *fixture) costsAtMost(fetches, bytes int) {
	f.Helper()
	if n, size := f.proxy.Counts()[kmsg.Fetch], f.proxy.AnswerBytes()[kmsg.Fetch]; n > fetches || size > bytes {
		f.Errorf("%d fetches brought %d bytes, want at most %d and %d", n, size, fetches, bytes)
	}
}

// answerFetches has the embedded cluster answer the next n fetches with no records.
func (f *fixture) answerFetches(n int, fill func(*kmsg.FetchRequest, *kmsg.FetchResponse)) {
	f.Fake.ControlKey(kmsg.Fetch.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		if n--; n > 0 {
			f.Fake.KeepControl()
		} else {
			f.Fake.DropControl()
		}
		response := r.ResponseKind().(*kmsg.FetchResponse)
		fill(r.(*kmsg.FetchRequest), response)
		return response, nil, true
	})
}

// emptyBefore answers as tiered storage may: no records and no error, in a log that ends at end.
func emptyBefore(end int64) func(*kmsg.FetchRequest, *kmsg.FetchResponse) {
	return func(request *kmsg.FetchRequest, response *kmsg.FetchResponse) {
		for _, asked := range request.Topics {
			topic := kmsg.FetchResponseTopic{Topic: asked.Topic}
			for _, p := range asked.Partitions {
				topic.Partitions = append(topic.Partitions, kmsg.FetchResponseTopicPartition{Partition: p.Partition, HighWatermark: end, LastStableOffset: end})
			}
			response.Topics = append(response.Topics, topic)
		}
	}
}

// onAnyCluster holds what must be true of the embedded cluster and of Apache Kafka, with that many brokers.
func onAnyCluster(t *testing.T, k *kafkatest.Cluster, brokers int) {
	t.Run("the last record of 200 partitions is one fetch a broker", func(t *testing.T) {
		f := newFixture(t, k, 200)
		f.fill(200, 3, 100)
		offsets, errs := f.reader.Last(t.Context(), f.spans(200, 0, 3), 1, Limits{})
		if !slices.Equal(offsets, slices.Repeat([]int64{2}, 200)) || errors.Join(errs...) != nil {
			t.Errorf("got %v and %v", offsets, errors.Join(errs...))
		}
		f.costsAtMost(brokers, 200*250)
	})
	t.Run("batches larger than the guess take one more fetch", func(t *testing.T) {
		f := newFixture(t, k, 30)
		f.fill(30, 3, 50_000)
		f.reads(fmt.Sprint(slices.Repeat([][]int64{{1}}, 30)), Limits{}, f.spans(30, 1, 2)...)
		f.costsAtMost(2*brokers, 30*65_000)
	})
	t.Run("one record of a full partition costs about one record", func(t *testing.T) {
		f := newFixture(t, k, 1)
		f.fill(1, 40, 2000)
		f.reads("[[7]]", Limits{}, f.span(0, 7, 8))
		open := f.span(0, 9, 40)
		open.Expected = 1
		f.reader.Ranges(t.Context(), []Range{open}, Limits{}, func(int, *model.Record) bool { return false })
		f.costsAtMost(2, 2*2300)
	})
	t.Run("ranges may share a partition, be empty, or pass the end", func(t *testing.T) {
		f := newFixture(t, k, 2)
		f.fill(2, 5, 3000)
		f.reads("[[3 4] [0 1] [] [] [0 1 2 3 4]]", Limits{MaxBytes: 4000}, f.span(0, 3, 99), f.span(0, 0, 2), f.span(1, 2, 2), f.span(1, 5, 9), f.span(1, 0, 5))
	})
	t.Run("one range's error spoils no other", func(t *testing.T) {
		f := newFixture(t, k, 2)
		f.fill(2, 2, 10)
		got, errs := f.offsets(Limits{}, f.span(0, 50, 60), f.span(1, 0, 2))
		if fmt.Sprint(got) != "[[] [0 1]]" || !admin.OutOfRange(errs[0]) || errs[1] != nil {
			t.Errorf("got %v and %v", got, errs)
		}
	})
	t.Run("the last records are not markers or aborted ones", func(t *testing.T) {
		f := newFixture(t, k, 2)
		f.Fill(t, f.topic, 0, 4)
		f.Begin(t, kafkatest.Records(f.topic, 0, 20)...).Abort(t)
		f.Begin(t, slices.Concat(kafkatest.Records(f.topic, 0, 1), kafkatest.Records(f.topic, 1, 2))...).Commit(t)
		kafkatest.Until(t, "the transactions are over", func() bool { return f.Stable(t, f.topic, 0) == 27 && f.Stable(t, f.topic, 1) == 3 })
		offsets, errs := f.reader.Last(t.Context(), []Range{f.span(0, 0, 27), f.span(1, 0, 3)}, 3, Limits{ReadCommitted: true})
		if !slices.Equal(offsets, []int64{2, 0}) || errors.Join(errs...) != nil {
			t.Errorf("got %v and %v", offsets, errs)
		}
	})
}

func TestRangesOnTheEmbeddedCluster(t *testing.T) {
	t.Parallel()
	onAnyCluster(t, kafkatest.Embedded(t, kfake.NumBrokers(3)), 3)
}

func TestAThrottledFetchIsReportedAndRepeated(t *testing.T) {
	t.Parallel()
	f := newFixture(t, kafkatest.Embedded(t), 1)
	f.fill(1, 3, 10)
	const refusals = 2 * maxEmptyAnswers
	f.answerFetches(refusals, func(_ *kmsg.FetchRequest, response *kmsg.FetchResponse) { response.ThrottleMillis = 2 })
	var throttled atomic.Int64
	f.reads("[[0 1 2]]", Limits{OnThrottle: func(d time.Duration) { throttled.Add(d.Milliseconds()) }}, f.span(0, 0, 3))
	if throttled.Load() != 2*refusals {
		t.Errorf("%d ms of throttling were reported", throttled.Load())
	}
}

func TestAnEmptyAnswerDoesNotEndARange(t *testing.T) {
	t.Parallel()
	f := newFixture(t, kafkatest.Embedded(t), 2)
	f.reader.firstBackoff = time.Microsecond
	f.fill(2, 3, 10)
	f.answerFetches(3, emptyBefore(3))
	f.reads("[[0 1 2] [1 2]]", Limits{}, f.span(0, 0, 3), f.span(1, 1, 3))

	f.answerFetches(3, emptyBefore(3))
	if offsets, errs := f.reader.Last(t.Context(), f.spans(2, 0, 3), 2, Limits{}); !slices.Equal(offsets, []int64{1, 1}) || errors.Join(errs...) != nil {
		t.Errorf("the last two start at %v, with %v", offsets, errs)
	}

	f.answerFetches(1000, emptyBefore(3))
	if _, errs := f.offsets(Limits{}, f.span(0, 0, 3)); !errors.Is(errs[0], ErrNoProgress) {
		t.Errorf("a broker that never sends records gives %v", errs[0])
	}
}

func TestARangeFollowsItsLeaderAndEndsWithItsContext(t *testing.T) {
	t.Parallel()
	f := newFixture(t, kafkatest.Embedded(t, kfake.NumBrokers(2)), 1)
	f.fill(1, 4, 3000)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var got []int64
	errs := f.reader.Ranges(ctx, f.spans(1, 0, 4), Limits{MaxBytes: 1}, func(_ int, record *model.Record) bool {
		if got = append(got, record.Offset); len(got) == 3 {
			cancel()
		}
		return f.Fake.MoveTopicPartition(f.topic, 0, 1-f.Fake.LeaderFor(f.topic, 0)) == nil
	})
	if !slices.Equal(got, []int64{0, 1, 2}) || !errors.Is(errs[0], context.Canceled) {
		t.Errorf("got %v and %v", got, errs)
	}
}
