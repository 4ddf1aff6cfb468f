package filter

import (
	"context"
	"errors"
	"strings"
	"testing"

	"lagtop/internal/decode"
	"lagtop/internal/decode/registry"
	"lagtop/model"
)

func order(t *testing.T, value string, fields decode.Fields) *decode.Record {
	formats, err := decode.New(t.Context(), decode.Choice{}, nil, registry.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	headers := []model.Header{{Key: []byte("source"), Value: []byte("web")}, {Key: []byte("source"), Value: []byte("import")}}
	return formats.NewDecoder().Only(fields).Peek(&model.Record{Offset: 3, Key: []byte("total"), Value: []byte(value), Headers: headers})
}

func parse(t *testing.T, text string) *Filter {
	f, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// Each expression holds, with only the fields decoded that it asks for.
func TestAFilterAsksForTheFieldsThatItReads(t *testing.T) {
	for text, want := range map[string]decode.Fields{
		`.offset == 3 and header("source") == "import"`: 0,
		`.value.total > 100`:                            decode.Value,
		`.value.id == 9007199254740993`:                 decode.Value,
		`.value | .key == null and has("total")`:        decode.Value,
		`([.value.items[]] | add) == -(-3)`:             decode.Value,
		`.key_format == "text"`:                         decode.Key,
		`.value[.key] == 150`:                           decode.KeyAndValue,
		`.value."\(.key)" == 150`:                       decode.KeyAndValue,
		`.value as $v | $v[.key]`:                       decode.KeyAndValue,
		`.offset = 1 | .key == "total"`:                 decode.KeyAndValue,
		`.["key"] == "total"`:                           decode.KeyAndValue,
		`select(.offset) | .key == "total"`:             decode.KeyAndValue,
		`tostring | contains("\"key\":\"total\"")`:      decode.KeyAndValue,
		`.. == "total"`:                                 decode.KeyAndValue,
		`def header($n): .key; header(1) == "total"`:    decode.KeyAndValue,
	} {
		f := parse(t, text)
		matches, err := f.Match(t.Context(), order(t, `{"id":9007199254740993,"total":150,"items":[1,2]}`, f.Fields()))
		if f.Fields() != want || !matches || err != nil {
			t.Errorf("%s: fields %d, want %d; matches %t, %v", text, f.Fields(), want, matches, err)
		}
	}
}

func TestFalseAndNullDoNotMatch(t *testing.T) {
	t.Setenv("SECRET", "x")
	for text, want := range map[string]bool{"false": false, "null": false, "empty": false, "false, 0": true, `header("none")`: false, "$ENV.SECRET": false} {
		if got, err := parse(t, text).Match(t.Context(), order(t, "{}", decode.KeyAndValue)); got != want || err != nil {
			t.Errorf("%s: got %t, %v", text, got, err)
		}
	}
}

func TestAnErrorKeepsOnlyARecordThatDidNotDecode(t *testing.T) {
	for value, want := range map[string]bool{"text": false, "\xff": true} {
		got, err := parse(t, ".value.total").Match(t.Context(), order(t, value, decode.KeyAndValue))
		if _, failed := errors.AsType[Failure](err); got != want || !failed {
			t.Errorf("%q: got %t, %v", value, got, err)
		}
	}
}

func TestAnEndlessExpressionEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := parse(t, "last(repeat(1))").Match(ctx, order(t, "{}", 0)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestABadExpressionIsExplained(t *testing.T) {
	for text, want := range map[string]string{".value >": "at character", "status == failed": "write, for example"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
