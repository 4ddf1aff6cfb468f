package tui

import (
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/prompt"
)

// Report is what the key that saves a group's report needs.
type Report struct {
	// Name proposes a file name.
	Name func(group string, now time.Time) string
	// Save writes a new file about a group of the state, and returns its full path. It may wait.
	Save func(name string, state *monitor.State, group string) (path string, err error)

	// writing are the groups whose reports are under way.
	writing []string
}

func (r *Report) bindings(at place) []action.Binding {
	if r.Save == nil || at.inPane || at.State().Group(at.Group) == nil {
		return nil
	}
	state := at.State()
	return []action.Binding{action.On(action.Report, func() { r.ask(at.Host, state, at.Group, r.Name(at.Group, at.Now())) })}
}

func (r *Report) ask(host part.Host, state *monitor.State, group, name string) {
	prompt.Ask(host, prompt.Question{
		Title: "Save a report on " + group, Label: "File:", Initial: name,
		Hint: "What happened, with a chart and the timeline, as Markdown for a post-mortem.",
		Submit: func(name string) error {
			r.writing = append(r.writing, group)
			host.Go(func() func() {
				path, err := r.Save(name, state, group)
				return func() {
					done := slices.Index(r.writing, group)
					r.writing = slices.Delete(r.writing, done, done+1)
					if err != nil {
						host.Flash(theme.Critical, "The report is not saved: "+err.Error())
						return
					}
					host.Flash(theme.Good, "Saved the report to "+path)
				}
			})
			return nil
		},
	})
}

func (*Report) observe(part.Host, *monitor.State) {}

func (r *Report) banner(host part.Host, _ int) (lines []string) {
	for _, group := range r.writing {
		lines = append(lines, " "+host.Theme().Say(theme.Info, "Reading the past of "+group+" for its report"))
	}
	return lines
}
