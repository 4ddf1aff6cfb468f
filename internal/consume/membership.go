package consume

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lagtop/kafka/member"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
)

// membership is one stay in a group.
type membership struct {
	consumer.Membership
	identity write.Member
	// share is the user's leave to stay beside an application's members.
	share bool
	// activeAt is when the user last pressed a key.
	activeAt time.Time
	stop     context.CancelCauseFunc
	// why is the reason for leaving, if it was not the user's wish.
	why string
	// ended, if set, is told how leaving went, in place of reading on from outside.
	ended func(error)
}

// errKeepPlace stops a static member without leaving.
var errKeepPlace = errors.New("keep the member's place")

// Join carries out a plan that the user has agreed to.
func (s *Session) Join(plan consumer.JoinPlan) {
	s.post(func() {
		s.flush(func() {
			if s.membership == nil && !s.commits.closing {
				s.join(plan, s.options.Share || plan.Applications > 0)
			}
		})
	})
}

func (s *Session) join(plan consumer.JoinPlan, share bool) {
	if s.readOnly != nil {
		s.note(consumer.Failure, s.readOnly.Error())
		return
	}
	settings := s.options.Settings
	config := member.Config{
		Group: plan.Group, InstanceID: settings.InstanceID, Topics: s.options.names(), Include: s.options.Include,
		SessionTimeout: settings.SessionTimeout, HeartbeatInterval: settings.HeartbeatInterval,
		RebalanceTimeout: settings.MaxPollInterval, TopicInterval: s.options.Interval,
	}
	for _, name := range plan.Assignors {
		config.Assignors = append(config.Assignors, member.Assignor(name))
	}
	s.ledger.Rebalancing()
	for _, p := range s.partitions {
		s.revoke(p)
	}
	ctx, stop := context.WithCancelCause(s.scope)
	m := &membership{share: share, activeAt: time.Now(), stop: stop}
	s.group, s.membership, s.others = plan.Group, m, plan.Members
	s.leaveWhenIdle(m)

	joined := member.New(s.writable, config, listener{s, m, plan.Group})
	s.background(func() func() {
		defer joined.Close()
		stopped := joined.Run(ctx)
		var err error
		if !errors.Is(stopped, errKeepPlace) {
			leaving, cancel := context.WithTimeout(s.scope, s.cluster.Timeout())
			defer cancel()
			err = joined.Leave(leaving)
		}
		return func() { s.left(m, stopped, err) }
	})
}

// Leave makes the group rebalance at once. The session reads on from outside it.
func (s *Session) Leave() { s.post(func() { s.leave("", false) }) }

func (s *Session) leave(why string, keepPlace bool) {
	m := s.membership
	if m == nil || m.Leaving {
		return
	}
	m.Leaving, m.why = true, why
	s.flush(func() {
		s.ledger.Rebalancing()
		if keepPlace && (keptPlace{&s.options, s.group}).keep(m.identity.ID) == nil {
			m.stop(errKeepPlace)
		} else {
			m.stop(nil)
		}
	})
}

// mayKeepPlace reports whether quitting is a static member's restart. Beside an
// application it never is: the partitions would lie idle until the session timed out.
func (s *Session) mayKeepPlace() bool {
	return s.options.Settings.InstanceID != "" && s.membership.Settled && len(applications(s.others)) == 0
}

func (s *Session) left(m *membership, stopped, failure error) {
	m.stop(nil)
	s.membership, s.troubles[ofMember] = nil, nil
	if failure != nil {
		failure = fmt.Errorf("leaving %s: %w; the group will drop lagtop within %s", s.group, failure, format.Duration(s.options.Settings.SessionTimeout))
	}
	if m.ended != nil {
		m.ended(failure)
		return
	}
	if final, ok := errors.AsType[member.Final](stopped); ok {
		m.why = string(final)
	}
	s.toManual("lagtop is no longer a member")
	switch {
	case m.why != "" && m.identity.ID == "":
		s.note(consumer.Failure, fmt.Sprintf("did not join %s: %s", s.group, m.why))
	case m.why != "":
		s.note(consumer.Warning, fmt.Sprintf("left %s: %s", s.group, m.why))
	case failure == nil:
		s.note(consumer.Success, "left "+s.group)
	}
	if failure != nil {
		s.note(consumer.Failure, failure.Error())
	}
	for _, p := range s.partitions {
		s.revoke(p)
	}
	s.ledger.Rebalanced()
	s.grantSelected()
}

