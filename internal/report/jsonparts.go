package report

import (
	"runtime"
	"slices"
	"sync"

	"lagtop/internal/background/rescue"
)

// A part is about as many groups as fill a stream's buffer.
const itemsPerPart, maxEncoders = 32, 4

// objectsInParallel is [objects] for a long list. Its parts are encoded side by side and written in order,
// so fields is called on several goroutines, each with its own stream.
func objectsInParallel[T any](j *jsonStream, items []T, fields func(*jsonStream, *T)) {
	j.enclose('[', ']', func() {
		j.flush()
		idle := make(chan *jsonStream, 2*min(runtime.GOMAXPROCS(0), maxEncoders)) // one goes on while another waits to be written
		for range cap(idle) {
			idle <- newJSONStream(nil)
		}
		var encoders sync.WaitGroup
		var previous chan struct{}
		for part := range slices.Chunk(items, itemsPerPart) {
			stream, written := <-idle, make(chan struct{})
			stream.w, stream.follows, previous = partWriter{j, previous}, previous != nil, written
			encoders.Go(func() {
				defer rescue.Terminal()
				for i := range part {
					stream.separate()
					stream.object(func() { fields(stream, &part[i]) })
				}
				stream.flush()
				close(written)
				idle <- stream
			})
		}
		encoders.Wait()
	})
}

// partWriter writes to a whole document's stream, which keeps any error.
type partWriter struct {
	whole *jsonStream
	// previous is closed once the part before has been written. It is nil for the first.
	previous <-chan struct{}
}

func (w partWriter) Write(p []byte) (int, error) {
	if w.previous != nil {
		<-w.previous
	}
	w.whole.write(p)
	return len(p), nil
}
