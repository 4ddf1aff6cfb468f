package admin

import (
	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

func describeStreams(broker *conn.Conn, groups Descriptions) error {
	var answer kmsg.StreamsGroupDescribeResponse
	if err := broker.Request(&kmsg.StreamsGroupDescribeRequest{Groups: groups.expect()}, &answer); err != nil {
		return err
	}
	for _, described := range answer.Groups {
		group := groups.answered(described.Group, sarama.KError(described.ErrorCode))
		if group == nil {
			continue
		}
		group.State, group.ProtocolType, group.Assignor = model.GroupState(described.State), string(model.TypeStreams), NullableString(described.AssignorName).Value
		group.Epoch, group.AssignmentEpoch = model.Some(described.Epoch), model.Some(described.AssignmentEpoch)
		inputs := inputsOf(described.Topology)
		for _, m := range described.Members {
			group.Members = append(group.Members, model.Member{
				ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost, InstanceID: NullableString(m.InstanceID), Epoch: model.Some(m.MemberEpoch),
				Topics: inputs.all(), Assigned: inputs.partitions(m.Assignment.ActiveTasks), Target: inputs.partitions(m.TargetAssignment.ActiveTasks),
			})
		}
	}
	return nil
}

// inputs has the topics that each subtopology of a streams group reads.
type inputs map[string][]string

func inputsOf(topology *kmsg.StreamsGroupDescribeResponseGroupTopology) inputs {
	in := inputs{}
	if topology == nil {
		return in
	}
	for _, sub := range topology.Subtopologies {
		in[sub.SubtopologyID] = sub.SourceTopics
		for _, topic := range sub.RepartitionSourceTopics {
			in[sub.SubtopologyID] = append(in[sub.SubtopologyID], topic.Topic)
		}
	}
	return in
}

func (in inputs) all() (topics []string) {
	for _, some := range in {
		topics = append(topics, some...)
	}
	return topics
}

// partitions translates tasks: task n reads partition n of each input of its subtopology.
func (in inputs) partitions(tasks []kmsg.TaskIDs) (partitions []model.TopicPartition) {
	for _, task := range tasks {
		for _, topic := range in[task.SubtopologyID] {
			partitions = appendPartitions(partitions, topic, task.Partitions)
		}
	}
	return partitions
}
