package avro

import (
	"strings"
	"testing"
)

func read(t *testing.T, schema, data string, others ...string) (string, error) {
	t.Helper()
	parsed, err := Parse(schema, others...)
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	document, err := parsed.Append(nil, []byte(data))
	return string(document), err
}

const linkedList = `{"type": "record", "name": "L", "fields": [{"name": "next", "type": ["null", "L"]}]}`

// The bytes follow the specification's binary encoding.
func TestValues(t *testing.T) {
	for _, c := range []struct{ schema, data, want string }{
		{`"long"`, "\x7f", "-64"},
		{`"long"`, "\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01", "9223372036854775807"},
		{`"float"`, "\x00\x00\xc0\x7f", `"NaN"`},
		{`"string"`, "\x04\x1b\"", `"\u001b\""`},
		{`["null", "string"]`, "\x02\x02a", `"a"`},
		{`{"type": "enum", "name": "E", "symbols": ["A", "B"]}`, "\x02", `"B"`},
		{`{"type": "array", "items": "long"}`, "\x04\x06\x36\x00", "[3,27]"},
		{`{"type": "array", "items": "long"}`, "\x01\x02\x06\x02\x36\x00", "[3,27]"}, // two blocks, the first with its size
		{`{"type": "map", "values": "boolean"}`, "\x04\x02b\x01\x02a\x00\x00", `{"b":true,"a":false}`},
		{`{"type": "fixed", "name": "F", "size": 2}`, "\x00\xff", `"AP8="`},
		{`{"type": "fixed", "name": "F", "size": 2, "logicalType": "decimal", "precision": 4, "scale": 2}`, "\xfb\x32", "-12.30"},
		{`{"type": "int", "logicalType": "date"}`, "\x01", `"1969-12-31"`},
		{`{"type": "int", "logicalType": "time-millis"}`, "\x01", "-1"},
		{`{"type": "long", "logicalType": "timestamp-micros"}`, "\x02", `"1970-01-01T00:00:00.000001Z"`},
		{`{"type": "long", "logicalType": "timestamp-millis"}`, "\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01", "9223372036854775807"},
		{linkedList, "\x02\x00", `{"next":{"next":null}}`},
	} {
		if got, err := read(t, c.schema, c.data); got != c.want || err != nil {
			t.Errorf("%q as %s: got %s, %v; want %s", c.data, c.schema, got, err, c.want)
		}
	}
}

func TestBytesThatDoNotFit(t *testing.T) {
	for _, c := range []struct{ schema, data, want string }{
		{`"int"`, "\x02\x02", "1 byte left over"},
		{`"int"`, "\x80\x80\x80\x80\x10", "more than 32 bits"},
		{`"boolean"`, "\x02", "neither 0 nor 1"},
		{`"string"`, "\x01", "a length is negative"},
		{`"string"`, "\x02\xff", "not UTF-8"},
		{`["null", "int"]`, "\x04", "no union branch number 2"},
		{linkedList, "\x02", "in the field next, the bytes end too early"},
		{linkedList, strings.Repeat("\x02", 2000), "too deep"},
		{`{"type": "array", "items": "null"}`, "\xfe\xff\xff\xff\x0f", "too large for so few bytes"},
	} {
		if got, err := read(t, c.schema, c.data); got != "" || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20q as %s: got %.20s, %v; want %s", c.data, c.schema, got, err, c.want)
		}
	}
}

