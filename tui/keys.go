package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
)

// press routes a key. On a slow link several characters arrive as one message:
// each is a key of its own, until one opens a dialog, which gets the rest as text.
func (r *root) press(key tea.KeyMsg) {
	r.notice = nil
	if pane, ok := r.pane.(keyWatcher); ok {
		pane.Pressed()
	}
	if key.Type == tea.KeyCtrlC {
		r.Quit()
		return
	}
	if dialog := r.dialog(); dialog != nil && dialog.Press(key) || key.Paste {
		return
	}
	if key.Alt { // nothing is bound to alt, so this is esc and the next key, read together
		r.press(tea.KeyMsg{Type: tea.KeyEsc})
		r.removeDone()
		r.press(tea.KeyMsg{Type: key.Type, Runes: key.Runes})
		return
	}
	if len(key.Runes) > 1 {
		r.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: key.Runes[:1]})
		r.removeDone()
		r.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: key.Runes[1:]})
		return
	}
	switch binding, bound := action.Find(r.bindings(), key.String()); {
	case !bound:
	case binding.Disabled != "":
		r.Flash(theme.Warning, binding.Disabled)
	default:
		binding.Run()
	}
}

// bindings are the keys on offer, the first of each key winning.
func (r *root) bindings() []action.Binding {
	if dialog := r.dialog(); dialog != nil {
		return dialog.Bindings()
	}
	return r.bindingsOf(r.inPane)
}

func (r *root) Offers(key string) bool {
	binding, bound := action.Find(r.bindingsOf(false), key)
	return bound && binding.Disabled == ""
}

// bindingsOf are the keys of the pane, or else of the screen, with those that work everywhere.
func (r *root) bindingsOf(inPane bool) []action.Binding {
	at := place{Host: r, pane: r.pane, inPane: inPane, currentPane: func() part.Pane { return r.pane }}
	var bindings []action.Binding
	if screen := r.screen(); screen != nil {
		at.Selection = screen.Selection()
		if marker, marks := screen.(part.Marker); marks {
			at.marks = marker.Marked()
		}
		if !inPane && r.shown.Snapshot != nil {
			bindings = screen.Bindings()
		}
	}
	if inPane {
		bindings = r.pane.Bindings()
	}
	for _, feature := range r.features {
		bindings = append(bindings, feature.bindings(at)...)
	}
	if !inPane && r.shown.Snapshot != nil {
		bindings = append(bindings, r.chartBindings(at.Group)...)
	}
	bindings = append(bindings, r.paneBindings(inPane)...)
	bindings = append(bindings, r.screenBindings(inPane)...)
	return append(bindings, action.On(action.Help, r.showHelp), action.On(action.Quit, r.Quit))
}

func (r *root) paneBindings(inPane bool) []action.Binding {
	if r.pane == nil || r.screen() == nil {
		return nil
	}
	bindings := []action.Binding{
		action.On(action.NextPane, func() { r.inPane, r.zoomed = !r.inPane, false }),
		action.On(action.Zoom, func() { r.inPane, r.zoomed = true, !r.zoomed }),
	}
	if inPane || len(r.screens) == 1 {
		bindings = append(bindings, action.On(action.Back, r.closePane).As("close"))
	}
	return bindings
}

func (r *root) screenBindings(inPane bool) []action.Binding {
	if r.screen() == nil || inPane {
		return []action.Binding{action.On(action.Refresh, r.Refresh).Quiet()}
	}
	var bindings []action.Binding
	if len(r.screens) > 1 {
		bindings = append(bindings, action.On(action.Back, func() { r.backTo(len(r.screens) - 1) }))
	}
	pause := action.On(action.Pause, r.togglePause)
	if r.paused {
		pause = pause.As("resume")
	}
	return append(bindings,
		action.On(action.Events, r.showEvents), action.On(action.Topics, r.showTopics),
		pause, action.On(action.Refresh, r.Refresh))
}
