package offsets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"lagtop/internal/repair/confirmed"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/confirm"
	"lagtop/tui/widget/layout"
)

const (
	// maxWait is how long a confirmed change is held for its group to stop.
	maxWait = 30 * time.Minute
	// followFor is how long a changed group is followed, and showStateFor how long each new state is shown.
	followFor, showStateFor = 15 * time.Minute, time.Minute
)

// errCancelled is the cause of a change that the user cancelled, and did not merely leave behind.
var errCancelled = errors.New("cancelled")

// job is a confirmed change: first waiting or being written, then followed.
type job struct {
	changes *Changes
	host    part.Host
	plans   plan.Plans
	began   time.Time
	cancel  context.CancelCauseFunc
	// progress is set by the goroutine that applies the plan.
	progress atomic.Pointer[string]
	// dialog is the job's latest: of its progress, and then of its result.
	dialog    *dialog
	cancelled bool

	ended   bool
	endedAt time.Time
	result

	recovery *plan.Recovery
	// state is the recovery's.
	state      plan.RecoveryState
	stateSince time.Time
}

// result is the outcome of a change that reached Kafka, or else the reason why it did not.
type result struct {
	outcomes plan.Outcomes
	failure  error
}

func (cs *Changes) start(host part.Host, plans plan.Plans) {
	ctx, cancel := context.WithCancelCause(cs.scope)
	j := &job{changes: cs, host: host, plans: plans, began: host.Now(), cancel: cancel}
	j.progress.Store(new("checking " + format.Agree(len(plans), "the group", "the groups")))
	cs.jobs = append(slices.DeleteFunc(cs.jobs, func(earlier *job) bool { return earlier.concerns(plans.Groups()) }), j)
	j.showProgress()

	var got result
	write := cs.writes.Start(j.title(), func() confirmed.Outcome {
		defer cancel(nil)
		got.outcomes, got.failure = cs.repairer.Apply(ctx, plans, maxWait, func(phrase string) { j.progress.Store(&phrase) })
		return got.describe(cs.scope.Err() != nil)
	})
	confirm.Tell(host, write, func() { j.end(got) }, func() bool { return j.wasCancelled() || !j.dialog.done })
}

func (j *job) concerns(groups []string) bool {
	return slices.ContainsFunc(j.plans, func(p *plan.Plan) bool { return slices.Contains(groups, p.Group) })
}

func (j *job) undo() {
	if len(j.plans) == 1 {
		j.changes.Undo(j.host, j.plans[0].Group)
		return
	}
	changed := slices.DeleteFunc(slices.Clone(j.outcomes), func(o *plan.Outcome) bool { return !o.Changed() })
	j.changes.undo(j.host, changed.Plans().Groups(), j.outcomes.Entry())
}

func undoCommand(outcomes plan.Outcomes) string {
	if len(outcomes) == 1 {
		return "lagtop undo"
	}
	return fmt.Sprintf("lagtop undo --change %d", outcomes.Entry())
}

func (r result) wasCancelled() bool { return errors.Is(r.failure, errCancelled) }

// describe puts the result in words. left means that the user has quit or switched cluster.
func (r result) describe(left bool) confirmed.Outcome {
	if o := r.outcomes; o != nil {
		told := confirmed.Outcome{Summary: o.Summary(), Details: o.Notes(), Failed: !o.Complete()}
		if note := goodRecordsNote(o[0], "lagtop replay sends"); note != "" {
			told.Details = append(told.Details, note)
		}
		if o.Changed() {
			told.Details = append(told.Details, fmt.Sprintf("This is change %d in the journal; %s takes it back.", o.Entry(), undoCommand(o)))
		}
		return told
	}
	leftover, reason := plan.SplitLeftover(r.failure)
	var summary string
	switch {
	case r.wasCancelled():
		summary = "Cancelled. No offset was changed."
	case left:
		summary = "Not sent, because lagtop quit or switched cluster first. No offset was changed."
	default:
		summary = "No offset was changed. " + sentence(reason.Error())
	}
	if leftover != "" {
		summary += " " + leftover
	}
	return confirmed.Outcome{Summary: summary, Failed: !r.wasCancelled()}
}

