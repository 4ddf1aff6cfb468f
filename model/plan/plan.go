package plan

import (
	"fmt"
	"slices"

	"lagtop/model"
)

// Plan is a request resolved into offsets.
type Plan struct {
	Request
	Moves []Move // by partition
	// Warnings are sentences that the user should read before confirming.
	Warnings []string
	// Activity is what the group was doing when the plan was made.
	Activity Activity
	// Undoes describes the journal entry that an undo takes back.
	Undoes string
	// FileFormat names the kind of file that the offsets came from.
	FileFormat string
	// Unprocessed is the number of records between a skip's commit and its
	// record, where they were counted one by one.
	Unprocessed model.Maybe[int64]
	// EarlierChanges has the journal's numbers of the group's changes that had finished before the plan was made.
	EarlierChanges []int
	// ResumesCopy means that the file for the copy exists, because an unfinished change left it.
	ResumesCopy bool
}

// New resolves a request for the sorted positions.
func New(request Request, positions []Position) (*Plan, error) {
	p := &Plan{Request: request, Moves: make([]Move, len(positions))}
	for i, position := range positions {
		m := &p.Moves[i]
		*m = Move{Position: position, fromStart: request.Mode == Skip || request.Keep.Any()}
		if err := m.setWanted(&request); err != nil {
			return nil, err
		}
		m.setNew(&request, false)
		if request.Mode == Skip && m.LeftAlone {
			return nil, fmt.Errorf("the group has already passed that record: its commit on %s is %d", m.TopicPartition, m.Old.Value.Offset)
		}
	}
	return p, nil
}

// Recheck fits the plan to the commits and logs as they are now, keeping the
// targets that were previewed. A change onward leaves alone a partition that has
// got there by itself. It is an error if other records would now be skipped.
func (p *Plan) Recheck(commits model.Commits, logs map[model.TopicPartition]model.Log) (*Plan, error) {
	next := *p
	next.Moves = slices.Clone(p.Moves)
	for i := range next.Moves {
		m, seen := &next.Moves[i], &p.Moves[i]
		m.Old, m.Log = commits.At(m.TopicPartition), logs[m.TopicPartition]
		m.OnlyMarkers = seen.OnlyMarkers && m.From().Value() >= seen.From().Value()
		m.wanted = min(m.wanted, seen.Log.End.Value()) // a target that was clamped does not follow the log as it grows
		m.setNew(&p.Request, !sameOffset(m.Old, seen.Old))
		if !m.LeftAlone && !seen.LeftAlone && m.New == seen.New {
			m.Note = seen.Note
		}
		if m.Skipped() > 0 && (seen.Skipped() == 0 || m.From().Value() < seen.From().Value()) {
			return nil, fmt.Errorf("the commit on %s went from %s to %s after the preview, so other records would be skipped",
				m.TopicPartition, OffsetText(seen.Old), OffsetText(m.Old))
		}
	}
	if p.DeletesGroup() {
		for _, partition := range commits.Partitions() {
			if i, found := next.find(partition); !found {
				next.Moves = slices.Insert(next.Moves, i, Move{Position: Position{TopicPartition: partition, Old: commits.At(partition)}})
			}
		}
	}
	return &next, nil
}

// OutdatedBy reports whether somebody's write is on one of the plan's partitions, and is not what the plan saw there.
func (p *Plan) OutdatedBy(partition model.TopicPartition, written model.Maybe[model.Commit]) bool {
	i, found := p.find(partition)
	if !found {
		return p.DeletesGroup() && written.Known
	}
	return !sameOffset(p.Moves[i].Old, written)
}

func (p *Plan) find(partition model.TopicPartition) (int, bool) {
	return slices.BinarySearchFunc(p.Moves, partition, func(m Move, p model.TopicPartition) int { return m.Compare(p) })
}

// Partitions lists the partitions whose moves include accepts.
func (p *Plan) Partitions(include func(*Move) bool) (partitions []model.TopicPartition) {
	for i := range p.Moves {
		if include(&p.Moves[i]) {
			partitions = append(partitions, p.Moves[i].TopicPartition)
		}
	}
	return partitions
}

// WritesNothing reports whether the plan would write nothing.
func (p *Plan) WritesNothing() bool {
	return !p.DeletesGroup() && !slices.ContainsFunc(p.Moves, func(m Move) bool { return !m.LeftAlone })
}

// Totals adds up the two directions apart, since one never makes up for the other.
func (p *Plan) Totals() (skipped, readAgain int64) {
	for i := range p.Moves {
		skipped += p.Moves[i].Skipped()
		readAgain += p.Moves[i].ReadAgain()
	}
	return skipped, readAgain
}

// Targets has the offset that each partition would be left at.
func (p *Plan) Targets() model.Commits {
	targets := model.Commits{}
	for _, m := range p.Moves {
		if m.New.Known {
			targets[m.TopicPartition] = m.New.Value
		}
	}
	return targets
}
