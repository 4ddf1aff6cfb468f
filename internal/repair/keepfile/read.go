package keepfile

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lagtop/model"
)

// Read calls each with every record of a file, and the group that skipped it, until each returns an error.
// The file may have been through an editor or jq. It must be a regular one, which can be read again.
func Read(path string, each func(group string, record *model.Record) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; it is read twice, so save the records first", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	decoder := json.NewDecoder(bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop))))
	for number := 1; ; number++ {
		group, record, err := readLine(decoder)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s, record %d: %w", path, number, err)
		}
		if err := each(group, &record); err != nil {
			return err
		}
	}
}

// checkedLine is a line in which a missing field can be told from zero or null.
type checkedLine struct {
	line
	Partition *int32   `json:"partition"`
	Offset    *int64   `json:"offset"`
	Key       nullable `json:"key"`
	Value     nullable `json:"value"`
}

type nullable struct {
	present bool
	text    *string
}

func (n *nullable) UnmarshalJSON(data []byte) error {
	n.present = true
	return json.Unmarshal(data, &n.text)
}

var errOtherFile = errors.New("it is not a record that --keep or the key S saved")

func readLine(decoder *json.Decoder) (group string, _ model.Record, _ error) {
	var text json.RawMessage
	switch err := decoder.Decode(&text); {
	case errors.Is(err, io.EOF):
		return "", model.Record{}, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "", model.Record{}, errors.New("it is cut short; if a skip was interrupted, running it again completes the file")
	case err != nil:
		return "", model.Record{}, fmt.Errorf("%w: %w", errOtherFile, err)
	case !utf8.Valid(text):
		return "", model.Record{}, errors.New("it is not UTF-8, so its bytes have changed since it was saved")
	}
	var l checkedLine
	switch err := json.Unmarshal(text, &l); {
	case l.Version > version:
		return "", model.Record{}, fmt.Errorf("a newer lagtop wrote it, in format %d", l.Version)
	case l.Version < 1:
		return "", model.Record{}, fmt.Errorf("%w: it names no format version", errOtherFile)
	case err != nil:
		return "", model.Record{}, err
	}
	record, err := l.record()
	return l.Group, record, err
}

func (l *checkedLine) record() (model.Record, error) {
	switch {
	case l.Topic == "" || l.Partition == nil || l.Offset == nil:
		return model.Record{}, errors.New("it lacks its topic, partition or offset")
	case *l.Partition < 0 || *l.Offset < 0:
		return model.Record{}, errors.New("its partition or offset is negative")
	case !l.Key.present || !l.Value.present:
		return model.Record{}, errors.New("it lacks its key or value; write null for none")
	}
	var failure error
	decode := func(text *string, format string) []byte {
		bytes, err := decodeBytes(text, format)
		failure = errors.Join(failure, err)
		return bytes
	}
	r := model.Record{
		TopicPartition: model.TopicPartition{Topic: l.Topic, Partition: *l.Partition}, Offset: *l.Offset, Timestamp: l.Timestamp,
		Key: decode(l.Key.text, l.KeyFormat), Value: decode(l.Value.text, l.ValueFormat),
	}
	for _, h := range l.Headers {
		if h.Key == nil {
			return model.Record{}, errors.New("one of its headers has no key")
		}
		r.Headers = append(r.Headers, model.Header{Key: decode(h.Key, h.KeyFormat), Value: decode(h.Value, h.ValueFormat)})
	}
	return r, failure
}

func decodeBytes(text *string, format string) ([]byte, error) {
	switch {
	case text == nil:
		return nil, nil
	case format == "text":
		return []byte(*text), nil
	case format == "base64":
		return base64.StdEncoding.DecodeString(*text)
	}
	return nil, fmt.Errorf("a format in it is %q, and not text or base64", format)
}
