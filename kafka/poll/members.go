package poll

import (
	"cmp"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/kafka/wire"
	"lagtop/model"
)

// Each type of group has a request of its own for its members. A group that an
// answer leaves out keeps the code that expect gave it.

// expect marks the descriptions as missing until they are found in an answer.
func (b batch) expect() []string {
	for _, group := range b {
		group.describeCode = sarama.ErrUnknown
	}
	return b.names()
}

// answered records a group's code, and returns its reading if the description holds more.
func (b batch) answered(name string, code sarama.KError) *reading {
	group := b[name]
	if group == nil {
		return nil
	}
	if group.describeCode = code; code != sarama.ErrNoError {
		return nil
	}
	group.Members = nil
	return group
}

func describeClassic(broker *conn.Conn, groups batch) error {
	answer, err := broker.DescribeGroups(&sarama.DescribeGroupsRequest{Version: 5, Groups: groups.expect()})
	if err != nil {
		return err
	}
	for _, described := range answer.Groups {
		group := groups.answered(described.GroupId, described.Err)
		if group == nil {
			continue
		}
		group.State, group.ProtocolType, group.Assignor = model.GroupState(described.State), described.ProtocolType, described.Protocol
		for id, m := range described.Members {
			member := model.Member{ID: id, ClientID: m.ClientId, Host: m.ClientHost, InstanceID: wire.Maybe(m.GroupInstanceId)}
			if group.ProtocolType == model.ProtocolConsumer {
				wire.DecodeConsumer(&member, m.MemberMetadata, m.MemberAssignment)
			}
			group.Members = append(group.Members, member)
		}
	}
	return nil
}

func (names topicNames) describeConsumer(broker *conn.Conn, groups batch) error {
	answer, err := broker.ConsumerGroupDescribe(&sarama.ConsumerGroupDescribeRequest{Version: 1, GroupIDs: groups.expect()})
	if err != nil {
		return err
	}
	flatten := func(assignment sarama.ConsumerGroupAssignment) (partitions []model.TopicPartition) {
		for _, topic := range assignment.TopicPartitions {
			partitions = appendPartitions(partitions, cmp.Or(topic.TopicName, names[topic.TopicID]), topic.Partitions)
		}
		return partitions
	}
	for _, described := range answer.Groups {
		group := groups.answered(described.GroupID, described.ErrorCode)
		if group == nil {
			continue
		}
		group.State, group.ProtocolType, group.Assignor = model.GroupState(described.GroupState), model.ProtocolConsumer, described.AssignorName
		group.Epoch, group.AssignmentEpoch = model.Some(described.GroupEpoch), model.Some(described.AssignmentEpoch)
		for _, m := range described.Members {
			group.Members = append(group.Members, model.Member{
				ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost, InstanceID: wire.Maybe(m.InstanceID), Epoch: model.Some(m.MemberEpoch),
				Topics: m.SubscribedTopicNames, Pattern: wire.Maybe(m.SubscribedTopicRegex).Value,
				Assigned: flatten(m.Assignment), Target: flatten(m.TargetAssignment),
			})
		}
	}
	return nil
}

func (names topicNames) describeShare(broker *conn.Conn, groups batch) error {
	var answer kmsg.ShareGroupDescribeResponse
	if err := broker.Request(&kmsg.ShareGroupDescribeRequest{GroupIDs: groups.expect()}, &answer); err != nil {
		return err
	}
	for _, described := range answer.Groups {
		group := groups.answered(described.GroupID, sarama.KError(described.ErrorCode))
		if group == nil {
			continue
		}
		group.State, group.Assignor = model.GroupState(described.GroupState), described.Assignor
		group.Epoch, group.AssignmentEpoch = model.Some(described.GroupEpoch), model.Some(described.AssignmentEpoch)
		for _, m := range described.Members {
			member := model.Member{ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost, Epoch: model.Some(m.MemberEpoch), Topics: m.SubscribedTopicNames}
			for _, topic := range m.Assignment.TopicPartitions {
				member.Assigned = appendPartitions(member.Assigned, cmp.Or(topic.Topic, names[topic.TopicID]), topic.Partitions)
			}
			group.Members = append(group.Members, member)
		}
	}
	return nil
}

// appendPartitions leaves out a topic with no name, which is one whose id no longer resolves.
func appendPartitions(partitions []model.TopicPartition, topic string, numbers []int32) []model.TopicPartition {
	if topic == "" {
		return partitions
	}
	for _, number := range numbers {
		partitions = append(partitions, model.TopicPartition{Topic: topic, Partition: number})
	}
	return partitions
}
