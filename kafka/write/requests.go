package write

import (
	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// request is one kind of write to a group's coordinator.
type request struct {
	key kmsg.Key
	// send returns the broker's answer for each of the partitions, or a transport error.
	send func(*conn.Conn, []model.TopicPartition) (answers, error)
}

// answers has nil for each partition that the broker accepted.
type answers map[model.TopicPartition]error

func answersFor(partitions []model.TopicPartition, codes map[string]map[int32]sarama.KError, outside bool) answers {
	got := make(answers, len(partitions))
	for _, p := range partitions {
		if code, answered := codes[p.Topic][p.Partition]; answered {
			got[p] = answerError(code, outside)
		} else {
			got[p] = inDoubt{admin.ErrLeftOut}
		}
	}
	return got
}

func sameAnswer(partitions []model.TopicPartition, err error) answers {
	got := make(answers, len(partitions))
	for _, p := range partitions {
		got[p] = err
	}
	return got
}

func offsetCommit(group string, as Member, commits model.Commits) request {
	outside := as.ID == ""
	return request{kmsg.OffsetCommit, func(broker *conn.Conn, partitions []model.TopicPartition) (answers, error) {
		request := &sarama.OffsetCommitRequest{Version: 8, ConsumerGroup: group, ConsumerGroupGeneration: sarama.GroupGenerationUndefined, RetentionTime: -1}
		if !outside {
			request.ConsumerID, request.ConsumerGroupGeneration, request.GroupInstanceId = as.ID, as.Generation, as.instanceID()
		}
		for _, p := range partitions {
			commit := commits[p]
			request.AddBlockWithLeaderEpoch(p.Topic, p.Partition, commit.Offset, leaderEpoch(commit), 0, commit.Metadata)
		}
		answer, err := broker.CommitOffset(request)
		if err != nil {
			return nil, err
		}
		return answersFor(partitions, answer.Errors, outside), nil
	}}
}

// leaderEpoch is -1 for none.
func leaderEpoch(commit model.Commit) int32 {
	if epoch, known := commit.LeaderEpoch.Get(); known {
		return epoch
	}
	return -1
}

func offsetDelete(group string) request {
	return request{kmsg.OffsetDelete, func(broker *conn.Conn, partitions []model.TopicPartition) (answers, error) {
		request := &sarama.DeleteOffsetsRequest{Group: group}
		for _, p := range partitions {
			request.AddPartition(p.Topic, p.Partition)
		}
		answer, err := broker.DeleteOffsets(request)
		switch {
		case err != nil:
			return nil, err
		case answer.ErrorCode != sarama.ErrNoError:
			return sameAnswer(partitions, answerError(answer.ErrorCode, true)), nil
		}
		return answersFor(partitions, answer.Errors, true), nil
	}}
}

func deleteGroup(group string) request {
	return request{kmsg.DeleteGroups, func(broker *conn.Conn, partitions []model.TopicPartition) (answers, error) {
		answer, err := broker.DeleteGroups(&sarama.DeleteGroupsRequest{Version: 2, Groups: []string{group}})
		if err != nil {
			return nil, err
		}
		code, answered := answer.GroupErrorCodes[group]
		if !answered {
			return sameAnswer(partitions, inDoubt{admin.ErrLeftOut}), nil
		}
		return sameAnswer(partitions, answerError(code, true)), nil
	}}
}
