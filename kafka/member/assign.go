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

// addSubscription adds the subscription for one assignor, in the oldest version that
// says enough, because a leader that cannot read it would stall its whole group.
func (m *Member) addSubscription(request *sarama.JoinGroupRequest, assignor Assignor) (err error) {
	subscription := &sarama.ConsumerGroupMemberMetadata{Topics: m.subscribed}
	switch {
	case assignor == Sticky && len(m.previous) > 0:
		subscription.UserData, err = Sticky.strategy().AssignmentData(m.id, model.ByTopic(m.previous), m.generation.Number)
	case assignor == CooperativeSticky:
		subscription.UserData = binary.BigEndian.AppendUint32(nil, uint32(m.generation.Number))
	}
	if err != nil {
		return err
	}
	if assignor == CooperativeSticky || len(m.owned) > 0 {
		subscription.Version = 1 // has the owned partitions
	}
	owned := model.ByTopic(m.owned)
	for _, topic := range slices.Sorted(maps.Keys(owned)) {
		subscription.OwnedPartitions = append(subscription.OwnedPartitions, &sarama.OwnedPartition{Topic: topic, Partitions: owned[topic]})
	}
	return request.AddGroupProtocolMetadata(string(assignor), subscription)
}

// assign is the leader's work: it adds an assignment for every member to the request.
func (m *Member) assign(ctx context.Context, members []sarama.GroupMember, request *sarama.SyncGroupRequest) error {
	strategy := m.generation.Assignor.strategy()
	if strategy == nil {
		return Final(fmt.Sprintf("the group chose the assignor %q, which lagtop lacks", m.generation.Assignor))
	}
	subscriptions := make(map[string]sarama.ConsumerGroupMemberMetadata, len(members))
	var topics []string
	for _, member := range members {
		subscription, err := decodeSubscription(member.Metadata)
		if err != nil {
			return Final(fmt.Sprintf("as leader, lagtop cannot read the subscription of %s", member.MemberId))
		}
		subscriptions[sortKey(member)] = subscription
		topics = append(topics, subscription.Topics...)
	}
	slices.Sort(topics)
	counts, err := m.countPartitions(ctx, slices.Compact(topics))
	if err != nil {
		return err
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
			return Final("as leader, lagtop cannot share out the partitions: " + err.Error())
		}
	}
	m.partitionCounts = counts
	for _, member := range members {
		share := plan[sortKey(member)]
		// sarama's sticky members learn their share from user data. Java's ignore it.
		userData, err := strategy.AssignmentData(member.MemberId, share, m.generation.Number)
		if err != nil {
			return err
		}
		if err := request.AddGroupAssignmentMember(member.MemberId, &sarama.ConsumerGroupMemberAssignment{Topics: share, UserData: userData}); err != nil {
			return err
		}
	}
	return nil
}

// sortKey is the name by which an assignor sorts a member. Static members come
// first, by instance id, so that they keep their partitions across restarts.
func sortKey(member sarama.GroupMember) string {
	if member.GroupInstanceId != nil {
		return "0" + *member.GroupInstanceId
	}
	return "1" + member.MemberId
}

// decodeSubscription and decodeAssignment use kmsg, because sarama rejects versions newer than it knows.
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
