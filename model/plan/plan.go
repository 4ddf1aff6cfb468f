package plan

import (
	"fmt"
	"slices"

	"lagtop/model"
	"lagtop/model/format"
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
	// Unprocessed is the number of records between a skip's commit and its
	// record, where they were counted one by one.
	Unprocessed model.Maybe[int64]
}

// New resolves a request for the sorted positions.
func New(request Request, positions []Position) (*Plan, error) {
	p := &Plan{Request: request, Moves: make([]Move, len(positions))}
	for i, position := range positions {
		m := &p.Moves[i]
		*m = Move{Position: position, fromStart: request.Mode == Skip || request.Keep.Any()}
		if err := m.aim(&request); err != nil {
			return nil, err
		}
		m.place(&request, false)
		if request.Mode == Skip && m.Held {
			return nil, fmt.Errorf("the group has already passed that record: its commit on %s is %d", m.TopicPartition, m.Old.Value.Offset)
		}
	}
	return p, nil
}

// Again fits the plan to the commits and logs as they are now, keeping the
// targets that were previewed. A change onward leaves alone a partition that has
// got there by itself. It is an error if other records would now be skipped.
func (p *Plan) Again(commits model.Commits, logs map[model.TopicPartition]model.Log) (*Plan, error) {
	next := *p
	next.Moves = slices.Clone(p.Moves)
	for i := range next.Moves {
		m, seen := &next.Moves[i], &p.Moves[i]
		m.Old, m.Log = commits.At(m.TopicPartition), logs[m.TopicPartition]
		m.OnlyMarkers = seen.OnlyMarkers && m.From().Value >= seen.From().Value
		m.wanted = min(m.wanted, seen.Log.End.Value) // a target that was clamped does not follow the log as it grows
		m.place(&p.Request, !sameOffset(m.Old, seen.Old))
		if !m.Held && !seen.Held && m.New == seen.New {
			m.Note = seen.Note
		}
		if m.Skipped() > 0 && (seen.Skipped() == 0 || m.From().Value < seen.From().Value) {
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

// Idle reports whether the plan would write nothing.
func (p *Plan) Idle() bool {
	return !p.DeletesGroup() && !slices.ContainsFunc(p.Moves, func(m Move) bool { return !m.Held })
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

// Cause is the kind of a [Refusal], each of which has its own way on.
type Cause int

// The causes.
const (
	HasMembers Cause = iota
	CommitsWithoutMembers
	SkipsUnread
	MovedSince
	CannotKeep
)

// Passes reports whether waiting may cure it.
func (c Cause) Passes() bool { return c == HasMembers || c == CommitsWithoutMembers }

// Refusal is a reason not to write, as a sentence that leaves the way on to its caller.
type Refusal struct {
	Cause Cause
	Text  string
}

func (r *Refusal) Error() string { return r.Text }

// Objection is the choice that the user has yet to make, or nil.
func (p *Plan) Objection() *Refusal {
	skipped, readAgain := p.Totals()
	if p.Mode == ToTime && p.Forward == RefuseForward && skipped > 0 {
		ahead := p.Partitions(func(m *Move) bool { return m.Skipped() > 0 })
		return &Refusal{SkipsUnread, fmt.Sprintf("the group has not reached that time on %s, so going there would skip %s",
			brief(ahead), format.Count(skipped, "unread record"))}
	}
	if p.Mode != Undo || p.Force {
		return nil
	}
	moved := p.Partitions(func(m *Move) bool { return !sameOffset(m.Old, m.Left) && !sameOffset(m.Old, m.New) })
	if len(moved) == 0 {
		return nil
	}
	text := fmt.Sprintf("the group has moved on %s since that change: %s would be read again", brief(moved), format.Count(readAgain, "record"))
	if skipped > 0 {
		text += " and " + format.Number(skipped) + " skipped"
	}
	if removed := p.Partitions(func(m *Move) bool { return !m.Held && !m.New.Known }); len(removed) > 0 {
		text += ", and its position on " + brief(removed) + " would be lost"
	}
	return &Refusal{MovedSince, text}
}

// Warn adds what the user should know about changing that group in this way.
func (p *Plan) Warn(g *model.Group) {
	warn := func(format string, args ...any) { p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...)) }
	if uncounted := p.Partitions(func(m *Move) bool { return !m.Old.Known && !m.Counted() }); len(uncounted) > 0 && len(uncounted) < len(p.Moves) {
		warn("There is no commit yet on %s, so nothing there is counted as skipped or read again.", brief(uncounted))
	}
	adrift := p.Partitions(func(m *Move) bool {
		return !m.Held && (!m.New.Known || m.To().Value != m.New.Value.Offset)
	})
	if len(adrift) > 0 {
		warn("On %s a consumer will start where its auto.offset.reset says: at the end, by default.", brief(adrift))
	}
	if lost := p.Partitions((*Move).LosesMetadata); len(lost) > 0 && p.Mode != Undo {
		warn("This drops the metadata of the commit on %s, where a consumer may keep state, as Kafka Streams does its stream time. Undo puts it back.", brief(lost))
	}
	if a := &p.Activity; !a.LastCommit.IsZero() && !occupied(g) && a.Refusal() == nil {
		warn("The group last committed %s ago. A consumer that commits without joining, as Flink does, would overwrite this change.", format.Duration(a.Last.Sub(a.LastCommit)))
	}
	switch {
	case g.Status == model.GroupNotFound:
		warn("The group does not exist, and will be created.")
	case p.Mode == Delete && g.MembersHidden:
		warn("The group reads topics that you may not describe. Its offsets there cannot be journalled, so undo will not bring them back.")
	case p.Mode == Delete:
	case g.Type == model.TypeStreams:
		warn("This moves offsets only. The streams application's state stores stay as they are.")
	case g.Type == model.TypeClassic && g.ProtocolType == model.ProtocolConsumer && g.State == model.StateEmpty:
		warn("The offsets still expire as before, offsets.retention.minutes (7 days by default) after the last member left.")
	}
}

// brief names sorted partitions, or counts them if that would be long.
func brief(partitions []model.TopicPartition) string {
	const longest = 60
	if text := model.FormatPartitions(partitions); len(text) <= longest || len(partitions) == 1 {
		return text
	}
	return format.Count(len(partitions), "partition")
}

// Differences says, in sentences, what is not as it was in the preview.
func (p *Plan) Differences(preview *Plan) (notes []string) {
	var moved, lostMetadata []model.TopicPartition
	for i := range p.Moves {
		m := &p.Moves[i]
		at, previewed := preview.find(m.TopicPartition)
		if !previewed {
			continue
		}
		seen := &preview.Moves[at]
		if !sameOffset(m.Old, seen.Old) {
			moved = append(moved, m.TopicPartition)
		}
		if m.LosesMetadata() && !seen.LosesMetadata() {
			lostMetadata = append(lostMetadata, m.TopicPartition)
		}
	}
	if len(moved) > 0 {
		notes = append(notes, fmt.Sprintf("The commits on %s had moved since the preview. The targets stayed as previewed.", brief(moved)))
	}
	if len(lostMetadata) > 0 {
		notes = append(notes, fmt.Sprintf("The commits on %s had metadata by then, which is dropped. Undo puts it back.", brief(lostMetadata)))
	}
	return notes
}
