package stream

import (
	"strings"
	"testing"

	"lagtop/internal/decode"
	"lagtop/model"
)

func FuzzLayouts(f *testing.F) {
	for _, seed := range []string{`%t/%p@%o %K:%k %S:%s%R [%h] %T\n`, `%%\\\x4`, `\x`, `%`} {
		f.Add(seed)
	}
	escape := &decode.Field{Data: []byte("\x1bc"), Raw: []byte("\x1bc")}
	record := &decode.Record{Record: &model.Record{Headers: []model.Header{{Key: escape.Raw}}}, Key: escape, Value: escape}
	f.Fuzz(func(t *testing.T, text string) {
		layout, err := ParseLayout(text)
		if err != nil {
			return
		}
		var own int
		for _, part := range layout.parts {
			own += strings.Count(part.text, "\x1b")
		}
		if got := string(layout.append(nil, record, true)); strings.Count(got, "\x1b") != own {
			t.Errorf("%q lets a record's escape reach the terminal: %q", text, got)
		}
	})
}

func TestEscapesInALayout(t *testing.T) {
	layout, err := ParseLayout(`100%% \\ \x41\t%o\r\n`)
	if err != nil {
		t.Fatal(err)
	}
	if got := layout.append(nil, &decode.Record{Record: &model.Record{Offset: 7}}, false); string(got) != "100% \\ A\t7\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestALayoutNeedsOnlyTheFieldsThatItPrints(t *testing.T) {
	for text, want := range map[string]decode.Fields{"%o %h k s %%k": 0, "%K": decode.Key, "%R": decode.Value, "%k=%s": decode.KeyAndValue} {
		if got := must(ParseLayout(text)).fields(); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}
