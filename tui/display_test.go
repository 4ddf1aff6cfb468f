package tui

import (
	"bytes"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"lagtop/theme"
	"lagtop/tui/part"
)

// ticker is a pane of one line, which notes the last text that reached the terminal.
type ticker struct {
	notes
	text, drawn string
	awaits      bool
}

func (p *ticker) View(int, int) []string { return []string{p.text} }
func (p *ticker) AwaitsDraw() bool       { return p.awaits }

func (p *ticker) Drawn(int) func() {
	text := p.text
	return func() { p.drawn = text }
}

func TestOnlyFramesThatNobodyWaitsForAreHeldBack(t *testing.T) {
	now, pane, terminal := time.Now(), new(ticker), new(bytes.Buffer)
	r := newRoot(Options{Monitor: &viewer{}, Pane: func(part.Host) part.Pane { return pane }}, theme.New(theme.Terminal{}), func() time.Time { return now }, nil)
	var wake tea.Msg
	d := &display{root: r, writer: &frameWriter{out: terminal}}
	d.Init()
	r.timer = func(_ time.Duration, message func(time.Time) tea.Msg) tea.Cmd {
		wake = message(now)
		return nil
	}
	step := func(after time.Duration, text string, msg tea.Msg, want string) {
		t.Helper()
		now, pane.text = now.Add(after), text
		before := d.View()
		terminal.Reset()
		if d.Update(msg); d.View() != before {
			_, _ = d.writer.Write([]byte(d.View()))
		}
		if pane.drawn != want {
			t.Fatalf("after %q the terminal has %q, want %q", text, pane.drawn, want)
		}
	}
	const soon = 10 * time.Millisecond
	arrival := call(func() {})

	step(0, "first", tea.WindowSizeMsg{Width: 80, Height: 24}, "first")
	step(answerTime, "second", arrival, "second")
	step(soon, "held", arrival, "second")
	step(followInterval, "held", wake, "held")
	step(soon, "pressed", tea.KeyMsg{Type: tea.KeyF12}, "pressed")
	step(soon, "its answer", arrival, "its answer")
	step(answerTime, "later", arrival, "later")
	pane.awaits = true
	step(soon, "next page", arrival, "next page")
	step(soon, "next page", tea.KeyMsg{Type: tea.KeyCtrlL}, "next page")
	if !strings.Contains(terminal.String(), "next page") {
		t.Errorf("ctrl+l sent %q", terminal)
	}
	step(soon, "erased at once", call(r.Quit), "next page")
}
