// Package rescue gives the terminal back when a goroutine panics. Go ends the
// process then without running any other goroutine's deferred calls, which
// would leave the user's shell without echo and the trace on a hidden screen.
//
// Every goroutine that may run while a screen is up begins with
//
//	defer rescue.Terminal()
package rescue

import (
	"io"
	"os"
	"sync/atomic"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// restore is global because the process has one terminal, and a panic can come from anywhere.
var restore atomic.Pointer[func()]

// Arm notes the terminal's modes, before a screen changes them, until disarm is called.
func Arm(terminal *os.File) (disarm func()) {
	fd := int(terminal.Fd())
	if modes, err := term.GetState(fd); err == nil {
		restore.Store(new(func() {
			_, _ = io.WriteString(terminal, ansi.ResetModeAltScreenSaveCursor+ansi.ResetModeBracketedPaste+ansi.ShowCursor)
			_ = term.Restore(fd, modes)
		}))
	}
	return func() { restore.Store(nil) }
}

// Terminal, when deferred, restores the terminal on a panic, which then goes on.
func Terminal() {
	if cause := recover(); cause != nil {
		Panic(cause)
	}
}

// Panic restores the terminal and panics. It is for a library's panic handler.
func Panic(cause any) {
	if restore := restore.Swap(nil); restore != nil {
		(*restore)()
	}
	panic(cause)
}
