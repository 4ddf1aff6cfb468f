// Package consume is lagtop's Kafka consumer. A session reads partitions, alone
// or as a member of a group, and commits what was delivered.
//
// A [Client] holds the connections, and watches the group and the topics for all
// its sessions. Each session has one goroutine, its [Loop], which owns the ledger,
// the partitions and the commit policy. A key, a broker's answer, a timer or a
// rebalance reaches the loop as a function to run. The loop never waits: it
// starts a job, and is told the result. Other goroutines use the [Session].
//
// Records go to an [Output]. Package window is the pane's, and package feed that of pipes and commands.
package consume

import (
	"errors"
	"slices"
	"sync"
	"time"

	"lagtop/model"
	"lagtop/model/consumer"
)

// Session reads until it is closed. Any goroutine may call its methods.
type Session struct {
	loop  *Loop
	close func() error
}

func newSession(l *Loop) *Session {
	return &Session{loop: l, close: sync.OnceValue(func() error {
		var leaveErr error
		_ = l.Await(func(done func()) { // only this function ends the loop
			l.shutDown(func(err error) { leaveErr = err; done() })
		})
		l.stop()
		return errors.Join(leaveErr, l.commits.close())
	})}
}

// Close makes the last commit that the mode calls for, leaves the group, and
// returns what went wrong with either. Further calls wait, and return the same.
func (s *Session) Close() error { return s.close() }

// Done is closed once the session has ended.
func (s *Session) Done() <-chan struct{} { return s.loop.stopped }

// Join carries out a plan that the user has agreed to.
func (s *Session) Join(plan consumer.JoinPlan) {
	l := s.loop
	l.Post(func() {
		l.Flush(func() {
			if l.membership == nil && !l.closing {
				l.join(plan, l.options.Share || plan.Applications > 0)
			}
		})
	})
}

// PlanJoin says what joining a group would mean, or why lagtop refuses to.
func (s *Session) PlanJoin(group string) (consumer.JoinPlan, error) {
	return s.loop.client.planJoin(s.loop.ctx, group)
}

// Leave makes the group rebalance at once. The session reads on from outside it.
func (s *Session) Leave() { s.loop.Post(func() { s.loop.leave(nil) }) }

// Touch tells the session that the user has pressed a key.
func (s *Session) Touch() {
	now := time.Now()
	s.loop.Post(func() {
		if m := s.loop.membership; m != nil {
			m.activeAt = now
		}
	})
}

// Pause stops or resumes the reading of some partitions, or of all if none is named.
func (s *Session) Pause(paused bool, only ...model.TopicPartition) {
	s.loop.Post(func() {
		for _, p := range s.loop.partitions {
			if len(only) == 0 || slices.Contains(only, p.TopicPartition) {
				p.Paused = paused
			}
		}
	})
}

// Unseen counts the offsets from from up to to that may hold a record that was never delivered.
func (s *Session) Unseen(p model.TopicPartition, from, to int64) int64 {
	unseen := max(0, to-from)
	_ = s.loop.Call(func() error { // after the session has ended, all count as unseen
		unseen = s.loop.Ledger.Unseen(p, from, to)
		return nil
	})
	return unseen
}
