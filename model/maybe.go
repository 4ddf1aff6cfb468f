package model

import "encoding/json"

// Maybe is a value that may be unknown. The zero Maybe is unknown, and is null in JSON.
type Maybe[T any] struct {
	Value T
	Known bool
}

// Some is a known value.
func Some[T any](value T) Maybe[T] { return Maybe[T]{Value: value, Known: true} }

// Get returns the value and whether it is known.
func (m Maybe[T]) Get() (T, bool) { return m.Value, m.Known }

// MarshalJSON implements [json.Marshaler].
func (m Maybe[T]) MarshalJSON() ([]byte, error) {
	if !m.Known {
		return []byte("null"), nil
	}
	return json.Marshal(m.Value)
}
