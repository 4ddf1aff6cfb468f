package admin

import "github.com/twmb/franz-go/pkg/kbin"

// answerBuffer is memory that one long answer after another is read into.
type answerBuffer []byte

// Buffer implements [conn.Buffered]. It lets go of memory that the answers no longer need, as when groups have become dormant.
func (b *answerBuffer) Buffer(size int) []byte {
	if cap(*b) < size || cap(*b) > 4*size {
		*b = make([]byte, size+size/8)
	}
	return (*b)[:size]
}

// skipTags is [kmsg.SkipTags], but stops at the end of the answer whatever number it claims.
func skipTags(r *kbin.Reader) {
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		r.Uvarint()
		r.Span(int(r.Uvarint()))
	}
}
