// Package history remembers how a group's offsets moved, in bounded memory.
//
// A commit is not a position: it jumps when the consumer commits and stands
// still in between, so lag is a saw-tooth. Everything here is therefore measured
// at the commits. The rate out is taken from one commit to another, and a
// partition's floor is the lag that a commit left behind. How long a commit may
// stand still is learned from the group's own rhythm.
//
// A [Tracker] follows one group. From each snapshot it derives a [Trend], which
// people see, and a [Watch], which the rules of package diagnose read.
package history

import (
	"math"
	"slices"
	"time"

	"lagtop/model"
)

// instant is a time on a tracker's own clock, which starts at its first snapshot.
type instant = time.Duration

// longAgo stands for what has never happened. Any real instant can be subtracted from it, and it from any.
const longAgo instant = math.MinInt64 / 4

// Tracker follows one group. The zero Tracker is ready.
type Tracker struct {
	origin time.Time
	// now is the latest observation, and step the time since the one before.
	now  instant
	step time.Duration
	// pace is the longest of the recent steps, and zero until there has been one.
	pace time.Duration
	// began is when the present unbroken watch began, and zero unless there has been a break.
	began instant

	rows    []row
	members []model.Member
	state   model.GroupState
	// changed is when members or assignments were last seen to change, and alive
	// when the group last had a member or moved a commit.
	changed, alive instant
	// unattended counts the commits in a row that moved forward with no member there.
	unattended int
	blind      bool
	// subscribed is the number of partitions that the first member subscribes to, and grew when that last rose.
	subscribed int
	grew       instant

	rhythm rhythm
	floors floors
	lag    Series
	resets []time.Time
}

