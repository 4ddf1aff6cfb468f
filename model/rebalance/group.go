package rebalance

import (
	"slices"
	"time"

	"lagtop/model"
)

// group is all that a timeline keeps about one group.
type group struct {
	name    string
	polled  polled
	logged  logged
	offsets offsetWatch
	// last is the latest fresh reading, and unbroken means that it had the members and was in the latest snapshot.
	last     *model.Group
	unbroken bool
	// watchedSince is the first fresh reading, askedAt the latest, and heardAt the last snapshot to mention the group.
	watchedSince, askedAt, heardAt time.Time

	// events is oldest first. Views share it, so it is replaced and never changed.
	events []*Event
	// trimmedAt is the time of the latest event that was dropped to bound memory.
	trimmedAt time.Time
	history   *History
}

// poll returns the events that a snapshot's reading of the group shows. was is the snapshot before.
func (g *group) poll(reading *model.Group, was, now *model.Snapshot) []*Event {
	last := g.last
	// A slow coordinator's answers all come late, and are news none the less.
	late := reading.Status == model.GroupStale && reading.ReadAt.After(g.askedAt) && (last == nil || last.Coordinator == reading.Coordinator)
	if reading.Status != model.GroupOK && !late {
		g.unbroken = false
		return nil
	}
	g.askedAt = reading.ReadAt
	reading = new(*reading) // a pointer into the snapshot would keep all its groups alive
	if late {
		reading.ReadAt, g.unbroken = now.Time, false
	}
	var events []*Event
	if g.watchedSince.IsZero() {
		g.watchedSince = reading.ReadAt
	}
	if last == nil && absent(g.name, was, now) {
		g.polled = polled{roster: &Roster{}, since: was.Time, lastSeen: was.Time}
		last, g.unbroken = &model.Group{Coordinator: reading.Coordinator}, !late
	}
	if last != nil && last.Coordinator.Known && reading.Coordinator.Known && last.Coordinator != reading.Coordinator {
		events = append(events, &Event{Kind: KindCoordinatorMoved, FormerCoordinator: last.Coordinator})
	}
	if !reading.MembersHidden {
		events = append(events, g.polled.observe(reading, g.unbroken)...)
	}
	if last != nil {
		if tellsState(last, reading, events) {
			events = append(events, &Event{Kind: KindStateChanged, FromState: last.State, ToState: reading.State})
		}
		events = append(events, g.offsets.observe(step{last, reading, was, now})...)
	} else if reading.State == model.StateEmpty {
		g.offsets.emptyFor = 1
	}
	for _, e := range events {
		if e.Time.IsZero() {
			e.Time = reading.ReadAt
		}
	}
	g.offsets.note(reading, &now.OffsetLog)
	g.last, g.unbroken = reading, !reading.MembersHidden
	return events
}

// absent reports whether the snapshot before shows that there was no such group, and did not just fail to read it.
func absent(name string, was, now *model.Snapshot) bool {
	if was == nil {
		return false
	}
	if g := was.Group(name); g != nil {
		return g.Status == model.GroupNotFound
	}
	if before, after := was.Topic(model.OffsetsTopic), now.Topic(model.OffsetsTopic); before != nil && after != nil && !slices.Equal(before.Leaders, after.Leaders) {
		return false // coordinators were on the move
	}
	return len(was.Problems) == 0
}

// tellsState reports whether a change of state is news: it is not a step inside a rebalance, nor its end.
func tellsState(last, reading *model.Group, events []*Event) bool {
	switch {
	case last.State == reading.State || last.MembersHidden || reading.MembersHidden:
		return false
	case reading.State.Rebalancing():
		return !last.State.Rebalancing()
	}
	return !slices.ContainsFunc(events, func(e *Event) bool { return e.After != nil }) && !last.State.Rebalancing()
}

// vanish returns the events of a group that is no longer in the cluster.
func (g *group) vanish(was, now *model.Snapshot) []*Event {
	last := g.last
	if last == nil {
		return nil
	}
	gone := &model.Group{Name: g.name, Type: last.Type, State: model.StateEmpty, ReadAt: now.Time}
	var events []*Event
	if len(last.Members) > 0 && g.polled.roster != nil { // Kafka removes only an empty group
		events = g.polled.observe(gone, g.unbroken)
	}
	events = append(events, g.offsets.observe(step{last, gone, was, now})...)
	events = append(events, &Event{Kind: KindGroupGone, FromState: last.State, ToState: model.StateDead})
	for _, e := range events {
		e.Time = now.Time
	}
	g.last, g.unbroken, g.polled, g.offsets = nil, false, polled{}, offsetWatch{}
	return events
}

// loggable reports whether the offsets topic has records of the group that we decode.
func (g *group) loggable() bool {
	return g.last == nil || g.last.Type == model.TypeClassic || g.last.Type == model.TypeConsumer
}

// publish returns the group's history, which is the one before if nothing has changed.
func (g *group) publish(log *model.OffsetLog, following bool) *History {
	h := History{Events: g.events, Ongoing: g.polled.ongoing, Roster: g.polled.roster, Since: g.watchedSince, SessionTimeout: g.logged.roster.sessionTimeout()}
	if coverage := log.Covers(g.name); len(log.Coverage) > 0 && g.loggable() {
		from := latest(coverage.Since, log.Horizon)
		h.Reading = coverage.ReadAt.IsZero()
		if !h.Reading && (h.Since.IsZero() || !coverage.Since.After(h.Since)) {
			h.Since, h.Exact = from, following
		}
	}
	h.Since = latest(h.Since, g.trimmedAt)
	if old := g.history; old == nil || !sameEvents(old.Events, h.Events) || old.Ongoing != h.Ongoing || old.Roster != h.Roster ||
		!old.Since.Equal(h.Since) || old.Exact != h.Exact || old.Reading != h.Reading || old.SessionTimeout != h.SessionTimeout {
		g.history = new(h)
	}
	return g.history
}

func sameEvents(a, b []*Event) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
