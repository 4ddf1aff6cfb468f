package tui

import (
	"io"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"lagtop/internal/terminal/repaint"
)

const (
	// followInterval is the least time between frames that only show records arriving.
	followInterval = 250 * time.Millisecond
	// answerTime is how long after a key every frame may be the answer to it, and is not held back.
	answerTime = time.Second
)

// display stands between the root and Bubble Tea, and decides which frames reach the terminal and how.
//
// Bubble Tea's renderer cannot be replaced, so it is used only as a clock: it is given the
// number of a frame, and when it writes that, [frameWriter] sends the frame's changes instead.
type display struct {
	root   *root
	writer *frameWriter

	number           int
	sentAt, promptAt time.Time
	// waking is set while a timer will let a frame go that was held back.
	waking bool
}

// sentFrame is a frame on its way to the terminal.
type sentFrame struct {
	text string
	// erasures counts the times that the terminal's content became unknown.
	erasures int
	written  func()
}

// Init implements [tea.Model].
func (d *display) Init() tea.Cmd {
	d.writer.latest.Store(new(sentFrame))
	return d.root.Init()
}

// View implements [tea.Model].
func (d *display) View() string { return strconv.Itoa(d.number) }

// Update implements [tea.Model].
func (d *display) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	_, command := d.root.Update(msg)
	now, last := d.root.now(), d.writer.latest.Load()
	next := &sentFrame{d.root.View(), last.erasures, d.root.frames.written}
	key, isKey := msg.(tea.KeyMsg)
	if _, resized := msg.(tea.WindowSizeMsg); resized || isKey && key.Type == tea.KeyCtrlL {
		next.erasures++
	}
	if isKey || next.erasures != last.erasures {
		d.promptAt = now
	}
	unchanged := next.text == last.text && next.erasures == last.erasures && !d.root.frames.ended
	switch wait := d.sentAt.Add(followInterval).Sub(now); {
	case unchanged:
	case wait <= 0 || d.isUrgent(now):
		d.writer.latest.Store(next)
		d.number, d.sentAt = d.number+1, now
	case !d.waking:
		d.waking = true
		command = tea.Batch(command, d.root.timer(wait, func(time.Time) tea.Msg { return call(func() { d.waking = false }) }))
	}
	return d, command
}

// isUrgent is false only while a pane changes by itself. A dialog counts on being drawn before it takes keys.
func (d *display) isUrgent(now time.Time) bool {
	r := d.root
	if r.pane == nil || r.dialog() != nil {
		return true
	}
	return now.Sub(d.promptAt) < answerTime || r.frames.awaited || r.frames.ended
}

// frameWriter is the terminal as Bubble Tea sees it, which needs a file to know it for one.
type frameWriter struct {
	*os.File
	out    io.Writer
	latest atomic.Pointer[sentFrame]

	screen   repaint.Screen
	erasures int
}

// Write is how Bubble Tea writes a frame, from one goroutine at a time.
func (w *frameWriter) Write(number []byte) (int, error) {
	frame := w.latest.Load()
	if frame.erasures != w.erasures {
		w.screen, w.erasures = repaint.Screen{}, frame.erasures
	}
	if _, err := w.out.Write(w.screen.Update(frame.text)); err != nil {
		w.screen = repaint.Screen{}
		return 0, err
	}
	if frame.written != nil {
		frame.written()
	}
	return len(number), nil
}

// WriteString is how Bubble Tea sets the terminal's modes.
func (w *frameWriter) WriteString(sequence string) (int, error) {
	return io.WriteString(w.out, sequence)
}
