// Package termtest runs a program in a pseudo-terminal, and lets a test be its user: press keys, read the emulated
// screen, resize the window, hang up. Every wait is for a condition, and a failure prints the screen.
package termtest

import (
	"bytes"
	"image/color"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"lagtop/internal/testkit/child"
)

// T is the part of testing.TB that a terminal needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Options describe the terminal. The zero value is 80x24, dark, and answers queries.
type Options struct {
	Width, Height int
	// Light makes it report a white background.
	Light bool
	// Mute makes it leave queries unanswered.
	Mute bool
}

// Terminal is a running program and its screen.
type Terminal struct {
	*child.Process

	t             T
	master, slave *os.File
	initialModes  *term.State
	drained       chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      bytes.Buffer
	restored bool
}

// Start runs cmd in a new terminal until it exits or the test ends. Streams that cmd already has are left alone.
func Start(t T, cmd *exec.Cmd, opts Options) *Terminal {
	t.Helper()
	if opts.Width == 0 {
		opts.Width, opts.Height = 80, 24
	}
	tm := &Terminal{t: t, emulator: vt.NewEmulator(opts.Width, opts.Height), drained: make(chan struct{})}
	if opts.Light {
		tm.emulator.SetDefaultBackgroundColor(color.White)
		tm.emulator.SetDefaultForegroundColor(color.Black)
	}
	tm.open()
	tm.setSize(opts.Width, opts.Height)

	if cmd.Stdin == nil {
		cmd.Stdin = tm.slave
	}
	if cmd.Stdout == nil {
		cmd.Stdout = tm.slave
	}
	if cmd.Stderr == nil {
		cmd.Stderr = tm.slave
	}
	cmd.ExtraFiles = append(cmd.ExtraFiles, tm.slave)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2 + len(cmd.ExtraFiles)}
	var err error
	tm.Process, err = child.Start(cmd)
	tm.check("start "+cmd.Path, err)

	answers := io.Writer(tm.master)
	if opts.Mute {
		answers = io.Discard
	}
	go func() {
		_, _ = io.Copy(answers, tm.emulator)
		_, _ = io.Copy(io.Discard, tm.emulator) // the emulator blocks on an answer that nobody takes
	}()
	go tm.display()
	t.Cleanup(func() {
		tm.Kill()
		tm.master.Close()
		tm.slave.Close()
		<-tm.drained
		_ = tm.emulator.InputPipe().(io.Closer).Close()
	})
	return tm
}

func (tm *Terminal) open() {
	master, slave, err := pty.Open()
	tm.check("open a pty", err)
	defer master.Close()
	// Only a non-blocking file can be closed under a pending read, which is what a hang-up is.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	tm.check("duplicate the pty", err)
	tm.check("make the pty non-blocking", unix.SetNonblock(fd, true))
	tm.master, tm.slave = os.NewFile(uintptr(fd), "pty"), slave
	tm.initialModes, err = term.GetState(int(slave.Fd()))
	tm.check("read the terminal's modes", err)
}

func (tm *Terminal) display() {
	defer close(tm.drained)
	buf := make([]byte, 64<<10)
	for {
		n, err := tm.master.Read(buf)
		tm.mu.Lock()
		tm.raw.Write(buf[:n])
		_, _ = tm.emulator.Write(buf[:n])
		tm.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// Resize changes the window, and the program gets SIGWINCH.
func (tm *Terminal) Resize(width, height int) {
	tm.t.Helper()
	tm.mu.Lock()
	tm.emulator.Resize(max(width, 1), max(height, 1))
	tm.mu.Unlock()
	tm.setSize(width, height)
}

func (tm *Terminal) setSize(width, height int) {
	tm.t.Helper()
	tm.check("size the pty", pty.Setsize(tm.slave, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
}

// HangUp closes the terminal under the program, as a dropped ssh session does.
func (tm *Terminal) HangUp() { tm.master.Close() }

// Stall blocks every write to the terminal, as a hung ssh session does once its buffers are full.
func (tm *Terminal) Stall() {
	tm.t.Helper()
	tm.check("stop the pty's output", stopOutput(int(tm.slave.Fd())))
}

// WaitExit waits until the program has ended and all that it wrote is on the screen, and returns its exit code.
func (tm *Terminal) WaitExit() int {
	tm.t.Helper()
	tm.WaitUntil("the program exits", func(string) bool { return tm.Ended() })
	if modes, err := term.GetState(int(tm.slave.Fd())); err == nil {
		tm.restored = *modes == *tm.initialModes
	}
	tm.slave.Close()
	<-tm.drained
	return tm.ExitCode()
}

// Restored reports, after WaitExit, whether the shell would find the terminal as it left it: the same modes, the main
// screen, and a visible cursor.
func (tm *Terminal) Restored() bool {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	return tm.restored && !tm.emulator.IsAltScreen() && !tm.emulator.CursorHidden()
}

// ModesRestored is the part of [Terminal.Restored] that needs nothing to be written.
func (tm *Terminal) ModesRestored() bool { return tm.restored }

// Screen is the visible text, without styles or trailing blanks.
func (tm *Terminal) Screen() string {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	return strings.TrimRight(tm.emulator.String(), " \n")
}

// Inspect calls f with the emulator, for cells and their styles.
func (tm *Terminal) Inspect(f func(*vt.Emulator)) {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	f(tm.emulator)
}

// Raw is every byte that the program has written.
func (tm *Terminal) Raw() []byte {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	return bytes.Clone(tm.raw.Bytes())
}

func (tm *Terminal) check(action string, err error) {
	tm.t.Helper()
	if err != nil {
		tm.t.Fatalf("%s: %v", action, err)
	}
}
