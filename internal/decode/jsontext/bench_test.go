package jsontext

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"lagtop/internal/terminal/printable"
)

// BenchmarkAgainstTheStandardLibrary shows what this package saves for each JSON record.
func BenchmarkAgainstTheStandardLibrary(b *testing.B) {
	order := []byte(`{"order":123456,"customer":"cus-00042","amount_cents":1999,"currency":"EUR","gift":false,"trace":"00f067aa0ba902b7","note":"` +
		strings.Repeat("please leave it with a neighbour ", 2) + `"}`)
	run := func(name string, each func()) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(order)))
			for b.Loop() {
				each()
			}
		})
	}
	var buffer bytes.Buffer
	buffer.Grow(len(order))
	run("Compact", func() { Compact(buffer.AvailableBuffer(), order) })
	run("json.Compact", func() {
		buffer.Reset()
		_ = json.Compact(&buffer, order)
	})
	run("json.Compact, safe for terminals", func() {
		buffer.Reset()
		if json.Compact(&buffer, order) == nil && utf8.Valid(order) {
			printable.JSON(buffer.Bytes())
		}
	})
	run("Value", func() { Value(order) })
	run("json.Decoder", func() {
		decoder := json.NewDecoder(bytes.NewReader(order))
		decoder.UseNumber()
		_ = decoder.Decode(new(any))
	})
}
