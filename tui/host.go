package tui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"lagtop/internal/background/rescue"
	"lagtop/internal/monitor"
	"lagtop/theme"
	"lagtop/tui/part"
)

// noticeDuration is long enough to read two lines.
const noticeDuration = 8 * time.Second

// notice is raw text that is shown for a moment.
type notice struct {
	role theme.Role
	text string
}

var _ part.Host = (*root)(nil)

func (r *root) Theme() *theme.Theme   { return r.theme }
func (r *root) State() *monitor.State { return r.shown }
func (r *root) Names() part.Names     { return r.names }
func (r *root) Now() time.Time        { return r.now() }

func (r *root) Covered() bool { return r.dialog() != nil || r.notice != nil || r.tooSmall() }

func (r *root) Quit() {
	r.frames.end()
	r.commands = append(r.commands, tea.Quit)
}

func (r *root) Go(work func() func()) {
	r.commands = append(r.commands, func() tea.Msg {
		defer rescue.Terminal()
		if then := work(); then != nil {
			return call(then)
		}
		return nil
	})
}

func (r *root) After(wait time.Duration, then func()) {
	r.commands = append(r.commands, r.timer(wait, func(time.Time) tea.Msg { return call(then) }))
}

func (r *root) Flash(role theme.Role, text string) {
	flashed := &notice{role, text}
	r.notice = flashed
	r.After(noticeDuration, func() {
		if r.notice == flashed {
			r.notice = nil
		}
	})
}

func (r *root) Copy(what, text string) {
	r.Go(func() func() {
		r.clipboard(text)
		return func() { r.Flash(theme.Good, "Copied "+what) }
	})
}

// Refresh also ends a pause, or its result would not be seen.
func (r *root) Refresh() {
	if r.paused {
		r.togglePause()
	}
	r.options.Monitor.Refresh()
}

func (r *root) togglePause() {
	r.paused = !r.paused
	if !r.paused {
		r.show()
	}
}

func (r *root) ShowScreen(screen part.Screen) {
	r.screens = append(r.screens, screen)
	r.inPane, r.zoomed = false, false
	r.showScreen()
}

// backTo leaves that many screens on the stack.
func (r *root) backTo(depth int) {
	r.screens = slices.Delete(r.screens, depth, len(r.screens))
	r.inPane, r.zoomed = false, false
	r.showScreen()
}

func (r *root) ShowPane(pane part.Pane) {
	if r.pane != nil {
		r.pane.Close()
	}
	r.pane, r.paneSize, r.inPane = pane, size{-1, -1}, true
}

func (r *root) closePane() {
	r.pane.Close()
	r.pane, r.inPane, r.zoomed = nil, false, false
	if r.screen() == nil {
		r.Quit()
	}
}

func (r *root) ShowDialog(dialog part.Dialog) { r.dialogs = append(r.dialogs, dialog) }

// removeDone takes away the parts that are done.
func (r *root) removeDone() {
	r.dialogs = slices.DeleteFunc(r.dialogs, part.Dialog.Done)
	if r.pane != nil && r.pane.Done() {
		r.closePane()
	}
}
