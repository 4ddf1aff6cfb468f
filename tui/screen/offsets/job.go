package offsets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
)

const (
	// longestWait is how long a confirmed change is held for its group to stop.
	longestWait = 30 * time.Minute
	// followFor is how long a changed group is followed, and newsFor how long each turn in its course is shown.
	followFor, newsFor = 15 * time.Minute, time.Minute
)

// job is a confirmed change: first waiting or being written, then followed.
type job struct {
	desk    *Desk
	host    part.Host
	plan    *plan.Plan
	began   time.Time
	cancel  context.CancelFunc
	doing   atomic.Pointer[string] // set by the goroutine that applies the plan
	onShow  *sheet
	ended   bool
	endedAt time.Time

	outcome   *plan.Outcome
	failure   error
	aftermath *plan.Aftermath
	// course is the aftermath's, which it took at turned.
	course plan.Course
	turned time.Time
}

func (d *Desk) start(host part.Host, p *plan.Plan) {
	ctx, cancel := context.WithCancel(d.scope)
	j := &job{desk: d, host: host, plan: p, began: host.Now(), cancel: cancel}
	j.doing.Store(new("checking the group"))
	d.jobs = append(slices.DeleteFunc(d.jobs, func(earlier *job) bool { return earlier.plan.Group == p.Group }), j)
	j.show()
	host.Go(func() func() {
		defer cancel()
		outcome, err := d.repairer.Apply(ctx, p, longestWait, func(phrase string) { j.doing.Store(&phrase) })
		return func() { j.end(outcome, err) }
	})
}

// show opens the dialog of a change that is under way.
func (j *job) show() {
	t := j.host.Theme()
	dialog := &sheet{title: j.title(), leave: "cancel the change", onLeave: j.cancel, body: func(width int) []string {
		note := fmt.Sprintf("Stop the consumers, or let them crash: the change is made the moment that the group is empty. Quitting cancels it. Held for %s.", format.Duration(j.host.Now().Sub(j.began)))
		return append(layout.Hang(mark(t, theme.Info)+" ", layout.Paragraph(t, theme.Plain, sentence(*j.doing.Load()), width-2)),
			layout.Indent(2, layout.Paragraph(t, theme.Muted, note, width-2))...)
	}}
	dialog.keys = func() []action.Binding {
		return []action.Binding{action.Local("enter", "wait in the background", dialog.closing(nil))}
	}
	j.onShow = dialog.show(j.host)
}

func (j *job) title() string { return j.plan.Title(j.host.Now().Location()) }

func (j *job) end(outcome *plan.Outcome, err error) {
	watched := !j.onShow.done
	j.onShow.done, j.ended, j.outcome, j.failure = true, true, outcome, err
	j.endedAt = j.host.Now()
	if errors.Is(err, context.Canceled) {
		notice := "Cancelled. No offset was changed."
		if _, spare, copied := strings.Cut(err.Error(), "\n"); copied {
			notice += " " + sentence(spare)
		}
		j.host.Flash(theme.Info, notice)
		return
	}
	if outcome != nil {
		j.aftermath, j.course = plan.Follow(outcome, j.endedAt), plan.NotYetMoving
		j.host.Refresh()
	}
	j.turned = j.endedAt
	if watched || outcome == nil || !outcome.Complete() {
		j.showResult()
	}
}

func (j *job) showResult() {
	t := j.host.Theme()
	flag := func(role theme.Role, text string, width int) []string {
		return layout.Hang(mark(t, role)+" ", layout.Paragraph(t, role, text, width-2))
	}
	answers := remembering(func(width int) []string {
		table := grid(t, j.outcome.Table(), width, func(row int) theme.Role {
			switch fate, _ := j.outcome.Fate(&j.outcome.Plan.Moves[row]); fate {
			case plan.Written:
				return theme.Good
			case plan.Untouched:
				return theme.Muted
			}
			return theme.Critical
		})
		return append([]string{""}, table...)
	})
	dialog := &sheet{title: j.title(), leave: "close", body: func(width int) []string {
		if j.outcome == nil {
			return flag(theme.Critical, "No offset was changed. "+sentence(j.failure.Error()), width)
		}
		role := theme.Good
		if !j.outcome.Complete() {
			role = theme.Critical
		}
		lines := flag(role, j.outcome.Summary(), width)
		for _, note := range slices.Concat(j.outcome.Notes, []string{j.wayBack()}) {
			lines = append(lines, layout.Indent(2, layout.Paragraph(t, theme.Plain, note, width-2))...)
		}
		if course, report := j.aftermath.Report(); report != "" {
			lines = append(lines, flag(courseRole(course), report, width)...)
		}
		return append(lines, answers(width)...)
	}}
	dialog.keys = func() []action.Binding {
		keys := []action.Binding{action.Local("enter", "close", dialog.closing(nil)).Quiet()}
		if j.outcome != nil && j.outcome.Changed() {
			keys = append(keys, action.On(action.Undo, dialog.closing(func() { j.desk.Undo(j.host, j.plan.Group) })))
		}
		return keys
	}
	dialog.show(j.host)
}

func (j *job) wayBack() string {
	switch {
	case !j.outcome.Changed():
		return ""
	case j.plan.DeletesGroup():
		return fmt.Sprintf("This is change %d in the journal; U here, or lagtop undo later, brings the offsets back.", j.outcome.Entry)
	}
	return fmt.Sprintf("This is change %d in the journal; U takes it back.", j.outcome.Entry)
}

func (j *job) observe(g *model.Group, at time.Time) {
	if j.aftermath == nil {
		return
	}
	j.aftermath.Observe(g, at)
	if course, _ := j.aftermath.Report(); course != j.course {
		j.course, j.turned = course, j.host.Now()
	}
}

// news is the job's line in the banner, or nothing.
func (j *job) news() (theme.Role, string) {
	switch {
	case !j.ended:
		return theme.Info, fmt.Sprintf("The %s is held until the group stops; U shows or cancels it.", j.plan.Verb())
	case j.outcome == nil || j.host.Now().Sub(j.turned) > newsFor:
		return theme.Plain, ""
	case !j.outcome.Complete() && j.course == plan.NotYetMoving:
		return theme.Critical, j.outcome.Summary()
	}
	course, report := j.aftermath.Report()
	if report == "" {
		report = j.outcome.Summary()
	}
	return courseRole(course), report
}

func courseRole(course plan.Course) theme.Role {
	switch course {
	case plan.CaughtUp, plan.Moving:
		return theme.Good
	case plan.NotYetMoving:
		return theme.Info
	case plan.Doubtful:
		return theme.Warning
	}
	return theme.Critical
}
