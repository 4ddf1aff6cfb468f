package journal

import (
	"os"
	"time"
)

// Modified is when an entry was last saved, or zero if there is no journal. It reads no entry.
func (j *Journal) Modified() time.Time {
	dir, err := j.dir()
	if err != nil {
		return time.Time{}
	}
	info, err := os.Stat(dir)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
