package stream

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"lagtop/internal/terminal/output"
	"lagtop/internal/terminal/printable"
)

// Console keeps records, messages and the progress line from overwriting each other.
type Console struct {
	Output, Messages io.Writer
	OutputIsTerminal bool
	// Progress, if set, is the terminal behind Messages, which should show a progress line.
	Progress *os.File

	// writing is a lock of its own, so that a full pipe blocks no message.
	writing, screen sync.Mutex
	showing         bool
}

// Say writes a line that may quote the cluster.
func (c *Console) Say(message string) {
	c.screen.Lock()
	defer c.screen.Unlock()
	c.clear()
	_, _ = fmt.Fprintln(c.Messages, "lagtop:", printable.Text(message))
}

// Status replaces the progress line.
func (c *Console) Status(line string) {
	if c.Progress == nil {
		return
	}
	c.screen.Lock()
	defer c.screen.Unlock()
	if width, _, err := term.GetSize(int(c.Progress.Fd())); err == nil && width > 0 {
		line = ansi.Truncate(line, width-1, "")
	}
	if line == "" {
		c.clear()
		return
	}
	// The cursor goes back, so that what another program prints starts at the margin.
	_, _ = fmt.Fprint(c.Messages, line, ansi.EraseLineRight, "\r")
	c.showing = true
}

func (c *Console) clear() {
	if c.showing {
		c.showing = false
		_, _ = fmt.Fprint(c.Messages, ansi.EraseLineRight)
	}
}

func (c *Console) write(records []byte) error {
	if len(records) == 0 {
		return nil
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.OutputIsTerminal {
		c.screen.Lock()
		defer c.screen.Unlock()
		c.clear()
	}
	_, err := c.Output.Write(records)
	return err
}

// watchOutput returns a context that also ends when the output's reader goes
// away, even while there is nothing to write. Until stop, a write then fails instead of killing the process.
func (c *Console) watchOutput(ctx context.Context) (_ context.Context, stop func()) {
	broken := make(chan os.Signal, 1)
	signal.Notify(broken, syscall.SIGPIPE)
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		ticks := time.NewTicker(100 * time.Millisecond)
		defer ticks.Stop()
		for ctx.Err() == nil && !c.outputClosed() {
			<-ticks.C
		}
	}()
	return ctx, func() { cancel(); signal.Stop(broken) }
}

func (c *Console) outputClosed() bool {
	file, ok := output.File(c.Output)
	if !ok {
		return false
	}
	asked := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(asked, 0)
	return err == nil && asked[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
