package rebalance

import (
	"slices"
	"time"

	"lagtop/model"
)

// compare describes the rebalance that led from one roster to the next. before may be nil.
func compare(before, after *Roster, at time.Time) *Event {
	e := &Event{Kind: KindRebalance, Time: at, Before: before, After: after, ToState: after.state(), Mode: after.mode(), Cause: CauseUnknown}
	if before == nil {
		e.Evidence = []string{"The group was not seen before this rebalance."}
		return e
	}
	e.FromState = before.state()
	if len(after.Members) == 0 {
		e.Mode = before.mode()
	}
	had, has := before.byStableID(), after.byStableID()
	for i := range after.Members {
		switch member := &after.Members[i]; {
		case had[member.stableID()] == nil:
			e.Joined = append(e.Joined, member)
		case had[member.stableID()].ID != member.ID:
			e.Restarted = append(e.Restarted, member)
		}
	}
	for i := range before.Members {
		if member := &before.Members[i]; has[member.stableID()] == nil {
			e.Left = append(e.Left, member)
		}
	}
	e.Moved = moves(before, after)
	e.Cause, e.Evidence = infer(e)
	return e
}

// onlyRestarts reports whether nothing differs but the ids of static members.
func (e *Event) onlyRestarts() bool {
	return len(e.Restarted) > 0 && e.changesNothing()
}

func (e *Event) changesNothing() bool {
	return len(e.Joined)+len(e.Left)+len(e.Moved) == 0 && e.Cause == CauseUnknown
}

func (e *Event) asRestart() *Event {
	e.Kind, e.Cause, e.Mode, e.Evidence = KindStaticRestart, "", "", nil
	return e
}

func moves(before, after *Roster) []Move {
	had, has := before.ownerships(), after.ownerships()
	// A partition that seems to have no owner may belong to a member that did not decode.
	sureBefore, sureAfter := before.readable(), after.readable()
	var moved []Move
	for len(had)+len(has) > 0 {
		p := firstPartition(had, has)
		former, present := takeOwners(&had, p), takeOwners(&has, p)
		lost, gained := without(former, present), without(present, former)
		for i := range max(len(lost), len(gained)) {
			move := Move{TopicPartition: p}
			if i < len(lost) {
				move.From = lost[i]
			}
			if i < len(gained) {
				move.To = gained[i]
			}
			fromKnown, toKnown := move.From != nil || sureBefore, move.To != nil || sureAfter
			if fromKnown && toKnown {
				moved = append(moved, move)
			}
		}
	}
	return moved
}

// firstPartition takes two sorted lists, of which one may be empty.
func firstPartition(a, b []ownership) model.TopicPartition {
	if len(a) == 0 || len(b) > 0 && b[0].Compare(a[0].TopicPartition) < 0 {
		return b[0].TopicPartition
	}
	return a[0].TopicPartition
}

// takeOwners cuts a partition's from the front of a list.
func takeOwners(list *[]ownership, p model.TopicPartition) []ownership {
	n := 0
	for n < len(*list) && (*list)[n].TopicPartition == p {
		n++
	}
	taken := (*list)[:n]
	*list = (*list)[n:]
	return taken
}

func without(owners, others []ownership) (rest []*Member) {
	for _, o := range owners {
		if !slices.ContainsFunc(others, func(other ownership) bool { return other.owner.stableID() == o.owner.stableID() }) {
			rest = append(rest, o.owner)
		}
	}
	return rest
}

// secondRoundWait is how long a cooperative rebalance may take over its second
// round, which members begin at their next poll, before the first is reported alone.
const secondRoundWait = 5 * time.Minute

// revocations lists the partitions that a classic group took from members that
// stay, and has yet to give to others. If there are any, a second round follows.
func revocations(before, after *Roster) []model.TopicPartition {
	if before == nil || !after.MayTakeTwoRounds() || !after.readable() {
		return nil
	}
	stays := after.byStableID()
	var revoked []model.TopicPartition
	for _, move := range moves(before, after) {
		if move.To == nil && stays[move.From.stableID()] != nil && after.subscribes(move.Topic) {
			revoked = append(revoked, move.TopicPartition)
		}
	}
	return revoked
}
