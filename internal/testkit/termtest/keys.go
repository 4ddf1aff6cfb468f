package termtest

import (
	"golang.org/x/sys/unix"
)

// Keys with no letter, as an xterm sends them.
const (
	Enter     = "\r"
	Esc       = "\x1b"
	Tab       = "\t"
	Backspace = "\x7f"
	Up        = "\x1b[A"
	Down      = "\x1b[B"
	Right     = "\x1b[C"
	Left      = "\x1b[D"
	PageUp    = "\x1b[5~"
	PageDown  = "\x1b[6~"
	CtrlC     = "\x03"
	CtrlU     = "\x15"
)

// Press sends each argument when the program has read the one before, so Esc and a letter are two keys. The letters
// of one argument arrive together, as over a slow link.
func (tm *Terminal) Press(keys ...string) {
	tm.t.Helper()
	for _, key := range keys {
		_, err := tm.master.WriteString(key)
		tm.check("press a key", err)
		tm.WaitUntil("the program reads its input", func(string) bool { return tm.Ended() || !tm.inputWaits() })
	}
}

// Paste sends text as a bracketed paste.
func (tm *Terminal) Paste(text string) {
	tm.t.Helper()
	tm.Press("\x1b[200~" + text + "\x1b[201~")
}

func (tm *Terminal) inputWaits() bool {
	fds := []unix.PollFd{{Fd: int32(tm.slave.Fd()), Events: unix.POLLIN}}
	_, err := unix.Poll(fds, 0)
	return err != nil || fds[0].Revents&unix.POLLIN != 0
}
