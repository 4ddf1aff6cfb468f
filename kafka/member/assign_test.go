package member

import (
	"slices"
	"testing"

	"github.com/IBM/sarama"

	"lagtop/model"
)

func TestALagtopIsKnownWhateverItsClientID(t *testing.T) {
	const uuid = "0b467e4c-fe47-7853-0b46-7e4cfe477853"
	for member, want := range map[*model.Member]bool{
		{ClientID: "lagtop", ID: "seat-" + uuid, InstanceID: model.Some("seat")}:  true,
		{ClientID: "auditor", ID: "lagtop-" + uuid}:                               true,
		{ClientID: "lagtop-exporter", ID: "lagtop-exporter-" + uuid}:              false,
		{ClientID: "api", ID: "lagtop-" + uuid, InstanceID: model.Some("lagtop")}: false,
	} {
		if IsLagtop(member) != want {
			t.Errorf("%+v: want %t", member, want)
		}
	}
}

// FuzzMemberData takes any bytes as another member's subscription, and as a leader's assignment.
func FuzzMemberData(f *testing.F) {
	owned := []model.TopicPartition{{Topic: "orders", Partition: 1}}
	seed := &Member{subscribed: []string{"orders"}, owned: owned, previous: owned}
	for _, assignor := range Assignors() {
		var request sarama.JoinGroupRequest
		if err := seed.addSubscription(&request, assignor); err != nil {
			f.Fatal(err)
		}
		f.Add(request.OrderedGroupProtocols[0].Metadata)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if assigned, _ := decodeAssignment(data); !slices.IsSortedFunc(assigned, model.TopicPartition.Compare) {
			t.Errorf("%v is not sorted", assigned)
		}
		other, err := decodeSubscription(data)
		if err != nil {
			return
		}
		for _, assignor := range Assignors() {
			members := map[string]sarama.ConsumerGroupMemberMetadata{"other": other, "own": {Topics: seed.subscribed}}
			plan, err := assignor.strategy().Plan(members, map[string][]int32{"orders": {0, 1, 2}})
			given := slices.Concat(plan["other"]["orders"], plan["own"]["orders"])
			if slices.Sort(given); err == nil && len(slices.Compact(slices.Clone(given))) != len(given) {
				t.Errorf("%s gives a partition twice: %v", assignor, plan)
			}
		}
	})
}
