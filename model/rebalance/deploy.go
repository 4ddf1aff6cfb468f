package rebalance

import (
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// A rolling deploy is a run of rebalances or static restarts in which members that were
// there at its start give way to as many new ones, which stay, and the group is never empty.
const (
	// maxDeployGap is the longest time between two steps of one deploy.
	maxDeployGap = 5 * time.Minute
	// minReplaced tells a deploy from one member's restart.
	minReplaced = 2
)

// Fold returns events, which are oldest first and may be of several groups, with the steps of each
// rolling deploy replaced by one event of [KindDeploy]. That has the time of its last step and the id of its first.
// What lagtop changed is there once, as in [WithoutOwnChanges].
func Fold(events []*Event) []*Event {
	events = WithoutOwnChanges(events)
	steps := map[string][]*Event{}
	for _, e := range events {
		if e.Kind == KindRebalance || e.Kind == KindStaticRestart {
			steps[e.Group] = append(steps[e.Group], e)
		}
	}
	deployOf := map[*Event]*Event{}
	for _, ofGroup := range steps {
		for _, deploy := range findDeploys(ofGroup) {
			for _, step := range deploy.Steps {
				deployOf[step] = deploy
			}
		}
	}
	folded := make([]*Event, 0, len(events))
	for _, e := range events {
		switch deploy := deployOf[e]; {
		case deploy == nil:
			folded = append(folded, e)
		case e == deploy.lastStep():
			folded = append(folded, deploy)
		}
	}
	return folded
}

// lastStep is the event that ended a deploy, and for any other event the event itself.
func (e *Event) lastStep() *Event {
	if len(e.Steps) == 0 {
		return e
	}
	return e.Steps[len(e.Steps)-1]
}

// replacedAll reports whether a deploy has left none of the members that it began with.
func (e *Event) replacedAll() bool { return e.replaced() == len(e.Before.Members) }

func (e *Event) replaced() int { return len(e.Left) + len(e.Restarted) }

func findDeploys(steps []*Event) (deploys []*Event) {
	for len(steps) > 0 {
		length, replaced := deployAtStart(steps)
		// A member that joined just before a deploy would pair off with the first to leave.
		_, withoutFirst := deployAtStart(steps[1:])
		unrelated := len(steps[0].Joined) != len(steps[0].Left) && withoutFirst >= replaced
		if replaced < minReplaced || unrelated {
			steps = steps[1:]
			continue
		}
		deploys, steps = append(deploys, newDeploy(steps[:length:length])), steps[length:]
	}
	return deploys
}

// deployAtStart measures the longest deploy that begins with the first step.
func deployAtStart(steps []*Event) (length, replaced int) {
	if len(steps) == 0 {
		return 0, 0
	}
	start := steps[0].Before
	var joined, left, restarted int
	for i, e := range steps {
		if !e.replacesMembersOf(start) || i > 0 && e.Began().Sub(steps[i-1].Time) > maxDeployGap {
			break
		}
		joined, left, restarted = joined+len(e.Joined), left+len(e.Left), restarted+len(e.Restarted)
		if joined == left && left+restarted > replaced {
			length, replaced = i+1, left+restarted
		}
	}
	return length, replaced
}

// replacesMembersOf reports whether the event could be a step of a deploy that began with a roster.
func (e *Event) replacesMembersOf(start *Roster) bool {
	if e.Before == nil || len(e.After.Members) == 0 || e.TimedOut() {
		return false
	}
	for _, member := range e.Left {
		if start.Member(member.ID) == nil {
			return false
		}
	}
	for _, member := range e.Joined {
		if start.Member(member.ID) != nil { // a KIP-848 member that was fenced comes back under its id
			return false
		}
	}
	for _, member := range e.Restarted {
		if former := e.Before.byStableID()[member.stableID()]; start.Member(former.ID) == nil {
			return false
		}
	}
	return true
}

func newDeploy(steps []*Event) *Event {
	first, last := steps[0], steps[len(steps)-1]
	e := compare(first.Before, last.After, last.Time)
	e.ID, e.Group, e.Kind, e.Cause, e.Steps = first.ID, first.Group, KindDeploy, CauseRollingDeploy, steps
	e.Coordinator, e.Took = last.Coordinator, model.Some(last.Time.Sub(first.Began()))
	e.Logged = !slices.ContainsFunc(steps, func(step *Event) bool { return !step.Logged })
	e.Evidence = []string{fmt.Sprintf("%d of %d members were replaced in %s, and the group was never empty.",
		e.replaced(), len(e.Before.Members), format.Count(len(steps), "step"))}
	if paused, _ := e.Paused(); !paused.Known {
		e.Evidence = append(e.Evidence, "How long it paused is not known, since no rebalance was seen to begin.")
	}
	return e
}

// Paused is the time that a deploy's rebalances took together. atLeast means that some were not timed.
func (e *Event) Paused() (paused model.Maybe[time.Duration], atLeast bool) {
	for _, step := range e.Steps {
		if step.Took.Known {
			paused = model.Some(paused.Value + step.Took.Value)
		} else {
			atLeast = true
		}
	}
	return paused, atLeast
}

func (e *Event) deploySummary() string {
	summary := format.Count(e.replaced(), "member") + " replaced in " + format.Duration(e.Took.Value)
	switch paused, atLeast := e.Paused(); {
	case !paused.Known || atLeast && paused.Value < time.Second:
		return summary
	case atLeast:
		return summary + ", at least " + format.Duration(paused.Value) + " paused"
	default:
		return summary + ", " + format.Duration(paused.Value) + " paused"
	}
}

// WithDeploys returns the fresh events of a view, each followed by the deploy that it ended, if any. Unless
// the view is the last that will be looked at, a recent deploy has ended only when it has replaced every member.
func (v *View) WithDeploys(fresh []*Event, last bool) []*Event {
	var deploys []*Event
	folded := map[string]bool{}
	for _, e := range fresh {
		if e.After != nil && !folded[e.Group] {
			folded[e.Group], deploys = true, append(deploys, Fold(v.Group(e.Group).Events)...)
		}
	}
	return Unfolded(fresh, slices.DeleteFunc(deploys, func(e *Event) bool {
		mayGoOn := e.Kind == KindDeploy && !e.replacedAll() && v.time.Sub(e.Time) <= maxDeployGap
		return mayGoOn && !last
	}))
}

// Unfolded returns events with each deploy among the rows after its last step.
func Unfolded(events, rows []*Event) (all []*Event) {
	ended := map[*Event]*Event{}
	for _, row := range rows {
		if row.Kind == KindDeploy {
			ended[row.lastStep()] = row
		}
	}
	for _, e := range events {
		all = append(all, e)
		if ended[e] != nil {
			all = append(all, ended[e])
		}
	}
	return all
}
