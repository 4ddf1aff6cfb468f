package rebalance

import (
	"slices"
	"time"

	"lagtop/model"
)

// polled follows one group from refresh to refresh. It compares only settled
// states, since assignments are blank or stale during a rebalance.
type polled struct {
	// roster is the latest settled state, seen from since until lastSeen, when it had lag.
	roster          *Roster
	since, lastSeen time.Time
	lag             model.Maybe[int64]
	// firstRound is where a cooperative rebalance stands between its rounds.
	firstRound *round
	ongoing    *Ongoing
}

// heldDuring reports whether the roster was seen at some time that the records cover.
func (p *polled) heldDuring(coverage model.Coverage) bool {
	return p.roster != nil && p.since.Before(coverage.ReadAt) && coverage.Since.Before(p.lastSeen)
}

// observe takes a fresh description of the group, with its members. unbroken says
// that the refresh before had one too.
func (p *polled) observe(g *model.Group, continuous bool) []*Event {
	if !continuous {
		p.lag = model.Maybe[int64]{} // what it grew by meanwhile may have nothing to do with a rebalance
	}
	if !settled(g) {
		p.underWay(g, continuous)
		return nil
	}
	if p.ongoing == nil && p.roster != nil && p.roster.describes(g) {
		p.lastSeen, p.lag = g.ReadAt, completeLag(g)
		return nil
	}
	var events []*Event
	if first := p.firstRound; first != nil && !first.roster.sameMembers(rosterOf(g, nil)) {
		events = append(events, p.settle(first.roster, first.last, model.Maybe[int64]{})...)
	}
	roster := rosterOf(g, p.roster)
	if len(roster.revoked) > 0 {
		if p.firstRound == nil {
			p.firstRound = &round{roster: roster, last: g.ReadAt}
		}
		if g.ReadAt.Sub(p.firstRound.last) < secondRoundWait {
			p.underWay(g, continuous)
			return events
		}
	}
	if !continuous && p.ongoing != nil {
		p.ongoing = &Ongoing{Since: p.ongoing.Since, Restart: p.ongoing.Restart} // its end was missed
	}
	return append(events, p.settle(roster, g.ReadAt, completeLag(g))...)
}

func settled(g *model.Group) bool {
	if g.Type == model.TypeShare { // reads Stable throughout
		return !slices.ContainsFunc(g.Members, func(m model.Member) bool { return m.Epoch != g.Epoch })
	}
	return !g.State.Rebalancing() && g.State != model.StateNotReady
}

func (p *polled) underWay(g *model.Group, continuous bool) {
	next := &Ongoing{Since: g.ReadAt, SawBegin: continuous, State: g.State, Waiting: waits(g)}
	sameEpoch := p.roster == nil || p.roster.Generation == g.Epoch
	onlyAway := !slices.ContainsFunc(next.Waiting, func(w Wait) bool { return !w.Away || len(w.Holding) > 0 })
	next.Restart = len(next.Waiting) > 0 && sameEpoch && onlyAway
	if p.ongoing != nil && p.ongoing.Restart == next.Restart {
		next.Since, next.SawBegin = p.ongoing.Since, p.ongoing.SawBegin
	}
	p.ongoing = next
}

// settle makes roster the settled state, and returns the event that led to it, if any.
func (p *polled) settle(roster *Roster, at time.Time, lag model.Maybe[int64]) []*Event {
	was := *p
	*p = polled{roster: roster, since: at, lastSeen: at, lag: lag}
	rebalanced := was.ongoing != nil && !was.ongoing.Restart
	if was.roster == nil && !rebalanced {
		return nil
	}
	if was.roster != nil && roster.Generation.Known {
		rebalanced = roster.Generation != was.roster.Generation
	}
	e := compare(was.roster, roster, at)
	e.polled, e.lastSeen = true, was.lastSeen
	switch {
	case e.Before != nil && len(e.Before.Members)+len(roster.Members) == 0 && was.ongoing == nil:
		return nil
	case rebalanced:
	case e.onlyRestarts():
		return []*Event{e.asRestart()}
	case e.changesNothing():
		return nil
	}
	if was.ongoing != nil && was.ongoing.SawBegin && !was.ongoing.Restart {
		e.Took = model.Some(at.Sub(was.ongoing.Since))
	}
	if lag.Known && was.lag.Known {
		e.LagBuilt = model.Some(max(0, lag.Value-was.lag.Value))
	}
	return []*Event{e}
}

func completeLag(g *model.Group) model.Maybe[int64] {
	if total := g.Total(); !total.Partial {
		return total.Lag
	}
	return model.Maybe[int64]{}
}
