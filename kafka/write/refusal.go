package write

import (
	"errors"
	"fmt"

	"github.com/IBM/sarama"

	"lagtop/kafka/conn"
)

// Refusal is an error code of Kafka's, which its message puts in words.
type Refusal struct {
	Code sarama.KError
	// Outside means that the request came from no member of the group.
	Outside bool
}

// errStaleMemberEpoch is newer than sarama's table.
const errStaleMemberEpoch sarama.KError = 113

// refusal is nil for the code of success.
func refusal(code int16, outside bool) error {
	if code == 0 {
		return nil
	}
	return &Refusal{Code: sarama.KError(code), Outside: outside}
}

func (r *Refusal) Unwrap() error { return r.Code }

func (r *Refusal) Error() string {
	if r.Outside && Fenced(r) && r.Code != sarama.ErrNonEmptyGroup && r.Code != sarama.ErrGroupSubscribedToTopic {
		return "the group has members, so Kafka takes commits only from them"
	}
	switch r.Code {
	case sarama.ErrUnknownMemberId:
		return "the group no longer counts lagtop as a member"
	case sarama.ErrIllegalGeneration, errStaleMemberEpoch:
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

// Fenced reports whether a write was refused because of who is in the group.
func Fenced(err error) bool {
	switch code, _ := errors.AsType[sarama.KError](err); code {
	case sarama.ErrUnknownMemberId, sarama.ErrIllegalGeneration, sarama.ErrRebalanceInProgress,
		sarama.ErrFencedInstancedId, errStaleMemberEpoch, sarama.ErrNonEmptyGroup, sarama.ErrGroupSubscribedToTopic:
		return true
	}
	return false
}

// Retriable reports whether the same request may succeed once the cluster has settled.
func Retriable(err error) bool {
	switch code, _ := errors.AsType[sarama.KError](err); code {
	case sarama.ErrNotCoordinatorForConsumer, sarama.ErrConsumerCoordinatorNotAvailable,
		sarama.ErrOffsetsLoadInProgress, sarama.ErrRequestTimedOut:
		return true
	}
	_, unanswered := errors.AsType[*conn.Error](err)
	return unanswered
}

// inWords replaces sarama's wording of one of Kafka's codes with ours.
func inWords(err error) error {
	if code, ok := errors.AsType[sarama.KError](err); ok {
		return &Refusal{Code: code, Outside: true}
	}
	return err
}
