// Package ledger keeps a consumer's positions, and decides what may be committed.
//
// For each partition it knows which offsets were fetched, which of those hold
// no record, and which were delivered: shown, written or processed. Fetching
// alone never makes an offset committable. A commit is either due, and then
// reaches only as far as an unbroken run of delivered records, or it is proposed
// to the user with a count of all that it passes.
//
// Answers arrive late and out of order. So a fetch carries a [FetchPosition], a read of
// the group's offsets a [Mark], and a commit a [Proposal]; the ledger turns each
// away if what it rested on has changed.
package ledger

import (
	"math"

	"lagtop/model"
)

// Ledger serves one goroutine.
type Ledger struct {
	partitions map[model.TopicPartition]*partition
	// ticks numbers seeks, assignments and commits, so that later means greater.
	ticks      uint64
	generation uint64
	// settled is false during a rebalance.
	settled    bool
	committing bool
	lastCommit uint64
}

type partition struct {
	owned bool
	// The ticks of the latest assignment, seek, and read of the commit.
	assignedAt, soughtAt, observedAt uint64
	position, consumed               model.Maybe[int64]
	committed                        model.Maybe[int64]
	// inDoubt is the highest commit that was sent and may yet prove to be stored.
	inDoubt model.Maybe[int64]
	// origin stands in for a commit where there is none.
	origin model.Maybe[int64]
	// fetched has the offsets whose content is known, empty those of them that
	// hold nothing for a consumer, and done those that are empty or delivered.
	fetched, empty, done spans
	// hidden has the records that a filter keeps from the user.
	hidden spans
}

// New returns a ledger that owns nothing.
func New() *Ledger {
	return &Ledger{partitions: map[model.TopicPartition]*partition{}, settled: true}
}

func (l *Ledger) tick() uint64 {
	l.ticks++
	return l.ticks
}

// Assign takes on a partition with its stored commit. If it was held before and
// nobody has committed since, reading resumes. Otherwise it awaits a [Ledger.Seek].
func (l *Ledger) Assign(p model.TopicPartition, committed model.Maybe[int64]) (resumed bool) {
	a := l.partitions[p]
	if a == nil {
		a = &partition{}
		l.partitions[p] = a
	}
	commitIsOurs := a.committed == committed || committed.Known && a.inDoubt == committed
	resumed = a.position.Known && commitIsOurs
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
	if a := l.partitions[p]; a != nil {
		a.owned = false
	}
}

// Forget drops all that is known of a partition, as when its topic was created anew.
func (l *Ledger) Forget(p model.TopicPartition) { delete(l.partitions, p) }

// Rebalancing ends the generation. Nothing can be committed until [Ledger.Rebalanced].
func (l *Ledger) Rebalancing() { l.generation, l.settled = l.tick(), false }

// Rebalanced begins a generation.
func (l *Ledger) Rebalanced() { l.generation, l.settled = l.tick(), true }

// Origin notes where the group would start for want of a commit. Only the first
// call counts, since the end of a log moves on.
func (l *Ledger) Origin(p model.TopicPartition, offset int64) {
	if a := l.partitions[p]; a != nil && !a.origin.Known {
		a.origin = model.Some(offset)
	}
}

// Unseek takes the position away until the next [Ledger.Seek], and outdates the fetches under way.
func (l *Ledger) Unseek(p model.TopicPartition) {
	if a := l.partitions[p]; a != nil {
		a.position = model.Maybe[int64]{}
	}
}

// Seek moves the position, and outdates the fetches under way.
func (l *Ledger) Seek(p model.TopicPartition, offset int64) {
	if a := l.partitions[p]; a != nil {
		a.position, a.soughtAt = model.Some(offset), l.tick()
	}
}

// FetchPosition is where a fetch of a partition begins. A seek outdates it, even one to the same offset.
type FetchPosition struct {
	model.TopicPartition
	Offset   int64
	soughtAt uint64
}

