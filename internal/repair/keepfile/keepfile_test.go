package keepfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lagtop/model"
)

// releasedRecords are those of which testdata/a315815.jsonl is the first release's copy.
func releasedRecords() (records []model.Record) {
	headers := []model.Header{{Key: []byte("h"), Value: []byte("v")}, {Key: []byte("n")}}
	for offset, value := range []string{"a", "\xff\x1b", "c <é>", "d"} {
		records = append(records, model.Record{
			TopicPartition: model.TopicPartition{Topic: "orders"}, Offset: int64(offset), Timestamp: 1798726243808, Value: []byte(value), Headers: headers,
		})
	}
	second := model.TopicPartition{Topic: "orders", Partition: 1}
	return append(records,
		model.Record{TopicPartition: second, Timestamp: 1798726243849, Key: []byte("k"), Value: []byte("e")},
		model.Record{TopicPartition: second, Offset: 1, Timestamp: 1798726243849, Key: []byte{}, Value: []byte("f")})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "kept.jsonl")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAFileThatWasCutAnywhereIsCompletedToTheReleasedFormat(t *testing.T) {
	whole := read(t, "testdata/a315815.jsonl")
	firstLine := strings.IndexByte(whole, '\n')
	for _, size := range []int{0, 5, 100, firstLine, firstLine + 1, firstLine + 2, len(whole) / 2, len(whole) - 1, len(whole)} {
		path := fileWith(t, whole[:size])
		w, err := Resume(path, "billing")
		must(t, err)
		for _, record := range releasedRecords() {
			must(t, w.Write(t.Context(), &record))
		}
		must(t, w.Flush(t.Context()))
		w.Close()
		if got := read(t, path); got != whole {
			t.Errorf("from %d bytes:\n%s", size, got)
		}
	}
}

func TestAnyOtherFileIsLeftAlone(t *testing.T) {
	whole := read(t, "testdata/a315815.jsonl")
	for _, content := range []string{"x", "notes\n", "{}\n", whole + "notes", strings.ReplaceAll(whole, "billing", "other")} {
		path := fileWith(t, content)
		for _, open := range []func(path, group string) (*Writer, error){Create, Resume} {
			if _, err := open(path, "billing"); err == nil || read(t, path) != content {
				t.Errorf("%.20q was taken for a copy: %v", content, err)
			}
		}
	}
}

func TestDiscardRemovesOnlyWhatThisWriterCopied(t *testing.T) {
	whole := read(t, "testdata/a315815.jsonl")
	for content, stays := range map[string]bool{"": false, whole: true} {
		path := fileWith(t, content)
		w, err := Resume(path, "billing")
		must(t, err)
		said := w.Discard()
		w.Close()
		if _, err := os.Stat(path); (err == nil) != stays || strings.Contains(said, "stays") != stays {
			t.Errorf("said %q, and the file gives %v", said, err)
		}
	}
}

func TestAFileHasOneWriterAndMustStayInPlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "kept.jsonl")
	w, err := Create(path, "billing")
	must(t, err)
	defer w.Close()
	if _, err := Resume(path, "billing"); err == nil {
		t.Error("a second writer got the file")
	}
	must(t, os.Remove(path))
	if w.Flush(t.Context()) == nil {
		t.Error("a removed file counts as a copy")
	}
}
