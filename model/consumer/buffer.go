package consumer

import (
	"slices"
	"sort"

	"lagtop/model"
)

// Entry is a record in a [Buffer]. It does not change once it is there.
type Entry struct {
	model.Record
	// Seq rises from the top of the buffer to the bottom, with gaps.
	Seq int64
	// Incarnation tells the record from one at the same offset of an earlier topic of the same name.
	Incarnation int
}

// What an entry and a header take besides their bytes.
const entryOverhead, headerOverhead = 168, 48

// Weight is about the memory that the entry takes.
func (e *Entry) Weight() int { return WeightOf(&e.Record) }

// WeightOf is the weight that a record has as an entry.
func WeightOf(r *model.Record) int { return entryOverhead + headerOverhead*len(r.Headers) + r.Size() }

// Find returns the index of the first entry whose Seq is at least seq, or len(entries).
func Find(entries []*Entry, seq int64) int {
	return sort.Search(len(entries), func(i int) bool { return entries[i].Seq >= seq })
}

// Buffer is the list of records that the user scrolls through. The zero Buffer is empty.
type Buffer struct {
	entries []*Entry
	weight  int
	// first and last are the lowest and highest Seq given out.
	first, last int64
}

// Entries returns the list as it is now. Later changes leave it as it was.
func (b *Buffer) Entries() []*Entry { return slices.Clip(b.entries) }

// Weight is the sum of the entries' weights.
func (b *Buffer) Weight() int { return b.weight }

// Append adds an entry at the bottom.
func (b *Buffer) Append(e *Entry) {
	b.last++
	e.Seq = b.last
	b.entries, b.weight = append(b.entries, e), b.weight+e.Weight()
}

// Prepend adds entries, in their order, at the top.
func (b *Buffer) Prepend(entries []*Entry) {
	for _, e := range slices.Backward(entries) {
		e.Seq = b.first
		b.first--
		b.weight += e.Weight()
	}
	b.entries = slices.Concat(entries, b.entries)
}

// Remove takes out the entries that match, which it asks about from the top down.
func (b *Buffer) Remove(match func(*Entry) bool) {
	b.entries = slices.DeleteFunc(slices.Clone(b.entries), func(e *Entry) bool {
		gone := match(e)
		if gone {
			b.weight -= e.Weight()
		}
		return gone
	})
}

// TrimTop removes and returns entries from the top until the weight is at most
// limit, or the entry with Seq keep is the first.
func (b *Buffer) TrimTop(limit int, keep int64) []*Entry {
	n := 0
	for ; b.weight > limit && n < len(b.entries) && b.entries[n].Seq < keep; n++ {
		b.weight -= b.entries[n].Weight()
	}
	removed := b.entries[:n]
	if n > 0 {
		b.entries = slices.Clone(b.entries[n:])
	}
	return removed
}

// TrimBottom is [Buffer.TrimTop] from the other end.
func (b *Buffer) TrimBottom(limit int, keep int64) []*Entry {
	n := len(b.entries)
	for ; b.weight > limit && n > 0 && b.entries[n-1].Seq > keep; n-- {
		b.weight -= b.entries[n-1].Weight()
	}
	removed := b.entries[n:]
	if len(removed) > 0 {
		b.entries = slices.Clone(b.entries[:n])
	}
	return removed
}

// Placeholder is what is shown for a key, value or header with no bytes. It is empty for any other.
func Placeholder(raw []byte) string {
	switch {
	case raw == nil:
		return "(null)"
	case len(raw) == 0:
		return "(empty)"
	}
	return ""
}
