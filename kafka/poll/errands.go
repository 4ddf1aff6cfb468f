package poll

import (
	"context"
	"time"

	"lagtop/internal/background/rescue"
)

// errands tracks one kind of question to the brokers: at most one at a time to
// each, however many refreshes its answer takes.
type errands[T any] struct {
	out  map[int32]*errand[T]
	done chan *errand[T]
	// failures has the error of each broker whose last errand failed.
	failures map[int32]error
}

type errand[T any] struct {
	broker int32
	began  time.Time
	cancel context.CancelFunc
	// late is set once a refresh has gone on without the answer.
	late   bool
	answer T
	err    error
}

func newErrands[T any]() *errands[T] {
	return &errands[T]{out: map[int32]*errand[T]{}, done: make(chan *errand[T]), failures: map[int32]error{}}
}

// start asks a broker, and reports false if it is still busy with an earlier errand.
func (e *errands[T]) start(ctx context.Context, broker int32, ask func(context.Context) (T, error)) bool {
	if e.out[broker] != nil {
		return false
	}
	ctx, cancel := context.WithCancel(ctx)
	job := &errand[T]{broker: broker, began: time.Now(), cancel: cancel}
	e.out[broker] = job
	go func() {
		defer rescue.Terminal()
		job.answer, job.err = ask(ctx)
		select {
		case e.done <- job:
		case <-ctx.Done():
		}
	}()
	return true
}

// troubled reports whether the broker failed its last errand or is late with this one.
func (e *errands[T]) troubled(broker int32) bool {
	return e.failures[broker] != nil || e.out[broker] != nil && e.out[broker].late
}

// arrived hands over the answers that are waiting, without blocking.
func (e *errands[T]) arrived(take func(*errand[T])) {
	for {
		select {
		case job := <-e.done:
			e.finish(job, take)
		default:
			return
		}
	}
}

// await hands over answers as they come, for as long as a broker that is needed
// and not already late is out. From the first answer on it waits for patience,
// or twice as long as that one took, and then marks the rest late.
func (e *errands[T]) await(ctx context.Context, patience time.Duration, needed func(broker int32) bool, take func(*errand[T])) {
	var enough <-chan time.Time
	for e.waitingFor(needed) {
		select {
		case job := <-e.done:
			if e.finish(job, take) && !job.late && enough == nil {
				enough = time.After(max(patience, 2*time.Since(job.began)))
			}
		case <-enough:
			e.goOnWithout()
		case <-ctx.Done():
			return
		}
	}
}

func (e *errands[T]) waitingFor(needed func(broker int32) bool) bool {
	for broker, job := range e.out {
		if !job.late && needed(broker) {
			return true
		}
	}
	return false
}

// finish records an errand's outcome, and reports whether it brought an answer.
func (e *errands[T]) finish(job *errand[T], take func(*errand[T])) bool {
	if e.out[job.broker] != job {
		return false
	}
	job.cancel()
	delete(e.out, job.broker)
	e.failures[job.broker] = job.err
	if job.err == nil {
		take(job)
	}
	return job.err == nil
}

// goOnWithout leaves the errands that are out to a later refresh.
func (e *errands[T]) goOnWithout() {
	for _, job := range e.out {
		job.late = true
	}
}

// abandon cancels the errands that are out.
func (e *errands[T]) abandon() {
	for _, job := range e.out {
		job.cancel()
	}
	clear(e.out)
}
