package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// Plans are one change: the same request for each of its groups, of which there is at least one.
// One group is described by its partitions, and several by a row each.
type Plans []*Plan

// Groups names the groups.
func (ps Plans) Groups() []string {
	names := make([]string, len(ps))
	for i, p := range ps {
		names[i] = p.Group
	}
	return names
}

// Writing leaves out the groups in which there is nothing to change.
func (ps Plans) Writing() Plans { return slices.DeleteFunc(slices.Clone(ps), (*Plan).WritesNothing) }

// Totals adds up those of the groups.
func (ps Plans) Totals() (skipped, readAgain int64) {
	for _, p := range ps {
		s, r := p.Totals()
		skipped, readAgain = skipped+s, readAgain+r
	}
	return skipped, readAgain
}

// PendingChoice is the [*Refusal] of each group for which the user has yet to choose, or nil.
func (ps Plans) PendingChoice() error { return ps.refusals(ps, (*Plan).PendingChoice) }

// Running is the [*Refusal] of each group that would be written to and was consuming, or nil.
func (ps Plans) Running() error {
	return ps.refusals(ps.Writing(), func(p *Plan) *Refusal { return p.Activity.Refusal() })
}

func (ps Plans) refusals(among Plans, of func(*Plan) *Refusal) error {
	errs := GroupErrors{Total: len(ps)}
	for _, p := range among {
		if refusal := of(p); refusal != nil {
			errs.Add(p.Group, refusal)
		}
	}
	return errs.Err()
}

// Subject is the group's name, or "12 groups".
func Subject(groups []string) string {
	if len(groups) == 1 {
		return groups[0]
	}
	return format.Count(len(groups), "group")
}

// Title says what is asked for, and of whom: "Reset 12 groups to earliest".
func (ps Plans) Title(local *time.Location) string {
	request := ps[0].Request
	request.Group = Subject(ps.Groups())
	if len(ps) > 1 && request.DeletesGroup() {
		return "Delete " + request.Group
	}
	return request.Title(local)
}

// Source says in a sentence where the offsets come from, for an undo or a file. It is otherwise empty.
func (ps Plans) Source() string {
	if p := ps[0]; p.FileFormat != "" {
		return "The file was read as " + p.FileFormat + "."
	}
	return ps[0].Undoes
}

// Summary gives the totals in sentences.
func (ps Plans) Summary() string {
	writing := ps.Writing()
	if len(ps) == 1 || len(writing) == 0 {
		return ps[0].Summary()
	}
	var partitions int
	var unread int64
	for _, p := range writing {
		partitions, unread = partitions+len(p.Partitions((*Move).written)), unread+p.unread().Value
	}
	groups, on := format.Count(len(writing), "group"), format.Count(partitions, "partition")
	skipped, readAgain := ps.Totals()
	summary := fmt.Sprintf("%s would be changed, on %s.", groups, on)
	switch first := ps[0]; {
	case first.DeletesGroup():
		return fmt.Sprintf("%s would be deleted, with their offsets on %s, where %s unread.", groups, on, unreadPhrase(unread))
	case first.Mode == Delete:
		return fmt.Sprintf("The offsets of %s on %s would be deleted, where %s unread.", groups, on, unreadPhrase(unread))
	case slices.ContainsFunc(writing, (*Plan).counted):
		summary += fmt.Sprintf(" %s would be skipped, and %s read again.", format.Count(skipped, "record"), format.Number(readAgain))
	}
	if keep := ps[0].Keep; keep.Any() && skipped > 0 {
		summary += fmt.Sprintf(" What is skipped is first copied to %s.", keep)
	}
	return summary
}

func unreadPhrase(n int64) string {
	return format.Count(n, "record") + " " + format.Agree(n, "is", "are")
}

// Warnings has each of the groups' warnings once.
func (ps Plans) Warnings() []string {
	var notes groupNotes
	for _, p := range ps {
		notes.add(p.Group, p.Warnings...)
	}
	return notes.sentences(len(ps))
}

// Table previews the change, with record times in zone.
func (ps Plans) Table(zone *time.Location) Table {
	if len(ps) == 1 {
		return ps[0].Table(zone)
	}
	counts := []Column{{"SKIPPED", true}, {"AGAIN", true}}
	if ps[0].Mode == Delete {
		counts = []Column{{"UNREAD", true}}
	}
	table := Table{Columns: slices.Concat([]Column{{"GROUP", false}, {"PARTITIONS", true}}, counts, []Column{{"TOPICS", false}})}
	for _, p := range ps {
		written := p.Partitions((*Move).written)
		table.Rows = append(table.Rows, slices.Concat([]string{p.Group, format.Number(len(written))}, p.countCells(), []string{p.topicsCell(written)}))
	}
	return table
}

func (p *Plan) countCells() []string {
	skipped, readAgain := p.Totals()
	switch unread := p.unread(); {
	case p.Mode == Delete && unread.Known:
		return []string{format.Number(unread.Value)}
	case p.Mode == Delete:
		return []string{"?"}
	case p.counted() || p.WritesNothing():
		return []string{format.Number(skipped), format.Number(readAgain)}
	}
	return []string{"?", "?"}
}

func (p *Plan) topicsCell(written []model.TopicPartition) string {
	var topics []string
	for _, partition := range written {
		topics = append(topics, partition.Topic)
	}
	text := format.List(slices.Compact(topics), maxNamed)
	switch {
	case p.WritesNothing():
		return "nothing to change"
	case p.Activity.Refusal() != nil:
		return strings.TrimSpace(text + " (running)")
	}
	return text
}

func (m *Move) written() bool { return !m.LeftAlone }

func (p *Plan) counted() bool {
	return slices.ContainsFunc(p.Moves, func(m Move) bool { return m.written() && m.Counted() })
}

// unread is the offsets after the commits. It is unknown if there are commits, and none of their logs could be read.
func (p *Plan) unread() model.Maybe[int64] {
	unread := model.Maybe[int64]{Known: len(p.Moves) == 0}
	for i := range p.Moves {
		if m := &p.Moves[i]; m.From().Known() {
			unread = model.Some(unread.Value + span(m.From(), m.Log.End))
		}
	}
	return unread
}
