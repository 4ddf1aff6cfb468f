package window

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/decode/filter"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
	"lagtop/model/consumer"
)

func inOrder(state *consumer.State) bool {
	return slices.IsSortedFunc(state.Entries, func(a, b *consumer.Entry) int { return int(a.Timestamp - b.Timestamp) })
}

func wantOrder(t *testing.T, state *consumer.State) {
	t.Helper()
	if !inOrder(state) || state.OutOfOrder || len(state.Notes) > 0 {
		t.Errorf("in order: %v; said to be out of order: %v; notes: %v", inOrder(state), state.OutOfOrder, state.Notes)
	}
}

func wantDisorderSaid(t *testing.T, state *consumer.State, why absence) {
	t.Helper()
	if inOrder(state) || !state.OutOfOrder || !hasNote(state, string(why)) {
		t.Errorf("in order: %v; said to be out of order: %v; notes: %v", inOrder(state), state.OutOfOrder, state.Notes)
	}
}

// twoLeaders makes a topic of two partitions on two brokers, and holds the fetches of the second until release.
func (r *rig) twoLeaders() (topic string, release func()) {
	topic = r.kafka.Topic(r.t, 2)
	for p := range int32(2) {
		if err := r.kafka.Fake.MoveTopicPartition(topic, p, p); err != nil {
			r.t.Fatal(err)
		}
	}
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	r.t.Cleanup(release)
	r.proxy.Intercept(func(request kafkatest.Request) kafkatest.Verdict {
		decoded, _ := request.Decode()
		if fetch, ok := decoded.(*kmsg.FetchRequest); ok && fetch.Topics[0].Partitions[0].Partition == 1 {
			<-released
		}
		return kafkatest.Forward
	})
	return topic, release
}

func TestManyFullQueuesStayInOrder(t *testing.T) {
	const partitions, records = 24, 24 * 7
	r := newRig(t)
	topic := r.kafka.Topic(t, partitions)
	// Five records fill a queue's share, and six would take the queues together over their cap.
	r.interleave(topic, partitions, records, queueBytes/partitions*2/11)
	r.open(topic)
	wantOrder(t, r.listed(records))
}

func TestTheMergeWaitsForALeader(t *testing.T) {
	r := newRig(t, kfake.NumBrokers(2))
	topic, release := r.twoLeaders()
	r.interleave(topic, 2, 20, 1)
	r.open(topic)
	kafkatest.Until(t, "the first partition has been fetched", func() (fetched bool) {
		_ = r.loop.Call(func() error { fetched = r.queued > 0 || len(r.list.Entries()) > 0; return nil })
		return fetched
	})
	release()
	wantOrder(t, r.listed(20))
}

func TestASlowLeaderIsPassedOverAndThatIsSaid(t *testing.T) {
	r := newRig(t, kfake.NumBrokers(2))
	topic, release := r.twoLeaders()
	r.interleave(topic, 2, 20, 1)
	r.timeout, r.options.Settings.Fetch.MaxWait = time.Second, time.Minute
	r.open(topic)
	if state := r.listed(10); state.Partitions[0].Slow || !state.Partitions[1].Slow {
		t.Errorf("the partitions are %+v", state.Partitions)
	}
	release()
	wantDisorderSaid(t, r.listed(20), slow)

	r.Seek(consumer.Seek{Start: consumer.Start{Kind: consumer.AtBeginning}})
	r.until("it is in order again", func(s *consumer.State) bool { return len(s.Entries) == 20 && inOrder(s) && !s.OutOfOrder })
}

func TestResumingAPartitionIsSaidToCostTheOrder(t *testing.T) {
	r := newRig(t)
	topic := r.kafka.Topic(t, 2)
	r.interleave(topic, 2, 20, 1)
	r.open(topic)
	r.listed(20)
	r.Look(consumer.View{})
	r.Isolate(model.TopicPartition{Topic: topic})
	r.listed(10)
	r.Pause(false)
	wantDisorderSaid(t, r.listed(20), paused)
}

func TestAFilterListsItsMatchesInOrder(t *testing.T) {
	r := newRig(t)
	topic := r.kafka.Topic(t, 2)
	r.interleave(topic, 2, 4000, 100)
	r.options.Settings.Fetch.PartitionBytes = 10_000
	r.open(topic)
	sparse, err := filter.Parse(".partition == 0 and .offset % 100 == 0 or .offset == 1500")
	if err != nil {
		t.Fatal(err)
	}
	r.Filter(sparse)
	wantOrder(t, r.until("all is scanned", func(s *consumer.State) bool { return s.Filter.Scanned == 4000 && len(s.Entries) == 21 }))
}

func TestAPartitionThatIsNotAskedIsNotSlow(t *testing.T) {
	r := newRig(t)
	topic := r.kafka.Topic(t, 1)
	// Each fetch brings one batch, which fills the list. A filter then fetches no more.
	for range 3 {
		r.interleave(topic, 1, 100, 100)
	}
	r.options.Settings.Fetch.PartitionBytes = 1
	r.open(topic)
	all, _ := filter.Parse("true")
	r.Filter(all)
	r.until("the list is full", func(s *consumer.State) bool { return s.Filter.Matched > 0 && len(s.Entries) > 0 })
	_ = r.loop.Call(func() error {
		if since := r.queue(r.loop.Partitions()[0]).awaitedAt; !since.IsZero() {
			t.Error("the time after which it counts as slow is running")
		}
		return nil
	})
}
