// Package jobs runs reads in the background, at most one at a time on each broker.
//
// A slow broker must neither hold up its caller nor be asked again while it is
// still answering. So a caller starts a job on each idle broker, waits for as long
// as it can afford, and collects the remaining results on a later call.
package jobs

import (
	"context"
	"time"

	"lagtop/internal/background/rescue"
)

// Scheduler runs one kind of job. One goroutine at a time may use it, and results
// are handed over on that goroutine. The zero Scheduler is ready.
type Scheduler[T any] struct {
	running  map[int32]*Job[T]
	finished chan *Job[T]
	errs     map[int32]error
}

// Job is one read from one broker.
type Job[T any] struct {
	Broker int32
	Began  time.Time
	// Late means that the caller stopped waiting before the job finished. It is not waited for again.
	Late   bool
	Result T
	Err    error

	cancel context.CancelFunc
}

// Start runs read in a new goroutine. It reports false, and does nothing, if the broker is busy.
// Once ctx has ended the job may never be handed over, so ctx must outlast the wait for it.
func (s *Scheduler[T]) Start(ctx context.Context, broker int32, read func(context.Context) (T, error)) bool {
	if s.Busy(broker) {
		return false
	}
	if s.running == nil {
		s.running, s.finished, s.errs = map[int32]*Job[T]{}, make(chan *Job[T]), map[int32]error{}
	}
	ctx, cancel := context.WithCancel(ctx)
	job := &Job[T]{Broker: broker, Began: time.Now(), cancel: cancel}
	s.running[broker] = job
	go func() {
		defer rescue.Terminal()
		job.Result, job.Err = read(ctx)
		select {
		case s.finished <- job:
		case <-ctx.Done():
		}
	}()
	return true
}

// Busy reports whether the broker has a job that has not been handed over.
func (s *Scheduler[T]) Busy(broker int32) bool { return s.running[broker] != nil }

// Err is the error of the broker's last job that was handed over.
func (s *Scheduler[T]) Err(broker int32) error { return s.errs[broker] }

// Unhealthy reports whether the broker's last job failed, or its current one is late.
func (s *Scheduler[T]) Unhealthy(broker int32) bool {
	return s.Err(broker) != nil || s.Busy(broker) && s.running[broker].Late
}

// Next waits for one job to finish. It returns nil if ctx ends first.
func (s *Scheduler[T]) Next(ctx context.Context) *Job[T] {
	for {
		select {
		case job := <-s.finished:
			if s.finish(job) {
				return job
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// Collect hands over the jobs that have finished, failed ones too, and does not wait.
func (s *Scheduler[T]) Collect(handle func(*Job[T])) {
	for {
		select {
		case job := <-s.finished:
			if s.finish(job) {
				handle(job)
			}
		default:
			return
		}
	}
}

// Wait hands over jobs as they finish, until ctx ends or no needed broker has a job
// that is not late. A nil needed means every broker. The jobs that remain become late.
func (s *Scheduler[T]) Wait(ctx context.Context, needed func(broker int32) bool, handle func(*Job[T])) {
	for s.awaits(needed) {
		job := s.Next(ctx)
		if job == nil {
			break
		}
		handle(job)
	}
	s.Collect(handle)
	for _, job := range s.running {
		job.Late = true
	}
}

// WaitWithGrace is [Scheduler.Wait] with a deadline that the fastest broker sets. After the first
// job that succeeds and is not late, the others have grace to finish, or twice that job's duration if that is longer.
func (s *Scheduler[T]) WaitWithGrace(ctx context.Context, grace time.Duration, needed func(broker int32) bool, handle func(*Job[T])) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var deadline *time.Timer
	s.Wait(ctx, needed, func(job *Job[T]) {
		if deadline == nil && job.Err == nil && !job.Late {
			deadline = time.AfterFunc(max(grace, 2*time.Since(job.Began)), cancel)
		}
		handle(job)
	})
	if deadline != nil {
		deadline.Stop()
	}
}

// Cancel ends the running jobs. They are never handed over, and their brokers are idle at once.
func (s *Scheduler[T]) Cancel() {
	for _, job := range s.running {
		job.cancel()
	}
	clear(s.running)
}

func (s *Scheduler[T]) awaits(needed func(broker int32) bool) bool {
	for broker, job := range s.running {
		if !job.Late && (needed == nil || needed(broker)) {
			return true
		}
	}
	return false
}

// finish frees the job's broker. It reports false for a job that was cancelled.
func (s *Scheduler[T]) finish(job *Job[T]) bool {
	if s.running[job.Broker] != job {
		return false
	}
	job.cancel()
	delete(s.running, job.Broker)
	s.errs[job.Broker] = job.Err
	return true
}
