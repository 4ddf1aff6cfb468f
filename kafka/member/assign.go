package member

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/model"
)

// Assignor is a way to share out partitions, by its name in the protocol.
type Assignor string

// The assignors that a member can lead with.
const (
	Range             Assignor = sarama.RangeBalanceStrategyName
	RoundRobin        Assignor = sarama.RoundRobinBalanceStrategyName
	Sticky            Assignor = sarama.StickyBalanceStrategyName
	CooperativeSticky Assignor = sarama.CooperativeStickyBalanceStrategyName
)

// Assignors lists them all, with the default of most clients first.
func Assignors() []Assignor { return []Assignor{Range, RoundRobin, Sticky, CooperativeSticky} }

func (a Assignor) strategy() sarama.BalanceStrategy {
	switch a {
	case Range:
		return sarama.NewBalanceStrategyRange()
	case RoundRobin:
		return sarama.NewBalanceStrategyRoundRobin()
	case Sticky:
		return sarama.NewBalanceStrategySticky()
	case CooperativeSticky:
		return sarama.NewBalanceStrategyCooperativeSticky()
	}
	return nil
}

// metadata is the subscription in the oldest version that says enough, because
// a leader that cannot read it would stall its whole group.
func (m *Member) metadata(assignor Assignor) []byte {
	subscription := kmsg.ConsumerMemberMetadata{Topics: m.subscribed}
	switch {
	case assignor == Sticky && len(m.previous) > 0:
		previous := kmsg.StickyMemberMetadata{Generation: m.generation.Number}
		for topic, partitions := range byTopic(m.previous) {
			previous.CurrentAssignment = append(previous.CurrentAssignment, kmsg.StickyMemberMetadataCurrentAssignment{Topic: topic, Partitions: partitions})
		}
		subscription.UserData = previous.AppendTo(nil)
	case assignor == CooperativeSticky:
		subscription.UserData = binary.BigEndian.AppendUint32(nil, uint32(m.generation.Number))
	}
	if assignor == CooperativeSticky || len(m.owned) > 0 {
		subscription.Version = 1 // has the owned partitions
	}
	owned := byTopic(m.owned)
	for _, topic := range slices.Sorted(maps.Keys(owned)) {
		subscription.OwnedPartitions = append(subscription.OwnedPartitions, kmsg.ConsumerMemberMetadataOwnedPartition{Topic: topic, Partitions: owned[topic]})
	}
	return subscription.AppendTo(nil)
}

// plan is the leader's work: an assignment for every member.
func (m *Member) plan(ctx context.Context, members []kmsg.JoinGroupResponseMember) ([]kmsg.SyncGroupRequestGroupAssignment, error) {
	strategy := m.generation.Assignor.strategy()
	if strategy == nil {
		return nil, Final(fmt.Sprintf("the group chose the assignor %q, which lagtop lacks", m.generation.Assignor))
	}
	subscriptions := make(map[string]sarama.ConsumerGroupMemberMetadata, len(members))
	var topics []string
	for _, member := range members {
		subscription, err := decodeSubscription(member.ProtocolMetadata)
		if err != nil {
			return nil, Final(fmt.Sprintf("as leader, lagtop cannot read the subscription of %s", member.MemberID))
		}
		subscriptions[seat(member)] = subscription
		topics = append(topics, subscription.Topics...)
	}
	slices.Sort(topics)
	counts, err := m.partitionCounts(ctx, slices.Compact(topics))
	if err != nil {
		return nil, err
	}
	partitions := map[string][]int32{}
	for topic, count := range counts {
		for number := range int32(count) {
			partitions[topic] = append(partitions[topic], number)
		}
	}
	var plan sarama.BalanceStrategyPlan
	if len(partitions) > 0 {
		if plan, err = strategy.Plan(subscriptions, partitions); err != nil {
			return nil, Final("as leader, lagtop cannot share out the partitions: " + err.Error())
		}
	}
	m.planned = counts
	assignments := make([]kmsg.SyncGroupRequestGroupAssignment, len(members))
	for i, member := range members {
		share := plan[seat(member)]
		var assignment kmsg.ConsumerMemberAssignment
		for _, topic := range slices.Sorted(maps.Keys(share)) {
			assignment.Topics = append(assignment.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: topic, Partitions: share[topic]})
		}
		// sarama's sticky members learn their share from user data. Java's ignore it.
		if assignment.UserData, err = strategy.AssignmentData(member.MemberID, share, m.generation.Number); err != nil {
			return nil, err
		}
		assignments[i] = kmsg.SyncGroupRequestGroupAssignment{MemberID: member.MemberID, MemberAssignment: assignment.AppendTo(nil)}
	}
	return assignments, nil
}

// seat is the name by which an assignor sorts a member. Static members come
// first, by instance id, so that they keep their partitions across restarts.
func seat(member kmsg.JoinGroupResponseMember) string {
	if member.InstanceID != nil {
		return "0" + *member.InstanceID
	}
	return "1" + member.MemberID
}

// decodeSubscription uses kmsg, which also reads versions newer than it knows.
func decodeSubscription(encoded []byte) (sarama.ConsumerGroupMemberMetadata, error) {
	decoded := kmsg.NewConsumerMemberMetadata()
	if err := decoded.ReadFrom(encoded); err != nil {
		return sarama.ConsumerGroupMemberMetadata{}, err
	}
	subscription := sarama.ConsumerGroupMemberMetadata{Version: decoded.Version, Topics: decoded.Topics, UserData: decoded.UserData, GenerationID: decoded.Generation}
	for _, owned := range decoded.OwnedPartitions {
		subscription.OwnedPartitions = append(subscription.OwnedPartitions, &sarama.OwnedPartition{Topic: owned.Topic, Partitions: owned.Partitions})
	}
	return subscription, nil
}

func decodeAssignment(encoded []byte) (partitions []model.TopicPartition, err error) {
	if len(encoded) == 0 {
		return nil, nil
	}
	var assignment kmsg.ConsumerMemberAssignment
	if assignment.ReadFrom(encoded) != nil {
		return nil, Final("lagtop cannot read the assignment that the group's leader made")
	}
	for _, topic := range assignment.Topics {
		for _, number := range topic.Partitions {
			partitions = append(partitions, model.TopicPartition{Topic: topic.Topic, Partition: number})
		}
	}
	slices.SortFunc(partitions, model.TopicPartition.Compare)
	return slices.Compact(partitions), nil
}

func byTopic(partitions []model.TopicPartition) map[string][]int32 {
	topics := map[string][]int32{}
	for _, p := range partitions {
		topics[p.Topic] = append(topics[p.Topic], p.Partition)
	}
	return topics
}
