package window

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"lagtop/internal/consume"
	"lagtop/internal/decode"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// Set is the windows of one cluster. A screen ends without closing its pane, or
// hangs with its terminal, and a window must still make its last commit and leave its group.
type Set struct {
	ctx     context.Context
	cluster *conn.Cluster
	formats *decode.Formats

	mu sync.Mutex
	// open has, for each window, what keeps the end of ctx from closing it.
	open     map[*Window]func() bool
	failures []error
}

// NewSet returns a set whose windows close by themselves when ctx ends. The caller must close it.
func NewSet(ctx context.Context, cluster *conn.Cluster, formats *decode.Formats) *Set {
	return &Set{ctx: ctx, cluster: cluster, formats: formats, open: map[*Window]func() bool{}}
}

// Open starts a session. If lead is known, the list begins with that partition's record.
func (s *Set) Open(options consume.Options, lead model.Maybe[model.TopicPartition]) *Window {
	w := newWindow(s, options, lead)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[w] = context.AfterFunc(s.ctx, func() { _ = w.Close() }) // the set keeps the error
	return w
}

func (s *Set) remove(w *Window, failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stop, open := s.open[w]; open {
		stop()
		delete(s.open, w)
		s.failures = append(s.failures, failure)
	}
}

// Close closes the windows that are open, and returns what went wrong in closing any of the set's.
func (s *Set) Close() error {
	s.mu.Lock()
	open := slices.Collect(maps.Keys(s.open))
	s.mu.Unlock()
	for _, w := range open {
		_ = w.Close() // the set keeps the error
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.failures...)
}
