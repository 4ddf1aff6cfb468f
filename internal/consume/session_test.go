package consume

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
)

// rig is a session behind a proxy. Its output takes every record, and delivers only when the test says so.
type rig struct {
	*Session
	t            *testing.T
	kafka        *kafkatest.Cluster
	proxy        *kafkatest.Proxy
	topic, group string

	mu       sync.Mutex
	state    *consumer.State
	entries  []*consumer.Entry
	notes    []string
	degraded []error
}

// newRig has a topic of ten records, and a group that has committed two.
func newRig(t *testing.T) *rig {
	t.Parallel()
	k := kafkatest.Embedded(t)
	r := &rig{t: t, kafka: k, proxy: k.Proxy(t), topic: k.Topic(t, 1), group: "billing"}
	k.Fill(t, r.topic, 0, 10)
	k.Commit(t, r.group, r.topic, 2)
	return r
}

// start returns once the topic has been read. A flush lasts at most 50 ms.
func (r *rig) start(timeout time.Duration, change func(*Options)) {
	options := Options{
		Topics: []model.Selection{{Topic: r.topic}}, Group: r.group,
		Settings: DefaultSettings(), StateDir: r.t.TempDir(), Interval: 20 * time.Millisecond,
	}
	options.Settings.SessionTimeout = 150 * time.Millisecond
	if change != nil {
		change(&options)
	}
	client := NewClient(conn.New(conn.Settings{Bootstrap: []string{r.proxy.Addr}, ClientID: "lagtop", Timeout: timeout}), options)
	r.Session, _ = client.NewSession(r)
	client.Start()
	r.t.Cleanup(func() { _ = r.Close(); client.Close() })
	r.until("the topic has been read", func() bool { return r.entry(r.topic, 9) != nil })
}

func (r *rig) startWithShortTimeout() {
	if testing.Short() {
		r.t.Skip("it waits for a timeout")
	}
	r.start(time.Second, nil)
}

func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	kafkatest.Until(r.t, what, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return holds()
	})
}

func (r *rig) entry(topic string, offset int64) *consumer.Entry {
	if i := slices.IndexFunc(r.entries, func(e *consumer.Entry) bool { return e.Topic == topic && e.Offset == offset }); i >= 0 {
		return r.entries[i]
	}
	return nil
}

func (r *rig) plan(offset int64) consumer.CommitPlan {
	r.t.Helper()
	plan, err := r.PlanCommitThrough(func() []*consumer.Entry { return []*consumer.Entry{r.entry(r.topic, offset)} })
	if err != nil {
		r.t.Fatal(err)
	}
	return plan
}

func (r *rig) deliver(topic string, through int64) {
	r.loop.Post(func() { r.loop.Delivered(r.loop.Partition(model.TopicPartition{Topic: topic}), 0, through) })
}

// holdCommitAnswers keeps the answers to commits until release. held closes with the first.
func (r *rig) holdCommitAnswers() (held <-chan struct{}, release func()) {
	holding, released := make(chan struct{}), make(chan struct{})
	hold, release := sync.OnceFunc(func() { close(holding) }), sync.OnceFunc(func() { close(released) })
	r.t.Cleanup(release)
	r.proxy.InterceptAnswers(func(request kafkatest.Request) {
		if request.Key == kmsg.OffsetCommit {
			hold()
			<-released
		}
	})
	return holding, release
}

// closeAfterFlushLimit closes the session, and calls late once that has stopped waiting for its flush.
func (r *rig) closeAfterFlushLimit(late func()) error {
	closed := make(chan error, 1)
	go func() { closed <- r.Close() }()
	kafkatest.Until(r.t, "the flush has expired", func() bool {
		expired := true
		_ = r.loop.Call(func() error { expired = r.loop.commits.lastFlushExpired; return nil })
		return expired
	})
	late()
	return <-closed
}

func (r *rig) drop(key kmsg.Key) {
	r.proxy.Intercept(func(request kafkatest.Request) kafkatest.Verdict {
		if request.Key == key {
			return kafkatest.Drop
		}
		return kafkatest.Forward
	})
}

