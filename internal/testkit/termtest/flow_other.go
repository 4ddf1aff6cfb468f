//go:build !linux

package termtest

import "golang.org/x/sys/unix"

func stopOutput(fd int) error { return unix.IoctlSetInt(fd, unix.TIOCSTOP, 0) }
