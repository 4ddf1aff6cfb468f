package journal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// ErrLocked means that another lagtop, or another change in this one, holds the group's lock.
var ErrLocked = errors.New("another lagtop is changing this group")

// TryLock takes the lock that lets one change at a time be made to a group, among
// all that share the state directory. The system frees it if the process ends.
func (j *Journal) TryLock(group string) (unlock func(), err error) {
	dir, err := j.makeDir()
	if err != nil {
		return nil, fmt.Errorf("writing the journal: %w", err)
	}
	// A group's name may be too long for a file's. The file stays, since removing it would let two hold the lock.
	name := fmt.Sprintf(".lock-%.12x", sha256.Sum256([]byte(group)))
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("writing the journal: %w", err)
	}
	unlock = func() { _ = file.Close() } // nothing was written to it
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return unlock, nil
	}
	unlock()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, ErrLocked
	}
	return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
}
