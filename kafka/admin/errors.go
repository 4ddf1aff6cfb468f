package admin

import (
	"errors"
	"fmt"

	"github.com/IBM/sarama"

	"lagtop/kafka/conn"
)

var (
	// ErrLeftOut stands for the answer about a partition, topic or group that a broker left out.
	ErrLeftOut = errors.New("the broker's answer left it out")
	// ErrNoCoordinator means that the cluster answers, but no broker does so for the group. It may pass.
	ErrNoCoordinator = errors.New("no coordinator answers for the group")
)

// ErrStaleMemberEpoch is newer than sarama's list of codes.
const ErrStaleMemberEpoch sarama.KError = 113

// Refusal is an error code of Kafka's, which its message puts in words.
type Refusal struct {
	Code sarama.KError
	// Outside means that the request was a commit from no member of the group.
	Outside bool
}

// Refused returns a code as a [*Refusal], or nil for the code of success.
func Refused(code sarama.KError) error {
	if code == sarama.ErrNoError {
		return nil
	}
	return &Refusal{Code: code}
}

// Code is the error code of Kafka's that err wraps, or [sarama.ErrNoError] if it wraps none.
func Code(err error) sarama.KError {
	code, _ := errors.AsType[sarama.KError](err)
	return code
}

// NotMember reports whether the sender was refused for not being a member of the group's current generation.
func NotMember(err error) bool {
	switch Code(err) {
	case sarama.ErrUnknownMemberId, sarama.ErrIllegalGeneration, sarama.ErrRebalanceInProgress, sarama.ErrFencedInstancedId, ErrStaleMemberEpoch:
		return true
	}
	return false
}

func (r *Refusal) Unwrap() error { return r.Code }

func (r *Refusal) Error() string {
	if r.Outside && NotMember(r) {
		return "the group has members, so Kafka takes commits only from them"
	}
	switch r.Code {
	case sarama.ErrUnknownMemberId:
		return "the group no longer counts lagtop as a member"
	case sarama.ErrIllegalGeneration, ErrStaleMemberEpoch:
		return "the group has rebalanced since, so this commit is from a past generation"
	case sarama.ErrRebalanceInProgress:
		return "the group is rebalancing"
	case sarama.ErrFencedInstancedId:
		return "another member has taken this instance id"
	case sarama.ErrNonEmptyGroup:
		return "the group has members"
	case sarama.ErrGroupSubscribedToTopic:
		return "a member of the group subscribes to this topic"
	case sarama.ErrGroupIDNotFound:
		return "Kafka has no consumer group of this name"
	case sarama.ErrInvalidGroupId:
		return "Kafka does not allow this name for a group"
	case sarama.ErrGroupAuthorizationFailed:
		return "denied by the group's ACLs"
	case sarama.ErrTopicAuthorizationFailed:
		return "denied by the topic's ACLs"
	case sarama.ErrUnknownTopicOrPartition:
		return "the partition does not exist"
	case sarama.ErrOffsetMetadataTooLarge:
		return "the commit's metadata is over the broker's offset.metadata.max.bytes"
	case sarama.ErrInvalidCommitOffsetSize:
		return "the commit is too large for the offsets topic"
	case sarama.ErrNotCoordinatorForConsumer, sarama.ErrConsumerCoordinatorNotAvailable:
		return "the group has no coordinator just now"
	case sarama.ErrOffsetsLoadInProgress:
		return "the group's coordinator is still loading"
	case sarama.ErrMessageSizeTooLarge, sarama.ErrMessageSetSizeTooLarge:
		return "a record is over the topic's max.message.bytes"
	case sarama.ErrNotEnoughReplicas, sarama.ErrNotEnoughReplicasAfterAppend:
		return "too few replicas are in sync"
	case sarama.ErrRequestTimedOut:
		return "the broker's replicas did not confirm it in time"
	}
	return fmt.Sprintf("%v (error %d)", r.Code, int16(r.Code))
}

// Unreachable reports whether a broker gave no answer at all.
func Unreachable(err error) bool {
	_, unreachable := errors.AsType[*conn.Error](err)
	return unreachable
}

// Retriable reports whether the same request about a group may succeed once the cluster has settled.
func Retriable(err error) bool {
	switch Code(err) {
	case sarama.ErrNotCoordinatorForConsumer, sarama.ErrConsumerCoordinatorNotAvailable,
		sarama.ErrOffsetsLoadInProgress, sarama.ErrRequestTimedOut:
		return true
	}
	return Unreachable(err) || errors.Is(err, ErrNoCoordinator)
}

// Moved reports whether an error may pass once the leader has been looked up again.
func Moved(err error) bool {
	switch Code(err) {
	case sarama.ErrNotLeaderForPartition, sarama.ErrLeaderNotAvailable, sarama.ErrUnknownTopicOrPartition,
		sarama.ErrReplicaNotAvailable, sarama.ErrKafkaStorageError, sarama.ErrFencedLeaderEpoch,
		sarama.ErrUnknownLeaderEpoch, sarama.ErrOffsetNotAvailable:
		return true
	}
	return Unreachable(err)
}

// Denied reports whether this user may not read, or not describe, the topic.
func Denied(err error) bool { return errors.Is(err, sarama.ErrTopicAuthorizationFailed) }

// Missing reports whether there is no such topic or partition.
func Missing(err error) bool {
	return errors.Is(err, sarama.ErrUnknownTopicOrPartition) || errors.Is(err, sarama.ErrInvalidTopic)
}

// OutOfRange reports whether the wanted offset lies before the log's start or beyond its end.
func OutOfRange(err error) bool { return errors.Is(err, sarama.ErrOffsetOutOfRange) }

// Explain says in a few words why a partition could not be read.
func Explain(err error) string {
	switch {
	case Denied(err):
		return "this user may not read it"
	case Missing(err):
		return "it does not exist"
	case OutOfRange(err):
		return "the offset is outside the log"
	case errors.Is(err, sarama.ErrLeaderNotAvailable), errors.Is(err, sarama.ErrNotLeaderForPartition):
		return "it has no leader"
	}
	return err.Error()
}
