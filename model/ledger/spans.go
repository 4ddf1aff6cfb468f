package ledger

import (
	"slices"
	"sort"
)

// span is the offsets from from up to, and without, to.
type span struct{ from, to int64 }

// spans is a set of offsets: sorted, with a gap between any two spans.
type spans []span

// maxSpans bounds a set that follows a busy transactional topic for hours.
const maxSpans = 1 << 15

// after is the index of the first span that ends at or after offset.
func (s spans) after(offset int64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].to >= offset })
}

func (s *spans) add(from, to int64) {
	if from >= to {
		return
	}
	first := s.after(from)
	last := first
	for ; last < len(*s) && (*s)[last].from <= to; last++ {
		from, to = min(from, (*s)[last].from), max(to, (*s)[last].to)
	}
	*s = slices.Replace(*s, first, last, span{from, to})
}

// dropBelow removes every offset that is less than offset.
func (s *spans) dropBelow(offset int64) {
	*s = slices.Delete(*s, 0, s.after(offset+1))
	if len(*s) > 0 {
		(*s)[0].from = max((*s)[0].from, offset)
	}
}

// count is how many of the offsets from from up to to are in the set.
func (s spans) count(from, to int64) (n int64) {
	for _, in := range s[s.after(from):] {
		if in.from >= to {
			break
		}
		n += max(0, min(to, in.to)-max(from, in.from))
	}
	return n
}

// firstMissing is the first offset, at or after from, that is not in the set.
func (s spans) firstMissing(from int64) int64 {
	if i := s.after(from); i < len(s) && s[i].from <= from {
		return s[i].to
	}
	return from
}
