package conn

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// newTextFile returns a file with the text, whose Name can be opened while the file is referenced.
// It is in memory, so it needs no writable directory and leaves nothing behind.
func newTextFile(text string) (*os.File, error) {
	fd, err := unix.MemfdCreate("lagtop", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), fmt.Sprint("/proc/self/fd/", fd))
	_, err = file.WriteString(text)
	return file, err
}
