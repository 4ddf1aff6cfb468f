package rebalance

import (
	"cmp"
	"slices"
	"time"

	"lagtop/model"
)

// Where both sources show a rebalance, the logged event stands, since it is
// exact, and takes from the polled one what only polling sees: the beginning and the lag.

const (
	// maxClockSkew is how far the coordinator's clock may be from ours for a polled and a logged event to be one.
	maxClockSkew = 10 * time.Minute
	// maxLogDelay is how long a polled event waits for an offsets topic that has fallen behind.
	maxLogDelay = 10 * time.Second
)

// add puts events into the group's timeline, but not those that it has from an earlier reading of the same records.
func (g *group) add(events []*Event, newID func() uint64) {
	if len(events) == 0 {
		return
	}
	g.events = slices.Clone(g.events)
	for _, e := range events {
		e.Group = g.name
		if g.last != nil {
			e.Coordinator = g.last.Coordinator
		}
		i := slices.IndexFunc(g.events, func(old *Event) bool { return e.Logged && old.Logged && sameRecords(old, e) })
		switch {
		case i < 0 && !e.Time.Before(g.trimmedAt):
			e.ID, e.pending = newID(), true
			g.events = append(g.events, e)
		case i >= 0 && g.events[i].Before == nil:
			old := g.events[i]
			e.ID, e.pending, e.polled, e.LagBuilt = old.ID, old.pending, old.polled, old.LagBuilt
			g.events[i] = e
		}
	}
	slices.SortStableFunc(g.events, byTime)
}

// sameRecords allows for a first reading that began between the rounds or epochs of one rebalance.
func sameRecords(a, b *Event) bool {
	bothRebalances := a.Kind == KindRebalance && b.Kind == KindRebalance
	sameRebalance := bothRebalances && a.Generation() == b.Generation() && a.Time.Sub(b.Time).Abs() < secondRoundWait
	onePartlyRead := a.Before == nil || b.Before == nil
	return a.offset == b.offset || sameRebalance && onePartlyRead
}

func byTime(a, b *Event) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) }

// merge removes the polled events that the offsets topic shows more exactly, or shows not to have happened.
func (g *group) merge(coverage model.Coverage, log *model.OffsetLog) {
	for i := len(g.events) - 1; i >= 0; i-- {
		seen := g.events[i]
		if seen.Logged || !seen.polled {
			continue
		}
		passed := coverage.ReadAt.After(seen.Time)
		if match := g.findLogged(seen); match >= 0 && (passed || g.events[match].Time.After(seen.lastSeen.Add(-maxLogDelay))) {
			g.events = slices.Clone(g.events)
			g.events[match] = combine(g.events[match], seen, g.events[:match])
		} else if covered := passed && !coverage.Since.After(seen.lastSeen); !covered || !g.superseded(seen, log) {
			continue
		}
		g.events = slices.Delete(slices.Clone(g.events), i, i+1)
	}
}

// findLogged finds the logged event that led to the same roster as a polled one, or -1.
func (g *group) findLogged(seen *Event) int {
	best, distance := -1, maxClockSkew+seen.Time.Sub(latest(seen.lastSeen, g.watchedSince))
	for i, e := range g.events {
		if !e.Logged || e.polled || e.Time.Sub(seen.Time).Abs() > distance {
			continue
		}
		if sameOutcome(e, seen) {
			best, distance = i, e.Time.Sub(seen.Time).Abs()
		}
	}
	return best
}

func sameOutcome(logged, seen *Event) bool {
	if epoch := seen.Generation(); epoch.Known {
		return epoch == logged.Generation() && (logged.Kind == seen.Kind || logged.After.sameOwners(seen.After))
	}
	return logged.After.sameOwners(seen.After)
}

// superseded reports whether a polled event that is not yet final can go, given that the records of its time were read.
func (g *group) superseded(seen *Event, log *model.OffsetLog) bool {
	return seen.pending && (g.loggedDuring(seen) || g.refuted(seen, log))
}

func (g *group) loggedDuring(seen *Event) bool {
	return slices.ContainsFunc(g.events, func(e *Event) bool {
		return e.Logged && e.Time.After(seen.lastSeen) && e.Time.Before(seen.Time.Add(timerSlack))
	})
}

// refuted reports whether the coordinator, which records every rebalance, has written nothing about the group's members
// since before a polled one. Polling then saw an attempt that was lost with its coordinator, or a group being loaded.
func (g *group) refuted(seen *Event, log *model.OffsetLog) bool {
	recorded := g.logged.read || log.Group(g.name) != nil
	allDecoded := g.loggable() && log.Skipped == 0
	return recorded && allDecoded && g.logged.writtenAt.Before(seen.lastSeen.Add(-2*maxLogDelay))
}

// combine makes one event of a logged and a polled one. earlier are the events before the logged one.
func combine(logged, seen *Event, earlier []*Event) *Event {
	e := *logged
	if e.Before == nil && seen.Before != nil {
		e = *seen
		e.Time, e.Logged, e.offset = logged.Time, true, logged.offset
		if logged.After.sameOwners(seen.After) {
			e.After = logged.After
		}
	}
	e.ID, e.polled, e.pending = min(logged.ID, seen.ID), true, logged.pending && seen.pending
	if e.Kind != KindRebalance {
		return &e
	}
	began := seen.Began()
	for _, other := range earlier {
		if other.Logged && other.Kind == KindRebalance && other.Time.After(seen.lastSeen) {
			return &e // polling took several rebalances for one
		}
	}
	e.LagBuilt = seen.LagBuilt
	if seen.Took.Known && e.After.Type == model.TypeClassic {
		took := seen.Took.Value
		if logged.Time.After(began) {
			took = min(took, logged.Time.Sub(began))
		}
		e.Took = model.Some(max(took, logged.Took.Value))
	}
	return &e
}

// finalize returns the events that have become final. awaited says whether one may yet be replaced by a logged one.
func (g *group) finalize(awaited func(*Event) bool) (final []*Event) {
	for i, e := range g.events {
		if onlyPolled := e.polled && !e.Logged; !e.pending || onlyPolled && awaited(e) {
			continue
		}
		if final == nil {
			g.events = slices.Clone(g.events)
		}
		done := *e
		done.pending = false
		g.events[i], final = &done, append(final, &done)
	}
	return final
}
