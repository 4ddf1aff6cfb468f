package keepfile

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"lagtop/model"
)

func readAll(path string) (records []model.Record, err error) {
	err = Read(path, func(_ string, record *model.Record) error {
		records = append(records, *record)
		return nil
	})
	return records, err
}

func TestTheFirstReleasesFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	whole := read(t, "testdata/a315815.jsonl")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(whole)
	must(t, err)
	for name, content := range map[string]string{
		"as written":           whole,
		"CRLF and blank lines": strings.ReplaceAll(whole, "\n", "\r\n\r\n"),
		"a byte order mark":    "\ufeff" + whole,
		"UTF-16":               utf16,
		"indented":             strings.ReplaceAll(whole, `,"`, ",\n  \""),
		"no last line break":   strings.TrimSpace(whole),
	} {
		got, err := readAll(fileWith(t, content))
		if diff := cmp.Diff(releasedRecords(), got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestAFileThatWouldBeMisreadIsRefused(t *testing.T) {
	whole := read(t, "testdata/a315815.jsonl")
	change := func(old, text string) string { return strings.Replace(whole, old, text, 1) }
	for want, content := range map[string]string{
		"record 6: it is cut short":     whole[:len(whole)-10],
		"record 1: a newer lagtop":      change(`"version":1`, `"version":2`),
		"names no format version":       `{"topic":"orders","partition":0,"offset":1,"key":null,"value":"a"}`,
		"not a record that --keep":      "orders,0,12\n",
		"record 3: it is not UTF-8":     change("é", "\xe9"),
		"lacks its key or value":        change(`"value":"a",`, ""),
		"lacks its topic, partition or": change(`"partition":0,`, ""),
		"negative":                      change(`"offset":0`, `"offset":-1`),
		"record 2: illegal base64":      change("/xs=", "/x"),
		`"", and not text or base64`:    change(`"key":null`, `"key":"k"`),
		"cannot unmarshal object":       change(`"value":"a"`, `"value":{}`),
	} {
		if _, err := readAll(fileWith(t, content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
