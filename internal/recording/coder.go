package recording

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"time"

	"lagtop/model"
)

// coder writes values to columns, or reads them back. One description of a type
// serves both directions, so the two cannot disagree.
//
// Each value comes with a guess that the reader can make too, usually the value
// in the refresh before. Only the difference is stored, and a run of right
// guesses is only counted. While writing, nothing is stored through any pointer.
type coder struct {
	reading bool
	// sharing means that the block says which lists are those of the refresh before. One of version 1 does not.
	sharing bool
	columns [columnCount]stream
	// texts are those stored in full in this block, and known has their places while writing.
	texts []string
	known map[string]int
	// memoryLeft is how many more bytes the values of this block may take in memory.
	memoryLeft int
	err        error
}

// stream is one column: pairs of a count of right guesses and the difference that ended them.
type stream struct {
	data []byte
	// hits counts the right guesses not yet written, or not yet read.
	hits uint64
}

var (
	errMalformed = errors.New("malformed data")
	errTooLarge  = errors.New("a refresh is larger than a recording may hold")
)

func (c *coder) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// reserve accounts for n values of that size, before they are allocated.
func (c *coder) reserve(n int64, size uintptr) bool {
	if n < 0 {
		c.fail(errMalformed)
	} else if n > int64(c.memoryLeft)/int64(size) {
		c.fail(errTooLarge)
	}
	if c.err == nil {
		c.memoryLeft -= int(n) * int(size)
	}
	return c.err == nil
}

// difference stores d, or ignores it and returns what was stored. A column that has run out yields zeros.
func (c *coder) difference(col column, d int64) int64 {
	s := &c.columns[col]
	switch {
	case !c.reading && d == 0:
		s.hits++
	case !c.reading:
		s.data, s.hits = binary.AppendVarint(binary.AppendUvarint(s.data, s.hits), d), 0
	case s.hits > 0:
		s.hits--
		return 0
	default:
		var n int
		if d, n = binary.Varint(s.data); n <= 0 {
			c.fail(errMalformed)
			n = len(s.data)
		}
		c.load(col, s.data[n:])
	}
	return d
}

// load readies a column for reading.
func (c *coder) load(col column, data []byte) {
	hits, n := binary.Uvarint(data)
	if n <= 0 {
		if len(data) > 0 {
			c.fail(errMalformed)
		}
		hits, n = math.MaxUint64, len(data)
	}
	c.columns[col] = stream{data: data[n:], hits: hits}
}

func number[N ~uint8 | ~uint32 | ~int | ~int32 | ~int64](c *coder, col column, v *N, guess N) {
	if d := c.difference(col, int64(*v)-int64(guess)); c.reading {
		*v = guess + N(d)
	}
}

func (c *coder) flag(col column, v *bool, guess bool) {
	var d int64
	if *v != guess {
		d = 1
	}
	if d = c.difference(col, d); c.reading {
		*v = guess != (d != 0)
	}
}

func (c *coder) float(col column, v *float32, guess float32) {
	bits := math.Float32bits(*v)
	if number(c, col, &bits, math.Float32bits(guess)); c.reading {
		*v = math.Float32frombits(bits)
	}
}

// duration keeps milliseconds apart from the rest, because Kafka's times have no rest.
func (c *coder) duration(col column, v *time.Duration, guess time.Duration) {
	d := *v - guess
	whole, rest := c.difference(col, int64(d/time.Millisecond)), c.difference(col, int64(d%time.Millisecond))
	if c.reading {
		*v = guess + time.Duration(whole)*time.Millisecond + time.Duration(rest)
	}
}

// time holds any timestamp that a producer may set, which nanoseconds since 1970 would not.
func (c *coder) time(col column, v *time.Time, guess time.Time) {
	const million = 1_000_000
	whole, rest := v.UnixMilli(), int64(v.Nanosecond()%million)
	number(c, col, &whole, guess.UnixMilli())
	number(c, col, &rest, int64(guess.Nanosecond()%million))
	if c.reading {
		*v = time.UnixMilli(whole).Add(time.Duration(rest))
		if v.IsZero() {
			*v = time.Time{}
		}
	}
}

// timestamp is stored as a time is. Version 1 has parts of a millisecond, which are dropped.
func (c *coder) timestamp(col column, v *model.Timestamp, guess model.Timestamp) {
	number(c, col, v, guess)
	c.difference(col, 0)
}

