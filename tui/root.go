// Package tui is the root of the terminal interface, and with its display the only Bubble Tea model.
//
// The root routes and draws nothing but the frame. Keys go to the top dialog,
// or else to the bindings of whichever of screen and pane has the keyboard.
// States go to the screen on top. Package part is the contract with all three.
//
// A root lives as long as its cluster: switching clusters starts another
// program, so nothing can cross from one to the next.
package tui

import (
	"iter"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/chart"
	"lagtop/tui/widget/frame"
	"lagtop/tui/widget/names"
)

// Monitor is where states come from. Its methods must not wait.
type Monitor interface {
	SetFocus(model.Focus)
	Refresh()
}

// Cluster is how the header describes the cluster.
type Cluster = frame.Cluster

// Options are all that the interface needs.
type Options struct {
	Cluster Cluster
	// Monitor steers States, which yields until the cluster's scope ends.
	Monitor Monitor
	States  iter.Seq[*monitor.State]
	// Group, if set, is opened at the start.
	Group string
	// Pane, if set, makes the only thing that is shown. Closing it quits.
	Pane func(part.Host) part.Pane

	Consume  Consume
	Repair   Repair
	Mutes    Mutes
	Clusters Clusters
	Past     Past
	Report   Report
	Playback Playback
}

// feature is a workflow that adds its keys to every screen.
type feature interface {
	bindings(at place) []action.Binding
	// observe is called with each new state, also while the screen is paused.
	observe(host part.Host, state *monitor.State)
	// banner is styled lines about work under way, shown above the footer.
	banner(host part.Host, width int) []string
}

// place is the selection and the pane that a feature's keys act on.
type place struct {
	part.Host
	// Selection is the screen's, and is zero when the pane is alone.
	part.Selection
	// marks are the screen's, if it is a [part.Marker].
	marks []string
	// pane is the open pane or nil, and inPane whether it has the keyboard.
	pane   part.Pane
	inPane bool
	// currentPane is for a binding that is made later, when another pane may be open.
	currentPane func() part.Pane
}

type root struct {
	options   Options
	theme     *theme.Theme
	now       func() time.Time
	timer     func(time.Duration, func(time.Time) tea.Msg) tea.Cmd
	clipboard func(text string)
	features  []feature
	// clusterNames are those that the header's could be mistaken for.
	clusterNames *names.Set
	viewport     chart.Viewport

	width, height int
	// shown is the state on screen, which falls behind latest while paused.
	shown, latest *monitor.State
	counts        frame.Counts
	names         part.Names
	paused        bool

	screens        []part.Screen
	pane           part.Pane
	paneSize       size
	inPane, zoomed bool
	dialogs        []part.Dialog
	notice         *notice

	frame  string
	frames frameTracker
	// commands is what parts have asked for during this update.
	commands []tea.Cmd
}

// call is the message that runs a function on the event loop.
type call func()

func newRoot(options Options, t *theme.Theme, now func() time.Time, clipboard func(string)) *root {
	r := &root{options: options, theme: t, now: now, timer: tea.Tick, clipboard: clipboard, shown: &monitor.State{}}
	r.latest = r.shown
	r.names, r.clusterNames = part.NewNames(t), names.NewSet(t, options.Clusters.names()...)
	r.features = []feature{&r.options.Playback, &r.options.Consume, &r.options.Repair, &r.options.Mutes, &r.options.Clusters, &r.options.Past, &r.options.Report}
	return r
}

// Init implements [tea.Model].
func (r *root) Init() tea.Cmd {
	if r.options.Pane != nil {
		r.ShowPane(r.options.Pane(r))
	} else {
		r.showGroups()
		if r.options.Group != "" {
			r.ShowGroup(r.options.Group)
		}
	}
	r.options.Playback.start(r)
	r.tick()
	return r.finishUpdate()
}

// tick redraws every second, so that ages advance while nothing arrives.
func (r *root) tick() { r.After(time.Second, r.tick) }

// Update implements [tea.Model].
func (r *root) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		r.width, r.height = msg.Width, msg.Height
	case tea.KeyMsg:
		r.press(msg)
	case *monitor.State:
		r.receive(msg)
	case call:
		msg()
	}
	return r, r.finishUpdate()
}

func (r *root) receive(state *monitor.State) {
	r.latest = state
	if !r.paused {
		r.show()
	}
	for _, feature := range r.features {
		feature.observe(r, state)
	}
}

func (r *root) show() {
	r.shown, r.counts = r.latest, frame.Count(r.latest)
	if r.shown.Snapshot != nil {
		r.names.Update(r.shown.Snapshot)
	}
	r.showScreen()
}

// showScreen brings the screen on top up to date.
func (r *root) showScreen() {
	if screen := r.screen(); screen != nil && r.shown.Snapshot != nil {
		screen.Show(r.shown)
	}
}

// View implements [tea.Model].
func (r *root) View() string { return r.frame }

// finishUpdate ends an update, and returns the commands that it gave rise to. It
// draws here and not in View, because what was drawn decides the focus.
func (r *root) finishUpdate() tea.Cmd {
	r.removeDone()
	if r.pane != nil {
		if now := r.regions().pane; now != r.paneSize {
			r.paneSize = now
			r.pane.Resize(now.width, now.height)
		}
	}
	r.frame = r.render()
	if r.screen() != nil {
		r.options.Monitor.SetFocus(r.focus())
	}
	commands := r.commands
	r.commands = nil
	return tea.Batch(commands...)
}

// focus keeps naming the groups of the screens further down, or one that no broker lists would lose its history.
func (r *root) focus() model.Focus {
	focus := model.Focus{Visible: r.screen().Focus().Visible, Charted: r.viewport.Group, Span: r.viewport.Span}
	for _, screen := range r.screens {
		focus.Named = append(focus.Named, screen.Focus().Named...)
	}
	slices.Sort(focus.Named)
	focus.Named = slices.Compact(focus.Named)
	return focus
}

// screen is the one on top, or nil when the pane is alone.
func (r *root) screen() part.Screen { return last(r.screens) }

func (r *root) dialog() part.Dialog { return last(r.dialogs) }

func last[T any](stack []T) (top T) {
	if len(stack) > 0 {
		top = stack[len(stack)-1]
	}
	return top
}
