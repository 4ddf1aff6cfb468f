// Package output keeps a stream that nobody reads from holding up lagtop's exit.
//
// A write to a full pipe, or to the terminal of a hung ssh session, blocks and
// cannot be cancelled. Until a signal that is right: the reader may only be
// slow. After one, lagtop still has to leave its groups and exit.
package output

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// grace is how long, in all, a stream's writes may still take after a signal.
const grace = 2 * time.Second

// ErrStalled is the error of a write that was given up, and of every later one. Some of its bytes may have been written.
var ErrStalled = errors.New("interrupted while the output was not being read")

// Writer is stdout or stderr. Any goroutine may use it.
type Writer struct {
	stream    io.Writer
	signalled <-chan struct{}

	mu sync.Mutex
	// buffer is a copy of what is being written, since a write that is given up outlives its call.
	buffer    []byte
	graceLeft time.Duration
}

// NewWriter returns a writer that waits for stream without limit until ctx ends, and then only briefly.
func NewWriter(ctx context.Context, stream io.Writer) *Writer {
	return &Writer{stream: stream, signalled: ctx.Done(), graceLeft: grace}
}

// maxChunkBytes bounds the copy, however large a record is.
const maxChunkBytes = 256 << 10

// Write implements [io.Writer].
func (w *Writer) Write(p []byte) (written int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for written < len(p) && err == nil {
		var n int
		n, err = w.writeChunk(p[written:min(len(p), written+maxChunkBytes)])
		written += n
	}
	return written, err
}

func (w *Writer) writeChunk(chunk []byte) (int, error) {
	if w.graceLeft <= 0 {
		return 0, ErrStalled
	}
	type result struct {
		n   int
		err error
	}
	w.buffer = append(w.buffer[:0], chunk...)
	done := make(chan result, 1)
	go func() {
		n, err := w.stream.Write(w.buffer)
		done <- result{n, err}
	}()
	select {
	case r := <-done:
		return r.n, r.err
	case <-w.signalled:
	}
	deadline := time.Now().Add(w.graceLeft)
	select {
	case r := <-done:
		w.graceLeft = time.Until(deadline)
		return r.n, r.err
	case <-time.After(w.graceLeft):
		w.graceLeft = 0
		return 0, ErrStalled
	}
}

// Unwrap returns the stream behind w, for a child process to write to directly.
func Unwrap(w io.Writer) io.Writer {
	if writer, ok := w.(*Writer); ok {
		return writer.stream
	}
	return w
}

// File returns the file that w is or writes to, to ask about it.
func File(w io.Writer) (*os.File, bool) {
	file, ok := Unwrap(w).(*os.File)
	return file, ok
}
