package history

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"lagtop/model"
)

// row is what is remembered of one partition.
type row struct {
	model.TopicPartition
	topicID uint64
	// seen is the latest observation. There has been none while ends is empty.
	seen instant
	// regained is when the row last came back into sight. A move seen then may be much older.
	regained instant
	// ends follows the log's end. commits has the instants at which the commit
	// was the consumer's true position: when it moved, or nothing waited.
	ends, commits curve
	committed     model.Maybe[int64]
	// frontier is how far the consumer could have read.
	frontier int64
	// dated is the latest record whose time is known.
	dated model.Maybe[mark]

	owner  string
	member int // the owner's index, or the number of members if there is none

	// moved is when the commit last moved, and gap the time since the move before, if it tells the rhythm.
	moved instant
	gap   time.Duration
	// leastStep is the smallest move, or zero.
	leastStep int64
	// floor is the lag that the last commit left behind.
	floor int64
	// behind is since when every commit has left a backlog, or longAgo.
	behind instant
	// excused is when the owner was last working off another partition's backlog.
	excused instant

	// waiting is since when records have been seen to wait at this commit, and
	// held since when an open transaction has been seen to hold it; or longAgo.
	waiting, held instant
	// These count the refreshes in this wait that brought new records, a new owner, or a commit
	// elsewhere by an owner with time to spare.
	arrivals, takeovers, bypasses uint8
	// inherited means that the wait or the hold began before the row was first seen, and
	// bornBehind that its backlog did.
	inherited, bornBehind bool
	overdue, lost         bool
	// transactional means that a transaction has been seen open.
	transactional bool
}

// moves is what the commits of one observation show about the whole group.
type moves struct {
	forward, back, reset bool
	// gap is the shortest time between two moves of one row; wait and hold are the longest that ended.
	gap, wait, hold time.Duration
	leastStep       int64
}

// position is the row's commit. A share group has none to speak of, so it is what the broker's lag implies.
func position(r *model.Row) model.Maybe[int64] {
	if r.Shared {
		return model.Maybe[int64]{Value: r.End.Value - r.ShareLag.Value, Known: r.ShareLag.Known}
	}
	return r.Committed
}

// heldByTransaction also covers a commit that stops short of the markers before the open transaction.
func heldByTransaction(r *model.Row) bool {
	open := r.Stable.Known && r.Stable.Value < r.End.Value && r.Committed.Known && r.Committed.Value <= r.Stable.Value
	return open && (r.Head.InTransaction || r.HeldByTransaction() || !r.Head.Read() && r.Stable.Value-r.Committed.Value == 1)
}

func (t *Tracker) observeRow(g *model.Group, r *model.Row, topic *model.Topic, m *row, p *Progress, moves *moves) {
	t.observeOwner(g, r, m)
	if r.Stale || !r.End.Known {
		return
	}
	p.Fresh = true
	var topicID uint64
	if topic != nil {
		topicID = binary.BigEndian.Uint64(topic.ID[8:])
	}
	at := position(r)
	if m.ends.n > 0 && (topicID != m.topicID || r.End.Value < m.ends.last().offset) {
		moves.reset = true
		m.ends.n = 0
	}
	if m.ends.n == 0 {
		*m = row{
			TopicPartition: m.TopicPartition, topicID: topicID, owner: m.owner, member: m.member, committed: at, inherited: true,
			moved: longAgo, behind: longAgo, excused: longAgo, waiting: longAgo, held: longAgo,
		}
	} else if p.Still = at == m.committed; m.seen < t.began {
		m.ends.n, m.commits.n, m.dated.Known, m.behind, m.floor = 0, 0, false, longAgo, 0
		m.frontier = 0 // a commit made during the break may have left nothing behind
	} else if m.seen < t.now-t.step {
		m.regained, m.excused = t.now, t.now // whatever kept us from the partition kept its consumer too
	}
	m.transactional = m.transactional || r.Stable.Known && r.Stable.Value < r.End.Value
	m.ends.add(t.now, r.End.Value)

	if r.Shared && at.Known && m.committed.Known {
		at.Value = max(at.Value, m.committed.Value)
	}
	if at != m.committed {
		t.observeMove(g, r, m, at, moves)
	}
	t.observeWait(r, m, moves)
	m.seen, m.lost = t.now, r.Lost() > 0
	if when, known := r.Head.Time.Get(); known {
		m.dated = model.Some(mark{when.Sub(t.origin), at.Value + r.Lost()})
	}
}

func (t *Tracker) observeOwner(g *model.Group, r *model.Row, m *row) {
	if r.Owner != m.owner && r.Owner != "" && !g.State.Rebalancing() {
		if m.ends.n > 0 {
			t.changed = t.now
			m.takeovers = min(m.takeovers, 99) + 1
		}
		m.owner = r.Owner
	}
	if m.member >= len(g.Members) || g.Members[m.member].ID != m.owner {
		var found bool
		m.member, found = slices.BinarySearchFunc(g.Members, m.owner, func(m model.Member, id string) int { return strings.Compare(m.ID, id) })
		if !found {
			m.member = len(g.Members)
		}
	}
}

