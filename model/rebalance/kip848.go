package rebalance

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lagtop/model"
)

// pieces is a KIP-848 group, put together from records that each hold one part
// of it. A rebalance runs from a new epoch until every member has reached it,
// or until the next epoch overtakes it.
type pieces struct {
	members            map[string]*piece
	epoch, targetEpoch int32
	// whole means that no member is missing. One that predates the records that
	// were read shows itself only when it reaches a new epoch.
	whole bool
	// epochAt is when the epoch began, if its record was read.
	epochAt time.Time
	// changed means that members came or went since the last roster.
	changed   bool
	gone      []*Member
	departure *departure
	open      *opening
}

type piece struct {
	Member
	target                 []model.TopicPartition
	hasTarget, reconciling bool
	// newcomer means that it has had no epoch before this one.
	newcomer bool
}

// opening is a rebalance under way, with the members that are gone.
type opening struct {
	round
	gone []*Member
}

const (
	// rollCall is how long after a new epoch every live member has been heard from: the longest heartbeat interval.
	rollCall = 15 * time.Second
	// patternWait is how long the coordinator may take to match a new pattern, which costs an epoch of its own.
	patternWait = 15 * time.Second
)

// doubt notes a break in the records. What members are called stays true.
func (p *pieces) doubt() {
	for _, member := range p.members {
		member.hasTarget, member.Epoch = false, model.Maybe[int32]{}
	}
	*p = pieces{members: p.members}
}

// adopt fills in the pieces from a polled roster, unless they are whole already or have moved on.
func (p *pieces) adopt(roster *Roster, broken bool) bool {
	if broken {
		p.doubt()
	}
	complete := p.whole && p.epoch > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(p.members)), func(m *piece) bool { return m.vague })
	if complete || p.open != nil || p.changed || p.epoch > roster.Generation.Value {
		return false
	}
	members := make(map[string]*piece, len(roster.Members))
	for _, member := range roster.Members {
		if logged := p.members[member.ID]; logged != nil {
			member.SessionTimeout, member.RebalanceTimeout = logged.SessionTimeout, logged.RebalanceTimeout
		}
		members[member.ID] = &piece{Member: member, target: member.Assigned, hasTarget: true}
	}
	*p = pieces{members: members, epoch: roster.Generation.Value, targetEpoch: roster.Generation.Value, whole: true}
	return true
}

func (l *logged) takePiece(r *model.GroupRecord, known *Roster) []*Event {
	p := &l.pieces
	switch {
	case r.Kind == model.RecordEpoch && r.Deleted:
		*p = pieces{whole: true}
	case r.Kind == model.RecordEpoch:
		return l.beginEpoch(r, known)
	case r.Kind == model.RecordTargetEpoch && !r.Deleted:
		p.targetEpoch = r.Epoch
		if p.open != nil {
			p.open.roster, p.open.last, p.open.offset = p.roster(l.roster, known), r.Time, r.Offset
		}
	case len(r.Members) == 1 && !r.Deleted:
		l.hearRollCall(r.Time, known)
		p.update(r.Kind, &r.Members[0], known)
		if r.Kind == model.RecordAssignment {
			return l.converge(r, known)
		}
	case len(r.Members) == 1 && r.Kind == model.RecordMember:
		l.hearRollCall(r.Time, known)
		p.remove(r)
	}
	return nil
}

// hearRollCall takes the members that have shown themselves for all, once the rest have had time to.
func (l *logged) hearRollCall(now time.Time, known *Roster) {
	p := &l.pieces
	if p.whole || p.epochAt.IsZero() || now.Sub(p.epochAt) < rollCall || p.open != nil || p.changed {
		return
	}
	maps.DeleteFunc(p.members, func(_ string, m *piece) bool { return !m.Epoch.Known }) // they left during a break
	p.whole, l.roster, l.broken = true, p.roster(nil, known), false
}

func (p *pieces) update(kind model.GroupRecordKind, m *model.LoggedMember, known *Roster) {
	member := p.members[m.ID]
	if member == nil {
		member = &piece{Member: Member{Member: model.Member{ID: m.ID}, vague: true}}
		if known != nil && known.Member(m.ID) != nil {
			named := known.Member(m.ID)
			member.ClientID, member.Host, member.InstanceID = named.ClientID, named.Host, named.InstanceID
		}
		if p.members == nil {
			p.members = map[string]*piece{}
		}
		p.members[m.ID] = member
		p.changed = p.changed || kind == model.RecordMember
		p.whole = p.whole && kind == model.RecordMember
	}
	switch kind {
	case model.RecordMember:
		assigned, epoch := member.Assigned, member.Epoch
		member.Member = Member{Member: m.Member, SessionTimeout: m.SessionTimeout, RebalanceTimeout: m.RebalanceTimeout}
		member.Assigned, member.Epoch = assigned, epoch
	case model.RecordTarget:
		member.target, member.hasTarget = m.Target, true
	case model.RecordAssignment:
		member.newcomer = !member.Epoch.Known && m.PreviousEpoch == 0 || member.newcomer && p.open != nil
		member.Assigned, member.Epoch, member.reconciling = m.Assigned, m.Epoch, m.Reconciling
	}
}

