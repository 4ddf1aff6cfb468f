package offsetlog

import (
	"context"
	"sync"
	"time"
)

// deadline ends a context at a time that any goroutine may put off.
type deadline struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu    sync.Mutex
	at    time.Time
	timer *time.Timer
}

func newDeadline(ctx context.Context, wait time.Duration) *deadline {
	ctx, cancel := context.WithCancel(ctx)
	return &deadline{ctx: ctx, cancel: cancel, at: time.Now().Add(wait), timer: time.AfterFunc(wait, cancel)}
}

// extend does nothing to a nil deadline.
func (d *deadline) extend(by time.Duration) {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.at = d.at.Add(by)
	d.timer.Reset(time.Until(d.at))
}
