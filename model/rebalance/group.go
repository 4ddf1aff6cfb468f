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
	// nextOffset follows the group's latest record in the offsets topic. One before it is being read again.
	nextOffset int64
	// last is the latest fresh description, and continuous means that it had the members and was in the latest snapshot.
	last       *model.Group
	continuous bool
	// undecoded means that it is a share or a streams group.
	undecoded bool
	// listed means that the snapshot which is being added has the group, and mentionedAt is the last to mention it.
	listed      bool
	mentionedAt model.Timestamp
	// watchedSince is the first fresh description, and askedAt the latest.
	watchedSince time.Time
	askedAt      model.Timestamp

	// events is oldest first. Views share it, so it is replaced and never changed.
	events []*Event
	// trimmedAt is the time of the latest event that was dropped to bound memory.
	trimmedAt time.Time
	// droppedBefore is likewise for events that no view ever had.
	droppedBefore time.Time
	history       *History
}

// poll returns the events that a snapshot's description of the group shows. was is the snapshot before.
func (g *group) poll(described *model.Group, was, now *model.Snapshot) []*Event {
	last := g.last
	// A slow coordinator's answers all come late, and still show what has changed.
	sameCoordinator := last == nil || last.Coordinator == described.Coordinator
	late := described.Status == model.GroupStale && model.TimestampOf(described.ReadAt) > g.askedAt && sameCoordinator
	if described.Status != model.GroupOK && !late {
		if g.continuous = false; last != nil {
			g.last = new(*last) // a pointer into an old snapshot would keep all its groups alive
		}
		return nil
	}
	g.askedAt = model.TimestampOf(described.ReadAt)
	if late {
		described = new(*described)
		described.ReadAt, g.continuous = now.Time, false
	}
	var events []*Event
	if g.watchedSince.IsZero() {
		g.watchedSince = described.ReadAt
	}
	if last == nil && absent(g.name, was, now) {
		g.polled = polled{roster: &Roster{}, since: was.Time, lastSeen: was.Time}
		last, g.continuous = &model.Group{Coordinator: described.Coordinator}, !late
	}
	if last != nil && coordinatorMoved(last, described) {
		events = append(events, &Event{Kind: KindCoordinatorMoved, FormerCoordinator: last.Coordinator})
	}
	if !described.MembersHidden {
		events = append(events, g.polled.observe(described, g.continuous)...)
	}
	if last != nil {
		if isStateEvent(last, described, events) {
			events = append(events, &Event{Kind: KindStateChanged, FromState: last.State, ToState: described.State})
		}
		events = append(events, g.offsets.observe(groupChange{last, described, was, now})...)
	} else if described.State == model.StateEmpty {
		g.offsets.emptyFor = 1
	}
	for _, e := range events {
		if e.Time.IsZero() {
			e.Time = described.ReadAt
		}
	}
	g.offsets.note(described, &now.OffsetLog)
	g.last, g.continuous = described, !described.MembersHidden
	g.undecoded = !described.Type.IsLogged()
	return events
}

// pollUnchanged stands in for poll if a group that was Empty still is, with the same rows. It reports false otherwise. was may be nil.
func (g *group) pollUnchanged(was, described *model.Group) bool {
	settled := g.continuous && g.polled.ongoing == nil && g.polled.roster != nil
	unchanged := was != nil && described.IsStillEmpty(was) && was.Coordinator == described.Coordinator
	if !settled || !unchanged {
		return false
	}
	g.last, g.askedAt, g.polled.lastSeen = described, model.TimestampOf(described.ReadAt), described.ReadAt
	g.offsets.emptyFor++
	return true
}

func coordinatorMoved(before, after *model.Group) bool {
	return before.Coordinator.Known && after.Coordinator.Known && before.Coordinator != after.Coordinator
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
		return false // coordinators were moving
	}
	return len(was.Problems) == 0
}

