package plan

import (
	"fmt"
	"slices"

	"lagtop/model/format"
)

// Outcomes are what became of [Plans], in the same order.
type Outcomes []*Outcome

// Plans are those that were sent.
func (os Outcomes) Plans() Plans {
	plans := make(Plans, len(os))
	for i, o := range os {
		plans[i] = o.Plan
	}
	return plans
}

// Entry is the change's number in the journal.
func (os Outcomes) Entry() int { return os[0].Entry }

// Complete reports whether everything was written and read back as planned.
func (os Outcomes) Complete() bool {
	return !slices.ContainsFunc(os, func(o *Outcome) bool { return !o.Complete() })
}

// Changed reports whether there is, or may be, something to undo.
func (os Outcomes) Changed() bool { return slices.ContainsFunc(os, (*Outcome).Changed) }

// Notes has each of the groups' notes once.
func (os Outcomes) Notes() []string {
	var notes groupNotes
	for _, o := range os {
		notes.add(o.Plan.Group, o.Notes...)
	}
	return notes.sentences(len(os))
}

// groupResult is an outcome in a word.
type groupResult string

const (
	groupChanged   groupResult = "changed"
	groupUntouched groupResult = "untouched"
	groupFailed    groupResult = "not changed"
	groupInDoubt   groupResult = "partly or perhaps changed"
)

func (o *Outcome) result() groupResult {
	switch {
	case o.Plan.WritesNothing():
		return groupUntouched
	case o.Complete():
		return groupChanged
	case o.Changed():
		return groupInDoubt
	}
	return groupFailed
}

// Summary says in a sentence or two what changed.
func (os Outcomes) Summary() string {
	if len(os) == 1 {
		return os[0].Summary()
	}
	groups := map[groupResult][]string{}
	for _, o := range os {
		groups[o.result()] = append(groups[o.result()], o.Plan.Group)
	}
	changed := format.Count(len(groups[groupChanged]), "group")
	skipped, readAgain := os.Plans().Totals()
	switch {
	case os.Complete() && os[0].Plan.DeletesGroup():
		return changed + " are deleted."
	case os.Complete() && slices.ContainsFunc(os.Plans(), (*Plan).counted):
		return fmt.Sprintf("Written and read back for %s: %s skipped, %s to read again.", changed, format.Count(skipped, "record"), format.Number(readAgain))
	case os.Complete():
		return fmt.Sprintf("Written and read back for %s.", changed)
	case len(groups[groupChanged])+len(groups[groupInDoubt]) == 0:
		return "Nothing was changed."
	}
	summary := "Only partly done."
	for _, result := range []groupResult{groupChanged, groupInDoubt, groupFailed} {
		if names := groups[result]; len(names) > 0 {
			summary += fmt.Sprintf(" %s %s: %s.", format.Count(len(names), "group"), result, format.List(names, maxNamed))
		}
	}
	return summary
}

// Table gives the answer for each partition of one group, or for each of several groups.
func (os Outcomes) Table() Table {
	if len(os) == 1 {
		return os[0].Table()
	}
	table := Table{Columns: []Column{{"GROUP", false}, {"CHANGED", true}, {"ANSWER", false}}}
	for _, o := range os {
		answer := o.Summary()
		switch {
		case o.Plan.WritesNothing():
			answer = "nothing to change"
		case o.Complete() && o.Plan.DeletesGroup():
			answer = "deleted"
		case o.Complete():
			answer = "ok"
		}
		table.Rows = append(table.Rows, []string{o.Plan.Group, fmt.Sprintf("%d/%d", len(o.with(Written)), len(o.Plan.Partitions((*Move).written))), answer})
	}
	return table
}

// RowStatus is the status of a row of [Outcomes.Table]. A group that is anything but written or untouched is unknown.
func (os Outcomes) RowStatus(row int) Status {
	if len(os) == 1 {
		status, _ := os[0].Status(&os[0].Plan.Moves[row])
		return status
	}
	switch os[row].result() {
	case groupChanged:
		return Written
	case groupUntouched:
		return Untouched
	}
	return Unknown
}