func TestTypesFromOtherSchemasInAnyOrder(t *testing.T) {
	const (
		order    = `{"type": "record", "name": "shop.Order", "fields": [{"name": "total", "type": "Money"}]}`
		money    = `{"type": "record", "name": "shop.Money", "fields": [{"name": "in", "type": "iso.Currency"}]}`
		currency = `{"type": "enum", "name": "iso.Currency", "symbols": ["EUR"]}`
	)
	for _, others := range [][]string{{money, currency}, {currency, money}} {
		if got, err := read(t, order, "\x00", others...); got != `{"total":{"in":"EUR"}}` {
			t.Errorf("got %s, %v", got, err)
		}
	}
	union, err := Parse(`["null", `+money+`]`, currency)
	if err != nil {
		t.Fatal(err)
	}
	if selected, err := union.Select("Money"); err != nil || selected.Name() != "shop.Money" {
		t.Errorf("selecting Money: %v", err)
	}
	if _, err := union.Select("oney"); err == nil || !strings.Contains(err.Error(), "only null, shop.Money") {
		t.Errorf("got %v", err)
	}
}

func TestWhatReadingDoesNotUseIsNotChecked(t *testing.T) {
	record := func(field string) string {
		return `{"type": "record", "name": "R", "fields": [{"name": "default", ` + field + `}]}`
	}
	for _, c := range []struct{ field, data, want string }{
		{`"type": "string", "default": null`, "\x02a", `"a"`},
		{`"type": "int", "default": "0"`, "\x18", `12`},
		{`"type": ["string", "null"], "default": 1`, "\x02", `null`},
		{`"type": {"type": "array", "items": ` + strings.Replace(record(`"type": "boolean", "default": "false"`), "R", "Inner", 1) + `}, "default": null`, "\x02\x01\x00", `[{"default":true}]`},
		{`"type": "int", "order": "DESCENDING", "aliases": ["a-b"], "doc": null`, "\x02", `1`},
		{`"type": "int" /* "a" */, "doc": "// b" // c` + "\n", "\x02", `1`},
		{`"type": {"type": "bytes", "logicalType": "decimal", "precision": 2, "scale": 5}`, "\x04\x04\xd2", `"BNI="`},
		{`"type": {"type": "bytes", "logicalType": "decimal", "scale": 2}`, "\x04\x04\xd2", `"BNI="`},
		{`"type": {"type": "bytes", "logicalType": "decimal", "precision": 0}`, "\x04\x04\xd2", `"BNI="`},
		{`"type": {"type": "bytes", "logicalType": "decimal", "precision": "many", "scale": 1.5}`, "\x04\x04\xd2", `"BNI="`},
		{`"type": {"type": "fixed", "name": "F", "size": 2, "logicalType": "decimal", "precision": 5}`, "\x04\xd2", `"BNI="`},
		{`"type": {"type": "bytes", "logicalType": "decimal", "precision": 4}`, "\x04\x04\xd2", `1234`},
		{`"type": {"type": "string", "logicalType": "decimal", "precision": 4}`, "\x021", `"1"`},
		{`"type": {"type": "string", "logicalType": "timestamp-millis"}`, "\x021", `"1"`},
		{`"type": {"type": "fixed", "name": "F", "size": 2, "logicalType": "duration"}`, "\x04\xd2", `"BNI="`},
	} {
		want := `{"default":` + c.want + `}`
		if got, err := read(t, record(c.field), c.data); got != want {
			t.Errorf("%s: got %s, %v; want %s", c.field, got, err, want)
		}
		if got, err := read(t, `"R"`, c.data, record(c.field)); got != want {
			t.Errorf("%s, in a reference: got %s, %v; want %s", c.field, got, err, want)
		}
	}
}

func TestOnlyBareBytesHaveNoLengthAfterAFrame(t *testing.T) {
	for _, c := range []struct{ schema, data, want string }{
		{`"bytes"`, "\x02a", `"AmE="`},
		{`"bytes"`, "", `""`},
		{`{"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}`, "\x04\xd2", "12.34"},
		{`["null", "bytes"]`, "\x02\x02a", `"YQ=="`},
		{`"string"`, "\x02a", `"a"`},
	} {
		schema, err := Parse(c.schema)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := schema.Framed().Append(nil, []byte(c.data)); string(got) != c.want {
			t.Errorf("%q as %s: got %s, %v; want %s", c.data, c.schema, got, err, c.want)
		}
	}
}
