package records

import (
	"cmp"
	"fmt"
	"slices"

	"lagtop/internal/repair/confirmed"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/model/ledger"
	"lagtop/theme"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/confirm"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/names"
	"lagtop/tui/widget/table"
)

// prepare runs work, which asks the cluster, and then what it returned, unless the pane has closed.
func (p *Pane) prepare(verb string, work func() (then func(), err error)) {
	if p.planning {
		return
	}
	p.stopMoving()
	p.planning = true
	p.host.Go(func() func() {
		then, err := work()
		return func() {
			p.planning = false
			switch {
			case p.closed:
			case err != nil:
				p.host.Flash(theme.Critical, fmt.Sprintf("Cannot %s: %v", verb, err))
			default:
				then()
			}
		}
	})
}

// commit asks before it commits through the selected record, or with all through every one down to it.
func (p *Pane) commit(all bool) {
	through := p.selected()
	p.prepare("commit", func() (func(), error) {
		plan, err := p.session.PlanCommit(through, all)
		return func() { p.confirmCommit(plan) }, err
	})
}

func (p *Pane) confirmCommit(plan consumer.CommitPlan) {
	question := confirm.Question{
		Title:   "Commit for " + plan.Group,
		Preview: func(width int) []string { return describeCommit(p.theme, p.topics, plan, width) },
		Ask:     "Commit " + format.Count(len(plan.Moves), "partition") + "?",
		Yes:     func() { p.startCommit(plan) },
	}
	if move := plan.Moves[0]; len(plan.Moves) == 1 {
		question.Ask = fmt.Sprintf("Commit %s at %s?", move.TopicPartition, format.Number(move.New))
	}
	if plan.Unseen() > confirm.MaxUnseen {
		question.Name = plan.Group
	}
	confirm.Ask(p.host, question)
}

// startCommit leaves the outcome to the pane's notes while they are in sight, and otherwise to whatever follows the pane.
func (p *Pane) startCommit(plan consumer.CommitPlan) {
	report := p.session.Commit(plan)
	started := p.writes.Start("Commit for "+plan.Group, func() confirmed.Outcome { return outcomeOf(report()) })
	confirm.Tell(p.host, started, p.host.Refresh, func() bool { return !p.closed && !p.host.Covered() })
}

// outcomeOf leads with the worst of a commit's notes.
func outcomeOf(report consumer.CommitReport) confirmed.Outcome {
	notes := report.Notes()
	slices.SortStableFunc(notes, func(a, b consumer.Note) int { return cmp.Compare(b.Severity, a.Severity) })
	outcome := confirmed.Outcome{Summary: notes[0].Text, Failed: notes[0].Severity == consumer.Failure}
	for _, note := range notes[1:] {
		outcome.Details = append(outcome.Details, note.Text)
	}
	return outcome
}

// describeCommit puts the sentences first, since a long table pushes the rest off the screen.
func describeCommit(t *theme.Theme, topics *names.Set, plan consumer.CommitPlan, width int) []string {
	var sum ledger.Move
	sum.Exact = true
	for _, move := range plan.Moves {
		sum.Passed, sum.Unseen, sum.Repeated = sum.Passed+move.Passed, sum.Unseen+move.Unseen, sum.Repeated+move.Repeated
		sum.Hidden, sum.Exact = sum.Hidden+move.Hidden, sum.Exact && move.Exact
	}
	var lines, warnings []string
	passes := "This passes " + atMost(sum, format.Count(sum.Passed, "record"))
	switch {
	case sum.Unseen > 0:
		lines = layout.Paragraph(t, theme.Strong, passes+".", width)
		warnings = append(warnings, "Never on screen: "+atMost(sum, format.Number(sum.Unseen))+" of them.")
	case sum.Passed > 0:
		lines = layout.Paragraph(t, theme.Strong, passes+", and none that was not on screen.", width)
	}
	if sum.Hidden > 0 {
		warnings = append(warnings, "Hidden by the filter: "+format.Number(sum.Hidden)+" of them.")
	}
	if slices.ContainsFunc(plan.Moves, ledger.Move.Back) {
		warnings = append(warnings, "This moves the commit back: the group will read "+atMost(sum, format.Count(sum.Repeated, "record"))+" again.")
	}
	return slices.Concat(lines, warn(t, append(warnings, plan.Warnings...), width), []string{""}, movesTable(t, topics, plan.Moves, width))
}

// atMost marks a count that includes offsets which were never read, and so may hold no record.
func atMost(move ledger.Move, count string) string {
	if move.Exact {
		return count
	}
	return "up to " + count
}

func warn(t *theme.Theme, warnings []string, width int) (lines []string) {
	for _, warning := range warnings {
		lines = append(lines, layout.Hang(t.Paint(theme.Warning, t.Warn)+" ", layout.Prose(t, theme.Warning, warning, width-2))...)
	}
	return lines
}

func movesTable(t *theme.Theme, topics *names.Set, moves []ledger.Move, width int) []string {
	type column = table.Column[ledger.Move]
	count := func(move ledger.Move, n int64, role theme.Role) table.Cell {
		if n == 0 {
			return cell.Muted("0")
		}
		return table.Cell{Text: atMost(move, format.Number(n)), Role: role}
	}
	grid := table.New(t, func(move ledger.Move) model.TopicPartition { return move.TopicPartition },
		column{Title: "PARTITION", Name: true, Shrink: 10, Cell: func(move ledger.Move) table.Cell { return cell.Partition(topics, move.TopicPartition) }},
		column{Title: "OLD", Right: true, Cell: func(move ledger.Move) table.Cell {
			if !move.Old.Known {
				return cell.Muted("none")
			}
			return cell.Number(move.Old)
		}},
		column{Title: "NEW", Right: true, Cell: func(move ledger.Move) table.Cell {
			return table.Cell{Text: format.Number(move.New), Role: theme.Strong}
		}},
		column{Title: "PASSES", Right: true, Drop: 1, Cell: func(move ledger.Move) table.Cell { return count(move, move.Passed, theme.Plain) }},
		column{Title: "NEVER ON SCREEN", Right: true, Drop: 2, Cell: func(move ledger.Move) table.Cell { return count(move, move.Unseen, theme.Warning) }},
		column{Title: "READ AGAIN", Right: true, Drop: 1, Optional: true, Cell: func(move ledger.Move) table.Cell {
			if !move.Back() {
				return table.Cell{}
			}
			return count(move, move.Repeated, theme.Warning)
		}},
	)
	grid.Cursorless = true
	grid.SetRows(moves)
	return grid.View(width, len(moves)+1)
}
