package poll

import (
	"cmp"
	"context"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/kafka/wire"
	"lagtop/model"
)

// batchedOffsetFetch is the first version, from Kafka 3.0, that takes many groups.
const batchedOffsetFetch = 8

func (c coordinator) groupsPerOffsetFetch(ctx context.Context) (int, error) {
	perRequest := 1
	err := c.pool.Do(ctx, c.broker, func(broker *conn.Conn) error {
		if broker.MaxVersion(kmsg.OffsetFetch) >= batchedOffsetFetch {
			perRequest = mostGroupsInRequest
		}
		return nil
	})
	return perRequest, err
}

// fetchCommits and the questions about logs use kmsg, because sarama decodes their long answers into maps.
func fetchCommits(broker *conn.Conn, groups batch) error {
	request := kmsg.OffsetFetchRequest{Version: batchedOffsetFetch, Groups: make([]kmsg.OffsetFetchRequestGroup, 0, len(groups))}
	for name, group := range groups {
		group.commitsCode = sarama.ErrUnknown
		request.Group, request.Groups = name, append(request.Groups, kmsg.OffsetFetchRequestGroup{Group: name})
	}
	var answer kmsg.OffsetFetchResponse
	if err := broker.Request(&request, &answer); err != nil {
		return err
	}
	if answer.Version < batchedOffsetFetch {
		answer.Groups = []kmsg.OffsetFetchResponseGroup{asBatched(request.Group, &answer)}
	}
	for _, fetched := range answer.Groups {
		if group := groups[fetched.Group]; group != nil {
			group.commitsCode, group.Rows = sarama.KError(fetched.ErrorCode), committedRows(fetched.Topics)
		}
	}
	return nil
}

// asBatched puts an answer from before Kafka 3.0 into today's form.
func asBatched(name string, answer *kmsg.OffsetFetchResponse) kmsg.OffsetFetchResponseGroup {
	group := kmsg.OffsetFetchResponseGroup{Group: name, ErrorCode: answer.ErrorCode}
	for _, old := range answer.Topics {
		topic := kmsg.OffsetFetchResponseGroupTopic{Topic: old.Topic}
		for _, partition := range old.Partitions {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition(partition))
		}
		group.Topics = append(group.Topics, topic)
	}
	return group
}

func committedRows(topics []kmsg.OffsetFetchResponseGroupTopic) []model.Row {
	type commit = kmsg.OffsetFetchResponseGroupTopicPartition
	count := 0
	for _, topic := range topics {
		count += len(topic.Partitions)
	}
	rows := make([]model.Row, 0, count)
	for _, topic := range topics {
		// Commits are cheaper to put in order than rows.
		slices.SortFunc(topic.Partitions, func(a, b commit) int { return cmp.Compare(a.Partition, b.Partition) })
		for _, p := range topic.Partitions {
			row := model.Row{TopicPartition: model.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, Metadata: wire.Maybe(p.Metadata).Value}
			if setCommit(&row, p.Offset, sarama.KError(p.ErrorCode)) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func fetchShareOffsets(broker *conn.Conn, groups batch) error {
	var request kmsg.DescribeShareGroupOffsetsRequest
	for name, group := range groups {
		group.commitsCode = sarama.ErrUnknown
		request.Groups = append(request.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: name})
	}
	var answer kmsg.DescribeShareGroupOffsetsResponse
	if err := broker.Request(&request, &answer); err != nil {
		return err
	}
	for _, fetched := range answer.Groups {
		group := groups[fetched.GroupID]
		if group == nil {
			continue
		}
		group.commitsCode, group.Rows = sarama.KError(fetched.ErrorCode), nil
		for _, topic := range fetched.Topics {
			for _, p := range topic.Partitions {
				row := model.Row{TopicPartition: model.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, Shared: true}
				if answer.Version >= 1 && p.ErrorCode == 0 {
					row.ShareLag = offset(p.Lag)
				}
				if setCommit(&row, p.StartOffset, sarama.KError(p.ErrorCode)) {
					group.Rows = append(group.Rows, row)
				}
			}
		}
	}
	return nil
}

// setCommit stores a partition's commit or why it is unknown, and reports false if there simply is none.
func setCommit(row *model.Row, committed int64, code sarama.KError) bool {
	switch code {
	case sarama.ErrNoError:
		row.Committed = offset(committed)
		return row.Committed.Known
	case sarama.ErrTopicAuthorizationFailed:
		row.Fault = model.StatusDenied
	case sarama.ErrUnknownTopicOrPartition:
		row.Fault = model.StatusTopicMissing
	default:
		row.Fault = model.StatusUnreachable
	}
	return true
}

// offset reads Kafka's way of saying unknown, which is -1.
func offset(value int64) model.Maybe[int64] {
	if value < 0 {
		return model.Maybe[int64]{}
	}
	return model.Some(value)
}
