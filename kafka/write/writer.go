package write

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// Writer stores and removes commits. It is safe for concurrent use, but
// overlapping writes may reach the broker in either order.
type Writer struct {
	*Reader
}

// New returns a writer that the caller must close.
func New(cluster *conn.Writable) *Writer { return &Writer{NewReader(cluster.Cluster)} }

// Member is who commits. The zero Member commits from outside the group, which
// Kafka accepts only while the group has no members.
type Member struct {
	ID         string
	Generation int32
	InstanceID model.Maybe[string]
}

var errNoAnswer = errors.New("the broker's answer left this partition out")

// answers has nil for each partition that the broker accepted.
type answers map[model.TopicPartition]error

// Commit stores the commits, retrying what can be retried until the cluster's
// timeout, and reads them back. The results are sorted. Kafka checks neither
// that an offset is in the log nor that the member owns the partition.
func (w *Writer) Commit(ctx context.Context, group string, as Member, commits model.Commits) []model.WriteResult {
	return w.settle(ctx, group, commits.Partitions(), func(partitions []model.TopicPartition) (answers, error) {
		return w.commit(ctx, group, as, partitions, commits)
	})
}

// CommitOnce is [Writer.Commit] with one request: no retry, and nothing read back.
func (w *Writer) CommitOnce(ctx context.Context, group string, as Member, commits model.Commits) []model.WriteResult {
	partitions := commits.Partitions()
	got, err := w.commit(ctx, group, as, partitions, commits)
	results := make([]model.WriteResult, len(partitions))
	for i, p := range partitions {
		results[i] = model.WriteResult{TopicPartition: p, Err: w.noteFailure(group, got.of(p, err))}
	}
	return results
}

func (w *Writer) commit(ctx context.Context, group string, as Member, partitions []model.TopicPartition, commits model.Commits) (answers, error) {
	outside := as.ID == ""
	request := kmsg.OffsetCommitRequest{Version: commitVersion, Group: group, Generation: -1, RetentionTimeMillis: -1}
	if !outside {
		request.MemberID, request.Generation = as.ID, as.Generation
		if as.InstanceID.Known {
			request.InstanceID = &as.InstanceID.Value
		}
	}
	for i, p := range partitions {
		commit := commits[p]
		if commit.Offset < 0 {
			return nil, errors.New("lagtop never stores a negative offset")
		}
		block := kmsg.OffsetCommitRequestTopicPartition{Partition: p.Partition, Offset: commit.Offset, Timestamp: -1, LeaderEpoch: -1, Metadata: &commit.Metadata}
		if commit.LeaderEpoch.Known {
			block.LeaderEpoch = commit.LeaderEpoch.Value
		}
		if i == 0 || partitions[i-1].Topic != p.Topic {
			request.Topics = append(request.Topics, kmsg.OffsetCommitRequestTopic{Topic: p.Topic})
		}
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, block)
	}
	var answer kmsg.OffsetCommitResponse
	if err := w.ask(ctx, group, &request, &answer); err != nil {
		return nil, err
	}
	got := answers{}
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			got[model.TopicPartition{Topic: topic.Topic, Partition: p.Partition}] = refusal(p.ErrorCode, outside)
		}
	}
	return got, nil
}

// DeleteOffsets removes the commits of the sorted partitions, and reads them back.
// Kafka allows it for any topic that no member subscribes to.
func (w *Writer) DeleteOffsets(ctx context.Context, group string, partitions []model.TopicPartition) []model.WriteResult {
	return w.settle(ctx, group, partitions, func(partitions []model.TopicPartition) (answers, error) {
		request := kmsg.OffsetDeleteRequest{Group: group}
		for i, p := range partitions {
			if i == 0 || partitions[i-1].Topic != p.Topic {
				request.Topics = append(request.Topics, kmsg.OffsetDeleteRequestTopic{Topic: p.Topic})
			}
			topic := &request.Topics[len(request.Topics)-1]
			topic.Partitions = append(topic.Partitions, kmsg.OffsetDeleteRequestTopicPartition{Partition: p.Partition})
		}
		var answer kmsg.OffsetDeleteResponse
		if err := w.ask(ctx, group, &request, &answer); err != nil {
			return nil, err
		}
		got := answers{}
		for _, topic := range answer.Topics {
			for _, p := range topic.Partitions {
				got[model.TopicPartition{Topic: topic.Topic, Partition: p.Partition}] = refusal(p.ErrorCode, true)
			}
		}
		return got, refusal(answer.ErrorCode, true)
	})
}

// DeleteGroup removes a group that has no members. Kafka gives one answer, which is
// the error, and also the result of each of the partitions that the group had committed.
func (w *Writer) DeleteGroup(ctx context.Context, group string, committed []model.TopicPartition) ([]model.WriteResult, error) {
	err := w.persist(ctx, func() error {
		var answer kmsg.DeleteGroupsResponse
		err := w.ask(ctx, group, &kmsg.DeleteGroupsRequest{Groups: []string{group}}, &answer)
		switch {
		case err != nil:
			return w.noteFailure(group, err)
		case len(answer.Groups) != 1:
			return errors.New("the broker's answer left the group out")
		}
		return w.noteFailure(group, refusal(answer.Groups[0].ErrorCode, true))
	})
	got := answers{}
	for _, p := range committed {
		got[p] = err
	}
	return w.readBack(ctx, group, got), err
}

// settle sends for the partitions until none has a retriable failure, and reads the outcome back.
func (w *Writer) settle(ctx context.Context, group string, pending []model.TopicPartition, send func([]model.TopicPartition) (answers, error)) []model.WriteResult {
	if len(pending) == 0 {
		return nil
	}
	final := answers{}
	pending = slices.Clone(pending)
	_ = w.persist(ctx, func() error { // final has every failure
		got, err := send(pending)
		pending = slices.DeleteFunc(pending, func(p model.TopicPartition) bool {
			final[p] = got.of(p, err)
			return !Retriable(final[p])
		})
		if len(pending) == 0 {
			return nil
		}
		return w.noteFailure(group, final[pending[0]])
	})
	return w.readBack(ctx, group, final)
}

func (w *Writer) readBack(ctx context.Context, group string, got answers) (results []model.WriteResult) {
	stored, err := w.Commits(ctx, group)
	for _, p := range slices.SortedFunc(maps.Keys(got), model.TopicPartition.Compare) {
		results = append(results, model.WriteResult{TopicPartition: p, Err: got[p], ReadBack: err == nil, Stored: stored.At(p)})
	}
	return results
}

// of is one partition's answer, given the failure of the request as a whole.
func (a answers) of(p model.TopicPartition, whole error) error {
	if whole != nil {
		return whole
	}
	if err, answered := a[p]; answered {
		return err
	}
	return errNoAnswer
}
