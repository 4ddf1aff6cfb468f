package jsontext

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"testing"
	"unicode"
	"unicode/utf8"
)

func parse(t *testing.T, document []byte) (value any) {
	parser := json.NewDecoder(bytes.NewReader(document))
	parser.UseNumber()
	if err := parser.Decode(&value); err != nil {
		t.Fatalf("%q: %v", document, err)
	}
	return value
}

// FuzzAgainstTheStandardLibrary takes any bytes as a document, and as a string.
func FuzzAgainstTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		` { "a" : [1, -0.5e+3, true, null, "\u00e9\n", {}] }`, "\"\u009b\x7f\u202e\"", `[01]`, `{"a":1,}`, `"\x"`, "\"\xff\"", "1\x05", `[1.]`, "12345678\"\\\x1b",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		compact, valid := Compact([]byte(" "), data)
		if valid != (json.Valid(data) && utf8.Valid(data)) && len(data) < MaxDepth {
			t.Fatalf("%q is valid: %t", data, valid)
		}
		if valid && (!json.Valid(compact) || !reflect.DeepEqual(Value(compact[1:]), parse(t, data))) || !valid && string(compact) != " " {
			t.Fatalf("%q became %q", data, compact)
		}
		var quoted []byte
		if utf8.Valid(data) {
			if quoted = String(nil, data); parse(t, quoted) != string(data) {
				t.Fatalf("%q became %q", data, quoted)
			}
		}
		if bytes.ContainsFunc(append(compact, quoted...), unicode.IsControl) {
			t.Fatalf("a terminal would act on %q or %q", compact, quoted)
		}
	})
}

func TestNumbers(t *testing.T) {
	for want, got := range map[string][]byte{
		"0.1":         Float(nil, float64(float32(0.1)), 32),
		"1e+21":       Float(nil, 1e21, 64),
		`"-Infinity"`: Float(nil, math.Inf(-1), 64),
		"-0.01":       Decimal(nil, []byte{0xff}, 2),
		"1.28":        Decimal(nil, []byte{0, 0x80}, 2),
		"-128e3":      Decimal(nil, []byte{0x80}, -3),
		"0.0":         Decimal(nil, nil, 1),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
