package rebalance

import (
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// The time from a member's last commit to its removal is the only evidence of
// why it went. It counts only if the member committed regularly, had no reason
// to stop, and was removed just when exactly one of its timeouts would fire.

const (
	// usualHeartbeat is how long a classic group's other members may take to learn of a rebalance.
	usualHeartbeat = 3 * time.Second
	// maxClassicHeartbeat bounds how much sooner than its last commit a member's session was last renewed.
	maxClassicHeartbeat = 5 * time.Second
	// timerSlack allows for the coordinator's timers and for the network.
	timerSlack = 1500 * time.Millisecond
)

// departure is what the offsets topic held when members were removed.
type departure struct {
	at     time.Time
	trails []model.CommitTrail
	// sessionTimeout is the group's, for members that have none of their own.
	sessionTimeout time.Duration
}

// commitActivity sums up the commits on one member's partitions.
type commitActivity struct {
	last     time.Time
	interval model.Maybe[time.Duration]
	// advanced is the last commit of a new offset, and repeats means that it also commits with nothing new.
	advanced time.Time
	repeats  bool
}

func (d *departure) commitActivity(m *Member) (p commitActivity) {
	commits := model.GroupCommits{Trails: d.trails}
	for _, partition := range m.Assigned {
		trail := commits.Trail(partition)
		if trail == nil {
			continue
		}
		if trail.Since.Time().After(p.advanced) {
			p.advanced = trail.Since.Time()
		}
		if trail.At.Time().After(p.last) {
			p.last, p.interval = trail.At.Time(), trail.Interval()
			// One repeat may be no more than the commit that a consumer makes as it closes.
			gaps := trail.Pace().Gaps
			p.repeats = gaps[1] > 0 && trail.At.Sub(trail.Since) >= gaps[0]+gaps[1]
		}
	}
	return p
}

// explain refines the cause of a rebalance in which members left. since is when they got their partitions.
func (d *departure) explain(e *Event, since time.Time) {
	if d == nil || e.Before == nil || len(e.Left) == 0 {
		return
	}
	var causes []Cause
	var longest time.Duration
	for i, member := range e.Left {
		cause, silence, sentence := d.classify(e, member, since)
		causes, longest = append(causes, cause), max(longest, silence)
		if sentence != "" && i < 3 {
			e.Evidence = append(e.Evidence, sentence)
		}
	}
	if causes = slices.Compact(causes); len(causes) == 1 && causes[0] != CauseMemberLeft {
		e.Cause, e.silence = causes[0], longest
		e.Evidence = slices.DeleteFunc(e.Evidence, func(sentence string) bool { return sentence == unordered })
	}
}

func (d *departure) classify(e *Event, m *Member, since time.Time) (Cause, time.Duration, string) {
	own := d.commitActivity(m)
	if !own.last.After(since) {
		return CauseMemberLeft, 0, ""
	}
	silence := d.at.Sub(own.last)
	fact := fmt.Sprintf("%s last committed %s before it was removed", m.Name(), format.Duration(silence))
	session := m.SessionTimeout
	if session == 0 {
		session = d.sessionTimeout
	}
	// A classic group records when the others had rejoined, not when the member went.
	delay := timerSlack
	if e.Before.Type == model.TypeClassic && len(e.After.Members) > 0 {
		delay += min(usualHeartbeat, session/3)
	}
	interval, regular := own.interval.Get()
	if !regular || session == 0 || silence <= 2*interval+delay {
		return CauseMemberLeft, 0, fact + "."
	}

	fired := func(timeout, early time.Duration) bool {
		return timeout > 0 && silence >= timeout-early && silence <= timeout+interval+delay+timerSlack
	}
	heartbeat := min(maxClassicHeartbeat, session/3) + timerSlack/3
	timedOut := fired(session, heartbeat)
	hung := fired(m.RebalanceTimeout, interval+timerSlack/3)
	if m.InstanceID.Known { // stops its heartbeats instead of leaving
		hung = m.RebalanceTimeout > 0 && fired(m.RebalanceTimeout+session, heartbeat+interval)
	}
	if timedOut == hung {
		return CauseMemberLeft, 0, fact + "."
	}
	cause, timeout := CauseMemberTimedOut, "its session timeout is "+format.Duration(session)
	if hung {
		cause, timeout = CausePollIntervalExceeded, "its max.poll.interval.ms is "+format.Duration(m.RebalanceTimeout)
	}
	trafficWentOn, othersSlow := d.others(e, silence)
	switch {
	case othersSlow:
		return CauseMemberLeft, 0, fmt.Sprintf("%s, and %s; but a slow member may have held the rebalance up that long.", fact, timeout)
	case !own.repeats && !trafficWentOn:
		return CauseMemberLeft, 0, fmt.Sprintf("%s, and %s; but it may just have had nothing to read.", fact, timeout)
	}
	return cause, silence, fmt.Sprintf("%s, having committed %s until then, and %s.", fact, intervalPhrase(interval), timeout)
}

// others tells what the members that stayed did during the silence.
func (d *departure) others(e *Event, silence time.Duration) (trafficWentOn, slow bool) {
	for i := range e.Before.Members {
		member := &e.Before.Members[i]
		other := d.commitActivity(member)
		if other.last.IsZero() || slices.Contains(e.Left, member) {
			continue
		}
		trafficWentOn = trafficWentOn || d.at.Sub(other.advanced) < silence/2
		slow = slow || e.Before.Type == model.TypeClassic && max(other.interval.Value, d.at.Sub(other.last)) >= silence/2
	}
	return trafficWentOn, slow
}

func intervalPhrase(interval time.Duration) string {
	if interval < 1500*time.Millisecond {
		return "every second or so"
	}
	return "every " + format.Duration(interval.Round(time.Second))
}
