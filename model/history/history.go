// Package history remembers how a group's offsets moved, in bounded memory.
//
// A commit is not a position: it jumps when the consumer commits and stands
// still in between, so lag rises and drops all the time. Everything here is
// therefore measured at the commits. The rate out is taken from one commit to
// another, and a partition's residual lag is what a commit left unread. How
// long a commit may stand still follows from the group's own commit interval.
//
// A [Tracker] follows one group. From each snapshot it derives a [Trend], which
// people see, and an [Observation], which the rules of package diagnose read.
package history

import (
	"slices"
	"time"

	"lagtop/model"
)

// Tracker follows one group. The zero Tracker is ready.
type Tracker struct {
	clock
	// observedAt is the latest refresh that was not skipped.
	observedAt instant
	// curves is the observation's.
	curves *curveTable

	rows []model.Row
	// Between two snapshots, the tracker of an idle group has still in place of inUse. It is replaced and never changed.
	still []stillPartition
	*inUse
	// changedAt is when members or assignments were last seen to change.
	changedAt instant
	// activeAt is when the group last had a member or moved a commit.
	activeAt instant
	// grewAt is when the number of partitions that the first member subscribes to last rose.
	grewAt    instant
	residuals residualWindows
	// arrivals is by topic.
	arrivals []arrivals
	lag      Series

	// skipped means that there has been a refresh since observedAt.
	skipped bool
	// described means that some refresh has described the group, and rebalancing that the latest found it so.
	described, rebalancing bool
	// unreadable means that the latest refresh did not describe the group, or that a break has come since.
	unreadable bool
	// mayBeReset means that the latest move came with no member there, and may have been a person's.
	mayBeReset bool
}

// inUse is the part of a [Tracker] that only a group with members, commits or a chart needs.
type inUse struct {
	// partitions has an entry for each of the rows.
	partitions []partition
	members    []model.Member
	resets     []time.Time
	learnt
}

type learnt struct {
	// memberlessCommits counts the commits in a row that moved forward with no member there.
	memberlessCommits int
	// subscribed is the number of partitions that the first member subscribes to.
	subscribed int
	habits     commitHabits
	countdown  countdown
	rates      *rateSeries
}

// Membership is what the rebalance timeline knows of a group, also from before the watch.
type Membership struct {
	// Changes are its rebalances and restarts, oldest first.
	Changes []Change
	// SessionTimeout is the longest of its members', or zero if unknown.
	SessionTimeout time.Duration
}

// Change is one change of membership.
type Change struct {
	Time time.Time
	// Taken are the partitions that went to a new owner, sorted.
	Taken []model.TopicPartition
}

// Observe takes in a group of the next snapshot. It overwrites o, so that one Observation can serve every group in turn.
func (t *Tracker) Observe(s *model.Snapshot, g *model.Group, membership Membership, o *Observation) Trend {
	// Without its monotonic reading, as in a recording.
	now := s.Time.Round(0)
	o.reset(now, g, membership)
	t.unpack(o)
	if t.curves = &o.curves; t.skipped {
		t.catchUp()
	}
	t.advanceTo(now)
	t.observedAt = t.now
	log := commitLogOf(s, g)

	t.align(g, o)
	if g.Status == model.GroupOK {
		t.observeMembers(s, g)
		t.observeRows(s, g, log, o)
		t.observeInputs(g, log, o)
	}
	t.unreadable = g.Status != model.GroupOK
	t.assess(g, log, o)

	if lag, known := g.Total().Lag.Get(); known && !t.unreadable {
		t.lag = t.lag.With(t.time(max(t.watchBegan, t.previous())), now, lag)
	}
	for len(t.resets) > 0 && now.Sub(t.resets[0]) > Span {
		t.resets = t.resets[1:]
	}
	trend := Trend{Lag: t.lag, Resets: t.resets, rows: make([]rowFigures, len(g.Rows))}
	for i := range trend.rows {
		trend.rows[i] = keepFigures(o.Rows[i].Figures, &o.figures)
	}
	trend.Figures = trend.Sum(g, func(r *model.Row) bool { return !r.Unsubscribed })
	trend.ETA = t.countdown.steady(trend.ETA, t.now)
	trend.Rebuilt = s.RebuiltOf(g.Name)
	t.rates = t.rates.with(t.time(max(t.watchBegan, t.previous())), now, &trend)
	trend.rates = t.rates
	t.pack(o)
	return trend
}

// BreaksAt reports whether a snapshot of that time would come after a break in the watch.
func (t *Tracker) BreaksAt(now time.Time) bool {
	c := t.clock
	broken, _ := c.tick(now)
	return broken
}

