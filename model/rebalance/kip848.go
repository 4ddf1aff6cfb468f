package rebalance

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lagtop/model"
)

// consumerGroup is a KIP-848 group, put together from records that each hold one part
// of it. A rebalance runs from a new epoch until every member has reached it,
// or until the next epoch overtakes it.
type consumerGroup struct {
	members            map[string]*consumerMember
	epoch, targetEpoch int32
	// complete means that no member is missing. One that predates the records that
	// were read is seen only when it reaches a new epoch.
	complete bool
	// changed means that members came or went since the last roster.
	changed bool
	// epochAt is when the epoch began, if its record was read.
	epochAt   model.Timestamp
	gone      []*Member
	departure *departure
	open      *openRebalance
}

type consumerMember struct {
	Member
	target                 []model.TopicPartition
	hasTarget, reconciling bool
	// isNew means that it has had no epoch before this one.
	isNew bool
}

// openRebalance is a rebalance under way, with the members that are gone.
type openRebalance struct {
	round
	gone []*Member
}

const (
	// maxHeartbeatInterval is how long after a new epoch every live member has sent a heartbeat.
	maxHeartbeatInterval = 15 * time.Second
	// patternWait is how long the coordinator may take to match a new pattern, which costs an epoch of its own.
	patternWait = 15 * time.Second
)

// isChanging reports whether a rebalance is open, or members have come or gone since the last roster.
func (p *consumerGroup) isChanging() bool { return p.open != nil || p.changed }

// readyToClose reports whether the open rebalance has nothing left to wait for.
func (p *consumerGroup) readyToClose() bool { return p.open != nil && !p.changed && p.converged() }

// isFirstJoin reports whether a new epoch is that of the group's first member.
func (p *consumerGroup) isFirstJoin(epoch int32) bool {
	oneJoined := p.changed && len(p.members) <= 1 && len(p.gone) == 0
	return epoch <= 2 && oneJoined
}

// markGap notes a gap in the records. The members' names stay valid.
func (p *consumerGroup) markGap() {
	for _, member := range p.members {
		member.hasTarget, member.Epoch = false, model.Maybe[int32]{}
	}
	*p = consumerGroup{members: p.members}
}

// adopt fills the group in from a polled roster, unless the records have told all, or something newer.
func (p *consumerGroup) adopt(roster *Roster, afterGap bool) bool {
	if afterGap {
		p.markGap()
	}
	upToDate := p.complete && p.epoch > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(p.members)), func(m *consumerMember) bool { return m.subscriptionUnknown })
	if upToDate || p.isChanging() || p.epoch > roster.Generation.Value {
		return false
	}
	members := make(map[string]*consumerMember, len(roster.Members))
	for _, member := range roster.Members {
		if logged := p.members[member.ID]; logged != nil {
			member.SessionTimeout, member.RebalanceTimeout = logged.SessionTimeout, logged.RebalanceTimeout
		}
		members[member.ID] = &consumerMember{Member: member, target: member.Assigned, hasTarget: true}
	}
	*p = consumerGroup{members: members, epoch: roster.Generation.Value, targetEpoch: roster.Generation.Value, complete: true}
	return true
}

func (l *logged) takeConsumerRecord(r *model.GroupRecord, known *Roster) []*Event {
	p := &l.consumerGroup
	switch {
	case r.Kind == model.RecordEpoch && r.Deleted:
		*p = consumerGroup{complete: true}
	case r.Kind == model.RecordEpoch:
		return l.beginEpoch(r, known)
	case r.Kind == model.RecordTargetEpoch && !r.Deleted:
		p.targetEpoch = r.Epoch
		if p.open != nil {
			p.open.roster, p.open.last, p.open.offset = p.roster(l.roster, known), r.Time, r.Offset
		}
	case len(r.Members) == 1 && !r.Deleted:
		l.assumeAllMembersSeen(r.Time, known)
		p.update(r.Kind, &r.Members[0], known)
		if r.Kind == model.RecordAssignment {
			return l.converge(r, known)
		}
	case len(r.Members) == 1 && r.Kind == model.RecordMember:
		l.assumeAllMembersSeen(r.Time, known)
		p.remove(r)
	}
	return nil
}