// showProgress opens the dialog of a change that is under way.
func (j *job) showProgress() {
	t := j.host.Theme()
	cancel := func() {
		j.cancelled = true
		j.cancel(errCancelled)
	}
	d := &dialog{title: j.title(), leave: "cancel the change", onLeave: cancel, body: func(width int) []string {
		note := fmt.Sprintf("Stop the consumers, or let them crash: the change is made the moment that %s empty. Quitting cancels it. Held for %s.",
			format.Agree(len(j.plans), "the group is", "all the groups are"), format.Duration(j.host.Now().Sub(j.began)))
		return append(layout.Hang(mark(t, theme.Info)+" ", layout.Paragraph(t, theme.Plain, sentence(*j.progress.Load()), width-2)),
			layout.Indent(2, layout.Paragraph(t, theme.Muted, note, width-2))...)
	}}
	d.keys = func() []action.Binding {
		return []action.Binding{action.Local("enter", "wait in the background", d.closing(nil))}
	}
	j.dialog = d.show(j.host)
}

func (j *job) title() string { return j.plans.Title(j.host.Now().Location()) }

func (j *job) end(r result) {
	inBackground := j.dialog.done && !j.cancelled
	j.dialog.done, j.ended, j.result = true, true, r
	j.endedAt = j.host.Now()
	j.stateSince = j.endedAt
	if r.outcomes != nil {
		j.recovery, j.state = plan.Follow(r.outcomes, j.endedAt), plan.NotYetMoving
		for _, outcome := range r.outcomes {
			j.changes.offerSendBack(j.host, outcome)
		}
		j.host.Refresh()
	}
	switch told := r.describe(false); {
	case r.wasCancelled():
		j.host.Flash(theme.Info, told.Summary)
	case told.Failed || !inBackground || j.sendBack() != nil:
		j.showResult(told)
	}
}

func (j *job) showResult(told confirmed.Outcome) {
	t, role := j.host.Theme(), theme.Good
	if told.Failed {
		role = theme.Critical
	}
	answers := cachedByWidth(j.drawAnswers)
	d := &dialog{title: j.title(), leave: "close", body: func(width int) []string {
		lines := marked(t, role, told.Summary, width)
		if j.outcomes == nil {
			return lines
		}
		if note := goodRecordsNote(j.outcomes[0], "P sends"); note != "" {
			lines = append(lines, marked(t, theme.Warning, note, width)...)
		}
		for _, note := range j.notes() {
			lines = append(lines, layout.Indent(2, layout.Paragraph(t, theme.Plain, note, width-2))...)
		}
		if state, report := j.recovery.Report(); report != "" {
			lines = append(lines, marked(t, stateRole(state), report, width)...)
		}
		return slices.Concat(lines, []string{""}, answers(width))
	}}
	d.keys = func() []action.Binding {
		keys := []action.Binding{action.Local("enter", "close", d.closing(nil)).Quiet()}
		if preview := j.sendBack(); preview != nil {
			keys = append(keys, action.On(action.SendBack, d.closing(preview)))
		}
		if j.outcomes != nil && j.outcomes.Changed() {
			keys = append(keys, action.On(action.Undo, d.closing(j.undo)))
		}
		return keys
	}
	j.dialog = d.show(j.host)
}

func (j *job) drawAnswers(width int) []string {
	return drawTable(j.host.Theme(), j.outcomes.Table(), width, func(row int) theme.Role {
		switch j.outcomes.RowStatus(row) {
		case plan.Written:
			return theme.Good
		case plan.Untouched:
			return theme.Muted
		}
		return theme.Critical
	})
}

// notes are the outcome's, and how to undo it.
func (j *job) notes() []string {
	notes := j.outcomes.Notes()
	if !j.outcomes.Changed() {
		return notes
	}
	if j.cancelled {
		notes = append(notes, "It had been sent before you cancelled it.")
	}
	undo := "U takes it back"
	switch later := "U here, or " + undoCommand(j.outcomes) + " later, "; {
	case j.plans[0].DeletesGroup():
		undo = later + "brings the offsets back"
	case len(j.plans) > 1:
		undo = later + "takes it back"
	}
	return append(notes, fmt.Sprintf("This is change %d in the journal; %s.", j.outcomes.Entry(), undo))
}

func (j *job) observe(g *model.Group, at time.Time) {
	if j.recovery == nil {
		return
	}
	j.recovery.Observe(g, at)
	if state, _ := j.recovery.Report(); state != j.state {
		j.state, j.stateSince = state, j.host.Now()
	}
}
