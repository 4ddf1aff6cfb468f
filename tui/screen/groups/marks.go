package groups

import (
	"maps"
	"slices"

	"lagtop/internal/monitor"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
)

// Marked implements [part.Marker].
func (s *Screen) Marked() []string { return slices.Sorted(maps.Keys(s.marks)) }

// groups is the row's group, or all that the idle groups' line stands for.
func (r *row) groups() []*row {
	if r.idle != nil {
		return r.idle.rows
	}
	return []*row{r}
}

func (s *Screen) allMarked(rows []*row) bool {
	return !slices.ContainsFunc(rows, func(r *row) bool { return !s.marks[r.Name] })
}

// toggleMarks marks the groups, or takes their marks off if all have one.
func (s *Screen) toggleMarks(rows []*row) {
	unmark := s.allMarked(rows)
	for _, r := range rows {
		s.marks[r.Name] = true
		if unmark {
			delete(s.marks, r.Name)
		}
	}
}

// forgetGoneMarks keeps a group that is deleted and made again from being marked.
func (s *Screen) forgetGoneMarks(state *monitor.State) {
	maps.DeleteFunc(s.marks, func(name string, _ bool) bool { return state.Snapshot.Group(name) == nil })
}

// listed are the groups that have a *row, which those that are folded away do not.
func (s *Screen) listed() []*row {
	return slices.DeleteFunc(slices.Clone(s.list.Rows()), func(r *row) bool { return r.idle != nil })
}

func (s *Screen) markBindings() []action.Binding {
	r, selected := s.list.Selected()
	if !s.Markable || !selected {
		return nil
	}
	bindings := []action.Binding{
		action.On(action.Mark, func() {
			s.toggleMarks(r.groups())
			s.list.MoveTo(s.list.Cursor() + 1)
		}),
		action.On(action.MarkAll, func() { s.toggleMarks(s.listed()) }),
	}
	if len(s.marks) == 0 {
		bindings[1] = bindings[1].Quiet()
		return bindings
	}
	return append(bindings, action.On(action.Back, func() { clear(s.marks) }).As("unmark"))
}

// marksLine counts the marked groups, since the keys also apply to those that are out of sight.
func (s *Screen) marksLine() []string {
	if len(s.marks) == 0 {
		return nil
	}
	unlisted := len(s.marks)
	for _, r := range s.list.Rows() {
		if r.idle == nil && s.marks[r.Name] {
			unlisted--
		}
	}
	t := s.host.Theme()
	parts := []string{t.Paint(theme.Accent, t.Done+" "+format.Count(len(s.marks), "group")+" marked")}
	if unlisted > 0 {
		parts = append(parts, t.Paint(theme.Muted, format.Number(unlisted)+" of them not listed"))
	}
	return []string{" " + t.Join(parts...)}
}

// choiceLine says which groups the command line has chosen, if not all.
func (s *Screen) choiceLine() []string {
	state, t := s.host.State(), s.host.Theme()
	if state.Choice == "" {
		return nil
	}
	parts := []string{t.Say(theme.Accent, "only groups "+state.Choice)}
	for _, sentence := range state.LeftOut.Sentences() {
		parts = append(parts, t.Say(theme.Muted, sentence))
	}
	return []string{" " + t.Join(parts...)}
}