func (r *rig) wantCommit(want int64) {
	r.t.Helper()
	if got := r.kafka.Committed(r.t, r.group, r.topic, 0); got != want {
		r.t.Errorf("the commit is at %d, want %d", got, want)
	}
}

func (r *rig) locked(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (*rig) FetchBytes(*Partition) int            { return 1 << 20 }
func (*rig) Reset(*Partition)                     {}
func (*rig) Revoking(_ []*Partition, done func()) { done() }
func (*rig) Revoked(*Partition)                   {}
func (*rig) Removed(*Partition)                   {}
func (*rig) Step()                                {}
func (r *rig) Publish()                           { r.locked(func() { r.state = r.loop.State() }) }
func (r *rig) Note(note consumer.Note)            { r.locked(func() { r.notes = append(r.notes, note.Text) }) }
func (r *rig) Degraded(err error)                 { r.locked(func() { r.degraded = append(r.degraded, err) }) }

func (r *rig) Decoder(p *Partition) DecodeFunc {
	incarnation := p.Incarnation
	return func(_ context.Context, decoder *fetch.Decoder, part *fetch.Part) Decoded {
		var entries []*consumer.Entry
		decoded := Decoded{Next: part.Next, Accept: func() { r.locked(func() { r.entries = append(r.entries, entries...) }) }}
		for i := range part.Batches {
			for record := range decoder.Records(&part.Batches[i]) {
				entries = append(entries, &consumer.Entry{Record: record.Clone(), Incarnation: incarnation})
				decoded.Offsets = append(decoded.Offsets, record.Offset)
			}
		}
		return decoded
	}
}

func wantReport(t *testing.T, report consumer.CommitReport, severity consumer.Severity, text string) {
	t.Helper()
	if notes := report.Notes(); len(notes) != 1 || notes[0].Severity != severity || !strings.Contains(notes[0].Text, text) {
		t.Errorf("want %q with severity %d, got %+v", text, severity, notes)
	}
}

func TestAConfirmedCommitOutlastsClose(t *testing.T) {
	r := newRig(t)
	r.start(time.Minute, nil)
	_, release := r.holdCommitAnswers()
	report := r.Commit(r.plan(5))
	if err := r.closeAfterFlushLimit(release); err != nil {
		t.Error(err)
	}
	wantReport(t, report(), consumer.Success, "at 6, and read it back")
	r.wantCommit(6)
}

func TestACommitThatSomebodyOvertookIsRefused(t *testing.T) {
	r := newRig(t)
	r.start(time.Minute, nil)
	plan := r.plan(5)
	r.kafka.Commit(t, r.group, r.topic, 3)
	wantReport(t, r.Commit(plan)(), consumer.Failure, "commit refused: the commit of")
	r.wantCommit(3)
}

func TestACommitAfterCloseIsNotSent(t *testing.T) {
	r := newRig(t)
	r.start(time.Minute, nil)
	plan := r.plan(5)
	_ = r.Close()
	wantReport(t, r.Commit(plan)(), consumer.Failure, "commit not sent")
	r.wantCommit(2)
}

func TestACommitWhoseAnswerNeverComesIsReadBack(t *testing.T) {
	r := newRig(t)
	r.startWithShortTimeout()
	r.holdCommitAnswers()
	wantReport(t, r.Commit(r.plan(5))(), consumer.Success, "read it back")
}

func TestACommitThatIsLostOnTheWayIsUnknown(t *testing.T) {
	r := newRig(t)
	r.startWithShortTimeout()
	r.drop(kmsg.OffsetCommit)
	wantReport(t, r.Commit(r.plan(5))(), consumer.Failure, "it is unknown whether")
}

func TestALateAnswerToTheLastCommitIsNoFailure(t *testing.T) {
	r := newRig(t)
	r.start(time.Minute, func(o *Options) { o.Commit = consumer.Async })
	held, release := r.holdCommitAnswers()
	r.deliver(r.topic, 5)
	<-held
	if err := r.closeAfterFlushLimit(release); err != nil {
		t.Error(err)
	}
	r.wantCommit(6)
}

func TestALastCommitBehindALateOneIsNotSent(t *testing.T) {
	r := newRig(t)
	r.start(time.Minute, func(o *Options) { o.Commit = consumer.Async })
	held, release := r.holdCommitAnswers()
	r.deliver(r.topic, 5)
	<-held
	r.deliver(r.topic, 7)
	if err := r.closeAfterFlushLimit(release); err == nil || !strings.Contains(err.Error(), "the last commit was not sent") {
		t.Errorf("closing gave %v", err)
	}
	r.wantCommit(6)
}

func TestADeletedTopicOfAPatternIsDropped(t *testing.T) {
	r := newRig(t)
	other := r.kafka.Topic(t, 2)
	r.kafka.Fill(t, other, 0, 10)
	r.kafka.Commit(t, r.group, other, 2)
	r.start(time.Minute, func(o *Options) {
		o.Include, _ = Include(".*")
		// No listing finds the deletion before the commit does.
		o.Topics, o.Commit, o.Interval = nil, consumer.Sync, time.Hour
	})
	r.until("both have been read", func() bool { return r.entry(other, 9) != nil })
	r.Pause(true)
	r.kafka.DeleteTopic(t, other)
	r.loop.Post(func() {
		for _, p := range r.loop.partitions {
			r.loop.Delivered(p, 0, 5)
		}
	})
	r.until("the rest is committed", func() bool { return len(r.state.Partitions) == 1 && r.state.Partitions[0].Committed.Value == 6 })
	if err := r.Close(); err != nil || len(r.degraded) > 0 || !slices.Equal(r.notes, []string{"topic " + other + " is gone, so it is no longer read"}) {
		t.Errorf("closing gave %v, after %v and the notes %q", err, r.degraded, r.notes)
	}
}

func TestAutomaticCommitsEndForTheRightReason(t *testing.T) {
	t.Parallel()
	for reason, happen := range map[string]func(*rig){
		"somebody else has moved": func(r *rig) { r.kafka.Commit(r.t, r.group, r.topic, 1) },
		// The commit vanishes as it does with its topic.
		"somebody else has moved the commit": func(r *rig) { r.kafka.DeleteGroup(r.t, r.group) },
		"was deleted":                        func(r *rig) { r.kafka.DeleteTopic(r.t, r.topic); r.deliver(r.topic, 5) },
	} {
		t.Run(reason, func(t *testing.T) {
			r := newRig(t)
			r.start(time.Minute, func(o *Options) { o.Commit = consumer.Sync })
			happen(r)
			r.until("the mode is manual", func() bool { return r.state.Commit == consumer.Manual })
			_ = r.Close()
			if manual, ok := errors.AsType[*ManualError](r.degraded[0]); !ok || !strings.Contains(manual.Reason.Error(), reason) {
				t.Errorf("the output was told %v", r.degraded)
			}
		})
	}
}

func TestThrottlingIsSaidOnce(t *testing.T) {
	r := newRig(t)
	throttles := make(chan time.Duration, 3)
	for range cap(throttles) {
		throttles <- 10 * time.Millisecond
	}
	close(throttles)
	r.proxy.Throttle(func(request kafkatest.Request) time.Duration {
		if request.Key == kmsg.Fetch {
			return <-throttles
		}
		return 0
	})
	r.start(time.Minute, nil)
	_ = r.Close()
	if len(r.notes) != 1 || !strings.Contains(r.notes[0], "being throttled") || !r.state.Throttled {
		t.Errorf("throttled: %v, with the notes %q", r.state.Throttled, r.notes)
	}
}

func TestWatchingAGroupCostsThatGroup(t *testing.T) {
	r := newRig(t)
	unrelated := r.kafka.Topic(t, 1)
	r.proxy.Intercept(func(request kafkatest.Request) kafkatest.Verdict {
		decoded, _ := request.Decode()
		metadata, _ := decoded.(*kmsg.MetadataRequest)
		if request.Key == kmsg.ListGroups || metadata != nil && metadata.Topics == nil {
			t.Errorf("it asks about the whole cluster, %s included, with %s", unrelated, request.Key.Name())
		}
		return kafkatest.Forward
	})
	r.start(time.Minute, nil)
	kafkatest.Until(t, "it has looked a few times", func() bool { return r.proxy.Counts()[kmsg.DescribeGroups] >= 5 })
}
