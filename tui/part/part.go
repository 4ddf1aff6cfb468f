// Package part is the contract between the root of the interface and what it
// shows: a stack of [Screen]s, at most one [Pane], and a stack of [Dialog]s.
//
// Parts are plain structs. Their methods, and the [Host]'s, run on Bubble Tea's
// event loop, so they need no locks and must never wait. What waits goes
// through [Host.Go].
package part

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/widget/chart"
)

// Host is what the root does for its parts.
type Host interface {
	Theme() *theme.Theme
	// State is what the screen shows. It is never nil, but its Snapshot is until the cluster answers.
	State() *monitor.State
	// Names are those of the state.
	Names() Names
	// Viewport is the span and the cursor of the lag charts.
	Viewport() *chart.Viewport
	// Now is the time, in the zone that the screen uses.
	Now() time.Time
	// Offers reports whether the key does something on the screen on top, once that has the keyboard.
	Offers(key string) bool
	// Covered reports whether banners may be hidden now: by a dialog or a notice, or because the window is too small.
	Covered() bool

	// Go calls work on another goroutine, where it must not touch any part, and
	// then calls the function that it returned, if any, on the event loop.
	Go(work func() (then func()))
	// After calls then on the event loop once the time has passed.
	After(wait time.Duration, then func())

	// Flash shows raw text above the footer, until the next key or for a few seconds.
	Flash(role theme.Role, text string)
	// Copy puts text on the user's clipboard, and flashes "Copied " + what.
	Copy(what, text string)
	// Refresh asks for a new state now.
	Refresh()

	ShowScreen(Screen)
	// ShowGroup opens a group's screen, unless it is the one on top.
	ShowGroup(name string)
	// ShowPane closes any other pane, and gives this one the keyboard.
	ShowPane(Pane)
	ShowDialog(Dialog)
	Quit()
}

// Part is anything that takes up a rectangle and offers keys.
type Part interface {
	// Bindings are the keys on offer now, in the footer's order.
	Bindings() []action.Binding
	// View draws at most height lines. The root cuts what does not fit.
	View(width, height int) []string
}

// Selection is what the cursor is on. Fields that do not apply are zero.
type Selection struct {
	Group, Topic string
	Partition    model.Maybe[int32]
	// Member is a member id.
	Member string
	// Browse is set where the row is the topic's and not the group's: its records are shown with no group.
	Browse bool
}

// Screen is a view of the monitor's state.
type Screen interface {
	Part
	// Show is called with each new state while the screen is on top, and when it comes to the top.
	// The state has a snapshot, and View is not called before there is one.
	Show(*monitor.State)
	Selection() Selection
	// Focus is the groups that the screen is about, and those that it last drew.
	Focus() model.Focus
}

// Marker is a screen on which groups can be marked, so that a key applies to all of them.
type Marker interface {
	// Marked is sorted.
	Marked() []string
}

// Pane is shown below or beside the screen, or in its place.
type Pane interface {
	Part
	// Title is styled text for the rule above the pane.
	Title() string
	// Resize is called before the first View, and whenever the size changes.
	Resize(width, height int)
	// Close is called once: on esc, unless the pane binds it, or when the pane is
	// done or replaced. It is not called when the program ends.
	Close()
	// Done asks the root to take the pane away.
	Done() bool
}

// Key is one key, several characters that arrived together, or a paste.
type Key = tea.KeyMsg

// Dialog has the keyboard to itself, but for ctrl+c. It rises from the bottom
// of the window, as far as the lines of its View need.
type Dialog interface {
	Part
	// Title is raw text for the rule above the dialog. Without one there is no rule.
	Title() string
	// Press sees each key before the bindings do, and reports whether it took it.
	Press(Key) bool
	// Done asks the root to take the dialog away.
	Done() bool
}
