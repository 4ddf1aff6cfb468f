// Package write changes what a cluster stores: commits, groups and parked records.
//
// Kafka answers for each partition apart, so a write returns a result for each
// and no error of its own. A result has one of four outcomes: stored, refused,
// not sent, or unknown. A write whose answer is lost is read back first, and is
// unknown only if that does not show it, since it may still arrive.
package write

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// Writer stores and removes commits. It is safe for concurrent use, but
// overlapping writes may reach the broker in either order.
type Writer struct {
	admin    *admin.Client
	deadline time.Time
}

// NewWriter writes through a client of that cluster, whose pool stays the caller's to close.
func NewWriter(_ *conn.Writable, client *admin.Client) *Writer { return &Writer{admin: client} }

// Until returns a writer that sends no write at or after the deadline, not even a retry. That is checked
// at the socket and against the wall clock too, so it holds across a suspend. It still reads back.
func (w *Writer) Until(deadline time.Time) *Writer {
	limited := *w
	limited.deadline = deadline
	return &limited
}

// Member is who commits. The zero Member commits from outside the group, which
// Kafka accepts only while the group has no members.
type Member struct {
	ID         string
	Generation int32
	InstanceID model.Maybe[string]
}

func (m Member) instanceID() *string {
	if !m.InstanceID.Known {
		return nil
	}
	return &m.InstanceID.Value
}

var errNegativeOffset = errors.New("lagtop never stores a negative offset")

// Commit stores the commits with their metadata and leader epochs, retrying what can be retried until
// the cluster's timeout, and reads them back. The results are sorted. Kafka checks neither that an
// offset is in the log nor that the member owns the partition.
func (w *Writer) Commit(ctx context.Context, group string, as Member, commits model.Commits) []model.WriteResult {
	if hasNegativeOffset(commits) {
		return sameAnswer(commits.Partitions(), errNegativeOffset).results()
	}
	return w.readBack(ctx, group, w.sendAndRetry(ctx, group, offsetCommit(group, as, commits), commits.Partitions()), commits)
}

// CommitOnce is [Writer.Commit] with no retry. It reads back only if an outcome is in doubt.
func (w *Writer) CommitOnce(ctx context.Context, group string, as Member, commits model.Commits) []model.WriteResult {
	if hasNegativeOffset(commits) {
		return sameAnswer(commits.Partitions(), errNegativeOffset).results()
	}
	got := w.send(ctx, group, offsetCommit(group, as, commits), commits.Partitions())
	if got.anyInDoubt() {
		return w.readBack(ctx, group, got, commits)
	}
	return got.results()
}

func hasNegativeOffset(commits model.Commits) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(commits)), func(commit model.Commit) bool { return commit.Offset < 0 })
}

// DeleteOffsets removes the commits of the partitions, and reads them back.
// Kafka allows it for any topic that no member subscribes to.
func (w *Writer) DeleteOffsets(ctx context.Context, group string, partitions []model.TopicPartition) []model.WriteResult {
	return w.readBack(ctx, group, w.sendAndRetry(ctx, group, offsetDelete(group), partitions), nil)
}

// DeleteGroup removes a group that has no members. Kafka gives one answer, which is the error (see
// [OutcomeOf]), and also the result of each of the partitions that the group had committed.
func (w *Writer) DeleteGroup(ctx context.Context, group string, committed []model.TopicPartition) ([]model.WriteResult, error) {
	var wholeGroup model.TopicPartition
	err := w.sendAndRetry(ctx, group, deleteGroup(group), []model.TopicPartition{wholeGroup})[wholeGroup]
	if OutcomeOf(err) == model.WriteUnknown && w.isGone(ctx, group) {
		err = nil
	}
	return w.readBack(ctx, group, sameAnswer(committed, err), nil), err
}

// sendAndRetry sends again for each partition whose failure may pass, until the cluster's timeout.
func (w *Writer) sendAndRetry(ctx context.Context, group string, r request, partitions []model.TopicPartition) answers {
	final, pending := answers{}, slices.Clone(partitions)
	_ = w.admin.Retry(ctx, func() error { // final has every failure
		got := w.send(ctx, group, r, pending)
		for p, err := range got {
			final[p] = afterRetry(final[p], err)
		}
		pending = slices.DeleteFunc(pending, func(p model.TopicPartition) bool { return !admin.Retriable(got[p]) })
		return got.retriable()
	})
	return final
}

// send makes one attempt, and answers for every partition.
func (w *Writer) send(ctx context.Context, group string, r request, partitions []model.TopicPartition) answers {
	if len(partitions) == 0 || conn.Expired(w.deadline) {
		return sameAnswer(partitions, ErrDeadline)
	}
	var got answers
	// The pool repeats a call whose connection was closed, so a request may be lost and then answered.
	var lost error
	err := w.admin.AtCoordinator(ctx, group, func(coordinator int32) error {
		err := w.admin.Pool().Do(ctx, coordinator, func(broker *conn.Conn) (err error) {
			broker.SendBy(w.deadline)
			got, err = r.send(broker, partitions)
			if err != nil && broker.Sent(r.key) {
				lost = err
			}
			return err
		})
		if err != nil {
			return err
		}
		return got.retriable()
	})
	switch {
	case got != nil && lost != nil:
		for p, err := range got {
			got[p] = afterRetry(inDoubt{lost}, err)
		}
		return got
	case got != nil:
		return got
	case lost != nil && errors.Is(err, ErrDeadline):
		err = inDoubt{errConnectionClosed}
	case lost != nil:
		err = inDoubt{err}
	case errors.Is(err, ErrDeadline):
		err = ErrDeadline // without the broker's name, and not retriable
	case admin.Retriable(err):
		err = notSent{err}
	}
	return sameAnswer(partitions, err)
}

var errConnectionClosed = errors.New("the broker closed the connection")

// retriable is the failure of some partition that may pass, or nil.
func (a answers) retriable() error {
	for _, err := range a {
		if admin.Retriable(err) {
			return err
		}
	}
	return nil
}
