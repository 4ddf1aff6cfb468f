//go:build kafka

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
)

// largeRebalances has a member rejoin its group many times, with as much metadata as 200 members have together.
func largeRebalances(t *testing.T, k *kafkatest.Cluster, group, topic string, count int) {
	t.Helper()
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{topic}, UserData: make([]byte, 50_000)}
	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic, Partitions: []int32{0}}}}
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.ProtocolType, join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = group, "consumer", 300_000, 60_000
	join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}}
	for range count {
		var joined *kmsg.JoinGroupResponse
		kafkatest.Eventually(t, func() error {
			joined = k.Request(t, join).(*kmsg.JoinGroupResponse)
			join.MemberID = joined.MemberID
			return kerr.ErrorForCode(joined.ErrorCode)
		})
		sync := &kmsg.SyncGroupRequest{
			Group: group, Generation: joined.Generation, MemberID: joined.MemberID, ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
			GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID, MemberAssignment: assignment.AppendTo(nil)}},
		}
		if err := kerr.ErrorForCode(k.Request(t, sync).(*kmsg.SyncGroupResponse).ErrorCode); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEventsFindsEveryLargeRebalanceBehindOthersCommits(t *testing.T) {
	t.Parallel()
	const rebalances, partitions = 61, 100
	k, u := sharedKafka(t), newUser(t)
	group, topic := kafkatest.Name("large"), k.Topic(t, partitions)
	largeRebalances(t, k, group, topic, rebalances)
	offsetsTopic := k.Request(t, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new(model.OffsetsTopic)}}}).(*kmsg.MetadataResponse).Topics[0]
	place := func(name string) int32 { return model.OffsetsPartition(name, len(offsetsTopic.Partitions)) }
	neighbour := kafkatest.Name("neighbour")
	for place(neighbour) != place(group) {
		neighbour = kafkatest.Name("neighbour")
	}
	for range 100 {
		k.Commit(t, neighbour, topic, make([]int64, partitions)...)
	}

	past := u.run("events", "-b", k.Addr, "-o", "json", group).exits(0).complains(fmt.Sprint("lagtop: ", rebalances, " rebalances in the last 60m"))
	lines := strings.Split(strings.TrimSpace(past.Stdout), "\n")
	for i, line := range lines {
		if len(lines) != rebalances || !strings.Contains(line, fmt.Sprintf(`"generation":%d,`, i+1)) {
			t.Fatalf("event %d of %d is %s", i+1, len(lines), line)
		}
	}
	screen := u.open("-b", k.Addr, group)
	screen.WaitFor("Stable")
	screen.Press("3")
	screen.WaitFor("So far 61 rebalances", "Complete for the last")
}
