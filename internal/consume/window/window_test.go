package window

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/consume"
	"lagtop/internal/decode"
	"lagtop/internal/decode/registry"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/model"
	"lagtop/model/consumer"
)

// rig is a window on an embedded cluster, behind a proxy.
type rig struct {
	*Window
	t       *testing.T
	kafka   *kafkatest.Cluster
	proxy   *kafkatest.Proxy
	ctx     context.Context
	timeout time.Duration
	choice  decode.Choice
	options consume.Options
}

func newRig(t *testing.T, opts ...kfake.Opt) *rig {
	t.Parallel()
	k := kafkatest.Embedded(t, opts...)
	return &rig{
		t: t, kafka: k, proxy: k.Proxy(t), ctx: t.Context(), timeout: time.Minute,
		options: consume.Options{Settings: consume.DefaultSettings(), StateDir: t.TempDir(), Interval: 50 * time.Millisecond},
	}
}

func (r *rig) open(topics ...string) {
	r.t.Helper()
	for _, topic := range topics {
		r.options.Topics = append(r.options.Topics, model.Selection{Topic: topic})
	}
	formats, err := decode.New(r.ctx, r.choice, nil, registry.Settings{})
	if err != nil {
		r.t.Fatal(err)
	}
	set := NewSet(r.ctx, conn.New(conn.Settings{Bootstrap: []string{r.proxy.Addr}, ClientID: "lagtop", Timeout: r.timeout}), formats)
	r.Window = set.Open(r.options, model.Maybe[model.TopicPartition]{})
	r.t.Cleanup(func() { _ = set.Close() })
}

func (r *rig) until(what string, holds func(*consumer.State) bool) (state *consumer.State) {
	r.t.Helper()
	for deadline := time.After(kafkatest.Timeout); ; {
		if state = r.State(); holds(state) {
			return state
		}
		select {
		case <-r.changed:
		case <-deadline:
			r.t.Fatalf("still waiting until %s, with %d entries and the notes %v", what, len(state.Entries), state.Notes)
		}
	}
}

// listed follows the end until the list has that many entries.
func (r *rig) listed(n int) *consumer.State {
	r.t.Helper()
	r.Look(consumer.View{Loads: r.State().Loads, Rows: 10, Following: true})
	return r.until("the list is complete", func(s *consumer.State) bool { return len(s.Entries) == n })
}

// interleave writes n records of that size in turn to the partitions, each later than the last.
func (r *rig) interleave(topic string, partitions, n, size int) {
	began, value := time.Now().Add(-time.Hour), bytes.Repeat([]byte("x"), size)
	records := make([]*kgo.Record, n)
	for i := range records {
		records[i] = &kgo.Record{Topic: topic, Partition: int32(i % partitions), Value: value, Timestamp: began.Add(time.Duration(i) * time.Millisecond)}
	}
	r.kafka.Produce(r.t, records...)
}

func hasNote(state *consumer.State, text string) bool {
	return slices.ContainsFunc(state.Notes, func(note consumer.Note) bool { return strings.Contains(note.Text, text) })
}

func TestAMemberLeavesWhenTheContextEnds(t *testing.T) {
	r := newRig(t)
	var signal context.CancelFunc
	r.ctx, signal = context.WithCancel(r.ctx)
	defer signal()
	r.options.Group, r.options.Join = "billing", &consumer.JoinPlan{Group: "billing", Assignors: []string{"range"}}
	r.open(r.kafka.Topic(t, 1))
	r.until("it has joined", func(s *consumer.State) bool { return s.Membership.Settled })
	signal()
	r.kafka.AwaitState(t, "billing", "Empty")
	if r.proxy.Counts()[kmsg.LeaveGroup] != 1 {
		t.Errorf("it sent %v", r.proxy.Counts())
	}
}

func TestADeletedTopicLeavesTheList(t *testing.T) {
	r := newRig(t)
	kept, deleted := r.kafka.Topic(t, 1), r.kafka.Topic(t, 2)
	r.kafka.Fill(t, kept, 0, 3)
	r.kafka.Fill(t, deleted, 1, 4)
	r.options.Include, _ = consume.Include(".*")
	r.open()
	before := r.listed(7)
	r.kafka.DeleteTopic(t, deleted)
	state := r.listed(3)
	if len(state.Partitions) != 1 || !hasNote(state, deleted+" is gone") {
		t.Errorf("it reads %v, with the notes %v", state.Partitions, state.Notes)
	}

	// A frame of the old topic may be drawn after a new one of that name has come.
	r.kafka.CreateTopic(t, deleted, 2)
	r.kafka.Fill(t, deleted, 1, 2)
	r.listed(5)
	r.Seen(before.Entries)
	if unseen := r.Unseen(model.TopicPartition{Topic: deleted, Partition: 1}, 0, 2); unseen != 2 {
		t.Errorf("%d of the new topic's 2 records count as unseen", unseen)
	}
}