// maybeTimestamp stores nothing more of one that is unknown. was is that of the refresh before.
func (c *coder) maybeTimestamp(col column, v *model.Timestamp, was, guess model.Timestamp) {
	known := v.Known()
	if c.flag(col, &known, was.Known()); known {
		c.timestamp(col, v, guess)
	}
}

// text stores 0 for the guess, -n for the nth last text that the block stored in full, or 1 + the length of a new one.
func text[S ~string](c *coder, col column, v *S, guess S) {
	stringBytes := &c.columns[colStrings].data
	if !c.reading {
		var code int
		if s := string(*v); *v != guess {
			if place, seen := c.known[s]; seen {
				code = place - len(c.known)
			} else {
				code, c.known[s], *stringBytes = 1+len(s), len(c.known), append(*stringBytes, s...)
			}
		}
		c.difference(col, int64(code))
		return
	}
	switch code := c.difference(col, 0); {
	case code == 0:
		*v = guess
	case code < -int64(len(c.texts)) || code > 1+int64(len(*stringBytes)):
		c.fail(errMalformed)
	case code < 0:
		*v = S(c.texts[len(c.texts)+int(code)])
	default:
		s := string((*stringBytes)[:code-1])
		*v, *stringBytes, c.texts = S(s), (*stringBytes)[code-1:], append(c.texts, s)
	}
}

// asRead is a value as the reader has it, and so as a guess may use it. The Value of one that is unknown is not stored.
func asRead[T any](v model.Maybe[T]) model.Maybe[T] {
	if !v.Known {
		return model.Maybe[T]{}
	}
	return v
}

// maybe stores whether a value is known, and has code store one that is.
func maybe[T any](c *coder, col column, v *model.Maybe[T], guess model.Maybe[T], code func(col column, v *T, guess T)) {
	if c.flag(col, &v.Known, guess.Known); v.Known {
		code(col, &v.Value, asRead(guess).Value)
	}
}

func maybeNumber[N ~int32 | ~int64](c *coder, col column, v *model.Maybe[N], guess model.Maybe[N]) {
	maybe(c, col, v, guess, func(col column, v *N, guess N) { number(c, col, v, guess) })
}

func (c *coder) offset(col column, v *model.Offset, guess model.Offset) {
	offset, known := v.Get()
	if c.flag(col, &known, guess.Known()); !known {
		return
	}
	if number(c, col, &offset, guess.Value()); c.reading {
		*v = model.OffsetOf(offset)
	}
}

func (c *coder) maybeText(col column, v *model.Maybe[string], guess model.Maybe[string]) {
	maybe(c, col, v, guess, func(col column, v *string, guess string) { text(c, col, v, guess) })
}

// shared stores whether a list is the very one of the refresh before, and reports it. Nothing more is then stored of it.
func shared[T any](c *coder, items *[]T, was []T) bool {
	if !c.sharing {
		return false
	}
	same := model.Same(*items, was)
	c.flag(colSameList, &same, true)
	if same && c.reserve(int64(len(was)), reflect.TypeFor[T]().Size()) && c.reading {
		*items = was
	}
	return same
}

// list stores the length, and then each item against the one that it continues:
// its match in was, which order finds, or else its predecessor in the list.
// With no order, items match by position.
func list[T any](c *coder, col column, items *[]T, was []T, order func(a, b *T) int, code func(item, was *T)) {
	length := int64(len(*items))
	number(c, col, &length, int64(len(was)))
	if length == 0 || !c.reserve(length, reflect.TypeFor[T]().Size()) {
		return
	}
	if c.reading {
		*items = make([]T, length)
	}
	var base *T
	for i := range *items {
		item := &(*items)[i]
		// The number of items of was that are gone before the match; out of range if there is none.
		gone := 0
		if !c.reading && order != nil {
			gone = match(item, was, order)
		}
		switch gone := c.difference(col, int64(gone)); {
		case gone >= 0 && gone < int64(len(was)):
			base, was = &was[gone], was[gone+1:]
		case gone >= 0:
			was = nil
		}
		if base == nil {
			base = new(T)
		}
		code(item, base)
		if c.err != nil {
			return
		}
		base = item
	}
}

func match[T any](item *T, was []T, order func(a, b *T) int) int {
	for i := range was {
		switch sign := order(&was[i], item); {
		case sign == 0:
			return i
		case sign > 0:
			return -1
		}
	}
	return len(was)
}
