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

	mu sync.Mutex
	at time.Time
	// timer is nil until the deadline is started, and early is by how much it was put off before.
	timer *time.Timer
	early time.Duration
}

func newDeadline(ctx context.Context) *deadline {
	ctx, cancel := context.WithCancel(ctx)
	return &deadline{ctx: ctx, cancel: cancel}
}

func (d *deadline) start(wait time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.at, d.timer = time.Now().Add(wait+d.early), time.AfterFunc(wait+d.early, d.cancel)
}

// extend does nothing to a nil deadline.
func (d *deadline) extend(by time.Duration) {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer == nil {
		d.early += by
		return
	}
	d.at = d.at.Add(by)
	d.timer.Reset(time.Until(d.at))
}
