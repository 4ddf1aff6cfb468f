package history

// copies lets equal values that come close together be kept once. The zero copies is ready.
type copies[T comparable] struct {
	latest [8]*T
	next   int
}

// of returns a copy of a value, which must not be changed.
func (c *copies[T]) of(value T) *T {
	for _, kept := range c.latest {
		if kept != nil && *kept == value {
			return kept
		}
	}
	kept := new(value)
	c.latest[c.next], c.next = kept, (c.next+1)%len(c.latest)
	return kept
}