// assumeAllMembersSeen takes the members seen so far to be all, once any other has had time to send a heartbeat.
func (l *logged) assumeAllMembersSeen(now time.Time, known *Roster) {
	p := &l.consumerGroup
	allHadTime := p.epochAt.Known() && now.Sub(p.epochAt.Time()) >= maxHeartbeatInterval
	if p.complete || !allHadTime || p.isChanging() {
		return
	}
	maps.DeleteFunc(p.members, func(_ string, m *consumerMember) bool { return !m.Epoch.Known }) // they left during a gap
	p.complete, l.roster, l.afterGap = true, p.roster(nil, known), false
}

func (p *consumerGroup) update(kind model.GroupRecordKind, m *model.LoggedMember, known *Roster) {
	member := p.members[m.ID]
	if member == nil {
		member = &consumerMember{Member: Member{Member: model.Member{ID: m.ID}, subscriptionUnknown: true}}
		if known != nil && known.Member(m.ID) != nil {
			named := known.Member(m.ID)
			member.ClientID, member.Host, member.InstanceID = named.ClientID, named.Host, named.InstanceID
		}
		if p.members == nil {
			p.members = map[string]*consumerMember{}
		}
		p.members[m.ID] = member
		p.changed = p.changed || kind == model.RecordMember
		p.complete = p.complete && kind == model.RecordMember
	}
	switch kind {
	case model.RecordMember:
		assigned, epoch := member.Assigned, member.Epoch
		member.Member = Member{Member: m.Member, SessionTimeout: m.SessionTimeout, RebalanceTimeout: m.RebalanceTimeout}
		member.Assigned, member.Epoch = assigned, epoch
	case model.RecordTarget:
		member.target, member.hasTarget = m.Target, true
	case model.RecordAssignment:
		firstEpoch := !member.Epoch.Known && m.PreviousEpoch == 0
		member.isNew = firstEpoch || member.isNew && p.open != nil
		member.Assigned, member.Epoch, member.reconciling = m.Assigned, m.Epoch, m.Reconciling
	}
}

func (p *consumerGroup) remove(r *model.GroupRecord) {
	gone := &Member{Member: r.Members[0].Member}
	if member := p.members[gone.ID]; member != nil {
		gone = &member.Member
	} else {
		p.complete = false
	}
	delete(p.members, gone.ID)
	p.changed, p.gone = true, append(p.gone, gone)
	p.departure = &departure{at: r.Time, trails: r.Trails, sessionTimeout: r.Members[0].SessionTimeout}
}

func (l *logged) beginEpoch(r *model.GroupRecord, known *Roster) []*Event {
	p := &l.consumerGroup
	l.assumeAllMembersSeen(r.Time, known)
	var events []*Event
	if p.open == nil || p.changed || !l.awaitsPattern(r.Time) {
		events = l.close()
		if l.roster == nil && p.isFirstJoin(r.Epoch) {
			l.roster, p.complete = &Roster{}, true
		}
		p.open = &openRebalance{round: round{began: r.Time, departure: p.departure}, gone: p.gone}
	}
	p.epoch, p.epochAt, p.changed, p.gone, p.departure = r.Epoch, model.TimestampOf(r.Time), false, nil, nil
	p.open.roster, p.open.last, p.open.offset = p.roster(l.roster, known), r.Time, r.Offset
	if p.complete && len(p.members) == 0 {
		events = append(events, l.close()...)
	}
	return events
}

