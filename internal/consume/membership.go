package consume

import (
	"context"
	"errors"
	"fmt"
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
	identity   write.Member
	assignment map[model.TopicPartition]bool
	// share is the user's consent to stay beside an application's members.
	share bool
	// activeAt is when the user last pressed a key.
	activeAt time.Time
	stop     context.CancelCauseFunc
	// leaveReason is nil if leaving was the user's wish.
	leaveReason error
	// onLeft, if set, is told how leaving went, in place of reading on from outside.
	onLeft func(error)
}

// errStayInGroup stops a static member without a LeaveGroup request.
var errStayInGroup = errors.New("keep the member's place")

// Membership is zero unless the session has joined its group.
func (l *Loop) Membership() consumer.Membership {
	if l.membership == nil {
		return consumer.Membership{}
	}
	m := l.membership.Membership
	m.LeavesAt = l.idleDeadline()
	return m
}

func (l *Loop) join(plan consumer.JoinPlan, share bool) {
	if err := l.client.readOnly; err != nil {
		l.output.Degraded(&LeftError{Group: plan.Group, Reason: err})
		return
	}
	l.Ledger.Rebalancing()
	l.revoke(l.partitions)
	running, stop := context.WithCancelCause(l.ctx)
	m := &membership{assignment: map[model.TopicPartition]bool{}, share: share, activeAt: time.Now(), stop: stop}
	l.group, l.membership, l.others = plan.Group, m, plan.Members
	l.leaveWhenIdle(m)

	joined := l.client.newMember(plan, listener{l, m, plan.Group})
	l.Go(func(ctx context.Context) func() {
		stopped := joined.Run(running)
		var err error
		if !errors.Is(stopped, errStayInGroup) {
			ctx, cancel := context.WithTimeout(ctx, l.client.Timeout())
			defer cancel()
			err = joined.Leave(ctx)
		}
		return func() { l.left(m, stopped, err) }
	})
}

// leave makes the last commit, and then stops the member. reason is nil if it is the user's wish.
func (l *Loop) leave(reason error) {
	m := l.membership
	if m == nil || m.Leaving {
		return
	}
	stay := l.isStaticRestart()
	m.Leaving, m.leaveReason = true, reason
	l.Flush(func() {
		l.Ledger.Rebalancing()
		if stay && l.options.saveStaticMemberID(l.group, m.identity.ID) == nil {
			m.stop(errStayInGroup)
		} else {
			m.stop(nil)
		}
	})
}

// isStaticRestart reports whether a member that quits should keep its place. Beside an
// application it never does: the partitions would lie idle until the session timed out.
func (l *Loop) isStaticRestart() bool {
	static := l.options.Settings.InstanceID != ""
	return l.closing && static && l.membership.Settled && !l.sharesGroup()
}

func (l *Loop) sharesGroup() bool { return len(applications(l.others)) > 0 }

// left takes in the end of a membership: why the member stopped, and how LeaveGroup went.
func (l *Loop) left(m *membership, stopped, leaveErr error) {
	m.stop(nil)
	l.membership, l.memberErr = nil, nil
	if leaveErr != nil {
		leaveErr = fmt.Errorf("leaving %s: %w; the group will drop lagtop within %s", l.group, leaveErr, format.Duration(l.options.Settings.SessionTimeout))
	}
	if m.onLeft != nil {
		m.onLeft(leaveErr)
		return
	}
	if final, ok := errors.AsType[member.Final](stopped); ok {
		m.leaveReason = final
	}
	switch {
	case m.leaveReason != nil:
		l.output.Degraded(&LeftError{Group: l.group, Joined: m.identity.ID != "", Reason: m.leaveReason})
	case leaveErr == nil:
		l.Note(consumer.Success, "left "+l.group)
	}
	l.SwitchToManual(errors.New("lagtop is no longer a member"))
	if leaveErr != nil {
		l.Note(consumer.Failure, leaveErr.Error())
	}
	l.revoke(l.partitions)
	l.Ledger.Rebalanced()
	l.grantAll()
}

// checkMembers notes who else is in the group, and leaves if lagtop is in their way.
func (l *Loop) checkMembers(m *membership, group *model.Group, ownID string) {
	l.others = l.options.otherMembers(group, ownID)
	if err := l.options.mayStay(group, ownID, m.share); err != nil {
		l.leave(err)
	} else {
		l.leaveIfIdle()
	}
}

// idleDeadline is zero unless the session shares the group with an application, and has a user.
func (l *Loop) idleDeadline() time.Time {
	if !l.options.LeaveWhenIdle || !l.membership.share || !l.sharesGroup() {
		return time.Time{}
	}
	return l.membership.activeAt.Add(l.options.Settings.MaxPollInterval)
}

func (l *Loop) leaveIfIdle() {
	if deadline := l.idleDeadline(); !deadline.IsZero() && !time.Now().Before(deadline) {
		l.leave(fmt.Errorf("no key was pressed for %s (max.poll.interval.ms), and the application needs its partitions",
			format.Duration(l.options.Settings.MaxPollInterval)))
	}
}

// leaveWhenIdle keeps the deadline even while the group cannot be described.
func (l *Loop) leaveWhenIdle(m *membership) {
	if l.membership != m || !l.options.LeaveWhenIdle {
		return
	}
	l.leaveIfIdle()
	wait := time.Until(m.activeAt.Add(l.options.Settings.MaxPollInterval))
	if wait <= 0 {
		wait = l.options.Interval
	}
	l.After(wait, func() { l.leaveWhenIdle(m) })
}
