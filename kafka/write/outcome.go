package write

import (
	"errors"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// ErrDeadline is the error of a write that was not sent because the time given to [Writer.Until] had passed.
var ErrDeadline = conn.ErrDeadline

// inDoubt is the error of a write that may have taken effect, or may yet.
type inDoubt struct{ error }

func (e inDoubt) Unwrap() error { return e.error }

// notSent is an error that came before a write was sent, such as a broker's word that the group has no coordinator.
type notSent struct{ error }

func (e notSent) Unwrap() error { return e.error }

// OutcomeOf says what an error of a [Writer] or a [Transactor] means for the write.
func OutcomeOf(err error) model.WriteOutcome {
	_, doubted := errors.AsType[inDoubt](err)
	_, unsent := errors.AsType[notSent](err)
	switch {
	case err == nil:
		return model.WriteStored
	case doubted || errors.Is(err, ErrInDoubt):
		return model.WriteUnknown
	case unsent || admin.Code(err) == sarama.ErrNoError:
		return model.WriteNotSent
	}
	return model.WriteRefused
}

// answerError is the error that a code in the answer to a write stands for.
func answerError(code sarama.KError, outside bool) error {
	refusal := &admin.Refusal{Code: code, Outside: outside}
	switch code {
	case sarama.ErrNoError:
		return nil
	case sarama.ErrRequestTimedOut, sarama.ErrConsumerCoordinatorNotAvailable:
		// A coordinator answers so when it has appended the write and the replicas have not confirmed it in time.
		return inDoubt{refusal}
	}
	return refusal
}

// afterRetry is a write's error after one more attempt. Only success ends a doubt that an earlier attempt left.
func afterRetry(earlier, latest error) error {
	switch {
	case latest == nil || OutcomeOf(earlier) != model.WriteUnknown:
		return latest
	case OutcomeOf(latest) == model.WriteRefused:
		return inDoubt{latest}
	}
	return earlier
}

// Fenced reports whether a write was refused because of who is in the group.
func Fenced(err error) bool {
	return admin.NotMember(err) || errors.Is(err, sarama.ErrNonEmptyGroup) || errors.Is(err, sarama.ErrGroupSubscribedToTopic)
}

// inWords replaces sarama's wording of one of Kafka's codes with ours.
func inWords(err error) error {
	if code := admin.Code(err); code != sarama.ErrNoError {
		return admin.Refused(code)
	}
	return err
}
