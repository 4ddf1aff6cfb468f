package window

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"lagtop/internal/decode"
	"lagtop/internal/decode/registry"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
	"lagtop/model/consumer"
)

func TestTextIsFoundAsItIsShown(t *testing.T) {
	dir := t.TempDir()
	for name, schema := range map[string]string{
		"order.avsc":  `{"type":"record","name":"Order","fields":[{"name":"total","type":"long"}]}`,
		"order.proto": `syntax = "proto3"; message Order { int32 total = 1; }`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(schema), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	value := func(text string) model.Record { return model.Record{Key: []byte("k"), Value: []byte(text)} }
	for name, c := range map[string]struct {
		format        string
		record        model.Record
		hex           bool
		found, missed []string
	}{
		"Avro":      {"order.avsc", value("\xa4\x13"), false, []string{"total", "1234", `"total":1234`, `"total": 1234`}, []string{"1235", "Total"}},
		"Protobuf":  {"order.proto", value("\x08\xd2\x09"), false, []string{"total", "1234"}, []string{"d2 09"}},
		"a long":    {"long", value("\x00\x00\x00\x00\x00\x00\x04\xd2"), false, []string{"1234"}, []string{"04d2"}},
		"as hex":    {"hex", value("AB"), false, []string{"4142", "AB"}, []string{"4143"}},
		"binary":    {"", value("\x00\xff\x10word"), false, []string{"00 ff 10", "FF10", "word"}, []string{"ff 11", "f1"}},
		"hex view":  {"", value("AB"), true, []string{"41 42", "ab"}, []string{"42 41"}},
		"text view": {"", value("AB"), false, []string{"ab", "AB"}, []string{"41 42", "Ab", "(null)"}},
		"JSON":      {"", value(`{ "a" : [1,  2], "b": "x, y" }`), false, []string{`"a":[1,2]`, `"a": [1, 2]`, `"a" : [`, "x, y"}, []string{`"a":2`}},
		"controls":  {"", value("a\tb\x1b"), false, []string{`a\tb\x1b`}, []string{`\n`}},
		"null":      {"", model.Record{Key: []byte{}}, false, []string{"(null)", "(empty)"}, []string{"nul"}},
		"a header":  {"", model.Record{Headers: []model.Header{{Key: []byte("trace"), Value: []byte("7f")}}}, false, []string{"trace", "7f", "trace=7f"}, []string{"trace=8"}},
	} {
		formats, err := decode.New(t.Context(), decode.Choice{Value: c.format, Dir: dir}, nil, registry.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		for want, texts := range map[verdict][]string{hit: c.found, miss: c.missed} {
			for _, text := range texts {
				if got := newMatcher(consumer.Query{Text: text, Hex: c.hex}, formats.NewDecoder()).test(&c.record); got != want {
					t.Errorf("%s: found %q: %v", name, text, got == hit)
				}
			}
		}
	}
}

func TestASearchGoesDownToTheEndAndUpToTheTop(t *testing.T) {
	r := newRig(t)
	topic := r.kafka.Topic(t, 1)
	records := kafkatest.Records(topic, 0, 2000)
	for i, record := range records {
		record.Value = binary.BigEndian.AppendUint64(nil, uint64(70_000+i))
	}
	r.kafka.Produce(t, records...)
	r.choice.Value = "long"
	r.open(topic)
	find := func(query consumer.Query, offset int64) int64 {
		t.Helper()
		hits := r.State().Search.Hits
		r.Search(query)
		state := r.until("it is found", func(s *consumer.State) bool { return s.Search.Hits > hits })
		if e := state.Entries[consumer.Find(state.Entries, state.Search.Found)]; e.Offset != offset {
			t.Errorf("%q was found at %d", query.Text, e.Offset)
		}
		return state.Search.Found
	}
	seq := find(consumer.Query{Text: "71500"}, 1500)
	find(consumer.Query{Text: "7001", From: seq, Up: true}, 19)
	r.Search(consumer.Query{Text: "71500", From: seq + 1})
	r.until("the end is reached", func(s *consumer.State) bool { return hasNote(s, "is not in the 499 records from here to the end") })
	r.Search(consumer.Query{Text: "71500", From: seq - 1, Up: true})
	r.until("the top is reached", func(s *consumer.State) bool { return hasNote(s, "is not in the 1,500 records above") })
}
