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
		{"confluent/type/variant.proto", "confluent.type.Variant v = 1;", "\x0a\x03\x12\x01a", `{"v":{"metadata":"","value":"YQ=="}}`},
		{"confluent/meta.proto", `confluent.Rule r = 1 [(confluent.field_meta) = { tags: ["PII"] }];`, "\x0a\x03\x0a\x01a", `{"r":{"name":"a","doc":"","expr":"","sql":""}}`},
		{"", "option from_another_release = true; int32 n = 1;", "\x08\x01", `{"n":1}`},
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

func decodeAt(schema *Schema, path []int64, data string) string {
	message, err := schema.At(path)
	if err != nil {
		return err.Error()
	}
	document, err := message.Append(nil, []byte(data))
	if err != nil {
		return err.Error()
	}
	return string(document)
}

func TestAMapEntryThatIsWrittenOut(t *testing.T) {
	// The last is how Confluent's own parser names an entry.
	for _, typeName := range []string{".shop.Basket.CountsEntry", "shop.Basket.CountsEntry", "CountsEntry", "countsEntry"} {
		schema := mustCompile(t, `message Basket {
			repeated `+typeName+` counts = 1;
			map<string, bool> flags = 2;
			message `+typeName[strings.LastIndexByte(typeName, '.')+1:]+` { option map_entry = true; string key = 1; int32 value = 2; }
			message Coupon {
				repeated UsedBy2Entry used_by2 = 1;
				message UsedBy2Entry { option map_entry = true; optional int32 key = 1; Coupon value = 2; }
			}
		}`)
		if got := decodeAt(schema, []int64{0}, "\x0a\x07\x0a\x03tea\x10\x02"); got != `{"counts":{"tea":2},"flags":{}}` {
			t.Errorf("%s: got %s", typeName, got)
		}
		if got := decodeAt(schema, []int64{0, 1}, "\x0a\x04\x08\x07\x12\x00"); got != `{"used_by2":{"7":{"used_by2":{}}}}` {
			t.Errorf("%s: the written entry should count in the index, and that of map<> not; got %s", typeName, got)
		}
	}
	if _, err := compileText("message M { message E { option map_entry = true; } int32 a = 1; int32 b = 1; }"); err == nil || !strings.Contains(err.Error(), "main.proto:1:") {
		t.Errorf("another error beside an entry: %v", err)
	}
}

func TestPublicImports(t *testing.T) {
	files := map[string]string{
		"money.proto":   `package cash; message Rate {} message Money { int32 cents = 1; Rate rate = 2; }`,
		"wrapper.proto": `import public "money.proto";`,
		"user.proto":    `import "wrapper.proto"; message Order { cash.Money total = 1; }`,
		"own.proto":     `import public "money.proto"; message Own { int32 n = 1; }`,
		"known.proto":   `import public "google/type/fraction.proto";`,
	}
	for _, c := range []struct {
		main       string
		index      int64
		data, want string
	}{
		{"wrapper.proto", 1, "\x08\x05", `{"cents":5}`},
		{"user.proto", 0, "\x0a\x02\x08\x05", `{"total":{"cents":5}}`},
		{"own.proto", 0, "\x08\x05", `{"n":5}`},
		{"known.proto", 0, "\x08\x05", `{"numerator":5,"denominator":0}`},
	} {
		schema, err := Compile(c.main, func(name string) (string, error) {
			if files[name] == "" {
				return "", fs.ErrNotExist
			}
			return `syntax = "proto3"; ` + files[name], nil
		})
		if err != nil {
			t.Fatalf("%s: %v", c.main, err)
		}
		if got := decodeAt(schema, []int64{c.index}, c.data); got != c.want {
			t.Errorf("%s: got %s, want %s", c.main, got, c.want)
		}
		if _, err := schema.Message(""); err != nil {
			t.Errorf("%s, as a file: %v", c.main, err)
		}
	}
}
