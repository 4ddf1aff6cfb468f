package consume

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lagtop/kafka/conn"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/ledger"
)

// Committer stores commits, as [write.Writer] does.
type Committer interface {
	Commit(ctx context.Context, group string, as write.Member, commits model.Commits) []model.WriteResult
	CommitOnce(ctx context.Context, group string, as write.Member, commits model.Commits) []model.WriteResult
}

// flushLimit is the longest that a last commit may hold up a rebalance or an exit.
const flushLimit = 5 * time.Second

// commits is a session's commit policy. One commit is under way at a time, and
// each is made from the ledger as it is then, so an older never follows a newer.
type commits struct {
	mode consumer.CommitMode
	// clerk is nil for a read-only cluster.
	clerk *clerk
	// due means that the mode calls for a commit, and resting that one has just failed.
	due, busy, resting, closing bool
	flushes                     []*flush
	// failure is why the latest commit that the mode called for was not stored.
	failure error
}

// flush is somebody who waits for the last commit before a revoke or an exit.
type flush struct {
	then  func()
	tried bool
}

func newCommits(cluster *conn.Writable, options Options) commits {
	if cluster == nil {
		return commits{mode: consumer.Manual}
	}
	c := commits{mode: options.Commit, clerk: newClerk(cluster, options)}
	if c.mode == "" {
		c.mode = consumer.Manual
	}
	return c
}

func (c *commits) close() error {
	if c.clerk == nil {
		return nil
	}
	if c.failure != nil {
		c.failure = fmt.Errorf("the last commit was not stored: %w", c.failure)
	}
	return errors.Join(c.failure, c.clerk.close())
}

// holdsBatch reports whether the next batch must wait for a commit.
func (c *commits) holdsBatch() bool { return c.mode == consumer.Sync && (c.due || c.busy) }

const nowManual = "committing is manual from now on: "

func (s *Session) toManual(why string) {
	if s.commits.mode != consumer.Manual {
		s.commits.mode, s.commits.due = consumer.Manual, false
		s.note(consumer.Warning, nowManual+why)
	}
}

func (s *Session) keepCommitting() {
	if s.commits.mode == consumer.Auto {
		s.after(s.options.Settings.AutoCommitInterval, func() {
			s.commits.due = s.commits.mode == consumer.Auto
			s.keepCommitting()
		})
	}
}

// flush calls then once the commit under way has ended and, in an automatic
// mode, all that was delivered has been committed; or after flushLimit.
func (s *Session) flush(then func()) {
	waiter := &flush{then: then}
	s.commits.flushes = append(s.commits.flushes, waiter)
	s.after(min(flushLimit, s.options.Settings.SessionTimeout/3), func() {
		if slices.Contains(s.commits.flushes, waiter) {
			s.commits.failure = errors.New("the coordinator did not answer in time, so it may or may not be")
			s.release(waiter)
		}
	})
}

func (s *Session) release(waiter *flush) {
	s.commits.flushes = slices.DeleteFunc(s.commits.flushes, func(f *flush) bool { return f == waiter })
	waiter.then()
}

func (s *Session) stepCommits() {
	c := &s.commits
	for len(c.flushes) > 0 && !c.busy {
		if waiter := c.flushes[0]; waiter.tried || c.mode == consumer.Manual {
			s.release(waiter)
		} else {
			waiter.tried = true
			s.commitDue(insistent, waiter)
		}
	}
	if c.due && !c.busy && !c.resting {
		manner := insistent
		if c.mode != consumer.Sync {
			manner = once
		}
		s.commitDue(manner, nil)
	}
}

// commitDue commits what was delivered. waiter, if set, is the flush that asks for it.
func (s *Session) commitDue(manner manner, waiter *flush) {
	c := &s.commits
	c.due = false
	proposal := s.ledger.Due()
	if len(proposal.Moves) == 0 {
		return
	}
	_ = s.send(proposal, manner, func(results []model.WriteResult, err error) { // the ledger has just made it
		for _, result := range results {
			if err == nil && result.Err != nil {
				err = fmt.Errorf("%s: %w", result.TopicPartition, result.Err)
			}
		}
		if _, moved := errors.AsType[ledger.MovedError](err); moved {
			// An earlier commit that got no answer was stored after all. Anybody else's has made the mode manual.
			if c.due = c.mode != consumer.Manual; waiter != nil {
				waiter.tried = false
			}
			return
		}
		if c.failure = err; err == nil {
			return
		}
		s.note(consumer.Failure, "commit failed: "+err.Error())
		switch {
		case write.Fenced(err) && s.membership != nil: // the rebalance settles it
		case !write.Retriable(err):
			s.toManual(err.Error())
		case c.mode == consumer.Sync:
			c.due, c.resting = true, true
			s.after(retryPause, func() { c.resting = false })
		}
	})
}

// send starts a commit, unless the ledger refuses it. done gets an error if nothing was sent.
func (s *Session) send(proposal ledger.Proposal, manner manner, done func([]model.WriteResult, error)) error {
	if s.readOnly != nil {
		return s.readOnly
	}
	if err := s.ledger.Send(proposal); err != nil {
		return err
	}
	s.commits.busy = true
	order := order{group: s.group, moves: proposal.Moves, manner: manner}
	if s.membership != nil {
		order.as = s.membership.identity
	}
	revokes := s.reads.revokes
	s.background(func() func() {
		stored, results, err := s.commits.clerk.commit(s.scope, order)
		return func() {
			s.commits.busy = false
			s.ledger.Settle(proposal, outcomes(proposal, results))
			// Commits go one at a time, so this is the latest word, unless partitions have changed hands.
			if mark := s.ledger.Mark(); revokes == s.reads.revokes {
				if _, moved := errors.AsType[ledger.MovedError](err); moved {
					s.observe(mark, stored)
				}
				for _, result := range results {
					if result.ReadBack {
						s.ledger.Observe(mark, result.TopicPartition, model.Maybe[int64]{Value: result.Stored.Value.Offset, Known: result.Stored.Known})
					}
				}
			}
			done(results, err)
		}
	})
	return nil
}

func outcomes(proposal ledger.Proposal, results []model.WriteResult) []ledger.Outcome {
	outcomes := slices.Repeat([]ledger.Outcome{ledger.Refused}, len(proposal.Moves))
	for i, result := range results {
		_, refused := errors.AsType[*write.Refusal](result.Err)
		switch {
		case result.Err == nil:
			outcomes[i] = ledger.Stored
		case !refused || write.Retriable(result.Err):
			outcomes[i] = ledger.InDoubt
		}
	}
	return outcomes
}

// Commit carries out a plan that the user has confirmed, and returns the broker's
// answer for each of its moves, read back. With an error nothing was sent.
func (s *Session) Commit(plan consumer.CommitPlan) (results []model.WriteResult, err error) {
	closed := s.await(func(done func()) {
		err = s.send(plan.Proposal, confirmed, func(got []model.WriteResult, failure error) {
			results, err = got, failure
			s.noteCommit(plan.Moves, got, failure)
			done()
		})
		if err != nil {
			s.noteCommit(plan.Moves, nil, err)
			done()
		} else if slices.ContainsFunc(plan.Moves, ledger.Move.Back) {
			s.toManual("the commit was moved back")
		}
	})
	if closed != nil {
		return nil, closed
	}
	return results, err
}

func (s *Session) noteCommit(moves []ledger.Move, results []model.WriteResult, err error) {
	if err != nil {
		s.note(consumer.Failure, "commit refused: "+err.Error())
	}
	for i, result := range results {
		s.note(consumer.Outcome(moves[i], result))
	}
}
