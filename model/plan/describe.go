package plan

import (
	"fmt"
	"strconv"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// Column is a column of the table that both the command and the screen show.
type Column struct {
	Title   string
	Numeric bool
}

// Table is a preview or a result in cells, which are not yet printable.
type Table struct {
	Columns []Column
	Rows    [][]string
}

// Table previews each partition, with record times in zone.
func (p *Plan) Table(zone *time.Location) Table {
	if p.Mode == Delete {
		return p.deletions()
	}
	table := Table{Columns: []Column{{"PARTITION", false}, {"OLD", true}, {"NEW", true}, {"SKIPPED", true}, {"AGAIN", true},
		{"RECORD TIME", false}, {"NOTE", false}}}
	for i := range p.Moves {
		m := &p.Moves[i]
		skipped, again, at := "?", "?", "?"
		if m.Counted() {
			skipped, again = format.Number(m.Skipped()), format.Number(m.ReadAgain())
		}
		switch {
		case m.RecordTime.Known:
			at = m.RecordTime.Value.In(zone).Format(time.DateTime + " MST")
		case !m.New.Known:
			at = "-"
		case m.To() == m.Log.End:
			at = "no record yet"
		}
		table.Rows = append(table.Rows, []string{m.String(), OffsetText(m.Old), OffsetText(m.New), skipped, again, at, m.Note})
	}
	return table
}

func (p *Plan) deletions() Table {
	table := Table{Columns: []Column{{"PARTITION", false}, {"OLD", true}, {"NEW", true}, {"UNREAD", true}}}
	for i := range p.Moves {
		m := &p.Moves[i]
		unread := "?"
		if m.From().Known() {
			unread = format.Number(span(m.From(), m.Log.End))
		}
		table.Rows = append(table.Rows, []string{m.String(), OffsetText(m.Old), OffsetText(m.New), unread})
	}
	return table
}

// Table gives each partition's answer.
func (o *Outcome) Table() Table {
	table := Table{Columns: []Column{{"PARTITION", false}, {"OLD", true}, {"NEW", true}, {"STORED", true}, {"ANSWER", false}}}
	for i := range o.Plan.Moves {
		m := &o.Plan.Moves[i]
		stored := "?"
		if r := o.Result(m.TopicPartition); r == nil {
			stored = OffsetText(m.Old)
		} else if r.ReadBack {
			stored = OffsetText(r.Stored)
		}
		_, answer := o.Status(m)
		table.Rows = append(table.Rows, []string{m.String(), OffsetText(m.Old), OffsetText(m.New), stored, answer})
	}
	return table
}

// Summary gives the plan's totals in sentences.
func (p *Plan) Summary() string {
	skipped, readAgain := p.Totals()
	switch {
	case p.DeletesGroup():
		return fmt.Sprintf("The group would be deleted, with its offsets on %s.", format.Count(len(p.Moves), "partition"))
	case p.WritesNothing():
		return "There is nothing to change."
	case p.Mode == Delete:
		return fmt.Sprintf("The offsets on %s would be deleted.", format.Count(len(p.Moves), "partition"))
	}
	summary := fmt.Sprintf("%s would be skipped, and %s read again.", format.Count(skipped, "record"), format.Number(readAgain))
	switch {
	case p.Mode == Skip:
		summary = p.skipSummary(skipped - 1)
	case len(p.Partitions((*Move).Counted)) == 0:
		summary = "What is skipped or read again cannot be counted without a commit both before and after."
	}
	if p.Keep.Any() && skipped > 0 {
		summary += fmt.Sprintf(" What is skipped is first copied to %s.", p.Keep)
	}
	return summary
}

func (p *Plan) skipSummary(offsetsBefore int64) string {
	before := "up to " + format.Count(offsetsBefore, "record")
	if counted, known := p.Unprocessed.Get(); known {
		offsetsBefore, before = counted, "the "+format.Count(counted, "record")
	}
	if offsetsBefore <= 0 {
		return "Only this record would be skipped."
	}
	return fmt.Sprintf("This record would be skipped, and %s before it, which may never have been processed: most consumers commit by batch.", before)
}

// OffsetText is the offset of a commit, or "none".
func OffsetText(commit model.Maybe[model.Commit]) string {
	if !commit.Known {
		return "none"
	}
	return strconv.FormatInt(commit.Value.Offset, 10)
}
