package consume

import (
	"errors"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/consumer"
)

// flushLimit is the longest that a last commit may hold up a rebalance or a leave.
const flushLimit = 5 * time.Second

// flush is somebody who waits for all that was delivered to be committed.
type flush struct {
	then  func()
	tried bool
}

// Flush calls then once the commit in flight has ended and, in an automatic
// mode, all that was delivered has been committed; or after flushLimit.
func (l *Loop) Flush(then func()) {
	waiter := &flush{then: then}
	l.commits.flushes = append(l.commits.flushes, waiter)
	l.After(min(flushLimit, l.options.Settings.SessionTimeout/3), func() {
		if l.closing && slices.Contains(l.commits.flushes, waiter) {
			l.commits.lastFlushExpired = true
		}
		l.endFlush(waiter)
	})
}

func (l *Loop) stepFlushes() {
	for c := &l.commits; len(c.flushes) > 0 && c.idle(); {
		if waiter := c.flushes[0]; waiter.tried || c.mode == consumer.Manual {
			l.endFlush(waiter)
		} else {
			waiter.tried = true
			l.commitDue(retried, waiter)
		}
	}
}

func (l *Loop) endFlush(waiter *flush) {
	if i := slices.Index(l.commits.flushes, waiter); i >= 0 {
		l.commits.flushes = slices.Delete(l.commits.flushes, i, i+1)
		waiter.then()
	}
}

var errCoordinatorLate = errors.New("the coordinator did not answer in time")

// finishCommits follows the last flush of a session. It starts no further
// commit, and calls then once the one that was sent has its outcome.
func (l *Loop) finishCommits(then func()) {
	c := &l.commits
	c.cancelUnsent(errCoordinatorLate)
	c.onIdle = func() {
		if c.failure == nil && c.lastFlushExpired && slices.ContainsFunc(l.partitions, l.hasDueCommit) {
			c.failure, c.failedAs = errCoordinatorLate, model.WriteNotSent
		}
		then()
	}
}

// hasDueCommit reports whether an automatic mode has yet to commit records of a partition that were delivered.
func (l *Loop) hasDueCommit(p *Partition) bool {
	positions := l.Ledger.Positions(p.TopicPartition)
	deliveredSinceCommit := positions.Uncommitted > 0 && positions.Undelivered != positions.Committed
	return l.commits.mode != consumer.Manual && positions.Owned && deliveredSinceCommit
}
