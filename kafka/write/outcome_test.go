package write

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// scene is a group that has committed 3, and a writer that reaches it through a proxy.
type scene struct {
	*kafkatest.Cluster
	proxy     *kafkatest.Proxy
	writer    *Writer
	partition model.TopicPartition
	// key is the request that the write under test sends.
	key    kmsg.Key
	cancel context.CancelFunc
}

func (s *scene) judge(verdict func() kafkatest.Verdict) {
	s.proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key != s.key {
			return kafkatest.Forward
		}
		return verdict()
	})
}

func (s *scene) refuse(code *kerr.Error) {
	s.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{s.key}, Err: code, Count: -1})
}

func TestEveryWriteHasOneOfFourOutcomes(t *testing.T) {
	writes := map[string]struct {
		key kmsg.Key
		do  func(context.Context, *scene) []model.WriteResult
	}{
		"Commit": {kmsg.OffsetCommit, func(ctx context.Context, s *scene) []model.WriteResult {
			return s.writer.Commit(ctx, "g", Member{}, model.Commits{s.partition: {Offset: 7}})
		}},
		"CommitOnce": {kmsg.OffsetCommit, func(ctx context.Context, s *scene) []model.WriteResult {
			return s.writer.CommitOnce(ctx, "g", Member{}, model.Commits{s.partition: {Offset: 7}})
		}},
		"DeleteOffsets": {kmsg.OffsetDelete, func(ctx context.Context, s *scene) []model.WriteResult {
			return s.writer.DeleteOffsets(ctx, "g", []model.TopicPartition{s.partition})
		}},
		"DeleteGroup": {kmsg.DeleteGroups, func(ctx context.Context, s *scene) []model.WriteResult {
			results, err := s.writer.DeleteGroup(ctx, "g", []model.TopicPartition{s.partition})
			return append(results, model.WriteResult{Outcome: OutcomeOf(err), Err: err})
		}},
	}
	scenarios := map[string]struct {
		arrange func(*testing.T, *scene)
		want    model.WriteOutcome
		cause   error
	}{
		"accepted in time": {want: model.WriteStored, arrange: func(_ *testing.T, s *scene) { s.writer = s.writer.Until(time.Now().Add(time.Hour)) }},
		"denied":           {want: model.WriteRefused, arrange: func(_ *testing.T, s *scene) { s.refuse(kerr.GroupAuthorizationFailed) }},
		"the answer is lost": {want: model.WriteStored, arrange: func(_ *testing.T, s *scene) {
			s.judge(func() kafkatest.Verdict { return kafkatest.DropAnswer })
		}},
		"the user quits while the answer is held": {want: model.WriteStored, arrange: func(t *testing.T, s *scene) {
			s.proxy.InterceptAnswers(func(r kafkatest.Request) {
				if r.Key == s.key {
					s.cancel()
					<-t.Context().Done()
				}
			})
		}},
		"the request is held": {want: model.WriteUnknown, arrange: func(t *testing.T, s *scene) {
			s.judge(func() kafkatest.Verdict {
				s.cancel()
				<-t.Context().Done()
				return kafkatest.Drop
			})
		}},
		"lost, and refused when sent again": {want: model.WriteUnknown, arrange: func(_ *testing.T, s *scene) {
			s.refuse(kerr.GroupAuthorizationFailed)
			var lost atomic.Bool
			s.judge(func() kafkatest.Verdict {
				if lost.Swap(true) {
					return kafkatest.Forward
				}
				return kafkatest.Drop
			})
		}},
		"the user has quit": {want: model.WriteNotSent, cause: context.Canceled, arrange: func(_ *testing.T, s *scene) { s.cancel() }},
		"the deadline passes while the coordinator is being found": {want: model.WriteNotSent, cause: ErrDeadline, arrange: func(_ *testing.T, s *scene) {
			deadline := time.Now().Add(100 * time.Millisecond)
			s.writer = s.writer.Until(deadline)
			s.proxy.InterceptAnswers(func(kafkatest.Request) { time.Sleep(time.Until(deadline)) })
		}},
	}
	for writeName, write := range writes {
		for name, scenario := range scenarios {
			t.Run(writeName+"/"+name, func(t *testing.T) {
				t.Parallel()
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				s := newScene(t, write.key, cancel)
				scenario.arrange(t, s)
				results := write.do(ctx, s)
				for _, r := range results {
					if r.Outcome != scenario.want || (r.Err == nil) != (r.Outcome == model.WriteStored) || scenario.cause != nil && !errors.Is(r.Err, scenario.cause) {
						t.Errorf("%s (%v), want %s", r.Outcome, r.Err, scenario.want)
					}
				}
				if sent := s.proxy.Counts()[s.key] > 0; len(results) == 0 || sent == (scenario.want == model.WriteNotSent) {
					t.Errorf("sent: %t, with results %v", sent, results)
				}
				stored, err := s.writer.admin.Commits(t.Context(), "g")
				if changed := stored[s.partition].Offset != 3; err != nil || changed != (scenario.want == model.WriteStored) {
					t.Errorf("the group has %v, %v", stored, err)
				}
			})
		}
	}
}

func newScene(t *testing.T, key kmsg.Key, cancel context.CancelFunc) *scene {
	k := kafkatest.Embedded(t)
	s := &scene{Cluster: k, proxy: k.Proxy(t), partition: model.TopicPartition{Topic: k.Topic(t, 1)}, key: key, cancel: cancel}
	k.Commit(t, "g", s.partition.Topic, 3)
	cluster, err := conn.New(conn.Settings{Bootstrap: []string{s.proxy.Addr}, ClientID: "test", Timeout: 300 * time.Millisecond}).Writable()
	if err != nil {
		t.Fatal(err)
	}
	pool := cluster.NewPool(kafkatest.Timeout) // the timeout ends retries, and no call
	t.Cleanup(pool.Close)
	s.writer = NewWriter(cluster, admin.New(pool))
	return s
}

func TestACommitThatTheReplicasDidNotConfirmIsUnknown(t *testing.T) {
	s := newScene(t, kmsg.OffsetCommit, nil)
	s.refuse(kerr.CoordinatorNotAvailable)
	r := s.writer.CommitOnce(t.Context(), "g", Member{}, model.Commits{s.partition: {Offset: 7}})[0]
	if r.Outcome != model.WriteUnknown || !r.ReadBack || r.Stored.Value.Offset != 3 {
		t.Errorf("got %+v", r)
	}
}
