package jobs

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// after is a read that takes that long, on the test's fake clock.
func after(d time.Duration, err error) func(context.Context) (time.Duration, error) {
	return func(ctx context.Context) (time.Duration, error) {
		select {
		case <-time.After(d):
			return d, err
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

type handled []int32

func (h *handled) add(job *Job[time.Duration]) { *h = append(*h, job.Broker) }

func TestASlowBrokerIsAskedOnceAndWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Scheduler[time.Duration]
		var got handled
		began := time.Now()
		s.Start(t.Context(), 1, after(time.Second, nil))
		s.Start(t.Context(), 2, after(2*time.Second, nil))
		s.Start(t.Context(), 3, after(time.Minute, nil))
		s.WaitWithGrace(t.Context(), 5*time.Second, nil, got.add)
		if waited := time.Since(began); !slices.Equal(got, handled{1, 2}) || waited != 6*time.Second {
			t.Fatalf("got %v after %s", got, waited)
		}
		if s.Start(t.Context(), 3, after(0, nil)) || !s.Unhealthy(3) || s.Unhealthy(1) {
			t.Error("broker 3, and no other, should be busy and late")
		}
		s.Wait(t.Context(), nil, got.add)
		if waited := time.Since(began); waited != 6*time.Second {
			t.Errorf("a late job was waited for until %s", waited)
		}
		if job := s.Next(t.Context()); !job.Late || job.Result != time.Minute || s.Unhealthy(3) {
			t.Errorf("got %+v", job)
		}
	})
}

func TestAFailureIsHandedOverAndStartsNoGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Scheduler[time.Duration]
		var got handled
		refused := errors.New("refused")
		s.Start(t.Context(), 1, after(0, refused))
		s.Start(t.Context(), 2, after(time.Minute, nil))
		s.Start(t.Context(), 3, after(2*time.Minute, nil)) // within twice the first success
		s.WaitWithGrace(t.Context(), time.Second, nil, got.add)
		if !slices.Equal(got, handled{1, 2, 3}) || !errors.Is(s.Err(1), refused) || !s.Unhealthy(1) {
			t.Errorf("got %v and %v", got, s.Err(1))
		}
	})
}

func TestOnlyNeededBrokersAreWaitedForAndCancelledJobsVanish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Scheduler[time.Duration]
		var got handled
		s.Start(t.Context(), 1, after(time.Second, nil))
		s.Start(t.Context(), 2, after(time.Minute, nil))
		s.Wait(t.Context(), func(broker int32) bool { return broker == 1 }, got.add)
		s.Cancel()
		synctest.Wait()
		s.Collect(got.add)
		if !slices.Equal(got, handled{1}) || s.Busy(2) || s.Err(2) != nil {
			t.Errorf("got %v and %v", got, s.Err(2))
		}
	})
}
