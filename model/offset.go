package model

// Offset is an offset as a broker gives it, or a number of them, and may be unknown. It takes half the memory of a [Maybe], and a row has five.
// The zero Offset is unknown, and is null in JSON.
type Offset struct{ plusOne int64 }

// OffsetOf is unknown for a negative number, which is how Kafka says that there is no offset.
func OffsetOf(offset int64) Offset { return Offset{max(offset, -1) + 1} }

// Known is false for the zero Offset.
func (o Offset) Known() bool { return o.plusOne != 0 }

// Value is zero if the offset is unknown.
func (o Offset) Value() int64 { return max(o.plusOne-1, 0) }

// Get returns the offset and whether it is known.
func (o Offset) Get() (int64, bool) { return o.Value(), o.Known() }

// Equal is ==.
func (o Offset) Equal(other Offset) bool { return o == other }

// Maybe is the offset as any other number.
func (o Offset) Maybe() Maybe[int64] { return Maybe[int64]{o.Value(), o.Known()} }

// MarshalJSON implements [json.Marshaler].
func (o Offset) MarshalJSON() ([]byte, error) { return o.Maybe().MarshalJSON() }
