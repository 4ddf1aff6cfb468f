//go:build unix

package config

import (
	"os/exec"
	"syscall"
)

// detach gives a command no terminal to draw on or prompt at, and has cancellation end its children too.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
