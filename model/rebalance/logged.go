package rebalance

import (
	"fmt"
	"time"

	"lagtop/model"
)

// logged follows one group through its records in the offsets topic.
type logged struct {
	// roster is the latest settled state, which has held since then. It is nil until one is known.
	roster *Roster
	since  time.Time
	// afterGap means that records may be missing since the roster.
	afterGap bool
	// stretch and offset are those of the last record, if any was read.
	read            bool
	stretch, offset int64
	// writtenAt is when the last record was written by our clock, as well as that is known, and clockOffset how far its own time was from that.
	writtenAt   time.Time
	clockOffset time.Duration

	// firstRound is a classic group's cooperative rebalance that awaits its second round.
	firstRound    *round
	consumerGroup consumerGroup
}

// round is a rebalance as far as it has got.
type round struct {
	roster      *Roster
	began, last time.Time
	offset      int64
	departure   *departure
}

// take applies one record, and returns the events that it ends. known is the
// latest polled roster, if any, which names members that the records do not.
func (l *logged) take(r *model.GroupRecord, known *Roster, writtenAt time.Time) (events []*Event) {
	if readAgain := l.read && r.Offset <= l.offset || r.Stretch < l.stretch; readAgain {
		*l = logged{}
	}
	if !l.read && l.roster == nil && r.Stretch == 0 {
		l.roster, l.consumerGroup.complete = &Roster{}, true
	}
	if (l.read || l.roster != nil) && r.Stretch != l.stretch {
		l.afterGap, l.firstRound = true, nil
		l.consumerGroup.markGap()
	}
	if tie := l.writtenAt.Sub(writtenAt); tie >= 0 && tie < time.Millisecond {
		writtenAt = l.writtenAt.Add(time.Nanosecond) // keeps the order of the log
	}
	l.stretch, l.offset, l.read, l.writtenAt, l.clockOffset = r.Stretch, r.Offset, true, writtenAt, writtenAt.Sub(r.Time)
	if r.Kind == model.RecordClassic {
		events = l.takeClassic(r)
	} else {
		events = l.takeConsumerRecord(r, known)
	}
	return l.byOurClock(events)
}

func (l *logged) byOurClock(events []*Event) []*Event {
	for _, e := range events {
		e.Time = e.Time.Add(l.clockOffset)
	}
	return events
}

// adopt starts from a polled roster that no record has changed since, where the records give no complete one.
func (l *logged) adopt(roster *Roster, stretch int64) {
	switch {
	case roster.Type == model.TypeConsumer:
		if !l.consumerGroup.adopt(roster, stretch != l.stretch) {
			return
		}
	case l.roster != nil && !l.afterGap && l.stretch == stretch:
		return
	case l.roster != nil && l.roster.sameOwners(roster):
		roster = l.roster // which has the timeouts
	}
	l.roster, l.stretch, l.afterGap, l.firstRound = roster, stretch, false, nil
}

func (l *logged) takeClassic(r *model.GroupRecord) []*Event {
	l.consumerGroup = consumerGroup{complete: true} // a group has one type at a time
	if r.Deleted {
		if l.roster == nil || l.afterGap {
			l.roster, l.afterGap = &Roster{}, false
		}
		return nil
	}
	roster := &Roster{Type: model.TypeClassic, Generation: model.Some(r.Epoch), Assignor: r.Assignor, LeaderID: r.Leader}
	for _, m := range r.Members {
		roster.Members = append(roster.Members, Member{Member: m.Member, SessionTimeout: m.SessionTimeout, RebalanceTimeout: m.RebalanceTimeout})
	}
	if l.afterGap && l.roster != nil && !l.roster.leadsTo(r.Epoch) {
		l.roster = nil
	}
	l.afterGap = false
	if l.roster == nil && r.Epoch <= 1 {
		l.roster = &Roster{}
	}

	var events []*Event
	if l.firstRound != nil && !l.firstRound.roster.sameMembers(roster) {
		events = l.finish(l.firstRound)
	}
	next := &round{roster: roster, last: r.Time, offset: r.Offset, departure: &departure{at: r.StateAt, trails: r.Trails}}
	if first := l.firstRound; first != nil {
		next.began, next.departure = first.began, first.departure
	}
	roster.revoked = revocations(l.roster, roster)
	if len(roster.revoked) > 0 {
		if next.began.IsZero() {
			next.began = r.StateAt
		}
		l.firstRound = next
		return events
	}
	if l.roster == nil && r.Time.Sub(r.StateAt) > time.Minute {
		next.last = r.StateAt // the record is of a static member's restart, long after the rebalance
	}
	return append(events, l.finish(next)...)
}

// expire reports a first round that no second has followed by now.
func (l *logged) expire(now time.Time) (events []*Event) {
	switch quiet := now.Sub(l.writtenAt); {
	case l.firstRound != nil && quiet >= secondRoundWait:
		events = l.finish(l.firstRound)
	case quiet > patternWait && l.consumerGroup.readyToClose():
		events = l.close()
	}
	return l.byOurClock(events)
}

// finish makes a round's roster the settled one, and returns the event that led to it, if any.
func (l *logged) finish(r *round) []*Event {
	before, after, since := l.roster, r.roster, l.since
	l.roster, l.firstRound = after, nil
	if stayedEmpty := before != nil && len(before.Members)+len(after.Members) == 0; stayedEmpty {
		return nil
	}
	e := compare(before, after, r.last)
	e.Logged, e.offset = true, r.offset
	if before != nil {
		// A polled classic roster has no generation, and only a restart rewrites a group without a new one.
		sameGeneration := before.Generation == after.Generation || !before.Generation.Known && len(e.Restarted) > 0
		switch {
		case sameGeneration && e.onlyRestarts():
			return []*Event{e.asRestart()}
		case (sameGeneration || before.Type != after.Type) && e.changesNothing():
			return nil
		}
	} else if len(after.Members) == 0 && after.Generation.Value == 0 {
		return nil
	}
	l.since = r.last
	if !r.began.IsZero() {
		e.Took = model.Some(r.last.Sub(r.began))
	}
	r.departure.explain(e, since)
	skipsGenerations := before != nil && before.Generation.Known && after.Generation.Value > before.Generation.Value+1
	if e.Cause == CauseUnknown && skipsGenerations {
		e.Evidence = append(e.Evidence, fmt.Sprintf("The generation went from %d to %d, so a member may have come and gone before the group settled.",
			before.Generation.Value, after.Generation.Value))
	}
	return []*Event{e}
}
