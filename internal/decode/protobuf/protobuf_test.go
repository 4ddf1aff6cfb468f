package protobuf

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
)

func compileText(text string) (*Schema, error) {
	return Compile("main.proto", func(name string) (string, error) {
		if name != "main.proto" {
			return "", fs.ErrNotExist
		}
		return `syntax = "proto3"; package shop; ` + text, nil
	})
}

func mustCompile(t *testing.T, text string) *Schema {
	t.Helper()
	schema, err := compileText(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return schema
}

// The bytes follow Protobuf's encoding guide.
func TestValues(t *testing.T) {
	for _, c := range []struct{ imports, fields, data, want string }{
		{"", "int32 a_b = 1; string s = 2; optional bool o = 3;", "\x08\x96\x01", `{"a_b":150,"s":""}`},
		{"", "uint64 n = 1;", "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", `{"n":18446744073709551615}`},
		{"", "enum E { A = 0; } repeated E e = 1;", "\x0a\x02\x00\x07", `{"e":["A",7]}`},
		{"", "map<string, sint32> m = 1;", "\x0a\x05\x0a\x01b\x10\x01\x0a\x03\x0a\x01a", `{"m":{"a":0,"b":-1}}`},
		{"", "", "\x08\x01", `{"@unknown":"CAE="}`},
		{"google/protobuf/timestamp.proto", "google.protobuf.Timestamp t = 1;", "\x0a\x02\x08\x01", `{"t":"1970-01-01T00:00:01Z"}`},
		{"google/protobuf/timestamp.proto", "google.protobuf.Timestamp t = 1;", "\x0a\x07\x08\x80\x80\x80\x80\x80\x20", `{"t":{"seconds":1099511627776,"nanos":0}}`},
		{"google/protobuf/any.proto", "google.protobuf.Any a = 1;", "\x0a\x0a\x0a\x08x/shop.M", `{"a":{"@type":"x/shop.M"}}`},
		{"confluent/type/decimal.proto", "confluent.type.Decimal d = 1;", "\x0a\x06\x0a\x02\x04\xce\x18\x02", `{"d":12.30}`},
		{"absent/options.proto", "int32 n = 1 [(absent.rule).min = 1];", "\x08\x01", `{"n":1}`},
	} {
		text := "message M { " + c.fields + " }"
		if c.imports != "" {
			text = `import "` + c.imports + `"; ` + text
		}
		message, err := mustCompile(t, text).Message("M")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := message.Append(nil, []byte(c.data)); string(got) != c.want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, c.want)
		}
		if got, err := message.Append(nil, []byte(c.data[:len(c.data)-1])); err == nil && c.fields != "" {
			t.Errorf("%s: bytes that are cut short gave %s", text, got)
		}
	}
}

const shop = "message Ping {} message Order { map<string, int32> stock = 1; message Line {} Line line = 2; Ping ping = 3; }"

func TestTheFrameIndexesAMessage(t *testing.T) {
	schema := mustCompile(t, shop)
	for framed, want := range map[string]string{
		"\x00!":         "shop.Ping",
		"\x02\x02!":     "shop.Order",
		"\x04\x02\x00!": "shop.Order.Line", // the map's entry is not counted
		"\x02\x04!":     "the schema has no message at index [2]",
		"\x04\x02":      "no message index follows the schema id",
	} {
		path, rest, err := Indexes([]byte(framed))
		var message Message
		if err == nil {
			message, err = schema.At(path)
		}
		if err != nil && err.Error() != want || err == nil && message.Name()+string(rest) != want+"!" {
			t.Errorf("%q: got %v, %q, %v; want %s", framed, path, rest, err, want)
		}
	}
}

func TestAMessageByName(t *testing.T) {
	schema := mustCompile(t, shop)
	for name, want := range map[string]string{"": "shop.Order", "Ping": "shop.Ping", "shop.Order.Line": "shop.Order.Line"} {
		if got, err := schema.Message(name); err != nil || got.Name() != want {
			t.Errorf("%q: want %s: %v", name, want, err)
		}
	}
	if _, err := schema.Message("Pong"); err == nil || !strings.Contains(err.Error(), "only shop.Order and shop.Ping") {
		t.Errorf("got %v", err)
	}
}

func TestAMissingImportIsNamed(t *testing.T) {
	_, err := compileText(`import "money.proto"; message M { Money m = 1; }`)
	if missing, ok := errors.AsType[*MissingImportsError](err); !ok || strings.Join(missing.Names, " ") != "money.proto" {
		t.Errorf("got %v", err)
	}
}
