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
	// clockSkew is how far the coordinator's clock may be from ours for two sightings to be one event.
	clockSkew = 10 * time.Minute
	// logPatience is how long a polled event waits for an offsets topic that has fallen behind.
	logPatience = 10 * time.Second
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
	return a.offset == b.offset || a.Kind == KindRebalance && b.Kind == KindRebalance &&
		a.Generation() == b.Generation() && a.Time.Sub(b.Time).Abs() < secondRoundWait && (a.Before == nil || b.Before == nil)
}

func byTime(a, b *Event) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) }

// merge removes the polled events that the offsets topic has told better, or shows not to have happened.
func (g *group) merge(coverage model.Coverage, log *model.OffsetLog) {
	for i := len(g.events) - 1; i >= 0; i-- {
		seen := g.events[i]
		if seen.Logged || !seen.polled {
			continue
		}
		passed := coverage.ReadAt.After(seen.Time)
		if twin := g.twin(seen); twin >= 0 && (passed || g.events[twin].Time.After(seen.lastSeen.Add(-logPatience))) {
			g.events = slices.Clone(g.events)
			g.events[twin] = combine(g.events[twin], seen, g.events[:twin])
		} else if !passed || !seen.pending || coverage.Since.After(seen.lastSeen) || !g.loggedDuring(seen) && !g.refuted(seen, log) {
			continue
		}
		g.events = slices.Delete(slices.Clone(g.events), i, i+1)
	}
}

// twin finds the logged event that led to the same roster as a polled one, or -1.
func (g *group) twin(seen *Event) int {
	best, distance := -1, clockSkew+seen.Time.Sub(latest(seen.lastSeen, g.watchedSince))
	for i, e := range g.events {
		if !e.Logged || e.polled || e.Time.Sub(seen.Time).Abs() > distance {
			continue
		}
		if epoch := seen.Generation(); e.After.sameOwners(seen.After) && (!epoch.Known || epoch == e.Generation()) ||
			epoch.Known && epoch == e.Generation() && e.Kind == seen.Kind {
			best, distance = i, e.Time.Sub(seen.Time).Abs()
		}
	}
	return best
}

func (g *group) loggedDuring(seen *Event) bool {
	return slices.ContainsFunc(g.events, func(e *Event) bool {
		return e.Logged && e.Time.After(seen.lastSeen) && e.Time.Before(seen.Time.Add(leeway))
	})
}

// refuted reports whether the coordinator, which records every rebalance, has written nothing about the group's members
// since before a polled one. Polling then saw an attempt that was lost with its coordinator, or a group being loaded.
func (g *group) refuted(seen *Event, log *model.OffsetLog) bool {
	recorded := g.logged.read || log.Group(g.name) != nil
	return recorded && g.loggable() && log.Skipped == 0 && g.logged.heard.Before(seen.lastSeen.Add(-2*logPatience))
}

// combine makes one event of two sightings. earlier are the events before the logged one.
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

// announce returns the events that have become final. awaited says whether one may yet be told better.
func (g *group) announce(awaited func(*Event) bool) (final []*Event) {
	for i, e := range g.events {
		if !e.pending || e.polled && !e.Logged && awaited(e) {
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