// awaitsPattern reports whether the open rebalance brought a new pattern, and its first epoch is still the latest.
func (l *logged) awaitsPattern(now time.Time) bool {
	open := l.consumerGroup.open
	inFirstEpoch := model.TimestampOf(open.began) == l.consumerGroup.epochAt && now.Sub(open.began) <= patternWait
	if !inFirstEpoch || l.roster == nil || l.roster.subscriptionUnknown() {
		return false
	}
	return slices.ContainsFunc(open.roster.Members, func(m Member) bool {
		return m.Pattern != "" && len(m.Assigned) == 0 &&
			!slices.ContainsFunc(l.roster.Members, func(former Member) bool { return former.Pattern == m.Pattern })
	})
}

// converge ends the open rebalance, or a static member's restart, once every member has its target.
func (l *logged) converge(r *model.GroupRecord, known *Roster) []*Event {
	p := &l.consumerGroup
	if first := &r.Members[0]; p.epoch == 0 && first.Epoch.Value == 1 && first.PreviousEpoch == 0 {
		// A new group's first epoch has no record if its member brings only a pattern.
		l.roster, p.complete, p.epoch, p.targetEpoch = cmp.Or(l.roster, &Roster{}), true, 1, 1
	}
	if !p.isChanging() || !p.converged() {
		return nil
	}
	if p.open == nil { // members changed, and the epoch did not
		if !p.complete || l.roster == nil {
			p.changed, p.gone, p.departure = false, nil, nil
			return nil
		}
		p.open, p.epochAt = &openRebalance{round: round{began: r.Time}}, model.TimestampOf(r.Time)
	}
	p.open.roster, p.open.last, p.open.offset = p.roster(l.roster, known), r.Time, r.Offset
	p.changed, p.gone, p.departure = false, nil, nil
	if l.awaitsPattern(r.Time) {
		return nil
	}
	return l.close()
}

func (p *consumerGroup) converged() bool {
	for _, member := range p.members {
		counts := member.Epoch.Known || p.complete
		if counts && (member.Epoch.Value < p.epoch || member.reconciling) {
			return false
		}
	}
	return p.targetEpoch == p.epoch || len(p.members) == 0
}

// close reports the open rebalance as it stands.
func (l *logged) close() []*Event {
	p := &l.consumerGroup
	open := p.open
	p.open = nil
	if open == nil {
		return nil
	}
	if p.complete && l.roster != nil && !l.afterGap {
		return l.finish(&open.round)
	}
	e := compare(nil, open.roster, open.last)
	e.Logged, e.offset, e.Took, e.Left = true, open.offset, model.Some(open.last.Sub(open.began)), open.gone
	for i := range open.roster.Members {
		if member := p.members[open.roster.Members[i].ID]; member != nil && member.isNew {
			e.Joined, member.isNew = append(e.Joined, &open.roster.Members[i]), false
		}
	}
	if cause, known := byMembership(e); known {
		e.Cause, e.Evidence = cause, append(membershipEvidence(e), e.Evidence...)
	}
	l.roster, l.since, l.afterGap = nil, open.last, false
	if p.complete {
		l.roster = open.roster
	} else {
		e.ToState = "" // there may be more members than have been seen
	}
	return []*Event{e}
}

// roster is the group as its target assignment has it.
func (p *consumerGroup) roster(before, known *Roster) *Roster {
	roster := &Roster{Type: model.TypeConsumer, Generation: model.Some(p.epoch)}
	if known != nil && known.Type == model.TypeConsumer {
		roster.Assignor = known.Assignor // no record names the assignor in use
	}
	for _, id := range slices.Sorted(maps.Keys(p.members)) {
		member := p.members[id]
		if !p.complete && !member.Epoch.Known && !member.hasTarget {
			continue
		}
		roster.Members = append(roster.Members, member.Member)
		if member.hasTarget {
			roster.Members[len(roster.Members)-1].Assigned = member.target
		}
	}
	if before != nil && p.targetEpoch != p.epoch && len(roster.Members) > 0 {
		for topic, count := range before.partitionCounts() {
			roster.revoked = append(roster.revoked, model.TopicPartition{Topic: topic, Partition: count - 1})
		}
	}
	return roster
}