func TestTheLastRecordsOfManyPartitionsTakeFewFetches(t *testing.T) {
	const partitions, maxFetches = 200, 12
	r := newRig(t)
	topic := r.kafka.Topic(t, partitions)
	r.interleave(topic, partitions, 40*partitions, 1)
	r.options.From, r.options.Settings.Fetch.MaxWait = consumer.Start{Kind: consumer.AtLast, N: 1}, time.Minute
	// measure counts the fetches of an action, once the list has that many entries.
	measure := func(what string, entries int, action func()) {
		before := r.proxy.Counts()[kmsg.Fetch]
		action()
		r.until(what, func(s *consumer.State) bool { return len(s.Entries) == entries })
		if fetches := r.proxy.Counts()[kmsg.Fetch] - before; fetches > maxFetches {
			t.Errorf("%s took %d fetches", what, fetches)
		}
	}
	measure("--from -1", partitions, func() { r.open(topic); r.listed(partitions) })
	measure("going up", 40*partitions, r.Earlier)
	r.Look(consumer.View{})
	r.Seek(consumer.Seek{Start: consumer.Start{Kind: consumer.AtBeginning}})
	loads := r.until("it is at the beginning", func(s *consumer.State) bool { return len(s.Entries) == 500 }).Loads
	measure("the jump to the end", minRows*partitions, func() {
		r.Tail()
		r.Look(consumer.View{Loads: loads + 1, Following: true})
	})
}

func TestTheBufferIsCappedAndWhatLeftItComesBack(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves 150 MB three times")
	}
	const count, size = 1500, 100_000
	k := kafkatest.Embedded(t)
	topic := k.Topic(t, 1)
	records, value := kafkatest.Records(topic, 0, count), bytes.Repeat([]byte("x"), size)
	for _, r := range records {
		r.Value = value
	}
	k.ProduceWith(t, []kgo.Opt{kgo.ProducerLinger(0)}, records...)

	formats, _ := decode.New(t.Context(), decode.Choice{}, nil, registry.Settings{})
	cluster := conn.New(conn.Settings{Bootstrap: []string{k.Addr}, ClientID: "lagtop", Timeout: time.Minute})
	options := consume.Options{Topics: []model.Selection{{Topic: topic}}, Settings: consume.DefaultSettings(), Interval: time.Second}
	w := NewSet(t.Context(), cluster, formats).Open(options, model.Maybe[model.TopicPartition]{})
	defer w.Close()

	// await checks every state on the way to one whose list has that offset.
	await := func(offset int64, each func(*consumer.State)) {
		for deadline := time.Now().Add(kafkatest.Timeout); w.Await() && time.Now().Before(deadline); {
			state, weight, found := w.State(), 0, false
			for i, e := range state.Entries {
				if weight, found = weight+e.Weight(), found || e.Offset == offset; i > 0 && e.Offset != state.Entries[i-1].Offset+1 {
					t.Fatalf("offset %d follows %d", e.Offset, state.Entries[i-1].Offset)
				}
			}
			if weight > listBytes {
				t.Fatalf("the list weighs %d", weight)
			}
			if found {
				return
			}
			each(state)
		}
		t.Fatalf("offset %d never came", offset)
	}
	follow := func(state *consumer.State) { w.Look(consumer.View{Loads: state.Loads, Rows: 10, Following: true}) }
	await(count-1, follow)
	await(0, func(state *consumer.State) {
		w.Look(consumer.View{Loads: state.Loads, First: state.Entries[0].Seq, Cursor: state.Entries[0].Seq, Rows: 10})
		w.Earlier()
	})
	await(count-1, follow)
}

func TestRecordsThatAreSeenDuringARebalanceAreCommittedAfterIt(t *testing.T) {
	r := newRig(t)
	topic := r.kafka.Topic(t, 1)
	r.kafka.Fill(t, topic, 0, 3)
	r.options.Group, r.options.Join, r.options.Commit = "billing", &consumer.JoinPlan{Group: "billing", Assignors: []string{"range"}}, consumer.Sync
	r.options.Include, _ = consume.Include(".*")
	r.open()
	entries := r.listed(3).Entries

	rejoining, seen := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(rejoining); <-seen })
	r.proxy.Intercept(func(request kafkatest.Request) kafkatest.Verdict {
		if request.Key == kmsg.JoinGroup {
			hold()
		}
		return kafkatest.Forward
	})
	r.kafka.Topic(t, 1)
	<-rejoining
	r.Seen(entries)
	close(seen)
	kafkatest.Until(t, "the three records are committed", func() bool { return r.kafka.Committed(t, "billing", topic, 0) == 3 })
}
