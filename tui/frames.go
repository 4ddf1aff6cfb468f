package tui

import (
	"io"
	"os"
	"sync/atomic"

	"lagtop/internal/terminal/output"
	"lagtop/tui/part"
)

// drawObserver is a pane that must know what really reached the terminal. Bubble Tea
// drops every frame that is replaced before the next tick, so a View proves nothing.
type drawObserver interface {
	// Drawn follows a View of which that many lines show. Any goroutine may call
	// what it returns, once the frame has been written.
	Drawn(lines int) func()
}

// frameTracker tells a drawObserver of the frames that are written. The zero value is ready.
type frameTracker struct {
	written atomic.Pointer[func()]
	ended   bool
}

// track notes the frame that View is about to return. The pane may be nil.
func (f *frameTracker) track(pane part.Pane, lines int) {
	if w, ok := pane.(drawObserver); ok && !f.ended {
		f.written.Store(new(w.Drawn(lines)))
	} else {
		f.written.Store(nil)
	}
}

// end stops the reports when the user quits, since the last frame is erased as soon as it is written.
func (f *frameTracker) end() {
	f.ended = true
	f.written.Store(nil)
}

// watch returns the writer to give Bubble Tea, which needs a file to know it for a terminal.
func (f *frameTracker) watch(terminal io.Writer) io.Writer {
	if file, ok := output.File(terminal); ok {
		return watchedTerminal{file, terminal, f}
	}
	return terminal
}

type watchedTerminal struct {
	*os.File
	out    io.Writer
	frames *frameTracker
}

// Write is how Bubble Tea writes a frame.
func (w watchedTerminal) Write(frame []byte) (int, error) {
	written := w.frames.written.Swap(nil)
	n, err := w.out.Write(frame)
	if written != nil && err == nil {
		(*written)()
	}
	return n, err
}

// WriteString is how Bubble Tea sets the terminal's modes.
func (w watchedTerminal) WriteString(sequence string) (int, error) {
	return io.WriteString(w.out, sequence)
}
