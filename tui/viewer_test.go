package tui

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/theme"
)

// failer is what testing and rapid have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// viewer drives a root as Bubble Tea would, but runs each command at once. Timers never fire.
type viewer struct {
	t    failer
	root *root

	now       time.Time
	focus     model.Focus
	refreshes int
	clipboard string
	quit      bool
	// onLoop is the time spent in Update, for which a key would have to wait.
	onLoop time.Duration
}

func watch(t failer, options Options, terminal theme.Terminal, width, height int) *viewer {
	v := &viewer{t: t, now: noon}
	options.Monitor = v
	options.Cluster = Cluster{Name: "prod-eu", ReadOnly: true, Interval: 2 * time.Second, Advice: "Try the demo."}
	v.root = newRoot(options, theme.New(terminal), func() time.Time { return v.now }, func(text string) { v.clipboard = text })
	v.root.timer = func(time.Duration, func(time.Time) tea.Msg) tea.Cmd { return nil }
	v.run(v.root.Init())
	v.send(tea.WindowSizeMsg{Width: width, Height: height})
	return v
}

func (v *viewer) SetFocus(focus model.Focus) { v.focus = focus }
func (v *viewer) Refresh()                   { v.refreshes++ }

func (v *viewer) run(command tea.Cmd) {
	if command != nil {
		v.send(command())
	}
}

func (v *viewer) send(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.BatchMsg:
		for _, command := range msg {
			v.run(command)
		}
	case tea.QuitMsg:
		v.quit = true
	default:
		began := time.Now()
		_, command := v.root.Update(msg)
		v.onLoop += time.Since(began)
		v.run(command)
	}
}

func (v *viewer) press(keys ...string) {
	for _, key := range keys {
		v.send(parttest.Key(key))
	}
}

func (v *viewer) screen() string {
	lines := strings.Split(ansi.Strip(v.root.View()), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n") + "\n"
}

// sees fails unless one line holds all the texts.
func (v *viewer) sees(texts ...string) {
	v.t.Helper()
	for line := range strings.Lines(v.screen()) {
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
			return
		}
	}
	v.t.Fatalf("no line with %q in\n%s", texts, v.screen())
}

func (v *viewer) misses(text string) {
	v.t.Helper()
	if strings.Contains(v.screen(), text) {
		v.t.Fatalf("%q shows in\n%s", text, v.screen())
	}
}