// advanceTo moves the clock on. A break may be a sleep, an outage that stopped the consumers
// too, or a clock that was set. So rates start again, and the group gets time to prove itself.
func (t *Tracker) advanceTo(now time.Time) {
	if t.origin.IsZero() {
		t.origin, t.changedAt, t.activeAt, t.grewAt, t.unreadable = now, longAgo, longAgo, longAgo, true
		return
	}
	broken, setBack := t.tick(now)
	if setBack {
		t.lag, t.resets = Series{}, nil
	}
	if broken {
		t.activeAt, t.residuals, t.unreadable = longAgo, residualWindows{}, true
	}
}

// align gives t.partitions one entry for each of the group's rows.
func (t *Tracker) align(g *model.Group, o *Observation) {
	rows, old := t.rows, t.partitions
	t.rows = g.Rows
	same := len(rows) == len(g.Rows)
	for i := 0; same && i < len(rows); i++ {
		same = rows[i].TopicPartition == g.Rows[i].TopicPartition
	}
	if same {
		return
	}
	old = slices.Clone(old) // which may be the observation's
	t.partitions, t.residuals = o.newPartitions(len(g.Rows)), residualWindows{}
	for i := range g.Rows {
		name := g.Rows[i].TopicPartition
		for len(rows) > 0 && rows[0].Compare(name) < 0 {
			rows, old = rows[1:], old[1:]
		}
		if len(rows) > 0 && rows[0].TopicPartition == name {
			t.partitions[i] = old[0]
		}
	}
}

func (t *Tracker) observeMembers(s *model.Snapshot, g *model.Group) {
	sameMembers := slices.EqualFunc(t.members, g.Members, func(a, b model.Member) bool { return a.ID == b.ID })
	// Consumers could not commit either while their coordinator was away, so that counts as a change.
	changed := !sameMembers || g.State.Rebalancing() != t.rebalancing || t.unreadable
	firstLook := !t.described && !t.afterBreak()
	if changed && !firstLook {
		t.changedAt = t.now
	}
	if !hasNoMembers(g) {
		t.activeAt, t.memberlessCommits, t.mayBeReset = t.now, 0, false
	}
	if len(g.Members) > 0 && g.State == model.StateStable {
		subscribed := countPartitions(s, g.Members[0].Topics)
		if t.subscribed > 0 && subscribed > t.subscribed {
			t.grewAt = t.now
		}
		t.subscribed = subscribed
	}
	t.members, t.described, t.rebalancing = g.Members, g.State != "", g.State.Rebalancing()
}

func countPartitions(s *model.Snapshot, topics []string) (count int) {
	for _, name := range topics {
		if topic := s.Topic(name); topic != nil {
			count += len(topic.Leaders)
		}
	}
	return count
}

// observeRows updates every row that was read afresh, and learns from those whose commit moved.
func (t *Tracker) observeRows(s *model.Snapshot, g *model.Group, log commitLog, o *Observation) {
	var topic *model.Topic
	var moves moves
	for i := range g.Rows {
		r := &g.Rows[i]
		if i == 0 || r.Topic != g.Rows[i-1].Topic {
			topic = s.Topic(r.Topic)
		}
		t.observeRow(g, r, topic, &t.partitions[i], &o.Rows[i], &moves)
		if o.Rows[i].Fresh {
			t.noteLoggedMove(r, &t.partitions[i], log)
			t.startFromPast(&t.partitions[i], log.past.Commits(r.TopicPartition))
		}
		o.noteCommit(&t.partitions[i])
	}
	o.Moved = moves.forward || moves.back
	if o.Moved {
		t.activeAt, t.mayBeReset = t.now, t.stayedEmpty(g) && !moves.consumed
	}
	switch {
	case moves.back:
		t.memberlessCommits = 0
	case moves.forward && t.stayedEmpty(g):
		t.memberlessCommits++
	}
	if moves.reset {
		t.noteReset(o.Now)
	}
	t.habits.learn(&moves, t.now, t.changedAt == t.now || g.State.Rebalancing())
}

// noteReset keeps one time for resets that come close together. A published slice is never appended to in place.
func (t *Tracker) noteReset(now time.Time) {
	t.residuals = residualWindows{}
	if last := len(t.resets) - 1; last < 0 || now.Sub(t.resets[last]) >= seriesStep {
		t.resets = append(slices.Clip(t.resets), now)
	}
}

// stayedEmpty reports whether the group had no members at this refresh and at the one before.
func (t *Tracker) stayedEmpty(g *model.Group) bool { return hasNoMembers(g) && t.changedAt < t.now }

func hasNoMembers(g *model.Group) bool { return len(g.Members) == 0 && !g.MembersHidden }

// everJoined reports whether the group's consumers have ever been members, unlike Flink's.
func everJoined(g *model.Group) bool { return g.ProtocolType != "" || g.Type != model.TypeClassic }
