package model

import "iter"

// Walk finds the elements of a slice that is sorted by name. It must be given names in ascending order, and passes each element once.
type Walk[T any] struct {
	rest []T
	name func(*T) string
}

// NewWalk walks elements with the names that name gives.
func NewWalk[T any](sorted []T, name func(*T) string) Walk[T] { return Walk[T]{sorted, name} }

// To returns the element with that name, or nil.
func (w *Walk[T]) To(name string) *T {
	for ; len(w.rest) > 0; w.rest = w.rest[1:] {
		switch next := w.next(); {
		case next == name:
			return &w.rest[0]
		case next > name:
			return nil
		}
	}
	return nil
}

// Pairs goes through two walks at once. For each name it yields the element of each that has it, or nil.
func Pairs[A, B any](a Walk[A], b Walk[B]) iter.Seq2[*A, *B] {
	return func(yield func(*A, *B) bool) {
		for len(a.rest)+len(b.rest) > 0 {
			var x *A
			var y *B
			switch {
			case len(b.rest) == 0 || len(a.rest) > 0 && a.next() < b.next():
				x = a.take()
			case len(a.rest) == 0 || a.next() != b.next():
				y = b.take()
			default:
				x, y = a.take(), b.take()
			}
			if !yield(x, y) {
				return
			}
		}
	}
}

func (w *Walk[T]) next() string { return w.name(&w.rest[0]) }

func (w *Walk[T]) take() (element *T) {
	element, w.rest = &w.rest[0], w.rest[1:]
	return element
}

// WalkNames walks sorted names.
func WalkNames(names []string) Walk[string] {
	return Walk[string]{names, func(name *string) string { return *name }}
}

// WalkGroups is [Snapshot.Group] for many names in order.
func (s *Snapshot) WalkGroups() Walk[Group] {
	return Walk[Group]{s.Groups, func(g *Group) string { return g.Name }}
}

// WalkTopics is [Snapshot.Topic] for many names in order.
func (s *Snapshot) WalkTopics() Walk[Topic] {
	return Walk[Topic]{s.Topics, func(t *Topic) string { return t.Name }}
}

// WalkPast is [Snapshot.PastOf] for many names in order.
func WalkPast(past []GroupPast) Walk[GroupPast] {
	return Walk[GroupPast]{past, func(p *GroupPast) string { return p.Group }}
}

// WalkCommits is [OffsetLog.Group] for many names in order.
func WalkCommits(commits []GroupCommits) Walk[GroupCommits] {
	return Walk[GroupCommits]{commits, func(c *GroupCommits) string { return c.Group }}
}
