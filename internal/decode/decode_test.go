package decode

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"lagtop/internal/decode/jsontext"
	"lagtop/internal/decode/registry"
	"lagtop/model"
)

const schemaDir = "../../e2e/testdata/schemas"

func decoderFor(t testing.TB, choice Choice) *Decoder {
	formats, err := New(t.Context(), choice, nil, registry.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	return formats.NewDecoder()
}

func TestFormats(t *testing.T) {
	const uuid = "123e4567-e89b-12d3-a456-426614174000"
	for _, c := range []struct{ format, raw, want string }{
		{"", " [1.0, 2]\n", "json [1.0,2]"},
		{"", "007", "text 007"},
		{"", "{not json", "text {not json"},
		{"", "\x00\x00\x00\x01", "it is neither text nor JSON"},
		{"JSON", "1e400", "json 1e400"},
		{"json", "{", "it is not JSON: unexpected end"},
		{"text", "\xff", "it is not UTF-8"},
		{"hex", "\x00\xff", "hex 00ff"},
		{"base64", "\x00\xff", "base64 AP8="},
		{"short", "\x80\x00", "short -32768"},
		{"integer", "\xff\xff\xff\xfe", "int -2"},
		{"int", "\x01", "it has 1 byte, but the format int takes 4"},
		{"long", "\x7f\xff\xff\xff\xff\xff\xff\xff", "long 9223372036854775807"},
		{"float", "\x3d\xcc\xcc\xcd", "float 0.1"},
		{"double", "\x40\x09\x21\xfb\x54\x44\x2d\x18", "double 3.141592653589793"},
		{"uuid", uuid, "uuid " + uuid},
		{"uuid", "\x12\x3e\x45\x67\xe8\x9b\x12\xd3\xa4\x56\x42\x66\x14\x17\x40\x00", "uuid " + uuid},
		{"uuid", strings.Replace(uuid, "e", "g", 1), "it is not a UUID"},
		{"json-schema", "\x00\x00\x00\x00\x07{}", "json-schema {}"},
	} {
		field := decoderFor(t, Choice{Value: c.format}).Peek(&model.Record{Value: []byte(c.raw)}).Value
		got := string(field.Format) + " " + string(field.Data)
		if field.Err != nil && field.Format == Bytes && string(field.Data) == c.raw {
			got = field.Err.Error()[:min(len(c.want), len(field.Err.Error()))]
		}
		if got != c.want {
			t.Errorf("%q as %q: got %q, want %q", c.raw, c.format, got, c.want)
		}
	}
}

func TestASchemaFileMayComeFromWindows(t *testing.T) {
	for name, c := range map[string]struct{ text, raw string }{
		"a.AVSC":  {`{"type": "record", "name": "A",` + "\n" + `"fields": [{"name": "n", "type": "int"}]}`, "\x0e"},
		"a.proto": {"syntax = \"proto3\";\n// a note\nmessage A { int32 n = 1; }\n", "\x08\x07"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), []byte("\ufeff"+strings.ReplaceAll(c.text, "\n", "\r\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := decoderFor(t, Choice{Value: name, Dir: dir}).Peek(&model.Record{Value: []byte(c.raw)}).Value; string(got.Data) != `{"n":7}` {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

// FuzzRecords holds that any bytes, in any format, print as one line of JSON and are kept if they do not decode.
func FuzzRecords(f *testing.F) {
	for _, name := range []string{"order.avro", "order.pb", "order-framed.pb", "money.avsc"} {
		seed, err := os.ReadFile(filepath.Join(schemaDir, name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
	var decoders []*Decoder
	for _, format := range []string{"auto", "json", "text", "double", "uuid", "json-schema", "order.avsc,money.avsc", "shop/order.proto#Order"} {
		decoders = append(decoders, decoderFor(f, Choice{Value: format, Dir: schemaDir}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, decoder := range decoders {
			record := decoder.Peek(&model.Record{Key: data, Value: data, Headers: []model.Header{{Key: data, Value: data}, {Key: []byte("__key_schema_id"), Value: data}}})
			if line := record.AppendJSON(nil); !json.Valid(line) || jsontext.Value(line) == nil || bytes.ContainsFunc(line, unicode.IsControl) {
				t.Fatalf("%q", line)
			}
			if record.Value.Err != nil && !bytes.Equal(record.Value.Data, data) {
				t.Fatalf("%+v", record.Value)
			}
		}
	})
}
