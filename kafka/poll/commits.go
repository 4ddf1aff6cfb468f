package poll

import (
	"context"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// batchedOffsetFetch is the first version, from Kafka 3.0, that takes many groups.
const batchedOffsetFetch = 8

func (c coordinator) groupsPerOffsetFetch(ctx context.Context) (int, error) {
	perRequest := 1
	err := c.pool.Do(ctx, c.broker, func(broker *conn.Conn) error {
		version, err := broker.MaxVersion(kmsg.OffsetFetch)
		if version >= batchedOffsetFetch {
			perRequest = mostGroupsInRequest
		}
		return err
	})
	return perRequest, err
}

func fetchCommits(broker *conn.Conn, groups batch) error {
	request := &sarama.OffsetFetchRequest{Version: batchedOffsetFetch, Groups: make([]sarama.OffsetFetchRequestGroup, 0, len(groups))}
	for name, group := range groups {
		group.commitsCode = sarama.ErrUnknown
		request.Groups = append(request.Groups, sarama.OffsetFetchRequestGroup{GroupId: name})
	}
	answer, err := broker.FetchOffset(request)
	if err != nil {
		return err
	}
	if request.Version < batchedOffsetFetch {
		answer.Groups = []sarama.OffsetFetchResponseGroup{{GroupId: request.Groups[0].GroupId, Blocks: answer.Blocks, Err: answer.Err}}
	}
	for _, fetched := range answer.Groups {
		if group := groups[fetched.GroupId]; group != nil {
			group.commitsCode, group.Rows = fetched.Err, committedRows(fetched.Blocks)
		}
	}
	return nil
}

func committedRows(topics map[string]map[int32]*sarama.OffsetFetchResponseBlock) []model.Row {
	count := 0
	for _, partitions := range topics {
		count += len(partitions)
	}
	rows := make([]model.Row, 0, count)
	for topic, partitions := range topics {
		for number, commit := range partitions {
			row := model.Row{TopicPartition: model.TopicPartition{Topic: topic, Partition: number}, Metadata: commit.Metadata}
			if setCommit(&row, commit.Offset, commit.Err) {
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
