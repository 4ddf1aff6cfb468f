package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/ledger"
)

// commits is a session's commit policy. One commit is in flight at a time, and
// each is made from the ledger as it is then, so an older never follows a newer.
type commits struct {
	mode      consumer.CommitMode
	committer *committer
	// due means that the mode calls for a commit, and backingOff that one has just failed.
	due, backingOff, inFlight bool
	// holds counts the look-ups of topics that automatic commits wait for.
	holds   int
	flushes []*flush
	// cancelUnsent gives up the automatic commit in flight, unless it has been sent.
	cancelUnsent context.CancelCauseFunc
	// lastFlushExpired means that a closing session has stopped waiting for its last commit.
	lastFlushExpired bool
	// onIdle, if set, is called once no commit is in flight.
	onIdle func()
	// failure is why the latest commit that the mode called for is not known to be stored.
	failure  error
	failedAs model.WriteOutcome
	// foreignAt is when somebody else was last seen to commit.
	foreignAt time.Time
}

func newCommits(client *Client) commits {
	c := commits{mode: cmp.Or(client.options.Commit, consumer.Manual), committer: newCommitter(client), cancelUnsent: func(error) {}}
	if client.readOnly != nil {
		c.mode = consumer.Manual
	}
	return c
}

func (c *commits) idle() bool { return !c.inFlight && c.holds == 0 }

// close follows the end of the loop.
func (c *commits) close() error {
	var last error
	switch {
	case c.failure == nil:
	case c.failedAs == model.WriteUnknown:
		last = fmt.Errorf("it is unknown whether the last commit was stored: %w", c.failure)
	default:
		last = fmt.Errorf("the last commit was %s: %w", c.failedAs, c.failure)
	}
	return errors.Join(last, c.committer.endRun())
}

// CommitMode is the one that was asked for, until something makes it manual.
func (l *Loop) CommitMode() consumer.CommitMode { return l.commits.mode }

// AwaitsCommit reports whether the next batch must wait for a commit.
func (l *Loop) AwaitsCommit() bool {
	return l.commits.mode == consumer.Sync && (l.commits.due || l.commits.inFlight)
}

// Delivered notes that the records from first through last have reached the user.
func (l *Loop) Delivered(p *Partition, first, last int64) {
	l.Ledger.Delivered(p.TopicPartition, first, last)
	l.commitSoon()
}

// commitSoon makes a commit due in the modes that commit each batch. A rebalance
// calls for that too, since nothing that is delivered during one can be committed then.
func (l *Loop) commitSoon() {
	if l.commits.mode == consumer.Sync || l.commits.mode == consumer.Async {
		l.commits.due = true
	}
}

// SwitchToManual ends automatic commits for good.
func (l *Loop) SwitchToManual(reason error) {
	if l.commits.mode != consumer.Manual {
		l.commits.mode, l.commits.due = consumer.Manual, false
		l.output.Degraded(&ManualError{reason})
	}
}

func (l *Loop) scheduleAutoCommit() {
	if l.commits.mode == consumer.Auto {
		l.After(l.options.Settings.AutoCommitInterval, func() {
			l.commits.due = l.commits.mode == consumer.Auto
			l.scheduleAutoCommit()
		})
	}
}

func (l *Loop) stepCommits() {
	c := &l.commits
	l.stepFlushes()
	switch {
	case !c.idle():
	case c.onIdle != nil:
		c.due = false
		onIdle := c.onIdle
		c.onIdle = func() {}
		onIdle()
	case !c.due || c.backingOff:
	case c.mode == consumer.Sync:
		l.commitDue(retried, nil)
	default:
		l.commitDue(once, nil)
	}
}

// commitDue commits what was delivered. waiter, if set, is the flush that asks for it.
func (l *Loop) commitDue(kind commitKind, waiter *flush) {
	c := &l.commits
	c.due = false
	proposal := l.Ledger.Due()
	if len(proposal.Moves) == 0 {
		return
	}
	l.send(proposal, kind, func(results []model.WriteResult, err error) {
		if _, moved := errors.AsType[ledger.MovedError](err); !moved {
			l.settleDue(results, err)
			return
		}
		// An earlier commit that got no answer was stored after all, or a topic is gone. Anybody else's commit has made the mode manual.
		c.due = c.mode != consumer.Manual
		if waiter != nil {
			waiter.tried = false
		}
	})
}

// settleDue takes in the outcome of an automatic commit. A partition whose topic was deleted is no failure.
func (l *Loop) settleDue(results []model.WriteResult, err error) {
	var missing []*Partition
	var missingErr error
	outcome := model.WriteNotSent
	for _, result := range results {
		switch p := l.Partition(result.TopicPartition); {
		case result.Err == nil || p == nil:
		case admin.Missing(result.Err):
			missing, missingErr = append(missing, p), result.Err
		case err == nil:
			outcome, err = result.Outcome, fmt.Errorf("%s: %w", p, result.Err)
		}
	}
	l.commits.failure = nil
	if err != nil {
		l.commitFailed(outcome, err)
	}
	if len(missing) > 0 {
		l.UnlessDeleted(missing, func(others []*Partition) {
			if len(others) > 0 {
				l.commitFailed(model.WriteRefused, fmt.Errorf("%s: %w", others[0], missingErr))
			}
		})
	}
}

func (l *Loop) commitFailed(outcome model.WriteOutcome, err error) {
	c := &l.commits
	c.failure, c.failedAs = err, outcome
	if outcome == model.WriteUnknown {
		l.Note(consumer.Failure, "commit failed, or may yet be stored: "+err.Error())
	} else {
		l.Note(consumer.Failure, "commit failed: "+err.Error())
	}
	switch {
	case errors.Is(err, errCoordinatorLate): // the session is ending
	case write.Fenced(err) && l.membership != nil: // the rebalance settles it
	case !admin.Retriable(err):
		l.SwitchToManual(err)
	case c.mode == consumer.Sync:
		c.due, c.backingOff = true, true
		l.After(retryPause, func() { c.backingOff = false })
	}
}

// observeCommits takes in the group's offsets, and gives way to anybody else who moves them.
func (l *Loop) observeCommits(mark ledger.Mark, commits model.Commits) {
	var moved, removed []*Partition
	for _, p := range l.partitions {
		switch stored := offsetAt(commits, p.TopicPartition); {
		case !l.Ledger.Observe(mark, p.TopicPartition, stored):
		case stored.Known:
			moved = append(moved, p)
		default:
			removed = append(removed, p)
		}
	}
	l.yield(moved)
	if len(removed) > 0 {
		l.UnlessDeleted(removed, l.yield)
	}
}

func (l *Loop) yield(moved []*Partition) {
	if len(moved) > 0 {
		l.commits.foreignAt = time.Now()
		l.SwitchToManual(fmt.Errorf("somebody else has moved the commit of %s", moved[0]))
	}
}
