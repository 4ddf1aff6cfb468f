package consume

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/ledger"
)

// send makes a commit, unless the ledger refuses it, and calls done with a
// result for each move. With an error nothing was sent.
func (l *Loop) send(proposal ledger.Proposal, kind commitKind, done func([]model.WriteResult, error)) {
	err := l.client.readOnly
	if err == nil {
		err = l.Ledger.Send(proposal)
	}
	if err != nil {
		done(nil, err)
		return
	}
	c := &l.commits
	request := commitRequest{group: l.group, moves: proposal.Moves, kind: kind}
	if l.membership != nil {
		request.as = l.membership.identity
	}
	preparing, cancel := context.WithCancelCause(l.ctx)
	if kind != confirmed {
		c.cancelUnsent = cancel
	}
	c.inFlight = true
	revokes := l.revokes
	l.Go(func(ctx context.Context) func() {
		defer cancel(nil)
		before, results, err := c.committer.commit(ctx, preparing, request)
		if err != nil {
			err = cmp.Or(context.Cause(preparing), err)
		}
		return func() {
			c.inFlight = false
			l.Ledger.Settle(proposal, outcomes(proposal, results))
			// Commits go one at a time, so these reads are the latest, unless partitions have changed hands.
			if revokes == l.revokes {
				l.observeAfterSend(before, results, err)
			}
			done(results, err)
		}
	})
}

// observeAfterSend takes in the offsets that a commit read, before it was to be sent or afterwards.
func (l *Loop) observeAfterSend(before model.Commits, results []model.WriteResult, err error) {
	mark := l.Ledger.Mark()
	if _, moved := errors.AsType[ledger.MovedError](err); moved {
		l.observeCommits(mark, before)
	}
	for _, result := range results {
		if result.ReadBack {
			l.Ledger.Observe(mark, result.TopicPartition, model.Maybe[int64]{Value: result.Stored.Value.Offset, Known: result.Stored.Known})
		}
	}
}

// outcomes has one for each move. No results mean that nothing was sent.
func outcomes(proposal ledger.Proposal, results []model.WriteResult) []model.WriteOutcome {
	outcomes := slices.Repeat([]model.WriteOutcome{model.WriteNotSent}, len(proposal.Moves))
	for i, result := range results {
		outcomes[i] = result.Outcome
	}
	return outcomes
}

// ErrOvertaken is a transaction that was not made, since its partitions have
// changed hands, their commits have moved or their topic is gone.
var ErrOvertaken = errors.New("the records will be read again from the commit")

// CommitExactly commits these offsets, which must be those after the delivered
// records, and no others. It is for a [CommitWriter] that stores all or nothing.
func (l *Loop) CommitExactly(offsets map[model.TopicPartition]int64, done func(error)) {
	proposal := l.Ledger.Due()
	proposal.Moves = slices.DeleteFunc(proposal.Moves, func(m ledger.Move) bool { return offsets[m.TopicPartition] != m.New })
	if len(proposal.Moves) != len(offsets) {
		done(ErrOvertaken)
		return
	}
	var partitions []*Partition
	for name := range offsets {
		partitions = append(partitions, l.Partition(name))
	}
	l.send(proposal, retried, func(results []model.WriteResult, err error) {
		if err == nil {
			err = results[0].Err
		}
		switch {
		case ledger.Outdated(err):
			done(ErrOvertaken)
		case admin.Missing(err):
			l.UnlessDeleted(partitions, func(others []*Partition) {
				if len(others) < len(partitions) {
					err = ErrOvertaken
				}
				done(err)
			})
		default:
			done(err)
		}
	})
}