// isStateEvent reports whether a change of state is an event of its own: it is not a step inside a rebalance, nor its end.
func isStateEvent(last, described *model.Group, events []*Event) bool {
	switch {
	case last.State == described.State || last.MembersHidden || described.MembersHidden:
		return false
	case described.State.Rebalancing():
		return !last.State.Rebalancing()
	}
	return !slices.ContainsFunc(events, func(e *Event) bool { return e.After != nil }) && !last.State.Rebalancing()
}

// observeGone returns the events of a group that is no longer in the cluster.
func (g *group) observeGone(was, now *model.Snapshot) []*Event {
	last := g.last
	if last == nil {
		return nil
	}
	gone := &model.Group{Name: g.name, Type: last.Type, State: model.StateEmpty, ReadAt: now.Time}
	var events []*Event
	if len(last.Members) > 0 && g.polled.roster != nil { // Kafka removes only an empty group
		events = g.polled.observe(gone, g.continuous)
	}
	events = append(events, g.offsets.observe(groupChange{last, gone, was, now})...)
	events = append(events, &Event{Kind: KindGroupGone, FromState: last.State, ToState: model.StateDead})
	for _, e := range events {
		e.Time = now.Time
	}
	g.last, g.continuous, g.undecoded, g.polled, g.offsets = nil, false, false, polled{}, offsetWatch{}
	return events
}

// loggable reports whether the offsets topic has records of the group that we decode.
func (g *group) loggable() bool { return !g.undecoded }

// publish returns the group's history, which is the one before if nothing has changed.
// following means that the reader of the offsets topic keeps up.
func (g *group) publish(log *model.OffsetLog, coverage model.Coverage, following bool, quiet quietHistories) *History {
	h := History{Events: g.events, Ongoing: g.polled.ongoing, Roster: g.polled.roster, Since: g.watchedSince, SessionTimeout: g.logged.roster.sessionTimeout()}
	h.BetweenRounds = g.polled.firstRound != nil || g.logged.firstRound != nil
	h.droppedBefore, h.unexplainedAt = g.droppedBefore, g.unexplainedAt()
	if len(log.Coverage) > 0 && g.loggable() {
		from := latest(coverage.Since, log.Horizon)
		h.Loading = coverage.Pending()
		reachesPolling := h.Since.IsZero() || !coverage.Since.After(h.Since)
		if !coverage.ReadAt.IsZero() && reachesPolling {
			h.Since, h.Exact = from, following
		}
	}
	h.Since = latest(h.Since, g.trimmedAt)
	if g.history == nil || !g.history.equal(&h) {
		g.history = quiet.share(h)
	}
	return g.history
}

// quietHistories has, by their Since, histories of groups that have had no members. Most are the same.
type quietHistories map[time.Time]*History

func (q quietHistories) share(h History) *History {
	if h.Roster != emptyClassic || len(h.Events) > 0 {
		return new(h)
	}
	if known := q[h.Since]; known == nil || !known.equal(&h) {
		q[h.Since] = new(h)
	}
	return q[h.Since]
}

func (h *History) equal(other *History) bool {
	sameRebalance := h.Ongoing == other.Ongoing && h.BetweenRounds == other.BetweenRounds
	sameContent := model.Same(h.Events, other.Events) && sameRebalance && h.Roster == other.Roster
	sameCoverage := h.Since.Equal(other.Since) && h.Exact == other.Exact && h.Loading == other.Loading
	sameGaps := h.droppedBefore.Equal(other.droppedBefore) && h.unexplainedAt.Equal(other.unexplainedAt)
	return sameContent && sameCoverage && sameGaps && h.SessionTimeout == other.SessionTimeout
}

// unexplainedAt is when polling first saw the present roster, if the last event leads to another. Otherwise it is zero.
func (g *group) unexplainedAt() time.Time {
	for _, e := range slices.Backward(g.events) {
		if e.After == nil {
			continue
		}
		polledSince := g.polled.roster != nil && g.polled.lastSeen.After(e.Time)
		if polledSince && !g.polled.roster.sameOwners(e.After) {
			return latest(g.polled.since, e.Time)
		}
		break
	}
	return time.Time{}
}

func (g *group) eventsChanged() bool {
	if g.history == nil {
		return len(g.events) > 0
	}
	return !model.Same(g.history.Events, g.events)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
