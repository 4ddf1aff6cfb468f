package recording

import (
	"bytes"
	"errors"
	"slices"
	"sync"
	"time"
)

// The past that is kept, and the steps in which it is dropped.
const (
	recentSpan, recentBytes   = time.Hour, 4 << 20
	segmentSpan, segmentBytes = 10 * time.Minute, 512 << 10
)

// Recent keeps the latest refreshes as blocks, ready to be saved. One goroutine may add while others save.
type Recent struct {
	encoder encoder

	mu       sync.Mutex
	header   Header
	segments []segment
	latest   time.Time
}

// segment is refreshes that depend on none before them.
type segment struct {
	start  time.Time
	blocks [][]byte
	bytes  int
}

// NewRecent returns a past with nothing in it.
func NewRecent(header Header) *Recent { return &Recent{header: header} }

// Add keeps a refresh, and drops what is too old or no longer fits. Failures before the first answer are not kept.
func (r *Recent) Add(refresh Refresh) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := len(r.segments) - 1
	if refresh.Err != nil && (last < 0 || r.segments[last].bytes > recentBytes) {
		return
	}
	begins := last < 0 || refresh.Err == nil && r.segments[last].full(refresh.Time)
	if begins {
		r.encoder.last = nil
	}
	block, err := r.encoder.refresh(refresh)
	if err != nil { // what follows would not make sense without it
		r.segments, r.header.Midway = nil, true
		return
	}
	if begins {
		r.segments = append(r.segments, segment{start: refresh.Time})
	}
	current := &r.segments[len(r.segments)-1]
	current.blocks, current.bytes = append(current.blocks, bytes.Clone(block)), current.bytes+len(block)
	r.latest = refresh.Time

	// The segment before the current one stays, or the past would at times be a single refresh.
	for len(r.segments) > 2 && (r.bytes() > recentBytes || r.latest.Sub(r.segments[1].start) >= recentSpan) {
		r.segments, r.header.Midway = slices.Delete(r.segments, 0, 1), true
	}
}

func (s *segment) full(now time.Time) bool {
	return s.bytes-len(s.blocks[0]) >= segmentBytes || now.Sub(s.start) >= segmentSpan
}

func (r *Recent) bytes() (total int) {
	for i := range r.segments {
		total += r.segments[i].bytes
	}
	return total
}

// Save writes what is kept to a new file, as [Create] does, and returns how much time that covers.
func (r *Recent) Save(path string) (time.Duration, error) {
	r.mu.Lock()
	header, segments, latest := r.header, slices.Clone(r.segments), r.latest
	r.mu.Unlock()
	if len(segments) == 0 {
		return 0, errors.New("nothing has been read yet")
	}
	w, err := Create(path, header)
	if err != nil {
		return 0, err
	}
	for _, s := range segments {
		if err == nil {
			err = w.write(bytes.Join(s.blocks, nil), len(s.blocks))
		}
	}
	if err != nil {
		w.Refreshes = 0 // so that the name is free for another try
	}
	return latest.Sub(segments[0].start), errors.Join(err, w.Close())
}
