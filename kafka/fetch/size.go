package fetch

const (
	// Until a partition has sent a batch, a record is taken to be guessedRecordBytes, and at most maxGuessedBytes are asked for.
	guessedRecordBytes = 1 << 10
	maxGuessedBytes    = 32 << 10
	// maxGrownBytes is far above the usual limit on a batch. A larger one arrives when its partition is first in a Fetch.
	maxGrownBytes = 4 << 20
)

// Sizer chooses how many bytes to ask of one partition. Asking for too many wastes the link, because the
// broker fills the limit. Asking for too few costs only a round trip. The zero Sizer has seen nothing.
type Sizer struct {
	bytesPerOffset float64
	largestBatch   int
	// toFit is the size to try after a batch did not fit.
	toFit int
}

// Bytes is the limit that should bring that many offsets. It exceeds limit only to fit one batch,
// which the first partition of a Fetch gets whatever it asks for.
func (s *Sizer) Bytes(offsets int64, limit int32, first bool) int32 {
	estimate := min(float64(offsets)*guessedRecordBytes, maxGuessedBytes)
	if s.bytesPerOffset > 0 {
		estimate = float64(offsets)*s.bytesPerOffset + float64(s.largestBatch) // the last batch must be whole
	}
	size := int32(min(estimate, float64(limit)))
	if first {
		return size
	}
	return max(size, int32(min(max(s.toFit, s.largestBatch), maxGrownBytes)))
}

// Observe learns from a part that has batches.
func (s *Sizer) Observe(part *Part) {
	var bytes int
	*s = Sizer{}
	for i := range part.Batches {
		bytes += part.Batches[i].Size()
		s.largestBatch = max(s.largestBatch, part.Batches[i].Size())
	}
	s.bytesPerOffset = float64(bytes) / float64(max(1, part.Next-part.Batches[0].First))
}

// DidNotFit learns that the next batch is larger than asked. similar is the size of another partition's batch, or zero.
func (s *Sizer) DidNotFit(asked int32, similar int) {
	s.toFit = max(4*int(asked), similar+similar/4)
}
