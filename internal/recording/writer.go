package recording

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// A whole snapshot is written this often, which is the most that a damaged block can cost.
const wholeEvery, wholeEveryRefreshes = 5 * time.Minute, 150

// Writer makes a recording. Each refresh reaches the file as it is added.
type Writer struct {
	file    *os.File
	encoder encoder
	// wholeAt and wholeIndex are those of the last whole snapshot.
	wholeAt    time.Time
	wholeIndex int
	// Refreshes and Bytes count what has been written.
	Refreshes int
	Bytes     int64
}

// Create starts a file that only its owner can read. It fails if anything has that name, even a link to nowhere.
func Create(path string, header Header) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists, and a recording is never written over a file; choose another name", path)
	} else if err != nil {
		return nil, err
	}
	w := &Writer{file: file}
	preamble, err := w.encoder.preamble(header)
	if err == nil {
		err = w.write(preamble, 0)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Add appends a refresh. After an error, the file still holds those before it, and nothing more may be added.
func (w *Writer) Add(r Refresh) error {
	if w.Refreshes == maxRefreshes {
		return fmt.Errorf("a recording holds at most %d refreshes", maxRefreshes)
	}
	wholeIsDue := r.Time.Sub(w.wholeAt).Abs() >= wholeEvery || w.Refreshes-w.wholeIndex >= wholeEveryRefreshes
	if wholeIsDue && r.Err == nil {
		w.encoder.last, w.wholeAt, w.wholeIndex = nil, r.Time, w.Refreshes
	}
	block, err := w.encoder.refresh(r)
	if err != nil {
		return err
	}
	return w.write(block, 1)
}

func (w *Writer) write(data []byte, refreshes int) error {
	if _, err := w.file.Write(data); err != nil {
		return err
	}
	w.Refreshes, w.Bytes = w.Refreshes+refreshes, w.Bytes+int64(len(data))
	return nil
}

// Close puts the file on the disk, or removes it if it holds no refresh.
func (w *Writer) Close() error {
	if w.Refreshes == 0 {
		return errors.Join(w.file.Close(), os.Remove(w.file.Name()))
	}
	return errors.Join(w.file.Sync(), w.file.Close())
}
