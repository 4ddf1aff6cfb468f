package admin

import (
	"cmp"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// fetchCommits gives each group a row for each of its commits.
func fetchCommits(broker *conn.Conn, groups batch) error {
	for _, group := range groups {
		group.commitsCode = sarama.ErrUnknown
	}
	fetched, err := offsetFetch(broker, groups.names(), nil, false)
	for _, answer := range fetched {
		if group := groups[answer.Group]; group != nil {
			group.commitsCode, group.Rows = sarama.KError(answer.ErrorCode), committedRows(answer.Topics)
		}
	}
	return err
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
			row := model.Row{TopicPartition: model.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, Metadata: NullableString(p.Metadata).Value}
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
					row.ShareLag = nonNegative(p.Lag)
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
		row.Committed = nonNegative(committed)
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
