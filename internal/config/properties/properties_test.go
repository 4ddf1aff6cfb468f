package properties

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestJava(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []Entry
	}{
		"each separator":               {"a=1\nb : 2\nc 3\nd\ne==5", []Entry{{"a", "1", 1}, {"b", "2", 2}, {"c", "3", 3}, {"d", "", 4}, {"e", "=5", 5}}},
		"comments, never continued":    {"# a=1 \\\nb=2\n  ! c=3\n\nd=#4", []Entry{{"b", "2", 2}, {"d", "#4", 5}}},
		"continued, with each ending":  {"a=1 \\\r\n   2\\\r 3\\\n#4\r\nb=5", []Entry{{"a", "1 23#4", 1}, {"b", "5", 5}}},
		"a backslash at the very end":  {`a=1\`, []Entry{{"a", "1", 1}}},
		"an escaped backslash":         {"a=C:\\\\dir\\\\\nb=2", []Entry{{"a", `C:\dir\`, 1}, {"b", "2", 2}}},
		"escapes":                      {`a\ b\=c=\t\n\q\u00e9\uD83D\uDE00`, []Entry{{"a b=c", "\t\nqé😀", 1}}},
		"no reference is expanded":     {"a=${b}\nb=${", []Entry{{"a", "${b}", 1}, {"b", "${", 2}}},
		"the later of two":             {"a=1\n a=2", []Entry{{"a", "2", 2}}},
		"bytes are ISO 8859-1":         {"a=\xe9", []Entry{{"a", "é", 1}}},
		"trailing spaces are retained": {"a = 1  ", []Entry{{"a", "1  ", 1}}},
	} {
		got, err := Java([]byte(c.text))
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestABadLineIsNamedAndNeverQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"a=1\npassword=hunter\\user": `line 2 has \u without`,
		"a=1\r\n=hunter":             "line 2 has a value and no key",
	} {
		if _, err := Java([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLibrdkafkaHasNoEscapes(t *testing.T) {
	got := Librdkafka([]byte("# title\r\n sasl.password = a\\b=c\\ \r\n\r\nb=2"))
	if diff := cmp.Diff([]Entry{{"sasl.password", `a\b=c\`, 2}, {"b", "2", 4}}, got); diff != "" {
		t.Error(diff)
	}
}

// FuzzJava reads any text without a crash, and reads back that text escaped as a value.
func FuzzJava(f *testing.F) {
	for _, seed := range []string{"a=1\\\r\n 2", `\u12`, "\\\n\\", `k\`, "é😀 :="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Java([]byte(text))
		_, _ = JavaUTF8([]byte(text))
		Librdkafka([]byte(text))
		if !utf8.ValidString(text) {
			return
		}
		escaped := []byte("key=")
		for _, r := range text {
			for _, unit := range utf16.AppendRune(nil, r) {
				escaped = fmt.Appendf(escaped, `\u%04x`, unit)
			}
			escaped = append(escaped, "\\\r\n "...)
		}
		if got, err := Java(escaped); err != nil || len(got) != 1 || got[0].Value != text {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
