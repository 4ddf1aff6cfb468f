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
	// stretch and offset are those of the last record, if any was read.
	stretch, offset int64
	read            bool
	// heard is when the last record was written by our clock, as well as that is known, and behind how far its own time was from that.
	heard  time.Time
	behind time.Duration
	// broken means that records may be missing since the roster.
	broken bool

	// firstRound is a classic group's cooperative rebalance that awaits its second round.
	firstRound *round
	pieces     pieces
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
func (l *logged) take(r *model.GroupRecord, known *Roster, heard time.Time) (events []*Event) {
	if l.read && r.Offset <= l.offset || r.Stretch < l.stretch { // the partition is being read again
		*l = logged{}
	}
	if !l.read && l.roster == nil && r.Stretch == 0 {
		l.roster, l.pieces.whole = &Roster{}, true
	}
	if (l.read || l.roster != nil) && r.Stretch != l.stretch {
		l.broken, l.firstRound = true, nil
		l.pieces.doubt()
	}
	if tie := l.heard.Sub(heard); tie >= 0 && tie < time.Millisecond {
		heard = l.heard.Add(time.Nanosecond) // keeps the order of the log
	}
	l.stretch, l.offset, l.read, l.heard, l.behind = r.Stretch, r.Offset, true, heard, heard.Sub(r.Time)
	if r.Kind == model.RecordClassic {
		events = l.takeClassic(r)
	} else {
		events = l.takePiece(r, known)
	}
	return l.byOurClock(events)
}

func (l *logged) byOurClock(events []*Event) []*Event {
	for _, e := range events {
		e.Time = e.Time.Add(l.behind)
	}
	return events
}

// adopt starts from a polled roster that no record has changed since, where the records give no whole one.
func (l *logged) adopt(roster *Roster, stretch int64) {
	switch {
	case roster.Type == model.TypeConsumer:
		if !l.pieces.adopt(roster, stretch != l.stretch) {
			return
		}
	case l.roster != nil && !l.broken && l.stretch == stretch:
		return
	case l.roster != nil && l.roster.sameOwners(roster):
		roster = l.roster // which has the timeouts
	}
	l.roster, l.stretch, l.broken, l.firstRound = roster, stretch, false, nil
}

func (l *logged) takeClassic(r *model.GroupRecord) []*Event {
	l.pieces = pieces{whole: true} // a group has one type at a time
	if r.Deleted {
		if l.roster == nil || l.broken {
			l.roster, l.broken = &Roster{}, false
		}
		return nil
	}
	roster := &Roster{Type: model.TypeClassic, Generation: model.Some(r.Epoch), Assignor: r.Assignor, LeaderID: r.Leader}
	for _, m := range r.Members {
		roster.Members = append(roster.Members, Member{Member: m.Member, SessionTimeout: m.SessionTimeout, RebalanceTimeout: m.RebalanceTimeout})
	}
	if l.broken && l.roster != nil && l.roster.Generation != model.Some(r.Epoch-1) && l.roster.Generation != roster.Generation {
		l.roster = nil
	}
	if l.broken = false; l.roster == nil && r.Epoch <= 1 {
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
	if roster.revoked = revocations(l.roster, roster); len(roster.revoked) > 0 {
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
	switch quiet := now.Sub(l.heard); {
	case l.firstRound != nil && quiet >= secondRoundWait:
		events = l.finish(l.firstRound)
	case l.pieces.open != nil && !l.pieces.changed && l.pieces.converged() && quiet > patternWait:
		events = l.close()
	}
	return l.byOurClock(events)
}

// finish makes a round's roster the settled one, and returns the event that led to it, if any.
func (l *logged) finish(r *round) []*Event {
	before, after, since := l.roster, r.roster, l.since
	l.roster, l.firstRound = after, nil
	e := compare(before, after, r.last)
	e.Logged, e.offset = true, r.offset
	if before != nil {
		// A polled classic roster has no generation, and only a restart rewrites a group without a new one.
		sameGeneration := before.Generation == after.Generation || !before.Generation.Known && len(e.Restarted) > 0
		switch {
		case len(before.Members)+len(after.Members) == 0:
			return nil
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
	if e.Cause == CauseUnknown && before != nil && after.Generation.Value > before.Generation.Value+1 && before.Generation.Known {
		e.Evidence = append(e.Evidence, fmt.Sprintf("The generation went from %d to %d, so a member may have come and gone before the group settled.",
			before.Generation.Value, after.Generation.Value))
	}
	return []*Event{e}
}