func (p *pieces) remove(r *model.GroupRecord) {
	gone := &Member{Member: r.Members[0].Member}
	if member := p.members[gone.ID]; member != nil {
		gone = &member.Member
	} else {
		p.whole = false
	}
	delete(p.members, gone.ID)
	p.changed, p.gone = true, append(p.gone, gone)
	p.departure = &departure{at: r.Time, trails: r.Trails, sessionTimeout: r.Members[0].SessionTimeout}
}

func (l *logged) beginEpoch(r *model.GroupRecord, known *Roster) []*Event {
	p := &l.pieces
	l.hearRollCall(r.Time, known)
	var events []*Event
	if p.open == nil || p.changed || !l.awaitsPattern(r.Time) {
		events = l.close()
		if l.roster == nil && r.Epoch <= 2 && len(p.members) <= 1 && len(p.gone) == 0 && p.changed { // the group's first member
			l.roster, p.whole = &Roster{}, true
		}
		p.open = &opening{round: round{began: r.Time, departure: p.departure}, gone: p.gone}
	}
	p.epoch, p.epochAt, p.changed, p.gone, p.departure = r.Epoch, r.Time, false, nil, nil
	p.open.roster, p.open.last, p.open.offset = p.roster(l.roster, known), r.Time, r.Offset
	if p.whole && len(p.members) == 0 {
		events = append(events, l.close()...)
	}
	return events
}

// awaitsPattern reports whether the open rebalance brought a new pattern, and its first epoch is still the latest.
func (l *logged) awaitsPattern(now time.Time) bool {
	open := l.pieces.open
	if l.roster == nil || !open.began.Equal(l.pieces.epochAt) || now.Sub(open.began) > patternWait || l.roster.vague() {
		return false
	}
	return slices.ContainsFunc(open.roster.Members, func(m Member) bool {
		return m.Pattern != "" && len(m.Assigned) == 0 &&
			!slices.ContainsFunc(l.roster.Members, func(former Member) bool { return former.Pattern == m.Pattern })
	})
}

// converge ends the open rebalance, or a static member's restart, once every member has its target.
func (l *logged) converge(r *model.GroupRecord, known *Roster) []*Event {
	p := &l.pieces
	if first := &r.Members[0]; p.epoch == 0 && first.Epoch.Value == 1 && first.PreviousEpoch == 0 {
		// A new group's first epoch has no record if its member brings only a pattern.
		l.roster, p.whole, p.epoch, p.targetEpoch = cmp.Or(l.roster, &Roster{}), true, 1, 1
	}
	if p.open == nil && !p.changed || !p.converged() {
		return nil
	}
	if p.open == nil { // members changed, and the epoch did not
		if !p.whole || l.roster == nil {
			p.changed, p.gone, p.departure = false, nil, nil
			return nil
		}
		p.open, p.epochAt = &opening{round: round{began: r.Time}}, r.Time
	}
	p.open.roster, p.open.last, p.open.offset = p.roster(l.roster, known), r.Time, r.Offset
	if p.changed, p.gone, p.departure = false, nil, nil; l.awaitsPattern(r.Time) {
		return nil
	}
	return l.close()
}

func (p *pieces) converged() bool {
	for _, member := range p.members {
		if (member.Epoch.Known || p.whole) && (member.Epoch.Value < p.epoch || member.reconciling) {
			return false
		}
	}
	return p.targetEpoch == p.epoch || len(p.members) == 0
}

// close reports the open rebalance as it stands.
func (l *logged) close() []*Event {
	p := &l.pieces
	open := p.open
	if p.open = nil; open == nil {
		return nil
	}
	if p.whole && l.roster != nil && !l.broken {
		return l.finish(&open.round)
	}
	e := compare(nil, open.roster, open.last)
	e.Logged, e.offset, e.Took, e.Left = true, open.offset, model.Some(open.last.Sub(open.began)), open.gone
	for i := range open.roster.Members {
		if member := p.members[open.roster.Members[i].ID]; member != nil && member.newcomer {
			e.Joined, member.newcomer = append(e.Joined, &open.roster.Members[i]), false
		}
	}
	if cause, known := byMembership(e); known {
		e.Cause, e.Evidence = cause, append(membershipEvidence(e), e.Evidence...)
	}
	if l.roster, l.since, l.broken = nil, open.last, false; p.whole {
		l.roster = open.roster
	} else {
		e.ToState = "" // there may be more members than have shown themselves
	}
	return []*Event{e}
}

// roster is the group as its target assignment has it.
func (p *pieces) roster(before, known *Roster) *Roster {
	roster := &Roster{Type: model.TypeConsumer, Generation: model.Some(p.epoch)}
	if known != nil && known.Type == model.TypeConsumer {
		roster.Assignor = known.Assignor // no record names the assignor in use
	}
	for _, id := range slices.Sorted(maps.Keys(p.members)) {
		member := p.members[id]
		if !p.whole && !member.Epoch.Known && !member.hasTarget {
			continue
		}
		roster.Members = append(roster.Members, member.Member)
		if member.hasTarget {
			roster.Members[len(roster.Members)-1].Assigned = member.target
		}
	}
	if before != nil && p.targetEpoch != p.epoch && len(roster.Members) > 0 {
		for topic, extent := range before.extents() {
			roster.revoked = append(roster.revoked, model.TopicPartition{Topic: topic, Partition: extent - 1})
		}
	}
	return roster
}
