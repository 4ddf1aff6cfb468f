// Package keepfile copies skipped records to a private file, a JSON object a line.
//
// A file is never overwritten. One that an unfinished change left can be resumed,
// and then ends up with each record once.
package keepfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"lagtop/internal/report"
	"lagtop/model"
)

// Writer writes one group's records. It is not safe for concurrent use.
type Writer struct {
	file   *os.File
	buffer *bufio.Writer
	group  string
	// present has the records that a resumed file came with.
	present map[recordID]bool
}

// recordID includes the time, since a topic that is created again reuses its offsets.
type recordID struct {
	model.TopicPartition
	offset, timestamp int64
}

// CheckWritable makes the directory for a file, and finds out whether files can be made in it.
func CheckWritable(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".lagtop-")
	if err != nil {
		return err
	}
	return cmp.Or(probe.Close(), os.Remove(probe.Name()))
}

// Create makes a new file, and its directory. The caller must close the writer.
func Create(path, group string) (*Writer, error) { return open(path, group, os.O_EXCL) }

// Resume is [Create] for a file that may hold some of the group's records already. It refuses any other file.
func Resume(path, group string) (*Writer, error) {
	w, err := open(path, group, 0)
	if err != nil {
		return nil, err
	}
	if err := w.readPresent(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func open(path, group string, flag int) (*Writer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE|flag, 0o600)
	if err != nil {
		return nil, err
	}
	w := &Writer{file: file, buffer: bufio.NewWriter(file), group: group, present: map[recordID]bool{}}
	// A change that is still waiting looks unfinished too. A file system without locks is no reason to refuse.
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		w.Close()
		return nil, errors.New("another lagtop is writing that file")
	}
	return w, nil
}

// readPresent notes the file's records, and cuts off a last line that was only partly written.
func (w *Writer) readPresent() error {
	lineStart := []byte(`{"version":1,"group":`)
	reader := bufio.NewReader(w.file)
	for size := int64(0); ; {
		text, err := reader.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err != nil && (bytes.HasPrefix(text, lineStart) || bytes.HasPrefix(lineStart, text)) {
			return w.file.Truncate(size)
		}
		var l line
		isRecord := err == nil && json.Unmarshal(text, &l) == nil
		if isOurs := l.Version == version && l.Group == w.group; !isRecord || !isOurs {
			return errors.New("it exists already, and is no copy of this group's records; choose another file")
		}
		w.present[recordID{model.TopicPartition{Topic: l.Topic, Partition: l.Partition}, l.Offset, l.Timestamp}] = true
		size += int64(len(text))
	}
}

// Write adds a record, unless the file came with it. It may buffer.
func (w *Writer) Write(_ context.Context, r *model.Record) error {
	if w.present[recordID{r.TopicPartition, r.Offset, r.Timestamp}] {
		return nil
	}
	return report.WriteJSON(w.buffer, lineOf(w.group, r))
}

// Flush returns once the file is on disk, under its name.
func (w *Writer) Flush(context.Context) error {
	dir, err := os.Open(filepath.Dir(w.file.Name()))
	if err != nil {
		return err
	}
	if err := cmp.Or(w.buffer.Flush(), w.file.Sync(), dir.Sync(), dir.Close()); err != nil {
		return err
	}
	if !w.stillAtPath() {
		return errors.New("the file was removed or replaced while it was written")
	}
	return nil
}

func (w *Writer) stillAtPath() bool {
	opened, openedErr := w.file.Stat()
	named, namedErr := os.Lstat(w.file.Name())
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

// Discard removes the file, and says so in a sentence. One that came with
// records stays, since the change that wrote them may have skipped them.
func (w *Writer) Discard() string {
	path := w.file.Name()
	switch {
	case !w.stillAtPath():
		return ""
	case len(w.present) == 0 && os.Remove(path) == nil:
		return fmt.Sprintf("The copy in %s was removed, since no record was skipped.", path)
	}
	return fmt.Sprintf("An unfinished copy stays in %s; another try completes it.", path)
}

// Close frees the file.
func (w *Writer) Close() { _ = w.file.Close() } // Flush has reported any failure
