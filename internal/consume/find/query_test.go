package find

import (
	"slices"
	"testing"

	"lagtop/internal/decode"
	"lagtop/internal/decode/registry"
	"lagtop/model"
)

const long4711 = "\x00\x00\x00\x00\x00\x00\x12\x67"

func formatsWithKey(t *testing.T, format string) *decode.Formats {
	formats, err := decode.New(t.Context(), decode.Choice{Key: format}, nil, registry.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	return formats
}

func TestAKeyMatchesAsItIsDecoded(t *testing.T) {
	for _, c := range []struct {
		typed, format, stored string
		want                  bool
	}{
		{"4711", "", "4711", true},
		{"4711", "", "47110", false},
		{"4711", "long", long4711, true},
		{"4711", "", long4711, true},
		{"4712", "long", long4711, false},
		{"4711", "int", long4711[4:], true},
		{"1633837924", "", "abcd", false}, // the same bytes, but they are text
		{"AAAAAAAAEmc=", "", long4711, true},
		{"YWJj", "", "abc", false},
		{"ord-1", "json", `"ord-1"`, true},
		{`{"id": 1}`, "", `{ "id":1 }`, true},
		{"00010203-0405-0607-0809-0a0b0c0d0e0f", "uuid", "\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f", true},
		{"", "", "", true},
	} {
		key := formatsWithKey(t, c.format).NewDecoder().Decode(t.Context(), &model.Record{Key: []byte(c.stored)}).Key
		if got := newWantedKey(c.typed).matches(key); got != c.want {
			t.Errorf("%q as %q against %q: %v", c.stored, c.format, c.typed, got)
		}
	}
	null := formatsWithKey(t, "").NewDecoder().Decode(t.Context(), &model.Record{}).Key
	if newWantedKey("").matches(null) || newWantedKey("null").matches(null) {
		t.Error("a null key matches")
	}
}

func TestALongKeyIsPartitionedByItsBytes(t *testing.T) {
	topics := []model.Topic{{Name: "orders", Leaders: make([]int32, 1000)}}
	likely := func(format string) (numbers []int32) {
		s := &Search{finder: &Finder{formats: formatsWithKey(t, format)}, key: newWantedKey("4711")}
		for _, p := range s.likelyPartitions(topics) {
			numbers = append(numbers, p.Partition)
		}
		return numbers
	}
	if text, long := likely(""), likely("long"); len(text) != 3 || len(long) != 3 || slices.Equal(text, long) {
		t.Errorf("as text %v, as a long %v", text, long)
	}
}

func TestALineIsAKeyUnlessItHasAPrefix(t *testing.T) {
	for text, key := range map[string]string{"4711": "4711", "user:7": "user:7", "header": "header", "key:header:a=b": "header:a=b"} {
		if query, err := ParseQuery(text); err != nil || query.Key != model.Some(key) {
			t.Errorf("%q: %+v, %v", text, query, err)
		}
	}
	if query, _ := ParseQuery("header:a=b=c"); len(query.Headers) != 1 || string(query.Headers[0].Value) != "b=c" || query.Key.Known {
		t.Errorf("got %+v", query)
	}
	for _, text := range []string{"", "contains:", "header:a", "filter:.["} {
		if _, err := ParseQuery(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}
