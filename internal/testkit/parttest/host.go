// Package parttest lets a test show one part without the root or a terminal.
package parttest

import (
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"lagtop/internal/monitor"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/chart"
)

// timeout is how long Until waits on a loaded machine.
const timeout = 30 * time.Second

// Host is a [part.Host] whose event loop is the test itself. Its clock moves only in [Host.Pass].
type Host struct {
	Width, Height int
	Clock         time.Time
	Current       *monitor.State

	// Main is the screen or pane last shown. The rest records what parts asked for.
	Main                     part.Part
	Dialogs                  []part.Dialog
	Notice, Clipboard, Group string
	Refreshes                int
	Quitted                  bool

	t        testing.TB
	theme    *theme.Theme
	names    part.Names
	results  chan func()
	timers   []timer
	viewport chart.Viewport
}

type timer struct {
	due  time.Time
	then func()
}

// New returns a host of 80x24 with an empty state.
func New(t testing.TB) *Host {
	look := theme.New(theme.Terminal{Colour: true, Unicode: true})
	return &Host{
		Width: 80, Height: 24, Clock: time.Date(2027, 1, 4, 3, 12, 9, 0, time.UTC), Current: &monitor.State{},
		t: t, theme: look, names: part.NewNames(look), results: make(chan func()),
	}
}

func (h *Host) Theme() *theme.Theme             { return h.theme }
func (h *Host) State() *monitor.State           { return h.Current }
func (h *Host) Names() part.Names               { return h.names }
func (h *Host) Viewport() *chart.Viewport       { return &h.viewport }
func (h *Host) Now() time.Time                  { return h.Clock }
func (*Host) Offers(string) bool                { return true }
func (h *Host) Flash(_ theme.Role, text string) { h.Notice = text }
func (h *Host) Copy(_, text string)             { h.Clipboard = text }
func (h *Host) Refresh()                        { h.Refreshes++ }
func (h *Host) ShowScreen(screen part.Screen)   { h.Main = screen }
func (h *Host) ShowGroup(name string)           { h.Group = name }
func (h *Host) ShowDialog(dialog part.Dialog)   { h.Dialogs = append(h.Dialogs, dialog) }
func (h *Host) Quit()                           { h.Quitted = true }

func (h *Host) Covered() bool {
	return slices.ContainsFunc(h.Dialogs, func(d part.Dialog) bool { return !d.Done() })
}

func (h *Host) ShowPane(pane part.Pane) {
	h.Main = pane
	pane.Resize(h.Width, h.Height)
}

// Show gives a screen a state, as the root does, and makes it the main part.
func (h *Host) Show(screen part.Screen, state *monitor.State) {
	h.Main, h.Current = screen, state
	h.names.Update(state.Snapshot)
	screen.Show(state)
}

// Go keeps the result until [Host.Until] takes it.
func (h *Host) Go(work func() func()) {
	go func() {
		if then := work(); then != nil {
			select {
			case h.results <- then:
			case <-h.t.Context().Done():
			}
		}
	}()
}

func (h *Host) After(wait time.Duration, then func()) {
	h.timers = append(h.timers, timer{h.Clock.Add(wait), then})
}

// Pass moves the clock on, and fires the timers that were due by then.
func (h *Host) Pass(span time.Duration) {
	h.Clock = h.Clock.Add(span)
	timers := h.timers
	h.timers = nil
	for _, timer := range timers {
		if timer.due.After(h.Clock) {
			h.timers = append(h.timers, timer)
		} else {
			timer.then()
		}
	}
}

// Until takes the results of [Host.Go] until the condition holds.
func (h *Host) Until(condition func() bool) {
	h.t.Helper()
	for deadline := time.After(timeout); !condition(); {
		select {
		case then := <-h.results:
			then()
		case <-deadline:
			h.t.Fatalf("still waiting, with notice %q and on screen\n%s", h.Notice, h.Screen())
		}
	}
}

// Top is the part that has the keyboard, or nil.
func (h *Host) Top() part.Part {
	h.Dialogs = slices.DeleteFunc(h.Dialogs, part.Dialog.Done)
	if len(h.Dialogs) > 0 {
		return h.Dialogs[len(h.Dialogs)-1]
	}
	return h.Main
}

// Screen is the top part's text, without styles.
func (h *Host) Screen() string {
	if h.Top() == nil {
		return ""
	}
	return ansi.Strip(strings.Join(h.Top().View(h.Width, h.Height), "\n"))
}

// Sees fails the test unless one line of the screen holds all the texts.
func (h *Host) Sees(texts ...string) {
	h.t.Helper()
	for line := range strings.Lines(h.Screen()) {
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
			return
		}
	}
	h.t.Fatalf("no line with %q in\n%s", texts, h.Screen())
}

// Misses fails the test if the screen shows the text.
func (h *Host) Misses(text string) {
	h.t.Helper()
	if strings.Contains(h.Screen(), text) {
		h.t.Fatalf("%q shows in\n%s", text, h.Screen())
	}
}

// Press sends keys, written as for [Key], to the top part.
func (h *Host) Press(keys ...string) {
	for _, name := range keys {
		h.Send(Key(name))
	}
}

// Send is [Host.Press] for any key message, such as a paste.
func (h *Host) Send(key part.Key) {
	top := h.Top()
	if dialog, ok := top.(part.Dialog); top == nil || ok && dialog.Press(key) {
		return
	}
	switch binding, bound := action.Find(top.Bindings(), key.String()); {
	case !bound:
	case binding.Disabled != "":
		h.Notice = binding.Disabled
	default:
		binding.Run()
	}
}

// Key is the key with a name such as "enter" or "ctrl+u", or else that text, arriving at once.
func Key(name string) part.Key {
	for kind := tea.KeyF20; kind <= tea.KeyBackspace; kind++ {
		if key := (part.Key{Type: kind}); key.String() == name && name != " " {
			return key
		}
	}
	return part.Key{Type: tea.KeyRunes, Runes: []rune(name)}
}

// Paste is a bracketed paste.
func Paste(text string) part.Key {
	return part.Key{Type: tea.KeyRunes, Runes: []rune(text), Paste: true}
}
