package stream

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"lagtop/internal/consume/feed"
	"lagtop/internal/terminal/output"
	"lagtop/internal/terminal/printable"
	"lagtop/model/format"
)

// Console keeps records, messages and the progress line out of each other's way.
type Console struct {
	Output, Messages io.Writer
	OutputIsTerminal bool
	// Progress, if set, is the terminal behind Messages, which should show a progress line.
	Progress *os.File

	// writing is apart from the screen's lock, so that a full pipe holds up no message.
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

// WatchOutput returns a context that also ends when the output's reader goes
// away, even while there is nothing to write. Until stop, a write then fails instead of killing the process.
func (c *Console) WatchOutput(ctx context.Context) (_ context.Context, stop func()) {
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

const progressInterval = 250 * time.Millisecond

// meter words a run's progress.
type meter struct {
	began time.Time
	// total is the most offsets that were ever left, with those read by then.
	total int64
}

// line is empty for a run that may be over in a moment.
func (m *meter) line(now time.Time, tally Tally, progress feed.Progress, filtering bool) string {
	took := now.Sub(m.began)
	left, bounded := progress.Left.Get()
	if bounded && m.total == 0 {
		m.total = left + tally.Read()
	}
	switch {
	case took < time.Second:
		return ""
	case progress.Waiting:
		return "waiting for partitions, " + format.Duration(took)
	}
	parts := []string{"read " + format.Number(tally.Read())}
	if filtering {
		parts = append(parts, "matched "+format.Number(tally.Done+tally.Failed))
	}
	if tally.Failed > 0 {
		parts = append(parts, "failed "+format.Number(tally.Failed))
	}
	if !bounded {
		return strings.Join(append(parts, "following"), ", ")
	}
	m.total = max(m.total, left, 1)
	parts = append(parts, fmt.Sprintf("%d%%", 100*(m.total-left)/m.total), format.Compact(float64(tally.Read())/took.Seconds())+"/s")
	if passed := m.total - left; passed > 0 {
		parts = append(parts, "about "+format.Duration(time.Duration(float64(took)*float64(left)/float64(passed)))+" left")
	}
	return strings.Join(parts, ", ")
}
