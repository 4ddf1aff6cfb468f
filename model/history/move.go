package history

import (
	"time"

	"lagtop/model"
)

// moves is what the commits of one refresh show about the whole group.
type moves struct {
	forward, back, reset bool
	// consumed means that a consumer surely made one of them.
	consumed bool
	// gap is the shortest time between two moves of one row; wait and hold are the longest that ended.
	gap, wait, hold time.Duration
	minStep         int64
}

// observeMove takes in a commit that has changed.
func (t *Tracker) observeMove(g *model.Group, r *model.Row, p *partition, to model.Offset, moves *moves) {
	in := p.ends.rate(t.now-rateWindow, t.now).Value
	consumed := t.classifyMove(g, p, to, in, moves)
	moves.consumed = moves.consumed || consumed
	if !consumed || p.overdue {
		p.commits, p.behindSince = nil, longAgo
	}

	// The commit was made some time after the previous refresh, so at least this much was left.
	p.residual = max(0, min(p.readable-to.Value(), r.Lag().Value))
	leftBacklog := consumed && isBacklog(p.residual, in)
	switch {
	case !leftBacklog:
		p.behindSince, p.backlogPredatesWatch = longAgo, false
	case !p.isBehind():
		p.behindSince, p.backlogPredatesWatch = t.now, p.waitPredatesWatch
	}
	if consumed {
		p.commits = t.curves.add(p.commits, t.now, to.Value())
	}
	if p.isHeld() {
		moves.hold = max(moves.hold, t.now-p.heldSince)
	}
	if to.Known() && to.Value() >= p.committed.Value() {
		p.movedAt = t.now
	}
	p.committed, p.waitingSince, p.heldSince, p.waitPredatesWatch, p.overdue = to, longAgo, longAgo, false, false
}

// isBacklog reports whether a commit left more unread than the input of a moment.
func isBacklog(residual int64, in float64) bool {
	return residual > 1 && float64(residual) > in*backlogTime.Seconds()
}

// classifyMove adds a move to moves, and reports whether a consumer made it by reading. in is the partition's input.
func (t *Tracker) classifyMove(g *model.Group, p *partition, to model.Offset, in float64, moves *moves) (consumed bool) {
	step := to.Value() - p.committed.Value()
	switch {
	case !to.Known() || !p.committed.Known():
		moves.forward, p.commits = moves.forward || to.Known(), nil
		return to.Known()
	case step < 0:
		outOfOrder := !t.stayedEmpty(g) && float64(-step) <= maxReordering+in*rateWindow.Seconds()
		moves.back, moves.reset = true, moves.reset || !outOfOrder
		return false
	case p.lostRecords:
		moves.forward, moves.reset = true, true
		return false
	case t.mayBeManual(g, p):
		moves.forward, moves.reset = true, moves.reset || everJoined(g)
		return false
	}
	moves.forward = true
	t.noteStep(g, p, step, moves)
	return true
}

// mayBeManual reports whether a move is the first with no member there. A second shows a consumer that never joins.
func (t *Tracker) mayBeManual(g *model.Group, p *partition) bool {
	unexpected := everJoined(g) || p.overdue
	return t.stayedEmpty(g) && t.memberlessCommits == 0 && unexpected
}

// noteStep collects what an ordinary commit says about the group's commit interval. Commits
// that a rebalance forced, or that a backlog elsewhere put off, say nothing.
func (t *Tracker) noteStep(g *model.Group, p *partition, step int64, moves *moves) {
	p.minStep = minNonZero(p.minStep, step)
	moves.minStep = minNonZero(moves.minStep, step)
	switch {
	case !p.isWaiting():
		p.lastWait = t.step
	case p.waitingSince > max(t.changedAt, p.ownerBusyAt):
		p.lastWait = t.now - p.waitingSince
	default:
		p.lastWait = 0
	}
	moves.wait = max(moves.wait, p.lastWait)
	p.wholeWaitSeen = p.wholeWaitSeen || !p.waitPredatesWatch
	if p.movedAt <= max(t.changedAt, p.reachableAt) {
		p.gap = 0
		return
	}
	previous := p.gap
	p.gap = t.now - p.movedAt
	// A static member, or a consumer that never joins, commits when it closes, and no rebalance shows that.
	rebalancesOnClose := p.member < len(g.Members) && !g.Members[p.member].InstanceID.Known
	switch {
	case rebalancesOnClose:
		moves.gap = minNonZero(moves.gap, p.gap)
	case previous > 0:
		moves.gap = minNonZero(moves.gap, max(p.gap, previous))
	}
}

// minNonZero is the smaller of two numbers, where zero stands for none.
func minNonZero[N int64 | time.Duration](a, b N) N {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
