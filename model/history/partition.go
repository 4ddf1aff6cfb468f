package history

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"lagtop/model"
)

// partition is what is remembered of one of the group's rows.
type partition struct {
	// topicID is enough of the id to tell that it has changed.
	topicID uint32
	// seenAt is the latest refresh that read it.
	seenAt instant
	// reachableAt is when it could last be read again after a failure. A move seen then may be much older.
	reachableAt instant
	// ends follows the log's end. commits has the instants at which the commit
	// was the consumer's true position: when it moved, or nothing waited.
	ends, commits *curve
	committed     model.Offset
	// readable is the offset up to which the consumer could have read.
	readable int64
	// dated is the latest record whose time is known.
	dated model.Maybe[sample]

	owner  string
	member int // the owner's index, or the number of members if there is none

	// movedAt is when the commit last moved, and gap the time since the move before, if it tells the commit interval.
	movedAt instant
	gap     time.Duration
	// lastWait is how long records were seen to wait for the last move.
	lastWait time.Duration
	// minStep is the smallest move, or zero.
	minStep int64
	// residual is the lag that the last commit left.
	residual int64
	// behindSince is since when every commit has left a backlog, or longAgo.
	behindSince instant
	// ownerBusyAt is when the owner was last working off another partition's backlog.
	ownerBusyAt instant

	// waitingSince is since when records have been seen to wait at this commit, and
	// heldSince since when an open transaction has been seen to hold it; or longAgo.
	waitingSince, heldSince instant
	// These count the refreshes in this wait that brought new records, a new owner, or a commit
	// elsewhere by an owner with time to spare.
	arrivals, newOwners, commitsElsewhere counter
	// waitPredatesWatch means that the wait or the hold began before the row was first seen, and
	// backlogPredatesWatch that its backlog did.
	waitPredatesWatch, backlogPredatesWatch bool
	overdue, lostRecords                    bool
	// wholeWaitSeen means that some wait was seen from its start.
	wholeWaitSeen bool
	// transactional means that a transaction has been seen open.
	transactional bool
	// startedFromPast means that the curves begin before the watch. pastRise is nil unless the backlog grew then.
	startedFromPast bool
	pastRise        *Rise
}

// counter counts up to 100.
type counter uint8

func (c *counter) add() { *c = min(*c, 99) + 1 }

func (p *partition) seen() bool      { return p.ends != nil }
func (p *partition) isBehind() bool  { return p.behindSince != longAgo }
func (p *partition) isWaiting() bool { return p.waitingSince != longAgo }
func (p *partition) isHeld() bool    { return p.heldSince != longAgo }

// position is the row's commit. A share group has none to speak of, so it is what the broker's lag implies.
func position(r *model.Row) model.Offset {
	switch {
	case !r.Shared:
		return r.Committed
	case !r.ShareLag.Known():
		return model.Offset{}
	}
	return model.OffsetOf(max(0, r.End.Value()-r.ShareLag.Value()))
}

func hasOpenTransaction(r *model.Row) bool {
	return r.Stable.Known() && r.Stable.Value() < r.End.Value()
}

// heldByTransaction also covers a commit that stops short of the markers before the open transaction.
func heldByTransaction(r *model.Row) bool {
	readsCommitted := r.Committed.Known() && r.Committed.Value() <= r.Stable.Value()
	if !hasOpenTransaction(r) || !readsCommitted {
		return false
	}
	beforeLastMarker := !r.Head.Read() && r.Stable.Value()-r.Committed.Value() == 1
	return r.HeldByTransaction() || r.Head.InTransaction || beforeLastMarker
}

func (t *Tracker) observeRow(g *model.Group, r *model.Row, topic *model.Topic, p *partition, progress *Progress, moves *moves) {
	t.observeOwner(g, r, p)
	if r.Stale || !r.End.Known() {
		return
	}
	var topicID uint32
	if topic != nil {
		topicID = binary.BigEndian.Uint32(topic.ID[12:])
	}
	at := position(r)
	recreated := p.seen() && (topicID != p.topicID || r.End.Value() < p.ends.last().offset)
	moves.reset = moves.reset || recreated
	progress.Fresh, progress.Recreated = true, recreated
	if !p.seen() || recreated {
		*p = partition{
			topicID: topicID, owner: p.owner, member: p.member, committed: at, waitPredatesWatch: true,
			movedAt: longAgo, behindSince: longAgo, ownerBusyAt: longAgo, waitingSince: longAgo, heldSince: longAgo,
		}
	} else {
		progress.Unchanged, progress.CommitBefore, progress.LostBefore = at == p.committed, p.committed, p.lostRecords
		t.observeAbsence(p)
	}
	p.transactional = p.transactional || hasOpenTransaction(r)
	p.ends = t.curves.add(p.ends, t.now, r.End.Value())

	if r.Shared && at.Known() && p.committed.Known() {
		at = model.OffsetOf(max(at.Value(), p.committed.Value()))
	}
	if at != p.committed {
		t.observeMove(g, r, p, at, moves)
	}
	t.observeWait(r, p, moves)
	p.seenAt, p.lostRecords = t.now, r.Lost() > 0
	if dated := t.datedHead(r, at); dated.Known {
		p.dated = dated
	}
}

