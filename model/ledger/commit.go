package ledger

import (
	"errors"
	"fmt"
	"slices"

	"lagtop/model"
)

// Move is one partition's part in a commit.
type Move struct {
	model.TopicPartition
	Old model.Maybe[int64]
	New int64
	// LeaderEpoch is that of the record before New, or -1.
	LeaderEpoch int32
	// Passed counts the records that the group will no longer read, and Unseen
	// those among them that were never delivered.
	Passed, Unseen int64
	// Hidden counts the records among Passed that a filter is known to hide.
	Hidden int64
	// Repeated counts the records that the group will read again, if the commit moves back.
	Repeated int64
	// Exact is false when some offsets were never fetched. The counts are then upper bounds.
	Exact bool

	assignedAt uint64
}

// Back reports whether the commit moves to a lower offset.
func (m Move) Back() bool { return m.Old.Known && m.New < m.Old.Value }

// Proposal is a commit that has not been sent.
type Proposal struct {
	Moves      []Move // by partition
	generation uint64
}

// Unseen counts the records that the commit passes and that were never delivered.
func (p Proposal) Unseen() (n int64) {
	for _, move := range p.Moves {
		n += move.Unseen
	}
	return n
}

// The reasons for which the ledger refuses a commit, besides [NotOwnedError] and [MovedError].
var (
	ErrRebalancing    = errors.New("the group is rebalancing; try again when it has settled")
	ErrPastGeneration = errors.New("the group has rebalanced since this commit was prepared, so it belongs to a past generation; look at the records again")
	ErrBusy           = errors.New("another commit is still under way")
)

// NotOwnedError refuses a commit for a partition that may now be another member's.
type NotOwnedError struct{ model.TopicPartition }

func (e NotOwnedError) Error() string {
	return fmt.Sprintf("%s is no longer assigned to lagtop, and only its owner may commit it", e.TopicPartition)
}

// MovedError refuses a commit whose old offset is no longer the stored one.
type MovedError struct{ model.TopicPartition }

func (e MovedError) Error() string {
	return fmt.Sprintf("the commit of %s has moved since this one was prepared; look at it again", e.TopicPartition)
}

// Outdated reports whether a commit was refused because the ledger has moved on since it was prepared.
func Outdated(err error) bool {
	_, notOwned := errors.AsType[NotOwnedError](err)
	_, moved := errors.AsType[MovedError](err)
	return notOwned || moved || errors.Is(err, ErrPastGeneration) || errors.Is(err, ErrBusy)
}

// Propose prepares a commit through each record, one a partition, for the user to confirm.
func (l *Ledger) Propose(through ...*model.Record) (Proposal, error) {
	if !l.settled {
		return Proposal{}, ErrRebalancing
	}
	proposal := Proposal{generation: l.generation}
	for _, record := range through {
		a := l.partitions[record.TopicPartition]
		if a == nil || !a.owned {
			return Proposal{}, NotOwnedError{record.TopicPartition}
		}
		move := a.move(record.TopicPartition, record.Offset+1)
		move.LeaderEpoch = record.LeaderEpoch
		proposal.Moves = append(proposal.Moves, move)
	}
	return proposal.sorted(), nil
}

// Due prepares the commit that needs no confirmation: in each owned partition,
// forward through the records that were all delivered. It may have no moves.
func (l *Ledger) Due() Proposal {
	proposal := Proposal{generation: l.generation}
	if !l.settled {
		return proposal
	}
	for p, a := range l.partitions {
		base, known := a.base().Get()
		if !a.owned || !known {
			continue
		}
		if next := a.done.firstMissing(base); next > base && next >= a.inDoubt.Value {
			proposal.Moves = append(proposal.Moves, a.move(p, next))
		}
	}
	return proposal.sorted()
}

func (p Proposal) sorted() Proposal {
	slices.SortFunc(p.Moves, func(a, b Move) int { return a.Compare(b.TopicPartition) })
	return p
}

func (a *partition) move(p model.TopicPartition, to int64) Move {
	move := Move{TopicPartition: p, Old: a.committed, New: to, LeaderEpoch: -1, assignedAt: a.assignedAt}
	from := a.base().Value
	if !a.committed.Known && to <= from {
		from = to - 1 // the group would have started after this record
	}
	low, high := min(from, to), max(from, to)
	records := high - low - a.empty.count(low, high)
	move.Exact = a.fetched.count(low, high) == high-low
	if move.Back() {
		move.Repeated = records
	} else {
		move.Passed, move.Unseen, move.Hidden = records, high-low-a.done.count(low, high), a.hidden.count(low, high)
	}
	return move
}

// Send clears a proposal to go to the broker now, or says why it may not. Commits
// go one at a time, so that none overtakes another: [Ledger.Settle] must follow.
func (l *Ledger) Send(proposal Proposal) error {
	for _, move := range proposal.Moves {
		if a := l.partitions[move.TopicPartition]; a == nil || !a.owned {
			return NotOwnedError{move.TopicPartition}
		}
	}
	switch {
	case proposal.generation != l.generation:
		return ErrPastGeneration
	case l.committing:
		return ErrBusy
	}
	for _, move := range proposal.Moves {
		switch a := l.partitions[move.TopicPartition]; {
		case a.assignedAt != move.assignedAt:
			return ErrPastGeneration
		case a.committed != move.Old:
			return MovedError{move.TopicPartition}
		}
	}
	l.committing = true
	return nil
}

// Settle ends the commit under way, with an outcome for each of its moves.
func (l *Ledger) Settle(proposal Proposal, outcomes []model.WriteOutcome) {
	l.committing, l.lastCommit = false, l.tick()
	for i, move := range proposal.Moves {
		a := l.partitions[move.TopicPartition]
		switch {
		case a == nil || outcomes[i] == model.WriteRefused || outcomes[i] == model.WriteNotSent:
		case outcomes[i] == model.WriteStored && a.assignedAt == move.assignedAt:
			a.committed = model.Some(move.New)
			if move.Back() {
				a.inDoubt = model.Maybe[int64]{}
			}
		default: // also a late answer, of which the next read will tell
			a.inDoubt = model.Some(max(a.inDoubt.Value, move.New))
		}
	}
}

// Mark dates a read of the group's offsets.
type Mark uint64

// Mark is to be taken before the read is sent.
func (l *Ledger) Mark() Mark { return Mark(l.tick()) }

// Observe takes in a stored commit, unless a commit or an assignment has
// overtaken the read. It reports whether somebody else has moved the commit.
func (l *Ledger) Observe(mark Mark, p model.TopicPartition, committed model.Maybe[int64]) (foreign bool) {
	a := l.partitions[p]
	if a == nil || !a.owned {
		return false
	}
	if overtaken := uint64(mark) < max(l.lastCommit, a.assignedAt, a.observedAt); overtaken || l.committing {
		return false
	}
	foreign = committed != a.committed && (!committed.Known || committed != a.inDoubt)
	a.committed, a.observedAt = committed, uint64(mark)
	return foreign
}
