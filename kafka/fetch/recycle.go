package fetch

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Recycler reuses the memory of large answers, which spares a fast reader all
// garbage collection. The zero Recycler is ready, and is safe for concurrent use.
type Recycler struct{ buffers sync.Pool }

const minRecycledBytes = 32 << 10

// answer is a response that brings its own buffer to the connection.
type answer struct {
	kmsg.FetchResponse
	recycler *Recycler
	// buffer is nil unless it goes back to the recycler, which it does when holders reaches zero.
	buffer  *[]byte
	holders atomic.Int32
}

// Buffer implements [conn.Buffered].
func (a *answer) Buffer(size int) []byte {
	a.buffer = nil
	if a.recycler == nil || size < minRecycledBytes {
		return make([]byte, size)
	}
	a.buffer, _ = a.recycler.buffers.Get().(*[]byte)
	if a.buffer == nil || cap(*a.buffer) < size || cap(*a.buffer) > 2*size {
		a.buffer = new(make([]byte, size+size/8))
	}
	return (*a.buffer)[:size]
}

// Lease is a part's share in the memory of its answer.
type Lease struct{ answer *answer }

// End says that neither the part's batches nor any record from them will be
// used again. A lease that never ends leaves the memory to the collector.
func (l *Lease) End() {
	if a := l.answer; a != nil && a.holders.Add(-1) == 0 && a.buffer != nil {
		a.recycler.buffers.Put(a.buffer)
	}
	l.answer = nil
}

func (a *answer) lease() Lease {
	a.holders.Add(1)
	return Lease{a}
}

// Detach gives batches a copy of their bytes, so that they may outlast their lease.
func Detach(batches []Batch) {
	for i := range batches {
		batches[i].raw = bytes.Clone(batches[i].raw)
	}
}
