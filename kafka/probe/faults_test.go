package probe_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
)

// newBacklog has one partition whose first unread record is seven hours old.
func newBacklog(t *testing.T) *watcher {
	t.Parallel()
	w := newWatcher(t, kafkatest.Embedded(t))
	w.CreateTopic(w, w.topic, 1)
	w.Produce(w, hourly(w.topic, 0, 10)...)
	w.Commit(w, w.group, w.topic, 4)
	return w
}

func TestAnEmptyAnswerIsNotTheEndOfTheSearch(t *testing.T) {
	for name, fill := range map[string]func(*kmsg.FetchResponse, string){
		"tiered storage": func(response *kmsg.FetchResponse, topic string) {
			response.Topics = []kmsg.FetchResponseTopic{{Topic: topic, Partitions: []kmsg.FetchResponseTopicPartition{{HighWatermark: 10, LastStableOffset: 10}}}}
		},
		"a quota": func(response *kmsg.FetchResponse, _ string) { response.ThrottleMillis = 5 },
	} {
		t.Run(name, func(t *testing.T) {
			w := newBacklog(t)
			w.Fake.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				response := request.ResponseKind().(*kmsg.FetchResponse)
				fill(response, w.topic)
				return response, nil, true
			})
			if head := w.shows("lag 6 of 6, age 7h").Group(w.group).Rows[0].Head; !head.Read() || w.fetches() != 2 {
				t.Errorf("got %+v after %d fetches", head, w.fetches())
			}
		})
	}
}

func TestARefreshDoesNotWaitForABatchToBeDecompressed(t *testing.T) {
	w := newBacklog(t)
	snapshot, err := w.poller.Read(t.Context(), model.Focus{Named: w.groups, Only: true})
	if err != nil {
		t.Fatal(err)
	}
	scanning, stopWaiting := context.WithCancel(t.Context())
	resume := make(chan struct{})
	w.probe.BeforeScan(func() { stopWaiting(); <-resume })
	returned := make(chan struct{})
	go func() { w.probe.Annotate(scanning, snapshot, w.focus); close(returned) }()
	kafkatest.Until(t, "the refresh ends while the batch is being decompressed", func() bool {
		select {
		case <-returned:
			return true
		default:
			return false
		}
	})
	close(resume)
	kafkatest.Until(t, "a later refresh has the age", func() bool { return w.refresh().Group(w.group).Rows[0].Head.Read() })
}

func TestSmallRecordsOfAFullTopicCostLittle(t *testing.T) {
	t.Parallel()
	const partitions = 20
	w := newWatcher(t, kafkatest.Embedded(t))
	w.CreateTopic(w, w.topic, partitions)
	for range 20 {
		records := kafkatest.Records(w.topic, 0, partitions)
		for p, record := range records {
			record.Partition, record.Value = int32(p), make([]byte, 1000)
		}
		w.Produce(w, records...)
	}
	w.Commit(w, w.group, w.topic, make([]int64, partitions)...)
	if read, bytes := rowsRead(w.refresh().Group(w.group)), w.proxy.AnswerBytes()[kmsg.Fetch]; read != partitions || w.fetches() != 1 || bytes > partitions*2200 {
		t.Errorf("%d rows were read by %d fetches of %d bytes", read, w.fetches(), bytes)
	}
}

func TestMoreBacklogsThanAreQueuedAtOnceAllGetAnAgeAndKeepIt(t *testing.T) {
	const groups, partitions = 100, 60
	for name, mayRead := range map[string]bool{"read": true, "estimated": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWatcher(t, kafkatest.Embedded(t))
			w.CreateTopic(w, w.topic, partitions)
			for p := range int32(partitions) {
				w.FillAt(w, w.topic, p, 2*groups, hoursAgo(3))
			}
			w.groups = nil
			for n := range int64(groups) {
				w.groups = append(w.groups, fmt.Sprint("group-", n))
				w.Commit(w, w.groups[n], w.topic, slices.Repeat([]int64{n}, partitions)...)
			}
			if !mayRead {
				w.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.TopicAuthorizationFailed, Count: -1})
			}
			aged, read := 0, 0
			for aged < groups*partitions {
				before, s := aged, w.refresh()
				aged, read = 0, 0
				for i := range s.Groups {
					read += rowsRead(&s.Groups[i])
					aged += len(slices.DeleteFunc(slices.Clone(s.Groups[i].Rows), func(r model.Row) bool { return !r.Head.Time.Known() }))
				}
				if aged < before || w.refreshes > 100 {
					t.Fatalf("after %d refreshes %d rows have an age, and %d had", w.refreshes, aged, before)
				}
			}
			if (read > 0) != mayRead {
				t.Errorf("%d rows were read", read)
			}
		})
	}
}
