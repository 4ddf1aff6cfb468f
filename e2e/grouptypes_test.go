//go:build kafka

package e2e

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

func TestEveryTypeOfGroupShowsItsStateMembersAndLag(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		kind             kafkatest.Kind
		groupType, state string
		members          int
	}{
		{kafkatest.Classic, "classic", "Stable", 1},
		{kafkatest.KIP848, "consumer", "Stable", 1},
		{kafkatest.Share, "share", "Stable", 1},
		{kafkatest.Streams, "streams", "Stable", 1},
		{kafkatest.ClassicStreams, "classic", "Stable", 1},
		{kafkatest.Standalone, "classic", "Empty", 0},
	} {
		t.Run(string(tc.kind), func(t *testing.T) {
			t.Parallel()
			k, u := sharedKafka(t), newUser(t)
			topic, group := k.Topic(t, 2), kafkatest.Name("typed")
			k.Fill(t, topic, 0, 20)
			k.Fill(t, topic, 1, 10)
			m := k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}, Kind: tc.kind})
			m.Await(t, func(s kafkatest.State) bool { return s.Processed >= 30 })

			shows := func(state string, members, owned int, lag int64) {
				t.Helper()
				const form = "%s, %s, %d members own %d partitions, lag %v"
				want := fmt.Sprintf(form, tc.groupType, state, members, owned, lag)
				kafkatest.Eventually(t, func() error {
					g, owned := u.describe(k.Addr, group), 0
					for _, member := range g.Members {
						owned += len(member.Partitions)
					}
					if got := fmt.Sprintf(form, g.Type, g.State, len(g.Members), owned, numberOrDash(g.Lag)); got != want {
						return fmt.Errorf("got %s; want %s", got, want)
					}
					return nil
				})
			}
			shows(tc.state, tc.members, 2*tc.members, 0)

			m.Close(t)
			k.Fill(t, topic, 1, 7)
			shows("Empty", 0, 0, 7)
			for _, p := range u.describe(k.Addr, group).Partitions {
				if (p.OffsetLag == nil) != (tc.kind == kafkatest.Share) {
					t.Errorf("partition %d has the offset lag %s", p.Partition, numberOrDash(p.OffsetLag))
				}
			}
		})
	}
}

func TestAConnectGroupHasMembersAndNoLag(t *testing.T) {
	t.Parallel()
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, _ kafkatest.Release) {
		group := kafkatest.Name("connect-cluster")
		memberID := joinAsConnectWorker(t, k, group)
		g := newUser(t).describe(k.Addr, group)
		if g.ProtocolType != "connect" || g.State != "Stable" || g.Lag != nil || len(g.Partitions) != 0 ||
			len(g.Members) != 1 || g.Members[0].MemberID != memberID {
			t.Errorf("got %+v", g)
		}
	})
}

// joinAsConnectWorker forms a group whose metadata and assignment are not a consumer's.
func joinAsConnectWorker(t *testing.T, k *kafkatest.Cluster, group string) (memberID string) {
	opaque := []byte("\x00\x02\x00\x0ehttp://worker/\xff\xff\xff\xff")
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.ProtocolType, join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = group, "connect", 300_000, 60_000
	join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "sessioned", Metadata: opaque}}
	join.MemberID = k.Request(t, join).(*kmsg.JoinGroupResponse).MemberID
	joined := k.Request(t, join).(*kmsg.JoinGroupResponse)

	sync := kmsg.NewPtrSyncGroupRequest()
	sync.Group, sync.MemberID, sync.Generation = group, joined.MemberID, joined.Generation
	sync.ProtocolType, sync.Protocol = joined.ProtocolType, joined.Protocol
	sync.GroupAssignment = []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID, MemberAssignment: opaque}}
	if err := kerr.ErrorForCode(k.Request(t, sync).(*kmsg.SyncGroupResponse).ErrorCode); err != nil {
		t.Fatalf("join %s: %v", group, err)
	}
	return joined.MemberID
}
