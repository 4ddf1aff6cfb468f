package consume

import (
	"context"
	"errors"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
)

// ErrClosed is the answer of a session that has ended.
var ErrClosed = errors.New("the records pane was closed")

// events runs functions on one goroutine, in order. Any goroutine may call its
// exported methods. The queue has no limit, so that no key waits for the session.
type events struct {
	ctx     context.Context
	cancel  context.CancelFunc
	jobs    sync.WaitGroup
	wake    chan struct{}
	stopped chan struct{}

	mu    sync.Mutex
	queue []func()
}

func newEvents() *events {
	ctx, cancel := context.WithCancel(context.Background())
	return &events{ctx: ctx, cancel: cancel, wake: make(chan struct{}, 1), stopped: make(chan struct{})}
}

// run calls step after each round of events, until stop is called.
func (e *events) run(step func()) {
	defer rescue.Terminal()
	defer close(e.stopped)
	for {
		select {
		case <-e.ctx.Done():
			return
		case <-e.wake:
		}
		e.mu.Lock()
		round := e.queue
		e.queue = nil
		e.mu.Unlock()
		for _, event := range round {
			event()
		}
		step()
	}
}

// stop cancels the jobs, and waits for them and for run.
func (e *events) stop() {
	e.cancel()
	<-e.stopped
	e.jobs.Wait()
}

// Post runs event on the loop, unless the session ends first.
func (e *events) Post(event func()) {
	e.mu.Lock()
	e.queue = append(e.queue, event)
	e.mu.Unlock()
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

// After posts event once the time has passed.
func (e *events) After(wait time.Duration, event func()) {
	time.AfterFunc(wait, func() { e.Post(event) })
}

// StepAfter has the loop take a step once the time has passed, even if nothing else happens.
func (e *events) StepAfter(wait time.Duration) { e.After(wait, func() {}) }

// Await posts event, and waits until done is called. The loop itself must not call it.
func (e *events) Await(event func(done func())) error {
	finished := make(chan struct{})
	e.Post(func() { event(func() { close(finished) }) })
	select {
	case <-finished:
		return nil
	case <-e.stopped:
		return ErrClosed
	}
}

// Call runs event on the loop, and returns its error. The loop itself must not call it.
func (e *events) Call(event func() error) (err error) {
	if closed := e.Await(func(done func()) { err = event(); done() }); closed != nil {
		return closed
	}
	return err
}

// Go runs a job that may wait on a goroutine of its own, and then what it returned on the loop.
func (e *events) Go(job func(context.Context) (then func())) {
	e.jobs.Go(func() {
		defer rescue.Terminal()
		e.Post(job(e.ctx))
	})
}
