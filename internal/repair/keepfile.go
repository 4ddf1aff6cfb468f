package repair

import (
	"bufio"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"unicode/utf8"

	"lagtop/internal/report"
	"lagtop/model"
)

// keptVersion changes when a reader of the old lines would misread the new.
const keptVersion = 1

// keptRecord is one line of a file of skipped records. Bytes are a string if they
// are UTF-8, and otherwise base64, as their format says; null stays null.
type keptRecord struct {
	Version     int          `json:"version"`
	Group       string       `json:"group"`
	Topic       string       `json:"topic"`
	Partition   int32        `json:"partition"`
	Offset      int64        `json:"offset"`
	Timestamp   int64        `json:"timestamp"`
	Key         *string      `json:"key"`
	KeyFormat   string       `json:"key_format,omitempty"`
	Value       *string      `json:"value"`
	ValueFormat string       `json:"value_format,omitempty"`
	Headers     []keptHeader `json:"headers"`
}

type keptHeader struct {
	Key         *string `json:"key"`
	KeyFormat   string  `json:"key_format,omitempty"`
	Value       *string `json:"value"`
	ValueFormat string  `json:"value_format,omitempty"`
}

func exactly(bytes []byte) (text *string, format string) {
	switch {
	case bytes == nil:
		return nil, ""
	case utf8.Valid(bytes):
		return new(string(bytes)), "text"
	}
	return new(base64.StdEncoding.EncodeToString(bytes)), "base64"
}

// fileKeeper writes records to a private file, a JSON object a line.
type fileKeeper struct {
	file   *os.File
	buffer *bufio.Writer
	group  string
}

// openFile never touches a file that exists, unless this change made it and has more to add.
func openFile(path, group string, ours bool) (keeper, error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if ours {
		flags = os.O_WRONLY | os.O_APPEND
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	return &fileKeeper{file, bufio.NewWriter(file), group}, nil
}

func (k *fileKeeper) keep(r *model.Record) error {
	line := keptRecord{
		Version: keptVersion, Group: k.group, Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Timestamp: r.Timestamp,
		Headers: make([]keptHeader, len(r.Headers)),
	}
	line.Key, line.KeyFormat = exactly(r.Key)
	line.Value, line.ValueFormat = exactly(r.Value)
	for i, header := range r.Headers {
		kept := &line.Headers[i]
		kept.Key, kept.KeyFormat = exactly(header.Key)
		kept.Value, kept.ValueFormat = exactly(header.Value)
	}
	return report.WriteJSON(k.buffer, line)
}

func (k *fileKeeper) secure() error {
	dir, err := os.Open(filepath.Dir(k.file.Name()))
	if err != nil {
		return err
	}
	return errors.Join(k.buffer.Flush(), k.file.Sync(), dir.Sync(), dir.Close())
}

func (k *fileKeeper) close() { _ = k.file.Close() } // secure has reported any failure