// backlogTime is how much of its input a commit must leave behind for a partition to have a backlog.
const backlogTime = 5 * time.Second

func (t *Tracker) observeMove(g *model.Group, r *model.Row, m *row, to model.Maybe[int64], moves *moves) {
	step := to.Value - m.committed.Value
	in := m.ends.rate(t.now-rateWindow, t.now).Value
	outside := t.deserted(g)
	consumed := true
	switch {
	case !to.Known || !m.committed.Known:
		consumed, moves.forward = to.Known, moves.forward || to.Known
		m.commits.n = 0
	case step < 0:
		// A consumer's own commits can arrive out of order, but not by much.
		consumed, moves.back = false, true
		moves.reset = moves.reset || outside || float64(-step) > 100+in*rateWindow.Seconds()
	case m.lost:
		consumed, moves.forward, moves.reset = false, true, true
	case outside && t.unattended == 0 && (joins(g) || m.overdue):
		// The first move with no member there may be a person's; a second shows a consumer that never joins.
		consumed, moves.forward, moves.reset = false, true, moves.reset || joins(g)
	default:
		moves.forward = true
		t.noteStep(g, m, step, moves)
	}
	if !consumed || m.overdue {
		m.commits.n, m.behind = 0, longAgo
	}

	// The commit was made some time after the previous observation, so at least this much was left.
	m.floor = max(0, min(m.frontier-to.Value, r.Lag().Value))
	switch backlog := consumed && m.floor > 1 && float64(m.floor) > in*backlogTime.Seconds(); {
	case !backlog:
		m.behind, m.bornBehind = longAgo, false
	case m.behind == longAgo:
		m.behind, m.bornBehind = t.now, m.inherited
	}
	if consumed {
		m.commits.add(t.now, to.Value)
	}
	if m.held != longAgo {
		moves.hold = max(moves.hold, t.now-m.held)
	}
	if m.committed = to; to.Known && step >= 0 {
		m.moved = t.now
	}
	m.waiting, m.held, m.inherited, m.overdue = longAgo, longAgo, false, false
}

// noteStep collects what an ordinary commit says about the group's rhythm. Commits that a rebalance
// forced, or a backlog elsewhere put off, say nothing.
func (t *Tracker) noteStep(g *model.Group, m *row, step int64, moves *moves) {
	m.leastStep = least(m.leastStep, step)
	moves.leastStep = least(moves.leastStep, step)
	if m.waiting != longAgo && m.waiting > t.changed && m.waiting > m.excused {
		moves.wait = max(moves.wait, t.now-m.waiting)
	} else if m.waiting == longAgo {
		moves.wait = max(moves.wait, t.step)
	}
	previous := m.gap
	if m.gap = 0; m.moved <= max(t.changed, m.regained) {
		return
	}
	m.gap = t.now - m.moved
	switch announced := m.member < len(g.Members) && !g.Members[m.member].InstanceID.Known; {
	case announced:
		moves.gap = least(moves.gap, m.gap)
	case previous > 0:
		// A static member, or a consumer that never joins, commits when it closes, and no rebalance gives that away.
		moves.gap = least(moves.gap, max(m.gap, previous))
	}
}

// least is the smaller of two numbers, where zero stands for none.
func least[N int64 | time.Duration](a, b N) N {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

func (t *Tracker) observeWait(r *model.Row, m *row, moves *moves) {
	frontier := r.End.Value
	if r.Stable.Known && m.committed.Value <= r.Stable.Value {
		frontier = r.Stable.Value
	}
	lag, known := r.Lag().Get()
	held := lag > 0 && heldByTransaction(r)
	if m.held != longAgo && (!held || frontier != m.frontier) {
		moves.hold = max(moves.hold, t.now-m.held)
		m.held, m.inherited = longAgo, false
	}
	switch {
	case lag == 0 || held:
		m.waiting, m.behind, m.floor, m.overdue = longAgo, longAgo, 0, false
		if m.inherited = m.inherited && held; held && m.held == longAgo {
			m.held = t.now
		}
		if known && m.committed.Known {
			m.commits.add(t.now, m.committed.Value)
		}
	case m.waiting == longAgo:
		m.waiting, m.arrivals, m.takeovers, m.bypasses = t.now, 0, 0, 0
	case frontier > m.frontier && m.arrivals == 0 && t.now-m.waiting > LeastWatch && !r.Head.Read() && !r.Shared && r.Owner != "":
		// What waited until now may have been only markers and aborted records.
		m.waiting, m.arrivals, m.inherited = t.now, 1, false
	case frontier > m.frontier:
		m.arrivals = min(m.arrivals, 99) + 1
	}
	m.frontier = frontier
}