// sawMembers notes who else is in the group, and leaves if lagtop is in their way.
func (s *Session) sawMembers(m *membership, group *model.Group, ownID string) {
	s.others = othersIn(group, ownID, &s.options)
	if err := s.objection(m.share, group, ownID); err != nil {
		s.leave(err.Error(), false)
	} else if deadline := s.idleDeadline(); !deadline.IsZero() && !time.Now().Before(deadline) {
		s.leaveIdle()
	}
}

// objection says why lagtop must not be in the group now. Any goroutine may call it.
func (s *Session) objection(share bool, group *model.Group, ownID string) error {
	if err := refuse(group, ownID, &s.options); err != nil {
		return err
	}
	if arrived := applications(othersIn(group, ownID, &s.options)); len(arrived) > 0 && !share {
		return member.Final(consumer.ListMembers(arrived, 2) + " joined, and lagtop does not take partitions from an application")
	}
	return nil
}

// Touch tells the session that the user has pressed a key.
func (s *Session) Touch() {
	now := time.Now()
	s.post(func() {
		if s.membership != nil {
			s.membership.activeAt = now
		}
	})
}

// idleDeadline is zero unless the session shares the group with an application.
func (s *Session) idleDeadline() time.Time {
	if !s.membership.share || !slices.ContainsFunc(s.others, func(m model.Member) bool { return !member.IsLagtop(&m) }) {
		return time.Time{}
	}
	return s.membership.activeAt.Add(s.options.Settings.MaxPollInterval)
}

func (s *Session) leaveWhenIdle(m *membership) {
	if s.membership != m {
		return
	}
	wait := time.Until(m.activeAt.Add(s.options.Settings.MaxPollInterval))
	if wait <= 0 {
		if !s.idleDeadline().IsZero() {
			s.leaveIdle()
		}
		wait = s.options.Interval
	}
	s.after(wait, func() { s.leaveWhenIdle(m) })
}

func (s *Session) leaveIdle() {
	s.leave(fmt.Sprintf("no key was pressed for %s (max.poll.interval.ms), and the application needs its partitions",
		format.Duration(s.options.Settings.MaxPollInterval)), false)
}

// listener carries a member's news to the session's goroutine.
type listener struct {
	*Session
	m    *membership
	name string
}

func (l listener) Vet(ctx context.Context, memberID string) error {
	group, err := l.scout.group(ctx, l.name)
	if errors.Is(err, errGroupDenied) {
		return member.Final(err.Error())
	}
	if err != nil {
		return err
	}
	l.post(func() { l.sawMembers(l.m, group, memberID) })
	return l.objection(l.m.share, group, memberID)
}

func (l listener) Rebalancing(context.Context) {
	l.afterFlush(func() {
		l.m.Settled = false
		l.ledger.Rebalancing()
	})
}

func (l listener) Revoking(_ context.Context, partitions []model.TopicPartition) {
	if l.beforeRevoke != nil {
		_ = l.await(func(done func()) { l.beforeRevoke(partitions, done) }) // a closed session has nothing under way
	}
	l.afterFlush(func() {
		l.revokeAll(partitions)
		l.note(consumer.Warning, "revoked "+model.FormatPartitions(partitions))
	})
}

// afterFlush holds the member up for the last commit, which is bounded, and never for the user.
func (l listener) afterFlush(then func()) {
	_ = l.await(func(done func()) { l.flush(func() { then(); done() }) }) // a closed session has nothing to commit
}

func (l listener) Lost(partitions []model.TopicPartition, why string) {
	l.post(func() {
		l.m.Settled = false
		l.ledger.Rebalancing()
		l.revokeAll(partitions)
		if len(partitions) > 0 {
			l.note(consumer.Failure, fmt.Sprintf("lost %s: %s", model.FormatPartitions(partitions), why))
		}
	})
}

func (l listener) revokeAll(partitions []model.TopicPartition) {
	for _, p := range partitions {
		l.revoke(l.partition(p))
	}
}

func (l listener) Assigned(generation member.Generation, added []model.TopicPartition) {
	l.post(func() {
		m, first := l.m, l.m.identity.ID == ""
		m.Settled, m.Leader, m.Generation, m.Assignor = true, generation.Leader, generation.Number, string(generation.Assignor)
		m.identity = write.Member{ID: generation.MemberID, Generation: generation.Number}
		if id := l.options.Settings.InstanceID; id != "" {
			m.identity.InstanceID = model.Some(id)
		}
		l.ledger.Rebalanced()
		for _, p := range added {
			l.grant(p)
		}
		switch {
		case len(added) > 0:
			l.note(consumer.Success, "assigned "+model.FormatPartitions(added))
		case first:
			l.note(consumer.News, "joined "+l.name+", with no partitions yet")
		}
	})
}

func (l listener) Trouble(err error) { l.post(func() { l.troubles[ofMember] = err }) }
