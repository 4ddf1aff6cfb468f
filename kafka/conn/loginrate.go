package conn

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

// The smallest MSK brokers take four new IAM connections a second, from all clients together.
const (
	loginsPerWindow = 4
	loginWindow     = 1100 * time.Millisecond
	firstBackOff    = 250 * time.Millisecond
	maxBackOff      = 2 * time.Second
)

// loginRate spaces out new connections to each broker. A nil one never waits.
type loginRate struct {
	mu sync.Mutex
	// freeAt has, by address, the times from which each of the next connections may start, earliest first.
	freeAt map[string][loginsPerWindow]time.Time
}

// await returns when a connection may start, and counts it.
func (r *loginRate) await(ctx context.Context, address string) error {
	if r == nil {
		return nil
	}
	for wait := r.take(address); wait > 0; wait = r.take(address) {
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
	return nil
}

// take counts a connection, or else says how long it is until one may start.
func (r *loginRate) take(address string) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	freeAt, now := r.freeAt[address], time.Now()
	if now.Before(freeAt[0]) {
		return freeAt[0].Sub(now)
	}
	copy(freeAt[:], freeAt[1:])
	freeAt[loginsPerWindow-1] = now.Add(loginWindow)
	r.freeAt[address] = freeAt
	return 0
}

// tooManyConnects reports whether MSK refused a login for the rate of connections, and not for its credentials.
func tooManyConnects(err error) bool {
	return errors.Is(err, sarama.ErrSASLAuthenticationFailed) && strings.Contains(err.Error(), "Too many connects")
}

// backOff is the waits of one call between refusals for the rate of connections.
type backOff struct {
	next, left time.Duration
}

// newBackOff ends well within the timeout, so that the refusal is reported and not a silence.
func newBackOff(timeout time.Duration) backOff { return backOff{next: firstBackOff, left: timeout / 2} }

// wait reports whether another try is due.
func (b *backOff) wait(ctx context.Context) bool {
	if b.left <= 0 {
		return false
	}
	pause := min(b.next+rand.N(b.next/2), b.left) // so that calls which were refused together do not return together
	b.next, b.left = min(2*b.next, maxBackOff), b.left-pause
	return sleep(ctx, pause) == nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
