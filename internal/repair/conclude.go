package repair

import (
	"slices"
	"strings"

	"lagtop/model/plan"
)

// conclude gives every group's outcome. reason, if not nil, is why the attempt gave up
// on the pending groups, and is the error unless others had been written by then.
func (a *attempt) conclude(reason error) (plan.Outcomes, error) {
	changed := func(g *groupChange) bool {
		if g.outcome == nil {
			return false
		}
		wroteAll := g.outcome.Complete() && !g.plan.WritesNothing()
		return g.outcome.Changed() || wroteAll
	}
	if reason != nil && !slices.ContainsFunc(a.groups, changed) {
		return nil, a.abandon(reason)
	}
	if reason != nil {
		for _, g := range a.pending {
			g.outcome = g.plan.NotSent(plan.ReasonFor(g.plan.Group, reason))
			g.entry.Settle(g.outcome.Results)
		}
		a.saveErr = a.journal.Save(a.journalled...)
	}
	outcomes := make(plan.Outcomes, len(a.groups))
	for i, g := range a.groups {
		outcome := g.outcome
		if outcome == nil {
			outcome = &plan.Outcome{Plan: g.plan}
		}
		if a.saveErr != nil {
			outcome.Notes = append(outcome.Notes, "The journal has the old offsets, but not this result ("+a.saveErr.Error()+").")
		}
		if note := g.copier.conclude(outcome); note != "" {
			outcome.Notes = append(outcome.Notes, note)
		}
		outcome.Entry, outcomes[i] = a.id(), outcome
	}
	return outcomes, nil
}

// abandon clears up after a change that wrote no offset, and adds to the reason what is left of its copies.
func (a *attempt) abandon(reason error) error {
	var leftovers []string
	for _, g := range a.groups { // first, since that may make room for the journal
		if leftover := g.copier.discard(); leftover != "" {
			leftovers = append(leftovers, leftover)
		}
	}
	if a.id() != 0 {
		for _, g := range a.pending {
			g.entry.Abandon(plan.ReasonFor(g.plan.Group, reason))
		}
		_ = a.journal.Save(a.journalled...) // an entry left unsettled is read as one that may not have been made
	}
	if len(leftovers) == 0 {
		return reason
	}
	return &plan.LeftoverError{Reason: reason, Leftover: strings.Join(leftovers, " ")}
}
