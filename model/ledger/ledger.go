// Package ledger keeps a consumer's positions, and decides what may be committed.
//
// For each partition it knows which offsets were fetched, which of those hold
// no record, and which were delivered: shown, written or processed. Fetching
// alone never makes an offset committable. A commit is either due, and then
// reaches only as far as an unbroken run of delivered records, or it is proposed
// to the user with a count of all that it passes.
//
// Answers arrive late and out of order. So a fetch carries a [Claim], a read of
// the group's offsets a [Mark], and a commit a [Proposal]; the ledger turns each
// away if what it rested on has changed.
package ledger

import (
	"math"

	"lagtop/model"
)

// Ledger serves one goroutine.
type Ledger struct {
	accounts map[model.TopicPartition]*account
	// ticks numbers seeks, assignments and commits, so that later means greater.
	ticks      uint64
	generation uint64
	// settled is false during a rebalance.
	settled    bool
	committing bool
	lastCommit uint64
}

type account struct {
	owned bool
	// The ticks of the latest assignment, seek, and read of the commit.
	assignedAt, soughtAt, observedAt uint64
	position, consumed               model.Maybe[int64]
	committed                        model.Maybe[int64]
	// doubt is the highest commit that was sent and may yet prove to be stored.
	doubt model.Maybe[int64]
	// origin stands in for a commit where there is none.
	origin model.Maybe[int64]
	// fetched has the offsets whose content is known, void those of them that
	// hold nothing for a consumer, and done those that are void or delivered.
	fetched, void, done spans
	// hidden has the records that a filter keeps from the user.
	hidden spans
}

// New returns a ledger that owns nothing.
func New() *Ledger {
	return &Ledger{accounts: map[model.TopicPartition]*account{}, settled: true}
}

func (l *Ledger) tick() uint64 {
	l.ticks++
	return l.ticks
}

// Assign takes on a partition with its stored commit. If it was held before and
// nobody has committed since, reading resumes. Otherwise it awaits a [Ledger.Seek].
func (l *Ledger) Assign(p model.TopicPartition, committed model.Maybe[int64]) (resumed bool) {
	a := l.accounts[p]
	if a == nil {
		a = &account{}
		l.accounts[p] = a
	}
	resumed = a.position.Known && (a.committed == committed || committed.Known && a.doubt == committed)
	if !resumed {
		a.position, a.consumed, a.origin = model.Maybe[int64]{}, model.Maybe[int64]{}, model.Maybe[int64]{}
	}
	a.owned, a.committed = true, committed
	a.assignedAt = l.tick()
	a.soughtAt = a.assignedAt
	return resumed
}

// Revoke gives up a partition. What was read of it is remembered, in case it comes back.
func (l *Ledger) Revoke(p model.TopicPartition) {
	if a := l.accounts[p]; a != nil {
		a.owned = false
	}
}

// Forget drops all that is known of a partition, as when its topic was created anew.
func (l *Ledger) Forget(p model.TopicPartition) { delete(l.accounts, p) }

// Rebalancing ends the generation. Nothing can be committed until [Ledger.Rebalanced].
func (l *Ledger) Rebalancing() { l.generation, l.settled = l.tick(), false }

// Rebalanced begins a generation.
func (l *Ledger) Rebalanced() { l.generation, l.settled = l.tick(), true }

// Origin notes where the group would start for want of a commit. The first
// word stands, since the end of a log moves on.
func (l *Ledger) Origin(p model.TopicPartition, offset int64) {
	if a := l.accounts[p]; a != nil && !a.origin.Known {
		a.origin = model.Some(offset)
	}
}

// Unseek takes the position away until the next [Ledger.Seek], and voids the claims that are out.
func (l *Ledger) Unseek(p model.TopicPartition) {
	if a := l.accounts[p]; a != nil {
		a.position = model.Maybe[int64]{}
	}
}

// Seek moves the position, and voids the claims that are out.
func (l *Ledger) Seek(p model.TopicPartition, offset int64) {
	if a := l.accounts[p]; a != nil {
		a.position, a.soughtAt = model.Some(offset), l.tick()
	}
}

// Claim is the right to fetch a partition from its position.
type Claim struct {
	model.TopicPartition
	Offset   int64
	soughtAt uint64
}