// FetchPosition is false for a partition that is not owned or has no position.
func (l *Ledger) FetchPosition(p model.TopicPartition) (FetchPosition, bool) {
	a := l.partitions[p]
	if a == nil || !a.owned || !a.position.Known {
		return FetchPosition{}, false
	}
	return FetchPosition{p, a.position.Value, a.soughtAt}, true
}

// IsCurrent reports whether the answer to a fetch from there is still wanted.
func (l *Ledger) IsCurrent(position FetchPosition) bool {
	current, ok := l.FetchPosition(position.TopicPartition)
	return ok && current == position
}

// Fetched moves the position to next, given the ascending offsets of the records
// on the way. It returns false, and changes nothing, if the fetch is outdated.
func (l *Ledger) Fetched(position FetchPosition, records []int64, next int64) bool {
	if !l.IsCurrent(position) {
		return false
	}
	l.partitions[position.TopicPartition].position.Value = next
	l.Scanned(position.TopicPartition, position.Offset, records, next)
	return true
}

// Scanned notes that the offsets from from up to to hold just those records.
func (l *Ledger) Scanned(p model.TopicPartition, from int64, records []int64, to int64) {
	a := l.partitions[p]
	if a == nil {
		return
	}
	a.fetched.add(from, to)
	for _, offset := range records {
		a.empty.add(from, offset)
		a.done.add(from, offset)
		from = offset + 1
	}
	a.empty.add(from, to)
	a.done.add(from, to)
	a.trim()
}

// Delivered notes that every record from offset first through last has reached the user.
func (l *Ledger) Delivered(p model.TopicPartition, first, last int64) {
	if a := l.partitions[p]; a != nil {
		a.done.add(first, last+1)
		a.consumed = model.Some(last)
		a.trim()
	}
}

// Hide notes that a filter keeps the records at those offsets from the user.
func (l *Ledger) Hide(p model.TopicPartition, records []int64) {
	if a := l.partitions[p]; a != nil {
		for _, offset := range records {
			a.hidden.add(offset, offset+1)
		}
		a.trim()
	}
}

// Unhide forgets what a filter hid, when that filter ends.
func (l *Ledger) Unhide() {
	for _, a := range l.partitions {
		a.hidden = nil
	}
}

// Unseen counts the offsets from from up to to that may hold a record that was never delivered.
func (l *Ledger) Unseen(p model.TopicPartition, from, to int64) int64 {
	unseen := max(0, to-from)
	if a := l.partitions[p]; a != nil {
		unseen -= a.done.count(from, to)
	}
	return unseen
}

// trim forgets the lowest offsets of a partition that has grown too large.
// They then count as never delivered, which errs on the safe side.
func (a *partition) trim() {
	for _, set := range []*spans{&a.fetched, &a.empty, &a.done, &a.hidden} {
		if len(*set) > maxSpans {
			floor := (*set)[maxSpans/4].from
			a.fetched.dropBelow(floor)
			a.empty.dropBelow(floor)
			a.done.dropBelow(floor)
			a.hidden.dropBelow(floor)
		}
	}
}

// base is where the group would start reading now.
func (a *partition) base() model.Maybe[int64] {
	if a.committed.Known {
		return a.committed
	}
	return a.origin
}

// Positions are a consumer's offsets in one partition.
type Positions struct {
	Owned bool
	// Consumed is the offset last delivered, and Position the next to be fetched.
	Consumed, Position, Committed model.Maybe[int64]
	// Uncommitted counts the records that were delivered and that the group would read again.
	Uncommitted int64
	// Undelivered is the first offset, from the commit on, that has not been delivered.
	Undelivered model.Maybe[int64]
}

// Positions is the zero value for a partition that was never assigned.
func (l *Ledger) Positions(p model.TopicPartition) Positions {
	a := l.partitions[p]
	if a == nil {
		return Positions{}
	}
	positions := Positions{Owned: a.owned, Consumed: a.consumed, Position: a.position, Committed: a.committed}
	base, known := a.base().Get()
	positions.Uncommitted = a.done.count(base, math.MaxInt64) - a.empty.count(base, math.MaxInt64)
	if known {
		positions.Undelivered = model.Some(a.done.firstMissing(base))
	}
	return positions
}
