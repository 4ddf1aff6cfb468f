package admin

import (
	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// describeRequests has the request for the members of each type of group. A
// group that an answer leaves out keeps the code that expect gave it.
var describeRequests = map[model.GroupType]struct {
	key  kmsg.Key
	send func(*conn.Conn, Descriptions) error
}{
	model.TypeClassic:  {kmsg.DescribeGroups, describeClassic},
	model.TypeConsumer: {kmsg.ConsumerGroupDescribe, describeConsumer},
	model.TypeShare:    {kmsg.ShareGroupDescribe, describeShare},
	model.TypeStreams:  {kmsg.StreamsGroupDescribe, describeStreams},
}

// expect marks the descriptions as missing until they are found in an answer.
func (d Descriptions) expect() []string {
	for _, group := range d {
		group.describeCode = sarama.ErrUnknown
	}
	return d.names()
}

// answered records a group's code, and returns its description if the description holds more.
func (d Descriptions) answered(name string, code sarama.KError) *Description {
	group := d.Named(name)
	if group == nil {
		return nil
	}
	group.describeCode = code
	if code != sarama.ErrNoError {
		return nil
	}
	group.Members, group.unnamedTopics = nil, false
	return group
}

func describeConsumer(broker *conn.Conn, groups Descriptions) error {
	answer, err := broker.ConsumerGroupDescribe(&sarama.ConsumerGroupDescribeRequest{Version: 1, GroupIDs: groups.expect()})
	if err != nil {
		return err
	}
	flatten := func(group *Description, assignment sarama.ConsumerGroupAssignment) (partitions []model.TopicPartition) {
		for _, topic := range assignment.TopicPartitions {
			partitions = appendPartitions(partitions, group.topicName(topic.TopicName, topic.TopicID), topic.Partitions)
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
				ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost, InstanceID: NullableString(m.InstanceID), Epoch: model.Some(m.MemberEpoch),
				Topics: m.SubscribedTopicNames, Pattern: NullableString(m.SubscribedTopicRegex).Value,
				Assigned: flatten(group, m.Assignment), Target: flatten(group, m.TargetAssignment),
			})
		}
	}
	return nil
}

func describeShare(broker *conn.Conn, groups Descriptions) error {
	var answer kmsg.ShareGroupDescribeResponse
	if err := broker.Request(&kmsg.ShareGroupDescribeRequest{GroupIDs: groups.expect()}, &answer); err != nil {
		return err
	}
	for _, described := range answer.Groups {
		group := groups.answered(described.GroupID, sarama.KError(described.ErrorCode))
		if group == nil {
			continue
		}
		group.State, group.ProtocolType, group.Assignor = model.GroupState(described.GroupState), string(model.TypeShare), described.Assignor
		group.Epoch, group.AssignmentEpoch = model.Some(described.GroupEpoch), model.Some(described.AssignmentEpoch)
		for _, m := range described.Members {
			member := model.Member{ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost, Epoch: model.Some(m.MemberEpoch), Topics: m.SubscribedTopicNames}
			for _, topic := range m.Assignment.TopicPartitions {
				member.Assigned = appendPartitions(member.Assigned, group.topicName(topic.Topic, topic.TopicID), topic.Partitions)
			}
			group.Members = append(group.Members, member)
		}
	}
	return nil
}

// topicName names a topic of an assignment. Kafka gives the name, and other servers only the id.
func (g *Description) topicName(name string, id [16]byte) string {
	if name == "" {
		name = g.client.topicWithID(id)
		g.unnamedTopics = g.unnamedTopics || name == ""
	}
	return name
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
