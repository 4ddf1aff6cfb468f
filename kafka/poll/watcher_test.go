package poll_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/kafka/poll"
	"lagtop/model"
)

// watcher is a poller whose every read must succeed.
type watcher struct {
	t *testing.T
	*poll.Poller
	// source is the poller, unless a test puts something in front of it.
	source interface {
		Read(context.Context, model.Focus) (*model.Snapshot, error)
	}
	focus model.Focus
}

func watch(t *testing.T, address string) *watcher {
	return watchWith(t, address, kafkatest.Timeout, kafkatest.Timeout)
}

func watchWith(t *testing.T, address string, grace, timeout time.Duration) *watcher {
	poller := poll.New(conn.New(conn.Settings{Bootstrap: []string{address}, ClientID: "lagtop", Timeout: timeout}), grace)
	t.Cleanup(poller.Close)
	return &watcher{t: t, Poller: poller, source: poller}
}

func (w *watcher) read() *model.Snapshot {
	w.t.Helper()
	snapshot, err := w.source.Read(w.t.Context(), w.focus)
	if err != nil {
		w.t.Fatal(err)
	}
	return snapshot
}

// shows fails unless the next refresh has the group as want, in the words of [brief].
func (w *watcher) shows(group, want string) *model.Snapshot {
	w.t.Helper()
	snapshot := w.read()
	if got := brief(snapshot.Group(group)); got != want {
		w.t.Fatalf("got  %s\nwant %s\nproblems: %v", got, want, snapshot.Problems)
	}
	return snapshot
}

// comesToShow refreshes until the group is as want.
func (w *watcher) comesToShow(group, want string) (snapshot *model.Snapshot) {
	w.t.Helper()
	kafkatest.Eventually(w.t, func() (err error) {
		if snapshot, err = w.source.Read(w.t.Context(), w.focus); err != nil {
			return err
		}
		if got := brief(snapshot.Group(group)); got != want {
			return fmt.Errorf("got  %s\nwant %s\nproblems: %v", got, want, snapshot.Problems)
		}
		return nil
	})
	return snapshot
}

// brief writes a group as "status state, members, total | committed-end=lag status | ...".
func brief(g *model.Group) string {
	if g == nil {
		return "absent"
	}
	if !g.Described() {
		return string(g.Status)
	}
	total := g.Total()
	parts := []string{fmt.Sprintf("%s %s, %d members, lag %s", g.Status, g.State, len(g.Members), show(total.Lag))}
	if total.Partial {
		parts[0] += "+"
	}
	for _, r := range g.Rows {
		part := fmt.Sprintf("%s-%s=%s %s", show(r.Committed.Maybe()), show(r.End.Maybe()), show(r.Lag()), r.Status())
		if r.Stale {
			part += " stale"
		}
		if r.Unsubscribed {
			part += " unsubscribed"
		}
		if r.HeldByTransaction() {
			part += " held"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " | ")
}

func show(n model.Maybe[int64]) string {
	if !n.Known {
		return "?"
	}
	return fmt.Sprint(n.Value)
}

func wantProblem(t *testing.T, snapshot *model.Snapshot, text string) {
	t.Helper()
	if !slices.ContainsFunc(snapshot.Problems, func(p model.Problem) bool { return strings.Contains(p.Message, text) }) {
		t.Fatalf("no problem says %q: %v", text, snapshot.Problems)
	}
}

// join makes the only member of a classic group, which says exactly what it is given and never heartbeats.
func join(t *testing.T, k *kafkatest.Cluster, group, protocolType string, metadata, assignment []byte) (leave func()) {
	t.Helper()
	request := &kmsg.JoinGroupRequest{
		Group: group, ProtocolType: protocolType, SessionTimeoutMillis: 280_000, RebalanceTimeoutMillis: 280_000,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: metadata}},
	}
	var joined *kmsg.JoinGroupResponse
	kafkatest.Eventually(t, func() error {
		joined = k.Request(t, request).(*kmsg.JoinGroupResponse)
		request.MemberID = joined.MemberID
		return kerr.ErrorForCode(joined.ErrorCode)
	})
	synced := k.Request(t, &kmsg.SyncGroupRequest{
		Group: group, Generation: joined.Generation, MemberID: joined.MemberID, ProtocolType: &protocolType, Protocol: joined.Protocol,
		GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID, MemberAssignment: assignment}},
	}).(*kmsg.SyncGroupResponse)
	if err := kerr.ErrorForCode(synced.ErrorCode); err != nil {
		t.Fatal(err)
	}
	return func() {
		k.Request(t, &kmsg.LeaveGroupRequest{Group: group, MemberID: joined.MemberID, Members: []kmsg.LeaveGroupRequestMember{{MemberID: joined.MemberID}}})
	}
}

// own joins a consumer that subscribes to the topic and is assigned those partitions.
func own(t *testing.T, k *kafkatest.Cluster, group, topic string, partitions ...int32) (leave func()) {
	t.Helper()
	metadata := kmsg.ConsumerMemberMetadata{Topics: []string{topic}}
	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic, Partitions: partitions}}}
	return join(t, k, group, "consumer", metadata.AppendTo(nil), assignment.AppendTo(nil))
}
