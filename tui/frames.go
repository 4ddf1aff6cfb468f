package tui

import "lagtop/tui/part"

// drawObserver is a pane that must know what really reached the terminal.
// A frame that is soon replaced is never written, so a View proves nothing.
type drawObserver interface {
	// Drawn follows a View of which that many lines show. Any goroutine may call
	// what it returns, once the frame has been written.
	Drawn(lines int) func()
	// AwaitsDraw reports whether it has more to show as soon as this frame has been written.
	AwaitsDraw() bool
}

// frameTracker knows whom to tell when the latest frame is written. The zero value is ready.
type frameTracker struct {
	// written may be nil.
	written func()
	awaited bool
	ended   bool
}

// track notes the frame that is being drawn. The pane may be nil.
func (f *frameTracker) track(pane part.Pane, lines int) {
	f.written, f.awaited = nil, false
	if observer, ok := pane.(drawObserver); ok && !f.ended {
		f.written, f.awaited = observer.Drawn(lines), observer.AwaitsDraw()
	}
}

// end stops the reports when the user quits, since the last frame is erased as soon as it is written.
func (f *frameTracker) end() { f.ended, f.written = true, nil }
