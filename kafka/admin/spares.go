package admin

import "sync"

// spares is memory that every refresh needs again. It grows to as many as have been in use at once.
// A [sync.Pool] would be emptied by two collections between refreshes.
type spares[T any] struct {
	mu   sync.Mutex
	free []*T
}

// take returns one that was given back, or a zero one.
func (s *spares[T]) take() (spare *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.free) - 1
	if last < 0 {
		return new(T)
	}
	spare, s.free = s.free[last], s.free[:last]
	return spare
}

func (s *spares[T]) giveBack(spare *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, spare)
}
