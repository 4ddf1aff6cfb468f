package plan

import (
	"fmt"
	"slices"

	"lagtop/model/format"
)

// Cause is the kind of a [Refusal], each of which has its own remedy.
type Cause int

// The causes.
const (
	HasMembers Cause = iota
	CommitsWithoutMembers
	SkipsUnread
	MovedSince
	CannotKeep
	ChangedByAnother
)

// Transient reports whether waiting may cure it.
func (c Cause) Transient() bool { return c == HasMembers || c == CommitsWithoutMembers }

// Refusal is a reason not to write, as a sentence that leaves the remedy to its caller.
type Refusal struct {
	Cause Cause
	Text  string
}

func (r *Refusal) Error() string { return r.Text }

// PendingChoice is the choice that the user has yet to make, or nil.
func (p *Plan) PendingChoice() *Refusal {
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
	if removed := p.Partitions(func(m *Move) bool { return !m.LeftAlone && !m.New.Known }); len(removed) > 0 {
		text += ", and its position on " + brief(removed) + " would be lost"
	}
	return &Refusal{MovedSince, text}
}

// Refusals lists all that stood in the way of a write when the plan was made.
func (p *Plan) Refusals() []*Refusal {
	return slices.DeleteFunc([]*Refusal{p.PendingChoice(), p.Activity.Refusal()}, func(r *Refusal) bool { return r == nil })
}