// Past is what the rebalance timeline knows of a group, also from before the watch.
type Past struct {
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

// Observe takes in a group of the next snapshot. It overwrites w, so that one Watch can serve every group in turn.
func (t *Tracker) Observe(s *model.Snapshot, g *model.Group, past Past, w *Watch) Trend {
	// Without its monotonic reading, as in a recording.
	now := s.Time.Round(0)
	t.tick(now)
	*w = Watch{Now: now, Past: past, Rows: reuse(w.Rows, len(g.Rows)), owners: reuse(w.owners, len(g.Members)+1)}
	trend := Trend{Rows: make([]Figures, len(g.Rows))}

	t.align(g)
	if g.Status == model.GroupOK {
		t.observeMembers(s, g)
		t.observeRows(s, g, w)
	}
	t.blind = g.Status != model.GroupOK
	t.assess(s, g, w, trend.Rows)

	if lag, known := g.Total().Lag.Get(); known && !t.blind {
		t.lag = t.lag.With(t.time(max(t.began, t.now-t.step)), now, lag)
	}
	for len(t.resets) > 0 && now.Sub(t.resets[0]) > Span {
		t.resets = t.resets[1:]
	}
	trend.Lag, trend.Resets = t.lag, t.resets
	trend.Figures = trend.Sum(g, func(r *model.Row) bool { return !r.Unsubscribed })
	return trend
}

func reuse[T any](items []T, n int) []T {
	items = slices.Grow(items[:0], n)[:n]
	clear(items)
	return items
}

func (t *Tracker) time(at instant) time.Time { return t.origin.Add(at) }

// A step of more than three times the pace is a break, if it is at least shortestBreak. While there is no pace, one above longestStep is.
const (
	shortestBreak = 10 * time.Second
	longestStep   = 90 * time.Second
)

// tick advances the clock, which never goes back. A break may be a sleep, an outage that stopped the
// consumers too, or a clock that was set. So rates start again, and the group gets time to prove itself.
func (t *Tracker) tick(now time.Time) {
	if t.origin.IsZero() {
		*t = Tracker{origin: now, changed: longAgo, alive: longAgo, grew: longAgo, blind: true}
		return
	}
	step := now.Sub(t.origin) - t.now
	broken := step > longestStep
	if t.pace > 0 {
		broken = step > max(shortestBreak, 3*t.pace)
		t.pace = max(t.pace-t.pace/10, min(step, 3*t.pace))
	} else {
		t.pace = max(0, step)
	}
	if step < -time.Second {
		step, broken = shortestBreak, true
		t.origin, t.lag, t.resets = now.Add(-t.now-step), Series{}, nil
	}
	t.step = max(0, step)
	if t.now += t.step; broken {
		t.began, t.alive, t.floors, t.blind = t.now, longAgo, floors{}, true
	}
}

// align gives t.rows one entry for each of the group's rows.
func (t *Tracker) align(g *model.Group) {
	same := len(t.rows) == len(g.Rows)
	for i := 0; same && i < len(t.rows); i++ {
		same = t.rows[i].TopicPartition == g.Rows[i].TopicPartition
	}
	if same {
		return
	}
	old := t.rows
	t.rows, t.floors = make([]row, len(g.Rows)), floors{}
	for i := range g.Rows {
		p := g.Rows[i].TopicPartition
		for len(old) > 0 && old[0].Compare(p) < 0 {
			old = old[1:]
		}
		if t.rows[i].TopicPartition = p; len(old) > 0 && old[0].TopicPartition == p {
			t.rows[i] = old[0]
		}
	}
}

func (t *Tracker) observeMembers(s *model.Snapshot, g *model.Group) {
	// Consumers could not commit either while their coordinator was away.
	changed := t.blind || g.State.Rebalancing() != t.state.Rebalancing() ||
		!slices.EqualFunc(t.members, g.Members, func(a, b model.Member) bool { return a.ID == b.ID })
	if changed && (t.state != "" || t.began > 0) {
		t.changed = t.now
	}
	if len(g.Members) > 0 || g.MembersHidden {
		t.alive, t.unattended = t.now, 0
	}
	if len(g.Members) > 0 && g.State == model.StateStable {
		subscribed := 0
		for _, name := range g.Members[0].Topics {
			if topic := s.Topic(name); topic != nil {
				subscribed += len(topic.Leaders)
			}
		}
		if t.subscribed > 0 && subscribed > t.subscribed {
			t.grew = t.now
		}
		t.subscribed = subscribed
	}
	t.members, t.state = g.Members, g.State
}

// observeRows updates every row that was read afresh, and learns from those whose commit moved.
func (t *Tracker) observeRows(s *model.Snapshot, g *model.Group, w *Watch) {
	var topic *model.Topic
	var moves moves
	for i := range g.Rows {
		r := &g.Rows[i]
		if i == 0 || r.Topic != g.Rows[i-1].Topic {
			topic = s.Topic(r.Topic)
		}
		t.observeRow(g, r, topic, &t.rows[i], &w.Rows[i], &moves)
		w.noteCommit(&t.rows[i])
	}
	if moves.forward || moves.back {
		t.alive = t.now
	}
	switch {
	case moves.back:
		t.unattended = 0
	case moves.forward && t.deserted(g):
		t.unattended++
	}
	if moves.reset {
		t.floors = floors{}
		// A published slice is never appended to in place, and a flood of resets is one mark.
		if last := len(t.resets) - 1; last < 0 || w.Now.Sub(t.resets[last]) >= seriesStep {
			t.resets = append(slices.Clip(t.resets), w.Now)
		}
	}
	t.rhythm.learn(&moves, t.now, t.changed == t.now || g.State.Rebalancing())
}

// deserted reports whether the group had no members at this observation or the one before.
func (t *Tracker) deserted(g *model.Group) bool {
	return len(g.Members) == 0 && !g.MembersHidden && t.changed < t.now
}

// joins reports whether the group's consumers have ever been members, unlike Flink's.
func joins(g *model.Group) bool { return g.ProtocolType != "" || g.Type != model.TypeClassic }
