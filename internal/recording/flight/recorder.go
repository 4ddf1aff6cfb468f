package flight

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"lagtop/internal/recording"
)

// Limits say how much of a cluster's past is kept. Whole files are deleted, and never the one that is being written.
type Limits struct {
	Age   time.Duration
	Bytes int64
}

const (
	// minFiles is how many files the size is shared among, so that deleting one leaves most of the past.
	minFiles = 8
	// retryAfter is how long the recording stays stopped after a failure.
	retryAfter = 30 * time.Second
)

// Recorder writes one cluster's directory. It is for one goroutine.
type Recorder struct {
	dir    string
	header recording.Header
	limits Limits
	// lock is the directory, held against other recorders. It is nil until that could be made.
	lock *os.File

	// file is the one being written, or nil, and began is the time of its first refresh.
	file  *recording.Writer
	began time.Time
	// finished are the others, the oldest first.
	finished []fs.FileInfo

	// failure is why the recording stopped at failedAt, or nil.
	failure  error
	failedAt time.Time
}

// NewRecorder takes a directory for itself. A disk that is full is no error here: [Recorder.Add] reports that, and tries again.
func NewRecorder(dir string, header recording.Header, limits Limits) (*Recorder, error) {
	r := &Recorder{dir: dir, header: header, limits: limits}
	if err := r.takeDir(); err != nil && !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
		return nil, err
	}
	return r, nil
}

// Dir is the recorder's directory.
func (r *Recorder) Dir() string { return r.dir }

// takeDir makes the directory, again if somebody has deleted it, and finds what it holds.
func (r *Recorder) takeDir() error {
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return err
	}
	r.unlock()
	lock, err := os.Open(r.dir)
	if err != nil {
		return err
	}
	r.lock = lock
	// Where the file system has no locks, it is used without.
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		r.unlock()
		r.finished = nil
		return fmt.Errorf("another lagtop serve is recording into %s; give this one its own --state-dir", r.dir)
	}
	r.finished, err = list(r.dir)
	return err
}

func (r *Recorder) unlock() {
	if r.lock != nil {
		_ = r.lock.Close() // nothing was written to it
		r.lock = nil
	}
}

// Add records a refresh. It returns why the recording is stopped, until that has been tried again and works.
func (r *Recorder) Add(refresh recording.Refresh) error {
	isDue := r.failure == nil || refresh.Time.Sub(r.failedAt).Abs() >= retryAfter
	canBegin := refresh.Err == nil // a file begins with a snapshot
	if isDue && (r.file != nil || canBegin) {
		r.failure, r.failedAt = r.write(refresh), refresh.Time
	}
	if r.failure != nil {
		_ = r.finish() // which fails for the same reason
	}
	r.header.Midway = r.header.Midway || canBegin
	return errors.Join(r.failure, r.deleteOldest(refresh.Time))
}

func (r *Recorder) write(refresh recording.Refresh) error {
	if refresh.Err == nil && r.file != nil && r.fileIsComplete(refresh.Time) {
		if err := r.finish(); err != nil {
			return err
		}
	}
	if r.file == nil {
		if err := r.takeDir(); err != nil {
			return err
		}
		file, err := recording.Create(r.path(refresh.Time), r.header)
		if err != nil {
			return err
		}
		r.file, r.began = file, refresh.Time
	}
	return r.file.Add(refresh)
}

func (r *Recorder) path(began time.Time) string {
	return filepath.Join(r.dir, began.UTC().Format(nameLayout))
}

// span is the time that one file covers.
func (r *Recorder) span() time.Duration { return min(time.Hour, r.limits.Age) }

// hasExpired goes by a file's name, which a copy or a restore leaves as it was.
func (r *Recorder) hasExpired(file fs.FileInfo, now time.Time) bool {
	began, _ := time.Parse(nameLayout, file.Name()) // which list has checked
	return now.Sub(began.Truncate(r.span()).Add(r.span())) > r.limits.Age
}

func (r *Recorder) fileIsComplete(now time.Time) bool {
	_, err := os.Stat(r.path(r.began)) // somebody may have deleted it to make room
	return err != nil || !now.Truncate(r.span()).Equal(r.began.Truncate(r.span())) || r.file.Bytes >= r.limits.Bytes/minFiles
}

// finish closes the file that is being written, if any.
func (r *Recorder) finish() error {
	if r.file == nil {
		return nil
	}
	err := r.file.Close()
	if info, statErr := os.Stat(r.path(r.began)); statErr == nil {
		r.finished = append(r.finished, info)
	}
	r.file = nil
	return err
}

func (r *Recorder) deleteOldest(now time.Time) error {
	for len(r.finished) > 0 && (r.Bytes() > r.limits.Bytes || r.hasExpired(r.finished[0], now)) {
		if err := os.Remove(filepath.Join(r.dir, r.finished[0].Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		r.finished = slices.Delete(r.finished, 0, 1)
	}
	return nil
}

// Bytes is the size of all the recordings.
func (r *Recorder) Bytes() (total int64) {
	if r.file != nil {
		total = r.file.Bytes
	}
	for _, info := range r.finished {
		total += info.Size()
	}
	return total
}

// Close finishes the file and frees the directory.
func (r *Recorder) Close() error {
	defer r.unlock()
	return r.finish()
}
