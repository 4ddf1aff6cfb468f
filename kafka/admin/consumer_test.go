package admin_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/admin"
	"lagtop/model"
)

func encode(version int16) (subscription, assignment []byte) {
	subscribed := kmsg.ConsumerMemberMetadata{Version: version, Topics: []string{"refunds", "orders"}, UserData: []byte("sticky")}
	assigned := kmsg.ConsumerMemberAssignment{Version: version, Topics: []kmsg.ConsumerMemberAssignmentTopic{
		{Topic: "refunds", Partitions: []int32{0}}, {Topic: "orders", Partitions: []int32{2, 1}},
	}}
	return subscribed.AppendTo(nil), assigned.AppendTo(nil)
}

func TestEveryVersionDecodes(t *testing.T) {
	for _, version := range []int16{0, 1, 2, 3, 99} {
		var m model.Member
		subscription, assignment := encode(version)
		admin.DecodeConsumer(&m, subscription, assignment)
		if owned := model.FormatPartitions(m.Assigned); m.Unreadable || !slices.Equal(m.Topics, []string{"orders", "refunds"}) || len(m.Assigned) != 3 ||
			m.Assigned[0] != (model.TopicPartition{Topic: "orders", Partition: 1}) {
			t.Errorf("version %d: %v owns %s, unreadable %v", version, m.Topics, owned, m.Unreadable)
		}
	}
}

func TestOddMetadata(t *testing.T) {
	subscription, assignment := encode(0)
	for _, c := range []struct {
		name                     string
		subscription, assignment []byte
		topics, assigned         int
		unreadable               bool
	}{
		{"blank during a rebalance", nil, nil, 0, 0, false},
		{"a version whose fields are missing", append([]byte{0, 3}, subscription[2:]...), assignment, 2, 3, false},
		{"the assignment is cut short", subscription, assignment[:20], 2, 0, true},
		{"text", []byte(`{"host":"registry-1"}`), assignment, 0, 3, true},
		{"a count beyond the bytes", []byte{0, 0, 0x7f, 0xff, 0xff, 0xff}, nil, 0, 0, true},
	} {
		var m model.Member
		if admin.DecodeConsumer(&m, c.subscription, c.assignment); len(m.Topics) != c.topics || len(m.Assigned) != c.assigned || m.Unreadable != c.unreadable {
			t.Errorf("%s: got %+v", c.name, m)
		}
	}
}

func FuzzDecodeConsumer(f *testing.F) {
	for version := range int16(4) {
		subscription, assignment := encode(version)
		f.Add(subscription, assignment)
	}
	f.Fuzz(func(t *testing.T, subscription, assignment []byte) {
		var m model.Member
		admin.DecodeConsumer(&m, subscription, assignment)
		if len(m.Topics) > len(subscription)/2 || len(m.Assigned) > len(assignment)/4 {
			t.Errorf("more was decoded than the bytes can hold: %+v", m)
		}
		if !slices.IsSorted(m.Topics) || !slices.IsSortedFunc(m.Assigned, model.TopicPartition.Compare) {
			t.Errorf("not sorted: %+v", m)
		}
	})
}