// Claim is false for a partition that is not owned or has no position.
func (l *Ledger) Claim(p model.TopicPartition) (Claim, bool) {
	a := l.accounts[p]
	if a == nil || !a.owned || !a.position.Known {
		return Claim{}, false
	}
	return Claim{p, a.position.Value, a.soughtAt}, true
}

// Holds reports whether an answer to the claim is still wanted.
func (l *Ledger) Holds(claim Claim) bool {
	current, ok := l.Claim(claim.TopicPartition)
	return ok && current == claim
}

// Fetched moves the position to next, given the ascending offsets of the records
// on the way. It returns false, and changes nothing, if the claim no longer holds.
func (l *Ledger) Fetched(claim Claim, records []int64, next int64) bool {
	if !l.Holds(claim) {
		return false
	}
	l.accounts[claim.TopicPartition].position.Value = next
	l.Scanned(claim.TopicPartition, claim.Offset, records, next)
	return true
}

// Scanned notes that the offsets from from up to to hold just those records.
func (l *Ledger) Scanned(p model.TopicPartition, from int64, records []int64, to int64) {
	a := l.accounts[p]
	if a == nil {
		return
	}
	a.fetched.add(from, to)
	for _, offset := range records {
		a.void.add(from, offset)
		a.done.add(from, offset)
		from = offset + 1
	}
	a.void.add(from, to)
	a.done.add(from, to)
	a.bound()
}

// Delivered notes that every record from offset first through last has reached the user.
func (l *Ledger) Delivered(p model.TopicPartition, first, last int64) {
	if a := l.accounts[p]; a != nil {
		a.done.add(first, last+1)
		a.consumed = model.Some(last)
		a.bound()
	}
}

// Hide notes that a filter keeps the records at those offsets from the user.
func (l *Ledger) Hide(p model.TopicPartition, records []int64) {
	if a := l.accounts[p]; a != nil {
		for _, offset := range records {
			a.hidden.add(offset, offset+1)
		}
		a.bound()
	}
}

// Unhide forgets what a filter hid, when that filter ends.
func (l *Ledger) Unhide() {
	for _, a := range l.accounts {
		a.hidden = nil
	}
}

// Unseen counts the offsets from from up to to that may hold a record that was never delivered.
func (l *Ledger) Unseen(p model.TopicPartition, from, to int64) int64 {
	unseen := max(0, to-from)
	if a := l.accounts[p]; a != nil {
		unseen -= a.done.count(from, to)
	}
	return unseen
}

// bound forgets the lowest offsets of an account that has grown too large.
// They then count as never delivered, which errs on the safe side.
func (a *account) bound() {
	for _, set := range []*spans{&a.fetched, &a.void, &a.done, &a.hidden} {
		if len(*set) > maxSpans {
			floor := (*set)[maxSpans/4].from
			a.fetched.dropBelow(floor)
			a.void.dropBelow(floor)
			a.done.dropBelow(floor)
			a.hidden.dropBelow(floor)
		}
	}
}

// base is where the group would start reading now.
func (a *account) base() model.Maybe[int64] {
	if a.committed.Known {
		return a.committed
	}
	return a.origin
}

// Standing is where a consumer stands in one partition.
type Standing struct {
	Owned bool
	// Consumed is the offset last delivered, and Position the next to be fetched.
	Consumed, Position, Committed model.Maybe[int64]
	// Uncommitted counts the records that were delivered and that the group would read again.
	Uncommitted int64
	// Undelivered is the first offset, from the commit on, that has not been delivered.
	Undelivered model.Maybe[int64]
}

// Standing is the zero value for a partition that was never assigned.
func (l *Ledger) Standing(p model.TopicPartition) Standing {
	a := l.accounts[p]
	if a == nil {
		return Standing{}
	}
	standing := Standing{Owned: a.owned, Consumed: a.consumed, Position: a.position, Committed: a.committed}
	base, known := a.base().Get()
	standing.Uncommitted = a.done.count(base, math.MaxInt64) - a.void.count(base, math.MaxInt64)
	if known {
		standing.Undelivered = model.Some(a.done.firstMissing(base))
	}
	return standing
}