// datedHead is the first unread record of a row with that position, if its time is known.
func (t *Tracker) datedHead(r *model.Row, at model.Offset) model.Maybe[sample] {
	if written, known := r.Head.Time.Get(); known {
		return model.Some(sample{t.instant(written), at.Value() + r.Lost()})
	}
	return model.Maybe[sample]{}
}

// readableEnd is the offset up to which a consumer at that position can read.
func readableEnd(r *model.Row, at model.Offset) int64 {
	if r.Stable.Known() && at.Value() <= r.Stable.Value() {
		return r.Stable.Value()
	}
	return r.End.Value()
}

// observeAbsence allows for the refreshes that did not read the partition.
func (t *Tracker) observeAbsence(p *partition) {
	switch {
	case p.seenAt < t.watchBegan:
		p.ends, p.commits, p.dated.Known, p.behindSince, p.residual = nil, nil, false, longAgo, 0
		p.readable = 0 // a commit made during the break may have left nothing unread
	case p.seenAt < t.previous():
		p.reachableAt, p.ownerBusyAt = t.now, t.now // whatever kept us from the partition kept its consumer too
	}
}

func (t *Tracker) observeOwner(g *model.Group, r *model.Row, p *partition) {
	if r.Owner != p.owner && r.Owner != "" && !g.State.Rebalancing() {
		if p.seen() {
			t.changedAt = t.now
			p.newOwners.add()
		}
		p.owner = r.Owner
	}
	if p.member < len(g.Members) && g.Members[p.member].ID == p.owner {
		return
	}
	member, found := slices.BinarySearchFunc(g.Members, p.owner, func(m model.Member, id string) int { return strings.Compare(m.ID, id) })
	if !found {
		member = len(g.Members)
	}
	p.member = member
}

// observeWait notes whether records wait at the commit, or an open transaction holds it.
func (t *Tracker) observeWait(r *model.Row, p *partition, moves *moves) {
	readable := readableEnd(r, p.committed)
	lag, known := r.Lag().Get()
	held := lag > 0 && heldByTransaction(r)
	if transactionEnded := !held || readable != p.readable; p.isHeld() && transactionEnded {
		moves.hold = max(moves.hold, t.now-p.heldSince)
		p.heldSince, p.waitPredatesWatch = longAgo, false
	}
	arrived := readable > p.readable
	switch {
	case lag == 0 || held:
		p.waitingSince, p.behindSince, p.residual, p.overdue = longAgo, longAgo, 0, false
		p.waitPredatesWatch = p.waitPredatesWatch && held
		if held && !p.isHeld() {
			p.heldSince = t.now
		}
		if known && p.committed.Known() {
			p.commits = t.curves.add(p.commits, t.now, p.committed.Value())
		}
	case !p.isWaiting():
		p.waitingSince, p.arrivals, p.newOwners, p.commitsElsewhere = t.now, 0, 0, 0
	case arrived && t.mayHaveRestedBeforeMarkers(r, p):
		p.waitingSince, p.arrivals, p.waitPredatesWatch = t.now, 1, false
	case arrived:
		p.arrivals.add()
	}
	p.readable = readable
}

// mayHaveRestedBeforeMarkers reports whether what waited until now may have been only markers and aborted records.
func (t *Tracker) mayHaveRestedBeforeMarkers(r *model.Row, p *partition) bool {
	quiet := p.arrivals == 0 && t.now-p.waitingSince > MinWatch
	return quiet && noRecordFetched(r) && r.Owner != ""
}

// noRecordFetched reports whether no record was seen at the commit. A share group's lag counts only records, so it needs none.
func noRecordFetched(r *model.Row) bool { return !r.Head.Read() && !r.Shared }
